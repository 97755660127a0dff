#pragma once

#include "device/queue/queue_pair.hpp"
#include "doca/common/task/context.hpp"

namespace softdpu::doca {

/// A context whose tasks all go through one queue, with no connection.
class LocalContext : public Context {
public:
    device::QueuePair& work_queue() const { return *work_queue_; }

    void flush_tasks() override {
        if (work_queue_) work_queue_->flush();
    }

protected:
    virtual std::function<device::Status(const device::WorkView&)> accelerator() { return {}; }

    bool on_start() override {
        open_work_queue(queue());
        return true;
    }

    void open_work_queue(std::shared_ptr<device::CompletionQueue> sink,
                         uint32_t size = device::QueuePair::any_size) {
        work_queue_ = std::make_shared<device::QueuePair>(
            device::QueuePair::Options{.sink = std::move(sink),
                                       .subject = subject(),
                                       .size = size,
                                       .polled = !on_gpu(),
                                       .accelerator = accelerator()});
    }
    void on_stopping() override { work_queue_->close(); }
    void on_stopped() override { work_queue_.reset(); }

private:
    std::shared_ptr<device::QueuePair> work_queue_;
};

}  // namespace softdpu::doca
