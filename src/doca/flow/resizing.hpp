// A pipe's congestion and growth. Our tables grow by themselves, so a resize only raises the limit
// and takes the program through the callbacks that it would get on a card.
#pragma once

#include <doca_flow.h>

#include <map>
#include <mutex>
#include <vector>

#include "base/wait.hpp"
#include "diag/finding.hpp"

namespace softdpu::doca {

class FlowPipe;

class Resizing {
public:
    explicit Resizing(FlowPipe& pipe) : pipe_(pipe) {}

    /// If `resized` fails, nothing changes and that is the result. It takes Flow's lock.
    doca_error_t begin(uint8_t percent, doca_flow_pipe_resize_nr_entries_changed_cb resized,
                       doca_flow_pipe_resize_entry_relocate_cb relocated);

    // The rest needs it.
    /// True once for each size, when the entries have reached the threshold.
    bool newly_congested();
    bool under_way() const { return !unmoved_.empty(); }
    bool waits_for(uint16_t queue) const { return unmoved_.contains(queue); }

    /// Relocates the queue's entries, and ends the resize if it was the last. The callbacks run
    /// without the lock, and may destroy the pipe.
    void relocate(std::unique_lock<SpinLock>& lock, uint16_t queue);

    /// Reports a resize that has been left unfinished. Returns when to look again.
    Time look(Time now);

private:
    uint32_t capacity_for(uint8_t percent) const;

    FlowPipe& pipe_;
    bool congested_ = false;
    bool failed_ = false;
    doca_flow_pipe_resize_entry_relocate_cb relocated_ = nullptr;
    std::map<uint16_t, std::vector<doca_flow_pipe_entry*>> unmoved_;  ///< By queue.
    Time since_ = never;
    diag::Site site_ = 0;
    diag::WaitFinding unfinished_;
};

}  // namespace softdpu::doca
