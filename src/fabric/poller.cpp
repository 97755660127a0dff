#include "fabric/poller.hpp"

#include <mutex>

namespace softdpu::fabric {

void PollSet::start_polling(std::weak_ptr<Pollable> member) {
    const std::lock_guard lock(added_lock_);
    added_.push_back(std::move(member));
    any_added_ = true;
    any_members_ = true;
}

void PollSet::visit(bool arm) {
    const std::lock_guard lock(polled_lock_);
    if (any_added_.load()) {
        const std::lock_guard added_lock(added_lock_);
        polled_.insert(polled_.end(), added_.begin(), added_.end());
        added_.clear();
        any_added_ = false;
    }
    std::erase_if(polled_, [&](const std::weak_ptr<Pollable>& entry) {
        const std::shared_ptr<Pollable> member = entry.lock();
        if (member && arm) member->arm();
        return !member || !member->poll();
    });
    if (polled_.empty()) {
        const std::lock_guard added_lock(added_lock_);
        any_members_ = !added_.empty();
    }
}

bool Poller::poll() {
    if (stopped_.load(std::memory_order_relaxed)) return false;
    if (!polled_.load(std::memory_order_relaxed)) polled_.store(true, std::memory_order_relaxed);
    const bool input = has_input();
    if (!input && expecting_.load(std::memory_order_relaxed)) return true;
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return true;
    if (input && !stopped_) schedule(serve(true));
    return in_set_ = expecting_;
}

void Poller::arm() {
    const std::lock_guard lock(lock_);
    if (stopped_) return;
    want_wake_ups(true);
    schedule(serve(false));
}

void Poller::set_expecting(bool expecting) {
    expecting_ = expecting;
    if (!expecting || !readers_ || in_set_) return;
    readers_->start_polling(std::static_pointer_cast<Poller>(shared_from_this()));
    in_set_ = true;
}

void Poller::expect_input() {
    constexpr Duration first_look = 1ms;
    if (next_look_ == never) set_expecting(true);
    if (!readers_ || readers_->asleep()) return schedule(Clock::now());
    if (next_look_ != never) return;
    want_wake_ups(false);
    schedule(next_look_ = Clock::now() + first_look);
}

Time Poller::run(Time now) {
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return now + lock_retry;
    if (stopped_) return dismissed;
    if (next_look_ == never || now >= next_look_) {
        set_expecting(expects_input());
        const bool trusted = readers_ && expecting_ && (polled_.exchange(false) || !pace_.urgent);
        next_look_ = trusted ? now + pace_.look : never;
    }
    // In this order, or a reader that has just gone to sleep would have its wish undone.
    want_wake_ups(next_look_ == never);
    if (next_look_ != never && readers_->asleep()) want_wake_ups(true);
    return std::min({serve(false), next_look_, expecting_ || !pace_.urgent ? on_kick : dismissed});
}

}  // namespace softdpu::fabric
