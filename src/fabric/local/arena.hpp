// Each process has one sparse memory file, its arena, which every peer maps. Everything in it is
// named by offset, and nothing read from another process's arena is trusted.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "base/bytes.hpp"
#include "base/os.hpp"

namespace softdpu::fabric {

/// Covers the arena's layout, the messages and the descriptors.
inline constexpr uint16_t protocol_version = 3;

/// Why a process was kicked, beyond "look at your queues".
enum News : uint32_t {
    news_closure = 1,     ///< A peer closed a queue pair.
    news_relay = 2,       ///< Kick all your peers: one of them watches a counter of yours.
    news_to_pass_on = 4,  ///< Marks a remote peer's stand-in as kicked.
};

struct ArenaHeader {
    std::atomic<uint32_t> exited;  ///< The owner called exit(); it was not killed.
    /// The id of the owner's device thread. The kernel replaces it when the thread dies.
    std::atomic<uint32_t> alive;
    std::atomic<pid_t> pid;             ///< As the owner itself sees it.
    std::atomic<uint32_t> slots_used;   ///< High-water mark of the pin slots.
    std::atomic<uint32_t> kicks_heard;  ///< In a stand-in: how often the remote peer has kicked us.
    alignas(64) std::atomic<uint32_t> news;
};

/// The keys that one thread is using at this moment.
struct alignas(128) PinSlot {
    std::array<std::atomic<uint64_t>, 15> keys;
    std::atomic<uint32_t> taken;
};

class Arena {
public:
    static constexpr uint64_t max_slots = 4096;
    static constexpr Range slot_area{64 * KiB, max_slots * sizeof(PinSlot)};
    static constexpr Range key_area{MiB, 8 * MiB};
    /// An arena is as large as it may be, unless its owner has a limit on files or address space.
    static constexpr uint64_t least_size = 16 * MiB;
    static constexpr uint64_t most_size = 8 * GiB;

    static Fd make_file(uint64_t wanted = most_size);
    /// Throws a Failure if `file` is no arena.
    explicit Arena(const Fd& file);

    Range heap_area() const { return {key_area.end(), size_ - key_area.end()}; }
    const Reservation& memory() const { return memory_; }
    ArenaHeader& header() const { return *at<ArenaHeader>(0); }
    std::span<PinSlot> slots() const { return {at<PinSlot>(slot_area.begin), max_slots}; }

    template <class T>
    T* at(uint64_t offset) const {
        return reinterpret_cast<T*>(memory_.data() + offset);
    }

    /// `at` for an offset that came from outside: null unless `length` bytes fit in the heap.
    template <class T>
    T* checked_at(uint64_t offset, uint64_t length = sizeof(T)) const {
        const bool fits = offset % alignof(T) == 0 && heap_area().contains(offset, length);
        return fits && (offset + length <= memory_.open_length() || reach(offset + length))
                   ? at<T>(offset)
                   : nullptr;
    }

    uint64_t offset_of(const void* inside) const {
        return address_of(inside) - address_of(memory_.data());
    }

private:
    bool reach(uint64_t end) const;

    uint64_t size_;
    Reservation memory_;  ///< Only its start, if our address space is limited.
};

/// Zeroed pages of this process's own arena.
class ArenaBlock {
public:
    explicit ArenaBlock(uint64_t length);
    ArenaBlock(const ArenaBlock&) = delete;
    ArenaBlock& operator=(const ArenaBlock&) = delete;
    ~ArenaBlock();

    Range range() const { return range_; }
    std::byte* data() const { return data_; }

private:
    Range range_;
    std::byte* data_ = nullptr;
    uint32_t epoch_;
};

}  // namespace softdpu::fabric
