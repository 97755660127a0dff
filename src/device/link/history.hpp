// Each flow's rate and each queue's depth over time, in a fixed amount of shared memory. It always
// covers the whole run: when it is full, every other sample goes and the interval doubles.
#pragma once

#include <atomic>
#include <memory>

#include "device/link/model.hpp"

namespace softdpu::device::link {

struct History {
    static constexpr uint32_t max_samples = 512;
    static constexpr uint32_t max_flows = 128;
    static constexpr uint32_t max_queues = 32;
    static constexpr Picoseconds first_interval = 10'000'000;

    struct FlowTrack {
        uint32_t number;
        int32_t pid;
        uint32_t queue_number;
        PortId from;
        PortId to;
        std::array<Model::FlowTotals, max_samples + 1> totals;
    };
    struct QueueTrack {
        PortId port;
        std::array<Model::QueueTotals, max_samples + 1> totals;
    };

    /// Sample 0 is at `begin`, and each next one an interval later, but for the last, at `end`.
    Picoseconds time_of(uint32_t sample) const {
        return sample == last ? end : begin + sample * interval;
    }

    Picoseconds begin;
    Picoseconds end;
    Picoseconds interval;
    uint32_t last;
    uint32_t flow_count;
    uint32_t flows_left_out;
    uint32_t queue_count;
    lab::Link settings;
    std::array<FlowTrack, max_flows> flows;
    std::array<QueueTrack, max_queues> queues;
};

struct SharedHistory {
    /// A copy whose counts are within bounds, and which no change tore, unless its writer died.
    std::unique_ptr<History> read() const;

    std::atomic<uint32_t> version;  ///< Odd during a change.
    History history;
};

/// The writer.
class Recorder {
public:
    Recorder(SharedHistory& shared, const Model& model) : shared_(shared), model_(model) {}

    void restart(const lab::Link& settings);
    void add_flow(size_t flow, size_t queue, uint32_t number, int32_t pid, uint32_t queue_number,
                  PortId from, PortId to);
    /// Before the model forgets it.
    void end_flow(size_t flow);

    /// Takes the samples that are due before the model's next step.
    void catch_up() {
        while (next_sample_ < model_.next_time()) sample(next_sample_);
    }
    /// Brings the last sample up to now.
    void show_now() {
        if (next_sample_ != Model::no_time) sample(model_.now());
    }

private:
    static constexpr size_t ended = SIZE_MAX;

    void sample(Picoseconds at);
    void halve();

    SharedHistory& shared_;
    History& history_ = shared_.history;
    const Model& model_;
    std::vector<size_t> flows_;  ///< The model's number for each track.
    std::vector<size_t> queues_;
    uint32_t last_ = 0;
    Picoseconds interval_ = History::first_interval;
    Picoseconds begin_ = 0;
    Picoseconds next_sample_ = Model::no_time;
};

}  // namespace softdpu::device::link
