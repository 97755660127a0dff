#pragma once

#include <functional>

#include "doca/common/task/task.hpp"

namespace softdpu::doca {

/// Tasks of one context that are submitted together and end in one callback. Libraries that offer
/// batches make them; the program frees them.
class TaskBatch final : public TaskListener {
public:
    using CType = doca_task_batch;
    using Ended = std::function<void(TaskBatch&)>;

    /// Takes over `task`, which does the work of all `size` of them.
    TaskBatch(Task& task, uint16_t size, Ended ended)
        : task_(task), size_(size), ended_(std::move(ended)) {}
    // NOLINTNEXTLINE(bugprone-exception-escape): check_destroyable rules out what release refuses.
    ~TaskBatch() { task_.release(); }
    void check_destroyable() const;

    Context& context() const { return task_.context(); }
    Task& first() const { return task_; }
    uint16_t size() const { return size_; }
    doca_error_t status() const { return task_.status(); }
    doca_error_t submit(bool validate);

    doca_data user_data{};
    Handle<CType> handle{this};

private:
    bool task_ended(Task& task) override;

    Task& task_;
    uint16_t size_;
    Ended ended_;
};

}  // namespace softdpu::doca
