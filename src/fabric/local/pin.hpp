// Revocable access without a shared lock. An accessor publishes a key in a slot of its own and
// then checks that the key is still valid; a revoker invalidates the key and then waits until no
// slot holds it. A process that dies in between holds up nobody.
#pragma once

#include <functional>

#include "base/wait.hpp"
#include "fabric/local/peer.hpp"

namespace softdpu::fabric {

namespace detail {
/// The next free place in this thread's slot; null until the thread has one.
extern constinit thread_local std::atomic<uint64_t>* next_pin;
void take_pin_slot();
/// Whether the kernel lets a revoker put a fence into each of this process's other threads.
extern constinit bool revokers_fence;
}  // namespace detail

/// Pins live on the stack, and a thread holds at most a slot's worth.
class Pin {
public:
    [[gnu::always_inline]] Pin() {
        if (detail::next_pin == nullptr) detail::take_pin_slot();
        place_ = detail::next_pin++;
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
        place_->store(0, std::memory_order_release);
        detail::next_pin = place_;
    }

    /// Whether `current`, in the arena of its owner, holds `key`. If it does, what the key names
    /// stays usable for as long as this pin lives.
    [[gnu::always_inline]] bool hold(const std::atomic<uint64_t>& current, uint64_t key) {
        place_->store(key);
        return key != 0 && current.load() == key;
    }

    /// The same for a key of this process, which spares the accessor its fence.
    [[gnu::always_inline]] bool hold_own(const std::atomic<uint64_t>& current, uint64_t key) {
        if (!detail::revokers_fence) return hold(current, key);
        place_->store(key, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return key != 0 && current.load() == key;
    }

private:
    std::atomic<uint64_t>* place_;
};

/// Waits until no thread of a live process pins `key`, which is being withdrawn.
void wait_until_unpinned(uint64_t key);

/// A wait for another process. After a second it says so, once.
class PeerWait {
public:
    PeerWait(const Peer& peer, const char* purpose) : peer_(peer), purpose_(purpose) {}
    void pause();

private:
    const Peer& peer_;
    const char* purpose_;
    Backoff backoff_;
    Time report_at_ = Clock::now() + 1s;
};

}  // namespace softdpu::fabric
