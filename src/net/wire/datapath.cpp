#include "net/wire/datapath.hpp"

#include "base/fork.hpp"
#include "diag/faults.hpp"
#include "diag/finding.hpp"
#include "diag/trace.hpp"
#include "net/pipeline/pipe.hpp"
#include "net/pipeline/steering.hpp"

namespace softdpu::net {
namespace {

struct NetworkOwner {
    NetworkOwner() { network->observe_closures(); }
    std::shared_ptr<Datapath> network = std::make_shared<Datapath>();
};

PerProcess<NetworkOwner> network_owner;

}  // namespace

Datapath& Datapath::get() {
    return *network_owner.get().network;
}

Datapath::Datapath() {
    if (const std::string path = environment("SOFTDPU_PCAP_IN"); !path.empty()) {
        for (CaptureReader whole(path); whole.next();)
            continue;  // Damage is found now, and not half way.
        replay_.file.emplace(path);
        replay_.next = replay_.file->next();
        if (replay_.next) replay_.first_stamp = replay_.next->time;
    }
    if (const std::string path = environment("SOFTDPU_PCAP_OUT"); !path.empty())
        capture_.emplace(path);
}

void Datapath::unlock() {
    switch_.flush();
    for (Receiver* receiver : in_burst_) {
        receiver->in_burst = false;
        receiver->end_burst();
    }
    in_burst_.clear();
    if (std::exchange(captured_, false)) flush_capture();
    lock_.unlock();
}

// After each burst, so that the file is whole however the program ends.
void Datapath::flush_capture() {
    try {
        capture_->flush();
    } catch (const diag::Failure& failure) {
        diag::report({diag::system_failure, failure.what(), 0});
        capture_.reset();
    }
}

void Datapath::transmit(Port& port) {
    port.count_drop(frame.length() < min_frame ? Drop::runt : steer_egress(*this, port));
}

Drop Datapath::put_on_wire(Port& port) {
    ++port.sent;
    if (diag::on(diag::tracing)) diag::trace::Span("frame", "send").detail("bytes", frame.length());
    if (capture_) {
        capture_->write(frame.bytes(), card_time());
        captured_ = true;
    }
    if (diag::fault_strikes(diag::FaultKind::frame)) return Drop::injected;
    if (port.link_) return port.link_->send(frame.bytes()) ? Drop::none : Drop::congested;
    const LabSwitch::Outcome outcome = switch_.send(frame.bytes());
    if (outcome == LabSwitch::Outcome::sent) return Drop::none;
    return outcome == LabSwitch::Outcome::unheard ? Drop::unheard : Drop::congested;
}

Drop Datapath::deliver(Receiver& receiver) {
    if (!std::exchange(receiver.in_burst, true)) in_burst_.push_back(&receiver);
    return receiver.receive(frame);
}

uint16_t Datapath::add_receiver(Receiver& receiver) {
    // An id is reused late, so that an old pipe does not feed a new queue.
    auto slot = receivers_.size() < 0x4000
                    ? receivers_.insert(receivers_.end(), nullptr)
                    : std::find(receivers_.begin(), receivers_.end(), nullptr);
    if (slot == receivers_.end())
        throw diag::Failure(diag::limit_exceeded, "this process has too many receive queues");
    *slot = &receiver;
    return static_cast<uint16_t>(first_queue_id + (slot - receivers_.begin()));
}

Receiver* Datapath::receiver(uint16_t id) const {
    const size_t index = id - size_t{first_queue_id};
    return index < receivers_.size() ? receivers_[index] : nullptr;
}

void Datapath::arrive(Port& port) {
    ++port.received;
    diag::trace::Span span("frame", "receive");
    if (span) span.detail("bytes", frame.length());
    port.count_drop(frame.length() < min_frame ? Drop::runt : steer_ingress(*this, port));
}

bool Datapath::drain() {
    bool more = false;
    for (Port* port : ports_) {
        if (!port->plug_ || !port->plug_->has_input()) continue;
        port->plug_->drain([this, port](std::span<const Bytes> frames) {
            if (port->steering.ingress) port->steering.ingress->prefetch(frames, frame);
            for (const Bytes bytes : frames) {
                frame.assign(bytes);
                arrive(*port);
            }
        });
        more = true;
    }
    return more;
}

void Datapath::poll() {
    polled_.store(true, std::memory_order_relaxed);
    serve();
}

void Datapath::serve() {
    if (!lock_.try_lock()) return;
    const std::lock_guard lock(*this, std::adopt_lock);
    drain();
}

void Datapath::arm() {
    polled_ = false;
    schedule(Clock::now());
}

void Datapath::on_closure() {
    const std::lock_guard lock(*this);
    for (const Port* port : ports_) {
        if (port->plug_) port->plug_->sweep();
    }
}

Time Datapath::run(Time now) {
    constexpr Duration poller_check = 1ms;
    constexpr Duration lingering = 100us;  // Frames come in streams, and a sleep takes about this.
    if (!lock_.try_lock()) return now + fabric::lock_retry;
    const std::lock_guard lock(*this, std::adopt_lock);
    const bool has_poller = polled_.exchange(false);
    const auto want_wake_ups = [&](bool wanted) {
        for (const Port* port : ports_) {
            if (port->plug_) port->plug_->want_wake_ups(wanted);
        }
    };
    if (!has_poller && drain()) awake_until_ = now + lingering;
    if (has_poller || now < awake_until_) {
        want_wake_ups(false);
        return std::min(replay(now), has_poller ? now + poller_check : now);
    }
    want_wake_ups(true);
    return std::min(replay(now), drain() ? now : on_kick);
}

void Datapath::read_link(const LinuxLink* link) {
    const std::lock_guard lock(*this);
    for (Port* port : ports_) {
        for (unsigned count = 0;
             port->link_.get() == link && count < burst && port->link_->receive(frame); ++count) {
            frame.length() == 0 ? port->count_drop(Drop::oversized) : arrive(*port);
        }
    }
}

Port* Datapath::replay_port() const {
    for (Port* port : ports_) {
        if (port->steering.started && port->steering.id == 0) return port;
    }
    return nullptr;
}

void Datapath::pipelines_changed() {
    constexpr Duration settling = 200ms;
    const Port* port = replay_.next && !replay_.begun ? replay_port() : nullptr;
    if (port == nullptr || !has_entries(port->steering.ingress)) return;
    replay_.start = Clock::now() + settling;
    schedule(replay_.start);
}

Time Datapath::replay(Time now) {
    for (unsigned count = 0; replay_.next && replay_.start != never; ++count) {
        const uint64_t stamp = std::max(replay_.next->time, replay_.first_stamp);
        const Time due = replay_.start + std::chrono::nanoseconds(std::min<uint64_t>(
                                             stamp - replay_.first_stamp, INT64_MAX / 4));
        if (due > now || count == burst) return due;
        replay_.begun = true;
        Port* port = replay_port();
        if (port == nullptr) break;
        if (replay_.next->bytes.size() > max_frame) {
            port->count_drop(Drop::oversized);
        } else {
            frame.assign(replay_.next->bytes);
            arrive(*port);
        }
        replay_.next.reset();
        replay_.next = replay_.file->next();
    }
    return never;
}

}  // namespace softdpu::net
