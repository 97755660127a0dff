// The operations on entries that wait for doca_flow_entries_process.
#pragma once

#include <deque>

#include "doca/flow/pipe.hpp"

namespace softdpu::doca {

/// It needs Flow's lock.
class OperationQueue {
public:
    struct Operation {
        FlowEntry* entry;
        doca_flow_entry_op op;
        bool failed;
        diag::Site site;
    };

    /// Call it before anything is changed. It refuses what the card is known to.
    void check_room(const FlowPipe& pipe, uint16_t queue, doca_flow_entry_op op);
    void push(FlowEntry& entry, doca_flow_entry_op op, bool batched, bool failed = false);
    /// The program is built for a release with `deep_queues`.
    void expect_later_release() { later_release_ = true; }

    /// Whether the last operation said that more would follow.
    bool in_batch() const { return in_batch_; }

    void begin_processing();
    bool empty() const { return waiting_.empty(); }
    Operation pop();
    void forget(const FlowPipe& pipe);

    /// Reports what has been left for too long. Returns when to look again.
    Time look(Time now, const FlowPort& port, size_t queue);

    AgingCycle aging;
    bool relocates = false;  ///< A pipe that is being resized may be waiting for this queue.

private:
    std::deque<Operation> waiting_;
    size_t removals_ = 0;  ///< Among those that wait.
    bool later_release_ = false;
    bool in_batch_ = false;
    bool overflowed_ = false;
    Time neglected_since_ = never;
    diag::WaitFinding neglect_;
};

}  // namespace softdpu::doca
