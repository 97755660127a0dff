#include "doca/common/task.hpp"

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

doca_error_t Task::submit(Submission submission) {
    if (state_ != State::owned || !context_.running()) check_submittable();
    const doca_error_t result = post(submission);
    if (result != DOCA_SUCCESS) return result;
    listener_ = submission.listener;
    state_ = State::submitted;
    status_ = DOCA_ERROR_IN_PROGRESS;
    ++context_.inflight_;
    return DOCA_SUCCESS;
}

void Task::release() {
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
    if (--context_.allocated_ == 0) context_.reconsider_stop();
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
    state_ = State::owned;
    status_ = succeeded ? DOCA_SUCCESS : DOCA_ERROR_IO_FAILED;
    if (succeeded) finish(completion);
    return listener_ != nullptr ? listener_->task_ended(*this) : home_.run_callback(*this);
}

}  // namespace softdpu::doca
