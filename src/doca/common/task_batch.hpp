#pragma once

#include <functional>

#include "doca/common/task.hpp"

namespace softdpu::doca {

/// Tasks of one context that are submitted together and end in one callback. Libraries that offer
/// batches make them; the program frees them.
class TaskBatch final : public TaskListener {
public:
    using CType = doca_task_batch;
    using Ended = std::function<void(TaskBatch&)>;

    /// Takes over `tasks`, of which there are at most 16, 32, 64 or 128.
    TaskBatch(doca_task_batch_max_tasks_number limit, std::vector<Task*> tasks, Ended ended);
    ~TaskBatch();
    void check_destroyable() const;

    Context& context() const { return tasks_.front()->context(); }
    uint16_t size() const { return static_cast<uint16_t>(tasks_.size()); }
    doca_error_t status() const { return pending_ != 0 ? DOCA_ERROR_IN_PROGRESS : status_; }
    doca_error_t submit(bool validate);

    doca_data user_data{};
    Handle<CType> handle{this};

private:
    bool task_ended(Task& task) override;

    std::vector<Task*> tasks_;
    Ended ended_;
    size_t pending_ = 0;
    doca_error_t status_ = DOCA_SUCCESS;
};

}  // namespace softdpu::doca
