// A descriptor that polls as readable exactly while events wait.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "base/fd.hpp"
#include "preload/files.hpp"

namespace softdpu::verbs {

/// A pair of sockets, with one byte on its way while there are events. The events themselves stay
/// here, since those of a destroyed object must vanish.
class EventFile : public preload::File {
public:
    /// Returns the program's descriptor, or minus an errno.
    long open(bool blocking = true);
    /// How many threads are waiting in it.
    unsigned waiters() const { return waiters_; }

protected:
    /// Blocks as a read would, so it obeys O_NONBLOCK, signals and cancellation. 0, or minus an
    /// errno.
    long wait();
    /// It needs `mutex_`.
    void set_readable(bool readable);

    std::mutex mutex_;

private:
    Fd our_end_;
    Fd programs_end_;  ///< A duplicate.
    bool readable_ = false;
    std::atomic<unsigned> waiters_{0};
};

template <class Event>
class EventQueue : public EventFile {
public:
    void push(Event event) {
        const std::lock_guard lock(mutex_);
        events_.push_back(std::move(event));
        set_readable(true);
    }

    template <class Predicate>
    std::vector<Event> remove_if(Predicate doomed) {
        const std::lock_guard lock(mutex_);
        const auto first =
            std::stable_partition(events_.begin(), events_.end(), std::not_fn(doomed));
        std::vector<Event> removed(std::make_move_iterator(first),
                                   std::make_move_iterator(events_.end()));
        events_.erase(first, events_.end());
        set_readable(!events_.empty());
        return removed;
    }

protected:
    /// `taken` runs before `remove_if` can miss the event.
    template <class Taken>
    std::optional<Event> pop(Taken taken) {
        const std::lock_guard lock(mutex_);
        if (events_.empty()) return std::nullopt;
        std::optional<Event> event(std::move(events_.front()));
        events_.pop_front();
        taken(*event);
        set_readable(!events_.empty());
        return event;
    }

private:
    std::deque<Event> events_;
};

/// An event of a queue: a completion's, or an asynchronous one.
struct QueueEvent {
    uint64_t user_handle = 0;
    uint64_t type = 0;
    /// libibverbs waits, when it destroys the queue, for as many acknowledgements as this counts.
    uint32_t* delivered = nullptr;
};

class QueueEvents final : public EventQueue<QueueEvent> {
public:
    enum class Kind { completions, asynchronous };
    explicit QueueEvents(Kind kind) : kind_(kind) {}

    Kind kind() const { return kind_; }
    long read(std::span<std::byte> bytes) override;
    /// Drops the events that count in `delivered`, which does not change afterwards.
    void forget(const uint32_t& delivered);

private:
    Kind kind_;
};

}  // namespace softdpu::verbs
