#include "device/completion_sink.hpp"

namespace softdpu::device {

void CompletionSink::start_polling(Source& source) {
    const std::lock_guard lock(added_lock_);
    added_.push_back(source.weak_from_this());
    any_added_ = true;
    any_sources_ = true;
}

void CompletionSink::visit_sources(bool arm) {
    const std::lock_guard lock(polled_lock_);
    if (any_added_.load()) {
        const std::lock_guard added_lock(added_lock_);
        polled_.insert(polled_.end(), added_.begin(), added_.end());
        added_.clear();
        any_added_ = false;
    }
    std::erase_if(polled_, [&](const std::weak_ptr<fabric::Agent>& entry) {
        const std::shared_ptr<fabric::Agent> agent = entry.lock();
        auto* source = static_cast<Source*>(agent.get());
        if (source != nullptr && arm) source->arm();
        return source == nullptr || !source->poll();
    });
    if (polled_.empty()) {
        const std::lock_guard added_lock(added_lock_);
        any_sources_ = !added_.empty();
    }
}

}  // namespace softdpu::device
