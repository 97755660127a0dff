#include "doca/common/task_batch.hpp"

#include "doca/common/entry.hpp"

namespace softdpu::doca {

TaskBatch::TaskBatch(doca_task_batch_max_tasks_number limit, std::vector<Task*> tasks, Ended ended)
    : tasks_(std::move(tasks)), ended_(std::move(ended)) {
    check_range(limit, 0, DOCA_TASK_BATCH_MAX_TASKS_NUMBER_128, "the batch limit");
    check_range(tasks_.size(), 1, 16U << limit, "the number of tasks in the batch");
}

TaskBatch::~TaskBatch() {
    for (Task* task : tasks_) task->release();
}

void TaskBatch::check_destroyable() const {
    if (pending_ != 0) refuse_state(handle.subject(), "the batch is in flight", DOCA_ERROR_IN_USE);
}

doca_error_t TaskBatch::submit(bool validate) {
    check_destroyable();
    for (const Task* task : tasks_) task->check_submittable();
    status_ = DOCA_SUCCESS;
    for (Task* task : tasks_) {
        try {
            status_ = task->submit({.flush = false, .validate = validate, .listener = this});
        } catch (const diag::Failure&) {
            status_ = report_exception(diag::current_call);
        }
        if (status_ != DOCA_SUCCESS) break;
        ++pending_;
    }
    context().flush();
    // What has been posted cannot be recalled, so a later refusal ends in the error callback.
    return pending_ == 0 ? status_ : DOCA_SUCCESS;
}

bool TaskBatch::task_ended(Task& task) {
    DOCA_ERROR_PROPAGATE(status_, task.status());
    if (--pending_ != 0) return false;
    const Ended ended = ended_;  // It may free the batch.
    ended(*this);
    return true;
}

}  // namespace softdpu::doca
