#include "net/wire/port_input.hpp"

#include <net/if.h>

#include <thread>

#include "net/pipeline/connections.hpp"
#include "net/wire/burst.hpp"
#include "net/wire/datapath.hpp"
#include "net/wire/handover.hpp"

namespace softdpu::net {
namespace {

/// Empty if it is on the lab's switch. Beside the link "card", pf0vf3 has "card-vf3" if that
/// exists.
std::string link_of(const Port::Identity& identity) {
    const std::string& link = identity.function->link;
    if (!identity.representor || link.empty()) return link;
    const size_t kind = identity.name.find_first_of("hsv");
    const std::string own = link + "-" + identity.name.substr(std::min(kind, identity.name.size()));
    return own.size() < IF_NAMESIZE && if_nametoindex(own.c_str()) != 0 ? own : "";
}

}  // namespace

std::shared_ptr<PortInput> PortInput::open(Port& port) {
    auto input = std::make_shared<PortInput>(port, std::make_shared<Readers>());
    if (input->link_) {
        fabric::watch_descriptor(input->link_->descriptor(), [input] { input->read_link(); });
    } else {
        input->observe_closures();
    }
    if (input->kernel_)
        fabric::watch_descriptor(input->kernel_->descriptor(), [input] { input->read_kernel(); });
    return input;
}

PortInput::PortInput(Port& port, const std::shared_ptr<Readers>& readers)
    : Poller(readers, {.look = 4ms, .urgent = true}), port_(port), readers_(*readers) {
    const Port::Identity& identity = port.identity;
    if (!identity.representor && !identity.function->kernel.empty())
        kernel_ = std::make_unique<LinuxLink>(identity.function->kernel);
    if (const std::string link = link_of(identity); !link.empty()) {
        link_ = std::make_unique<LinuxLink>(link);
    } else {
        switch_port_ = Datapath::get().lab_switch.plug_in(identity.address);
    }
}

void PortInput::close() {
    if (link_) fabric::stop_watching(link_->descriptor());
    if (kernel_) fabric::stop_watching(kernel_->descriptor());
    const std::lock_guard lock(lock_);
    closed_ = true;
    stop_serving();
    if (switch_port_) Datapath::get().lab_switch.unplug(*switch_port_);
}

void PortInput::listen(LabSwitch::Hears hears) {
    if (!switch_port_) return;
    Datapath::get().lab_switch.set_hearing(*switch_port_, hears);
    start_serving();
}

size_t PortInput::take(std::span<const Bytes> frames) {
    if (pause_) return 0;
    Burst burst(pause_);
    if (port_.steering.ingress) port_.steering.ingress->prefetch(frames, burst.frame());
    const Steering& steering =
        (port_.steering.manager != nullptr ? *port_.steering.manager : port_).steering;
    if (steering.connections) steering.connections->prefetch(frames, burst.frame());
    size_t taken = 0;
    for (; taken < frames.size() && !pause_; ++taken) {
        const Bytes next = taken + 1 < frames.size() ? frames[taken + 1] : Bytes();
        for (size_t at = 64; at < next.size(); at += 64) __builtin_prefetch(&next[at]);
        burst.frame().view(frames[taken]);
        burst.arrive(port_);
    }
    return taken;
}

bool PortInput::drain() {
    if (closed_ || !has_input() || (pause_ && !pause_.over())) return false;
    switch_port_->drain([this](std::span<const Bytes> frames) { return take(frames); });
    return true;
}

void PortInput::read_link() {
    const std::lock_guard lock(lock_);
    if (closed_) return;
    if (!pause_.over()) return std::this_thread::yield();
    Burst burst(pause_);
    // Every process that has the port hears the link, so each must leave what is another's.
    const bool serving = !port_.steering.handover || port_.steering.handover->serving();
    for (size_t count = 0; count < burst_size && !pause_ && link_->receive(burst.frame());
         ++count) {
        if (serving)
            burst.frame().length() == 0 ? port_.count_drop(Drop::oversized) : burst.arrive(port_);
    }
}

// What the kernel sends passes no pipe.
void PortInput::read_kernel() {
    const std::lock_guard lock(lock_);
    if (closed_) return;
    if (!pause_.over()) return std::this_thread::yield();
    Burst burst(pause_);
    for (size_t count = 0; count < burst_size && !pause_ && kernel_->receive(burst.frame());
         ++count) {
        const Drop drop = burst.frame().length() == 0 ? Drop::oversized : burst.put_on_wire(port_);
        if (drop != Drop::none) port_.count_drop(drop);
    }
}

void PortInput::poll_for_reader() {
    if (readers_.sleeping.load(std::memory_order_relaxed)) readers_.sleeping = false;
    poll();
}

bool PortInput::receive() {
    const std::unique_lock lock(lock_, std::try_to_lock);
    return lock && drain();
}

void PortInput::arm_for_reader() {
    readers_.sleeping = true;
    arm();
}

void PortInput::on_closure() {
    const std::lock_guard lock(lock_);
    if (!closed_) switch_port_->sweep();
}

void PortInput::want_wake_ups(bool wanted) {
    unattended_ = wanted;
    if (switch_port_) switch_port_->want_wake_ups(wanted);
}

Time PortInput::serve(bool by_reader) {
    if (by_reader) drain();
    if (by_reader || !unattended_) return never;
    if (drain() && fabric::on_device_thread()) follow_stream();
    if (!has_input()) return never;
    return Clock::now() + (pause_ ? fabric::lock_retry : Duration::zero());
}

// Frames come in streams, and a wake-up for each burst would cost both ends more than the burst.
void PortInput::follow_stream() {
    switch_port_->want_wake_ups(false);
    for (fabric::Linger linger; !linger.overtime();) {
        if (drain()) {
            linger.worked();
        } else if (!linger.stay()) {
            break;
        }
    }
    switch_port_->want_wake_ups(true);
}

}  // namespace softdpu::net
