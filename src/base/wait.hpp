// Waiting: the clock, futexes, and the spin-yield-sleep ladder that every wait climbs.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "base/tsan.hpp"

namespace softdpu {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;
using namespace std::chrono_literals;

inline constexpr Time never = Time::max();
inline constexpr Duration forever = Duration::max();

inline void cpu_relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

/// Starts fetching a cache line that another processor may hold, with the right to change it.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(address));  // The builtin needs a -march that has it.
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Sleeps while `word` holds `expected`. Works across processes, and may return early.
void futex_wait(std::atomic<uint32_t>& word, uint32_t expected, Duration limit = forever);
/// The same as a cancellation point, for a wait that is the program's own.
void futex_wait_cancellably(std::atomic<uint32_t>& word, uint32_t expected, Duration limit);
void futex_wake(std::atomic<uint32_t>& word, int count = INT32_MAX);

/// One wait's place on the ladder.
class Backoff {
public:
    /// Spins or yields once. Returns false, having done neither, when it is time to sleep.
    bool stay_awake();
    /// The whole ladder, for waits that nobody will end with a wake-up.
    void pause();

private:
    unsigned rounds_ = 0;
    Time yield_until_{};
    Duration nap_ = 20us;
};

/// Gives the processor away now and then during a run of empty polls. The program owns the
/// loop, so sleeping is not an option, but the party it waits for may need this very core.
class PollPacer {
public:
    void found_work() { empty_ = 0; }
    void found_nothing() {
        if (++empty_ >= patience_) yield();
    }

private:
    void yield();
    unsigned empty_ = 0;
    unsigned patience_ = 1;
};

/// A lock for sections that are short and rarely contended. Never shared between processes.
class SpinLock {
public:
    [[gnu::always_inline]] void lock() {
        if (held_.exchange(true, std::memory_order_acquire)) wait();
        tsan::acquire(this);
    }
    [[gnu::always_inline]] bool try_lock() {
        if (held_.load(std::memory_order_relaxed) ||
            held_.exchange(true, std::memory_order_acquire))
            return false;
        tsan::acquire(this);
        return true;
    }
    [[gnu::always_inline]] void unlock() {
        tsan::release(this);
        held_.store(false, std::memory_order_release);
    }

private:
    void wait();
    std::atomic<bool> held_{false};
};

/// For what runs at exit. A program that calls exit in a signal handler may have interrupted the
/// very thread that holds `mutex`, so this gives up after a while.
template <class Mutex>
std::unique_lock<Mutex> lock_if_possible(Mutex& mutex) {
    std::unique_lock lock(mutex, std::defer_lock);
    const Time deadline = Clock::now() + 1s;
    for (Backoff backoff; !lock.try_lock() && Clock::now() < deadline;) backoff.pause();
    return lock;
}

}  // namespace softdpu
