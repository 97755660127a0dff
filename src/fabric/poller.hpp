// Who serves a queue: the program's thread, which gets there with no system call but only while it
// polls, or the device thread, which must be woken.
#pragma once

#include <memory>
#include <vector>

#include "fabric/device_thread.hpp"

namespace softdpu::fabric {

class Pollable {
public:
    /// Does what can be done now. False once it needs no more polling.
    virtual bool poll() = 0;
    /// The reader is going to sleep.
    virtual void arm() = 0;

protected:
    ~Pollable() = default;
};

/// What the reader of a completion queue polls when it finds the queue empty.
class PollSet {
public:
    PollSet() = default;
    PollSet(const PollSet&) = delete;
    PollSet& operator=(const PollSet&) = delete;
    virtual ~PollSet() = default;

    /// Whether the reader waits to be woken rather than polling.
    virtual bool asleep() const { return true; }
    void start_polling(std::weak_ptr<Pollable> member);

protected:
    void poll_members() {
        if (any_members_.load()) visit(false);
    }
    /// Call once `asleep` has become true.
    void arm_members() {
        if (any_members_.load()) visit(true);
    }

private:
    void visit(bool arm);

    std::atomic<bool> any_members_{false};
    // Two lists, because members are added under their own lock and polled under ours.
    SpinLock added_lock_;
    std::vector<std::weak_ptr<Pollable>> added_;
    std::atomic<bool> any_added_{false};
    SpinLock polled_lock_;
    std::vector<std::weak_ptr<Pollable>> polled_;
};

/// A queue that waits for another party. While it expects input and the program polls, the reader
/// is trusted to find that input, and the device thread only looks now and then whether that is
/// still so. At all other times the other party is asked for wake-ups, and the device thread serves
/// it.
class Poller : public DeviceJob, public Pollable {
public:
    bool poll() final;
    void arm() final;

protected:
    struct Pace {
        Duration look;  ///< The longest that input waits for a reader which has stopped polling.
        /// Somebody other than the reader may be waiting too, so the reader must be seen to poll.
        bool urgent;
    };

    /// `readers` may be null, if nobody will poll.
    Poller(std::shared_ptr<PollSet> readers, Pace pace)
        : readers_(std::move(readers)), pace_(pace) {}

    /// The device thread serves it from now on.
    void start_serving() { schedule(Clock::now()); }
    /// These two need `lock_`. After the second, none of the functions below is called.
    void expect_input();
    void stop_serving() { stopped_ = true; }

    /// Called without the lock, and must be cheap.
    virtual bool has_input() const = 0;
    // These are called with the lock.
    /// Whether polling is worth its while, until the next look.
    virtual bool expects_input() { return true; }
    /// Returns when it next wants a call, input or not.
    virtual Time serve(bool by_reader) = 0;
    /// It must fence, so that input which the next `serve` misses brings a wake-up.
    virtual void want_wake_ups(bool wanted) = 0;

    SpinLock lock_;

private:
    Time run(Time now) final;
    void set_expecting(bool expecting);

    std::shared_ptr<PollSet> readers_;
    Pace pace_;
    std::atomic<bool> polled_{false};  ///< Since the last look.
    std::atomic<bool> expecting_{false};
    std::atomic<bool> stopped_{false};
    bool in_set_ = false;
    Time next_look_ = never;  ///< `never` unless the reader is trusted.
};

}  // namespace softdpu::fabric
