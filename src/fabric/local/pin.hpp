// Revocable access without a shared lock. An accessor publishes a key in a slot of its own and
// then checks that the key is still valid; a revoker invalidates the key and then waits until no
// slot holds it. A process that dies in between holds up nobody.
#pragma once

#include <functional>

#include "base/wait.hpp"
#include "fabric/local/peer.hpp"

namespace softdpu::fabric {

namespace detail {
/// Where a full slot's places end, within its alignment.
inline constexpr uint64_t end_of_places = sizeof(PinSlot::keys);
/// The address of the next free place in this thread's slot; `end_of_places` until it has one.
extern constinit thread_local uint64_t next_pin;
/// Gives the thread a slot, or throws if it has filled the one it has.
void find_place();
/// Whether the kernel lets a revoker put a fence into each of this process's other threads.
extern constinit bool revokers_fence;
}  // namespace detail

/// Pins live on the stack, and a thread holds at most a slot's worth.
class Pin {
public:
    [[gnu::always_inline]] Pin() {
        if (detail::next_pin % alignof(PinSlot) == detail::end_of_places) [[unlikely]]
            detail::find_place();
        place_ = pointer_to<std::atomic<uint64_t>>(detail::next_pin);
        detail::next_pin += sizeof *place_;
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
        place_->store(0, std::memory_order_release);
        detail::next_pin = address_of(place_);
    }

    /// Whether `current`, in the arena of its owner, holds `key`. If it does, what the key names
    /// stays usable for as long as this pin lives.
    [[gnu::always_inline]] bool hold(const std::atomic<uint64_t>& current, uint64_t key) {
        place_->store(key);
        return key != 0 && current.load() == key;
    }

    /// The same for a key of this process, which spares the accessor its fence.
    [[gnu::always_inline]] bool hold_own(const std::atomic<uint64_t>& current, uint64_t key) {
        if (!detail::revokers_fence) [[unlikely]]
            return hold(current, key);
        place_->store(key, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return key != 0 && current.load() == key;
    }

    uint64_t key() const { return place_->load(std::memory_order_relaxed); }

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
