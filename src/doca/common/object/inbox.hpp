#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "device/queue/completion_queue.hpp"

namespace softdpu::doca {

/// Carries what does not fit in a notice from the device thread to a context's progress calls.
/// Items and notices keep the same order, so each notice takes one item.
template <class T>
class Inbox {
public:
    void post(T item, device::CompletionQueue& sink, const device::Completion& notice) {
        const std::lock_guard lock(mutex_);
        items_.push_back(std::move(item));
        sink.complete(notice);
    }

    /// Nothing if `take_all` has been called since.
    std::optional<T> take() {
        const std::lock_guard lock(mutex_);
        if (items_.empty()) return std::nullopt;
        std::optional<T> item = std::move(items_.front());
        items_.pop_front();
        return item;
    }

    std::deque<T> take_all() {
        const std::lock_guard lock(mutex_);
        return std::exchange(items_, {});
    }

private:
    std::mutex mutex_;
    std::deque<T> items_;
};

}  // namespace softdpu::doca
