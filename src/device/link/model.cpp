#include "device/link/model.hpp"

#include <algorithm>
#include <bit>

#include "diag/schedule.hpp"

namespace softdpu::device::link {
namespace {

constexpr Picoseconds between_notices = 4'000'000;

}  // namespace

void Model::open(size_t flow, uint64_t carried, uint32_t rate) {
    if (flow >= flows_.size()) {
        flows_.resize(std::bit_ceil(flow + 1));
        timers_.assign(2 * flows_.size(), {});
        for (size_t i = 0; i < flows_.size(); ++i) reschedule(i);
    }
    flows_[flow] = {.rate = std::clamp(rate, 1U, line_rate),
                    .offered = carried,
                    .sent = carried,
                    .carried = carried};
    reschedule(flow);
}

void Model::route(size_t flow, size_t queue) {
    if (queue >= queues_.size()) queues_.resize(queue + 1);
    flows_[flow].queue = queue;
}

void Model::offer(size_t flow, uint64_t offered) {
    if (offered <= flows_[flow].offered) return;
    const bool was_dry = unsent(flow) == 0;
    if (was_dry) total_up(flow);
    flows_[flow].offered = offered;
    if (was_dry) reschedule(flow);
}

void Model::close(size_t flow) {
    open(flow, 0, first_rate);
}

Picoseconds Model::next_burst(const Flow& flow) const {
    if (flow.leaving) return flow.last_left;
    if (flow.sent == flow.offered) return no_time;
    return flow.last_left + time_for(flow.last_bytes) * line_rate / flow.rate;
}

void Model::reschedule(size_t index) {
    Flow& flow = flows_[index];
    const Picoseconds returning = flow.returns.empty() ? no_time : flow.returns.front().time;
    size_t place = flows_.size() + index;
    timers_[place] = {std::max(now_, std::min(next_burst(flow), returning)), index};
    while ((place /= 2) != 0)
        timers_[place] =
            timers_[2 * place + (timers_[2 * place + 1].time < timers_[2 * place].time)];
}

size_t Model::step() {
    const size_t index = timers_[1].flow;
    now_ = timers_[1].time;
    Flow& flow = flows_[index];
    if (!flow.returns.empty() && flow.returns.front().time <= now_) {
        take_return(index);
    } else {
        if (!flow.leaving) send(flow);
        if (flow.last_left <= now_) {
            flow.leaving = false;
            tell(index, {.type = Event::Type::sent,
                         .with_probe = std::exchange(flow.probe_leaving, false),
                         .bytes = flow.last_bytes});
        }
    }
    reschedule(index);
    return index;
}

// A burst takes its place in line at once. If the queue is full, the sender is paused until that
// place is inside it, so paused senders take turns and nothing is lost.
void Model::send(Flow& flow) {
    const auto bytes =
        static_cast<uint32_t>(std::min<uint64_t>(flow.offered - flow.sent, burst_bytes));
    Queue& queue = queues_[flow.queue];
    queue.totals = queue_totals(flow.queue, now_);
    queue.totalled_at = now_;
    const Picoseconds served = std::max(now_, queue.empty_at);
    const Picoseconds delay = std::min(served - now_, time_for(settings_.buffer_bytes));
    queue.empty_at = served + time_for(bytes);

    flow.sent += bytes;
    flow.last_bytes = bytes;
    flow.last_left = served - delay;
    flow.leaving = true;
    flow.probe_leaving = std::exchange(flow.wants_probe, false);
    const Picoseconds round_trip = settings_.round_trip_ns * 1000;
    if (flow.probe_leaving) flow.returns.push({served + round_trip, flow.last_left, 0, false});
    flow.returns.push({queue.empty_at + round_trip, 0, bytes, marks(delay)});
}

bool Model::marks(Picoseconds delay) {
    const Picoseconds least = time_for(settings_.mark_from_bytes);
    const Picoseconds most = time_for(settings_.mark_all_bytes);
    if (delay <= least) return false;
    if (delay > most) return true;
    const double chance = static_cast<double>(settings_.mark_percent) / 100 *
                          static_cast<double>(delay - least) / static_cast<double>(most - least);
    return static_cast<double>(diag::seeded_word(hash("link"), draws_++)) < chance * 0x1p64;
}

void Model::take_return(size_t index) {
    Flow& flow = flows_[index];
    const Return back = flow.returns.take();
    if (back.bytes == 0) {
        return tell(index, {.type = Event::Type::probe_answered,
                            .probe_sent = back.probe_sent / 1000,
                            .probe_received = now_ / 1000 - settings_.round_trip_ns / 2});
    }
    if (flow.carried + back.bytes == flow.offered) total_up(index);
    flow.carried += back.bytes;
    flow.marks += back.marked ? 1 : 0;
    if (back.marked && now_ >= flow.next_notice) {
        flow.next_notice = now_ + between_notices;
        tell(index, {.type = Event::Type::congestion, .coalesced = std::exchange(flow.marks, 0)});
    }
    tell(index, {.type = Event::Type::acknowledged, .bytes = back.bytes});
}

void Model::tell(size_t index, Event event) {
    Flow& flow = flows_[index];
    event.rate = flow.rate;
    event.nanoseconds = now_ / 1000;
    const Reaction reaction = steering_.react(index, event);
    flow.wants_probe = flow.wants_probe || reaction.wants_probe;
    if (reaction.rate == flow.rate) return;
    total_up(index);
    flow.rate = std::clamp(reaction.rate, 1U, line_rate);
}

void Model::total_up(size_t index) {
    flows_[index].rate_total = flow_totals(index, now_).rate;
    flows_[index].totalled_at = now_;
}

Model::FlowTotals Model::flow_totals(size_t index, Picoseconds at) const {
    const Flow& flow = flows_[index];
    const double gigabits = static_cast<double>(settings_.gigabits * flow.rate) / line_rate;
    const Picoseconds active = flow.carried != flow.offered ? at - flow.totalled_at : 0;
    return {flow.rate_total + gigabits * static_cast<double>(active),
            static_cast<double>(flow.carried)};
}

Model::QueueTotals Model::queue_totals(size_t index, Picoseconds at) const {
    const Queue& queue = queues_[index];
    const auto left_at = [&](Picoseconds time) {
        return static_cast<double>(queue.empty_at - std::min(queue.empty_at, time));
    };
    // The area under a queue that drains from this delay to nothing, without the paused bursts.
    const auto area = [full = static_cast<double>(time_for(settings_.buffer_bytes))](double delay) {
        return delay <= full ? delay * delay / 2 : full * (delay - full / 2);
    };
    const double before = left_at(queue.totalled_at);
    const double after = left_at(at);
    return {queue.totals.depth +
                (area(before) - area(after)) * static_cast<double>(settings_.gigabits) / 8000,
            queue.totals.busy + before - after};
}

}  // namespace softdpu::device::link
