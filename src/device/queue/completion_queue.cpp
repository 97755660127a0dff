#include "device/queue/completion_queue.hpp"

namespace softdpu::device {

void CompletionQueue::start_polling(Poller& source) {
    const std::lock_guard lock(added_lock_);
    added_.push_back(source.weak_from_this());
    any_added_ = true;
    any_sources_ = true;
}

void CompletionQueue::visit_sources(bool arm) {
    const std::lock_guard lock(polled_lock_);
    if (any_added_.load()) {
        const std::lock_guard added_lock(added_lock_);
        polled_.insert(polled_.end(), added_.begin(), added_.end());
        added_.clear();
        any_added_ = false;
    }
    std::erase_if(polled_, [&](const std::weak_ptr<fabric::DeviceJob>& entry) {
        const std::shared_ptr<fabric::DeviceJob> job = entry.lock();
        auto* source = static_cast<Poller*>(job.get());
        if (source != nullptr && arm) source->arm();
        return source == nullptr || !source->poll();
    });
    if (polled_.empty()) {
        const std::lock_guard added_lock(added_lock_);
        any_sources_ = !added_.empty();
    }
}

}  // namespace softdpu::device
