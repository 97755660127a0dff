#include "doca/common/task/task.hpp"

#include "diag/trace.hpp"
#include "doca/common/memory/mmap.hpp"
#include "doca/common/task/context_watch.hpp"

namespace softdpu::doca {

void Task::check_submittable() const {
    if (state_ == State::submitted)
        refuse_state(as_task.subject(), "the task is already in flight", DOCA_ERROR_IN_USE);
    if (state_ != State::owned) {
        throw Violation(diag::handle_invalid, DOCA_ERROR_INVALID_VALUE, "the task has been freed",
                        as_task.subject());
    }
    context_.require_running();
}

void Task::release() {
    const SoleUse use = context_.engine_->use();
    if (state_ == State::owned) return recycle();
    if (state_ != State::submitted) {
        throw Violation(diag::handle_invalid, DOCA_ERROR_INVALID_VALUE,
                        "the task has already been freed", as_task.subject());
    }
    if (listener_ != nullptr)
        refuse_state(as_task.subject(), "the task is running in a graph or batch");
    state_ = State::cancelled;
}

void Task::recycle() {
    state_ = State::free;
    home_.give_back(*this);
    if (context_.state() == DOCA_CTX_STATE_STOPPING) context_.watch_->task_freed(*this);
    if (--context_.allocated_ == 0) context_.reconsider_stop();
}

bool Task::may_have_written(Range range, uint64_t turn) const {
    return written_.overlaps(range) &&
           (state_ == State::submitted || state_ == State::cancelled || turn_ > turn);
}

// The card's own writes are in order, and so may be a peer's: neither is the program's mistake.
// Nor is it one to reuse a source once the peer has answered.
[[gnu::noinline]] void Task::report_changed_source(const SourceWatch::Source& changed,
                                                   bool overtaken) const {
    const device::Segment& source = changed.segment;
    if (context_.engine_->may_have_written({source.address, source.length}, turn_)) return;
    const device::KeyHistory key = device::key_history(source.key);
    const Mmap* mmap = find<Mmap>(changed.mmap);
    const bool peers_write =
        mmap != nullptr && mmap->exported() &&
        (key.region.rights & (device::rdma_write | device::rdma_atomic | device::pci_write)) != 0;
    const std::string_view excuse = peers_write ? "; a peer may have written it"
                                    : overtaken
                                        ? "; the program may have known that it had been read"
                                        : "";
    diag::report(
        {diag::buffer_changed_in_flight,
         fmt::format("the source of this {}, {} bytes at {:#x}, {} before its completion{}", type_,
                     source.length, source.address,
                     device::fingerprint({}, source) != device::unreadable_print ? "changed"
                                                                                 : "was unmapped",
                     excuse),
         submitted_at_, key.subject,
         excuse.empty() ? diag::Severity::warning : diag::Severity::note});
}

bool Task::report(const device::Completion& completion) {
    const bool succeeded = completion.status == device::Status::ok;
    if (!succeeded && context_.running() && context_.stops_context(completion.status)) {
        // The state change is this progress call's one callback.
        context_.queue()->report_again(completion);
        context_.begin_stopping();
        return true;
    }
    --context_.inflight_;
    if (state_ == State::cancelled) {
        recycle();
        return false;
    }
    if (diag::checking()) {
        if (const auto* source = succeeded ? sources_.changed() : nullptr)
            report_changed_source(*source, completion.overtaken);
        turn_ = context_.queue()->turn();
    }
    const diag::trace::Span span("task", type_);
    diag::trace::arrive(completion.arrow);
    state_ = State::owned;
    status_ = succeeded ? DOCA_SUCCESS : DOCA_ERROR_IO_FAILED;
    if (succeeded) finish(completion);
    return listener_ != nullptr ? listener_->task_ended(*this) : home_.run_callback(*this);
}

}  // namespace softdpu::doca
