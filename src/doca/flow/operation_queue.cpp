#include "doca/flow/operation_queue.hpp"

#include <bit>

#include "diag/rules/net.hpp"
#include "doca/flow/flow.hpp"

namespace softdpu::doca {
namespace {

constexpr uint64_t default_depth = 128;
/// By the reference of later releases, a larger depth has no effect.
constexpr uint64_t deepest = 1024;

/// Whether the pipe gathers a batch itself, and gives the card nothing until it ends.
bool collects_batches(const FlowPipe& pipe) {
    return pipe.settings.type == DOCA_FLOW_PIPE_LPM || pipe.settings.type == DOCA_FLOW_PIPE_ACL;
}

}  // namespace

void OperationQueue::check_room(const FlowPipe& pipe, uint16_t queue, doca_flow_entry_op op) {
    const uint64_t asked = Flow::get().settings.queue_depth;
    const uint64_t usual = later_release_ ? deepest : default_depth;
    const uint64_t depth = asked != 0 ? std::bit_ceil(asked) : usual;
    if (waiting_.size() < std::min(depth, deepest)) return;
    // NVIDIA's applications remove all their entries at exit and never process that.
    const bool doubtful = op == DOCA_FLOW_ENTRY_OP_DEL || collects_batches(pipe);
    const bool refused = !doubtful && !later_release_ && op == DOCA_FLOW_ENTRY_OP_ADD &&
                         waiting_.size() - removals_ >= depth;
    if (!refused && !diag::checking()) return;
    const std::string message =
        fmt::format("{} operations wait on queue {} of port {}, which holds {}", waiting_.size(),
                    queue, pipe.port.id(), std::min(depth, deepest));
    overflowed_ |= !doubtful;
    if (refused)
        throw Violation(diag::flow_queue_full, DOCA_ERROR_INVALID_VALUE, message,
                        pipe.handle.subject());
    diag::report({.rule = diag::flow_queue_full,
                  .message = message,
                  .subject = pipe.handle.subject(),
                  .severity = doubtful ? diag::Severity::note : diag::Severity::warning,
                  .fix = "call doca_flow_entries_process before the queue fills",
                  .hardware = doubtful ? "the call may fail, as adding a basic entry does"
                                       : "we believe that the call fails"});
}

void OperationQueue::push(FlowEntry& entry, doca_flow_entry_op op, bool batched, bool failed) {
    waiting_.push_back({&entry, op, failed, diag::current_call.site});
    in_batch_ = batched;
    entry.status = DOCA_FLOW_ENTRY_STATUS_IN_PROCESS;
    ++entry.uses;
    ++entry.waiting;
    ++entry.pipe.waiting;
    removals_ += op == DOCA_FLOW_ENTRY_OP_DEL ? 1 : 0;
    if (!diag::checking()) return;
    // For other pipes, processing also ends a batch: NVIDIA's samples count on that.
    if (collects_batches(entry.pipe)) entry.pipe.watch.operation(batched);
    if (op != DOCA_FLOW_ENTRY_OP_ADD || neglected_since_ != never) return;
    neglected_since_ = Clock::now();
    Flow::get().survey_by(neglected_since_ + flow_patience);
}

void OperationQueue::begin_processing() {
    neglected_since_ = never;
    neglect_.wait_ended();
    overflowed_ = false;
}

OperationQueue::Operation OperationQueue::pop() {
    const Operation first = waiting_.front();
    waiting_.pop_front();
    --first.entry->uses;
    --first.entry->waiting;
    --first.entry->pipe.waiting;
    removals_ -= first.op == DOCA_FLOW_ENTRY_OP_DEL ? 1 : 0;
    return first;
}

void OperationQueue::forget(const FlowPipe& pipe) {
    if (pipe.waiting == 0) return;
    std::erase_if(waiting_, [&](const Operation& other) { return &other.entry->pipe == &pipe; });
    removals_ =
        static_cast<size_t>(std::ranges::count(waiting_, DOCA_FLOW_ENTRY_OP_DEL, &Operation::op));
}

Time OperationQueue::look(Time now, const FlowPort& port, size_t queue) {
    // The removal that overtook these has settled them.
    while (!waiting_.empty() && waiting_.front().entry->finished) pop().entry->erase_if_unused();
    if (neglected_since_ == never || waiting_.empty() || overflowed_) return never;
    if (now < neglected_since_ + flow_patience) return neglected_since_ + flow_patience;
    neglected_since_ = never;
    const Operation& first = waiting_.front();
    neglect_.report({diag::flow_entry_unprocessed,
                     fmt::format("{} operations have waited a second on queue {} of port {}",
                                 waiting_.size(), queue, port.id()),
                     first.site, first.entry->pipe.handle.subject()});
    return never;
}

}  // namespace softdpu::doca
