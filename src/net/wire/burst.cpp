#include "net/wire/burst.hpp"

#include <pthread.h>

#include "base/fork.hpp"
#include "diag/faults.hpp"
#include "diag/trace.hpp"
#include "net/pipeline/steering.hpp"
#include "net/wire/datapath.hpp"

namespace softdpu::net {
namespace {

constinit thread_local BurstScratch* own_scratch = nullptr;
constinit thread_local uint32_t own_scratch_epoch = 0;

// A key rather than a thread_local object: those are destroyed before atexit handlers, which may
// still send. A forked child abandons its parent's scratch.
[[gnu::noinline]] void make_scratch() {
    static const pthread_key_t owner = [] {
        pthread_key_t key{};
        pthread_key_create(&key, [](void* scratch) {
            if (std::exchange(own_scratch_epoch, 0) == fork_epoch)
                delete static_cast<BurstScratch*>(scratch);
        });
        return key;
    }();
    own_scratch = new BurstScratch{{}, Datapath::get(), random_word()};
    own_scratch_epoch = fork_epoch;
    pthread_setspecific(owner, own_scratch);
}

void spin_until(uint64_t time) {
    while (time != 0 && card_time() < time) continue;
}

}  // namespace

BurstScratch& BurstScratch::of_this_thread() {
    if (own_scratch_epoch != fork_epoch) make_scratch();
    return *own_scratch;
}

// Locks are taken in any order, so a burst that must wait for one first gives up all the others.
void Burst::hold_another(Outlet& outlet) {
    std::vector<Outlet*>& held = scratch_.held;
    if (std::find(held.begin(), held.end(), &outlet) == held.end()) {
        if (!outlet.outlet_lock.try_lock()) {
            release();
            outlet.outlet_lock.lock();
        }
        held.push_back(&outlet);
    }
    last_held_ = &outlet;
}

Receiver* Burst::find_receiver(const Port& port, uint16_t id) const {
    if (const auto chosen = port.chosen_receivers.find(id); chosen != port.chosen_receivers.end())
        return chosen->second;
    return id < port.queues.size() ? port.queues[id].receiver : datapath().receiver(id);
}

// Counters first: a program that has received a frame expects to find it counted.
void Burst::release() {
    for (Tally* tally : {&received_, &sent_, &dropped_}) tally->settle();
    for (Tally& tally : hits_) tally.settle();
    for (Outlet* outlet : scratch_.held) {
        outlet->end_burst();
        outlet->outlet_lock.unlock();
    }
    scratch_.held.clear();
    last_held_ = nullptr;
}

void Burst::arrive(Port& port) {
    const uint32_t length = frame().length();
    received_.count(port.received, length);
    diag::trace::Span span("frame", "receive");
    if (span) span.detail("bytes", length);
    const Drop drop = length < min_frame ? Drop::runt : steer_ingress(*this, port);
    if (drop == Drop::none) return;
    dropped_.count(port.drops(drop), length);
    const bool unwanted = drop == Drop::no_pipe || drop == Drop::by_rule || drop == Drop::to_kernel;
    if (unwanted && !std::exchange(told_of_loss_, true)) datapath().queue_watch.lost_at(port);
}

void Burst::transmit(Port& port, uint64_t not_before) {
    const uint32_t length = frame().length();
    const bool steered = port.steering.egress || port.steering.in_switch;
    if (steered) spin_until(not_before);
    Drop drop = Drop::runt;
    if (length >= min_frame)
        drop = steered ? steer_egress(*this, port) : put_on_wire(port, not_before);
    if (drop != Drop::none) dropped_.count(port.drops(drop), length);
}

Drop Burst::put_on_wire(Port& port, uint64_t not_before) {
    const Bytes bytes = frame().bytes();
    sent_.count(port.sent, frame().length());
    const LinuxLink* link = port.link();
    Recorder* recorder = datapath().recorder();
    spin_until(not_before);
    if (diag::on(diag::tracing)) diag::trace::Span("frame", "send").detail("bytes", bytes.size());
    if (recorder != nullptr) {
        hold(*recorder);
        recorder->record(bytes);
    }
    if (diag::fault_strikes(diag::FaultKind::frame)) return Drop::injected;
    if (link != nullptr) return link->send(bytes) ? Drop::none : Drop::congested;
    return switch_frame();
}

// To the ports that have the frame's destination address, or if none has, to those that get floods.
Drop Burst::switch_frame() {
    if (!std::exchange(knows_listeners_, true)) datapath().lab_switch.update(scratch_.listeners);
    const Bytes bytes = frame().bytes();
    const uint64_t destination = load(bytes.data(), 6);
    Drop outcome = Drop::unheard;
    for (const bool flooding : {false, true}) {
        for (const auto& [route, address, floods] : scratch_.listeners.all) {
            if (!(flooding ? floods : address == destination) || route->lost()) continue;
            hold(*route);
            outcome =
                route->append(bytes) && outcome != Drop::congested ? Drop::none : Drop::congested;
            if (route->wants_pause()) pause_.add(route);
        }
        if (outcome != Drop::unheard) break;
    }
    return outcome;
}

}  // namespace softdpu::net
