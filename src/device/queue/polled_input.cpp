#include "device/queue/polled_input.hpp"

#include <mutex>

namespace softdpu::device {

void PolledInput::open_input(std::shared_ptr<CompletionQueue> sink) {
    sink_ = std::move(sink);
    if (sink_) sink_->start_polling(*this);
    schedule(Clock::now());
}

void PolledInput::close_input() {
    const std::lock_guard lock(input_lock);
    closed_ = true;
}

bool PolledInput::poll() {
    if (closed_.load(std::memory_order_relaxed)) return false;
    polled_.store(true, std::memory_order_relaxed);
    if (!has_input()) return true;
    const std::lock_guard lock(input_lock);
    if (!closed_) schedule(serve());
    return true;
}

void PolledInput::arm() {
    const std::lock_guard lock(input_lock);
    if (!closed_) want_wake_ups(true);
}

Time PolledInput::run(Time now) {
    constexpr Duration poller_check = 1ms;
    const std::unique_lock lock(input_lock, std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    if (closed_) return dismissed;
    const bool has_poller = polled_.exchange(false) && !sink_->asleep();
    want_wake_ups(!has_poller);
    return std::min(serve(), has_poller ? now + poller_check : on_kick);
}

}  // namespace softdpu::device
