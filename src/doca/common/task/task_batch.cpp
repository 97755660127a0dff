#include "doca/common/task/task_batch.hpp"

#include "doca/common/object/entry.hpp"

namespace softdpu::doca {

void TaskBatch::check_destroyable() const {
    if (task_.in_flight())
        refuse_state(handle.subject(), "the batch is in flight", DOCA_ERROR_IN_USE);
}

doca_error_t TaskBatch::submit(bool validate) {
    check_destroyable();
    return task_.submit({.validate = validate, .listener = this});
}

bool TaskBatch::task_ended(Task& /*task*/) {
    const Ended ended = ended_;  // It may free the batch.
    ended(*this);
    return true;
}

}  // namespace softdpu::doca
