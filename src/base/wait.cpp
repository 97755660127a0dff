#include "base/wait.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace softdpu {

namespace {

/// Whether other threads ran during this one's last yields. Then spinning probably delays the very
/// party that it waits for.
constinit thread_local bool shares_processor = false;

// The kernel is asked, because how long a yield takes without a switch depends on the machine. One
// switch alone may be the device thread's visit.
void yield_processor() {
    static constinit thread_local long switches = 0;
    static constinit thread_local bool switched = false;
    sched_yield();
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    const bool switched_now = std::exchange(switches, usage.ru_nivcsw) != usage.ru_nivcsw;
    shares_processor = std::exchange(switched, switched_now) && switched_now;
}

}  // namespace

void futex_wait(std::atomic<uint32_t>& word, uint32_t expected, Duration limit) {
    const timespec timeout{.tv_sec = limit / 1s, .tv_nsec = (limit % 1s) / 1ns};
    syscall(SYS_futex, &word, FUTEX_WAIT, expected, limit == forever ? nullptr : &timeout);
}

// As the C library does it. No frame between here and the system call has anything to clean up.
[[gnu::noinline]] void futex_wait_cancellably(std::atomic<uint32_t>& word, uint32_t expected,
                                              Duration limit) {
    int before = 0;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before);
    futex_wait(word, expected, limit);
    pthread_setcanceltype(before, nullptr);
}

void futex_wake(std::atomic<uint32_t>& word, int count) {
    syscall(SYS_futex, &word, FUTEX_WAKE, count);
}

bool Backoff::stay_awake() {
    const unsigned spins = shares_processor ? 0 : 128;
    if (rounds_ < spins) {
        ++rounds_;
        cpu_relax();
        return true;
    }
    const Time now = Clock::now();
    if (yield_until_ == Time{}) yield_until_ = now + 100us;
    if (now > yield_until_) return false;
    yield_processor();
    return true;
}

void Backoff::pause() {
    if (stay_awake()) return;
    std::this_thread::sleep_for(nap_);
    nap_ = std::min<Duration>(nap_ * 2, 2ms);
}

void PollPacer::yield() {
    yield_processor();
    patience_ = shares_processor ? 2 : std::min(4 * patience_, 512U);
    empty_ = 0;
}

void SpinLock::wait() {
    Backoff backoff;
    while (!try_lock()) backoff.pause();
}

}  // namespace softdpu
