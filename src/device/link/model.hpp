// The link as a discrete-event simulation. Each flow sends bursts, spaced by its rate, into the one
// queue of its receiving port. Nothing here knows of real time, threads or processes.
#pragma once

#include <vector>

#include "base/ring.hpp"
#include "device/link/events.hpp"
#include "lab/topology.hpp"

namespace softdpu::device::link {

class Model {
public:
    static constexpr uint32_t burst_bytes = 16 * KiB;
    static constexpr Picoseconds no_time = UINT64_MAX;

    class Steering {
    public:
        /// It may fill in the rest of `event`, but must not call the model.
        virtual Reaction react(size_t flow, Event& event) = 0;

    protected:
        ~Steering() = default;
    };

    /// Sums since the beginning, so that the difference of two gives the mean between them.
    struct FlowTotals {
        double rate = 0;  ///< Gb/s times picoseconds, while it has something to send.
        double bytes = 0;
    };
    struct QueueTotals {
        double depth = 0;  ///< Bytes times picoseconds.
        double busy = 0;   ///< Picoseconds.
    };

    Model(const lab::Link& settings, Picoseconds now, Steering& steering)
        : settings_(settings), steering_(steering), now_(now) {}
    void configure(const lab::Link& settings) { settings_ = settings; }

    /// Byte counts are totals since the flow began, of which `carried` have already arrived.
    void open(size_t flow, uint64_t carried, uint32_t rate);
    void route(size_t flow, size_t queue);
    void offer(size_t flow, uint64_t offered);
    void close(size_t flow);

    Picoseconds now() const { return now_; }
    /// `no_time` if the link is idle.
    Picoseconds next_time() const { return timers_[1].time; }
    /// Lets the next thing happen, and returns the flow that it happened to.
    size_t step();

    uint64_t sent(size_t flow) const { return flows_[flow].sent; }
    uint64_t unsent(size_t flow) const { return flows_[flow].offered - flows_[flow].sent; }
    uint64_t carried(size_t flow) const { return flows_[flow].carried; }
    uint32_t rate(size_t flow) const { return flows_[flow].rate; }
    /// `at` lies between now and the next time.
    FlowTotals flow_totals(size_t flow, Picoseconds at) const;
    QueueTotals queue_totals(size_t queue, Picoseconds at) const;

private:
    /// What comes back to the sender: an acknowledgement, or with no bytes the answer to a probe.
    struct Return {
        Picoseconds time;
        Picoseconds probe_sent;
        uint32_t bytes;
        bool marked;
    };

    struct Flow {
        size_t queue = 0;
        uint32_t rate = first_rate;
        uint64_t offered = 0;
        uint64_t sent = 0;
        uint64_t carried = 0;
        uint32_t last_bytes = 0;
        Picoseconds last_left = 0;  ///< Later than now while the flow is paused.
        bool leaving = false;       ///< The last burst has had no event yet.
        bool wants_probe = false;
        bool probe_leaving = false;
        uint32_t marks = 0;  ///< That have not been reported.
        Picoseconds next_notice = 0;
        Ring<Return> returns{};
        double rate_total = 0;
        Picoseconds totalled_at = 0;
    };

    struct Queue {
        Picoseconds empty_at = 0;
        QueueTotals totals;
        Picoseconds totalled_at = 0;
    };

    struct Timer {
        Picoseconds time = no_time;
        size_t flow = 0;
    };

    Picoseconds time_for(uint64_t bytes) const { return bytes * 8000 / settings_.gigabits; }
    Picoseconds next_burst(const Flow& flow) const;
    void send(Flow& flow);
    bool marks(Picoseconds delay);
    void take_return(size_t index);
    void tell(size_t index, Event event);
    void total_up(size_t index);
    void reschedule(size_t index);

    lab::Link settings_;
    Steering& steering_;
    Picoseconds now_;
    uint64_t draws_ = 0;
    std::vector<Flow> flows_ = std::vector<Flow>(1);
    std::vector<Queue> queues_ = std::vector<Queue>(1);
    /// A tournament: the flows' timers are the second half, and each other is its children's
    /// earlier.
    std::vector<Timer> timers_ = std::vector<Timer>(2);
};

}  // namespace softdpu::device::link
