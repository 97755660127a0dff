#include "device/link/history.hpp"

#include <algorithm>

#include "base/wait.hpp"

namespace softdpu::device::link {
namespace {

class HistoryChange {
public:
    explicit HistoryChange(SharedHistory& shared) : version_(shared.version) { version_ |= 1; }
    HistoryChange(const HistoryChange&) = delete;
    ~HistoryChange() { ++version_; }

private:
    std::atomic<uint32_t>& version_;
};

}  // namespace

std::unique_ptr<History> SharedHistory::read() const {
    auto copy = std::make_unique<History>();
    for (const Time deadline = Clock::now() + 1s;;) {
        const uint32_t before = version;
        copy->begin = history.begin;
        copy->end = history.end;
        copy->interval = history.interval;
        copy->last = std::min(history.last, History::max_samples);
        copy->flows_left_out = history.flows_left_out;
        copy->settings = history.settings;
        copy->flow_count = std::min(history.flow_count, History::max_flows);
        copy->queue_count = std::min(history.queue_count, History::max_queues);
        std::copy_n(history.flows.begin(), copy->flow_count, copy->flows.begin());
        std::copy_n(history.queues.begin(), copy->queue_count, copy->queues.begin());
        // A change of nothing, since ThreadSanitizer has no fence.
        const uint32_t after = const_cast<std::atomic<uint32_t>&>(version).fetch_or(0);
        if ((before % 2 == 0 && after == before) || Clock::now() > deadline) return copy;
    }
}

void Recorder::restart(const lab::Link& settings) {
    const HistoryChange change(shared_);
    flows_.clear();
    queues_.clear();
    history_.begin = history_.end = begin_ = model_.now();
    history_.interval = interval_ = History::first_interval;
    history_.last = history_.flow_count = history_.flows_left_out = history_.queue_count = 0;
    history_.settings = settings;
    last_ = 1;
    next_sample_ = begin_ + interval_;
}

void Recorder::add_flow(size_t flow, size_t queue, uint32_t number, int32_t pid,
                        uint32_t queue_number, PortId from, PortId to) {
    const HistoryChange change(shared_);
    if (std::ranges::count(queues_, queue) == 0 && queues_.size() < History::max_queues) {
        History::QueueTrack& track = history_.queues[queues_.size()];
        track.port = to;
        track.totals.fill(model_.queue_totals(queue, model_.now()));
        queues_.push_back(queue);
        history_.queue_count = static_cast<uint32_t>(queues_.size());
    }
    if (flows_.size() == History::max_flows) {
        ++history_.flows_left_out;
        return;
    }
    History::FlowTrack& track = history_.flows[flows_.size()];
    track = {number, pid, queue_number, from, to, {}};
    track.totals.fill(model_.flow_totals(flow, model_.now()));
    flows_.push_back(flow);
    history_.flow_count = static_cast<uint32_t>(flows_.size());
}

void Recorder::end_flow(size_t flow) {
    const auto track = std::ranges::find(flows_, flow);
    if (track == flows_.end()) return;
    show_now();
    const HistoryChange change(shared_);
    auto& totals = history_.flows[track - flows_.begin()].totals;
    std::fill(totals.begin() + last_, totals.end(), model_.flow_totals(flow, model_.now()));
    *track = ended;
}

void Recorder::sample(Picoseconds at) {
    const HistoryChange change(shared_);
    for (size_t i = 0; i < flows_.size(); ++i) {
        if (flows_[i] != ended) history_.flows[i].totals[last_] = model_.flow_totals(flows_[i], at);
    }
    for (size_t i = 0; i < queues_.size(); ++i)
        history_.queues[i].totals[last_] = model_.queue_totals(queues_[i], at);
    history_.end = at;
    history_.last = last_;
    if (at != next_sample_) return;
    if (last_ == History::max_samples) halve();
    next_sample_ = begin_ + ++last_ * interval_;
}

// What lies beyond the last sample is left as that, which is right for a flow that has ended.
void Recorder::halve() {
    const auto thin = [](auto& totals) {
        for (size_t i = 0; i < totals.size(); ++i)
            totals[i] = totals[std::min(2 * i, totals.size() - 1)];
    };
    for (size_t i = 0; i < flows_.size(); ++i) thin(history_.flows[i].totals);
    for (size_t i = 0; i < queues_.size(); ++i) thin(history_.queues[i].totals);
    history_.last = last_ /= 2;
    history_.interval = interval_ *= 2;
}

}  // namespace softdpu::device::link
