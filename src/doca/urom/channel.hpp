// The shared memory between one worker context and its worker process. Each task owns a slot, with
// room for its command and its response, and two rings say which slots have news.
#pragma once

#include <doca_urom_plugin.h>

#include <array>
#include <atomic>
#include <optional>

#include "base/bytes.hpp"
#include "base/os.hpp"

namespace softdpu::urom {

struct Geometry {
    static constexpr uint64_t max_message = 64 * MiB;
    static constexpr uint32_t max_slots = 65536;

    uint32_t slots = 0;  ///< A power of two.
    uint64_t message_size = 0;

    uint64_t command_room() const { return message_size - sizeof(urom_worker_cmd); }
    uint64_t response_room() const { return message_size - sizeof(urom_worker_notify); }
    uint64_t file_size() const;

    static void fields(auto& self, auto& visit) { visit(self.slots, self.message_size); }
};

/// One entry of a ring.
struct News {
    static constexpr uint32_t no_response = UINT32_MAX;

    uint32_t slot = 0;
    uint32_t offset = 0;
    uint32_t length = 0;
    uint64_t word = 0;  ///< A command's plugin, or a response's status.
    /// A message that fits travels here, in the cache line that announces it, and not in its slot.
    std::array<std::byte, 32> small{};

    bool is_small() const { return length <= small.size(); }
};

/// One end's view of a ring. A slot is in it at most once, so it cannot fill.
class NewsRing {
public:
    struct alignas(64) Entry {
        std::atomic<uint32_t> number;
        News news;
    };

    /// The first entry is not part of the ring: its number says that the reader is asleep.
    NewsRing(Entry* entries, uint32_t slots)
        : asleep_(entries->number), entries_(entries + 1), mask_(slots - 1) {}

    /// True if the reader must now be woken.
    bool push(const News& news) {
        const uint32_t number = count_.load(std::memory_order_relaxed);
        entries_[number & mask_].news = news;
        entries_[number & mask_].number = number + 1;
        count_.store(number + 1, std::memory_order_relaxed);
        return asleep_.load() != 0 && asleep_.exchange(0) != 0;
    }

    bool has_news() const {
        const uint32_t number = count_.load(std::memory_order_relaxed);
        return entries_[number & mask_].number.load() == number + 1;
    }
    /// Call when `has_news`. Nothing in the result has been checked.
    News pop() {
        const uint32_t number = count_.load(std::memory_order_relaxed);
        const News news = entries_[number & mask_].news;
        count_.store(number + 1, std::memory_order_relaxed);
        return news;
    }
    /// Look for news once more after asking.
    void want_wake_up(bool wanted) { asleep_ = wanted ? 1 : 0; }

private:
    std::atomic<uint32_t>& asleep_;
    Entry* entries_;
    uint32_t mask_;
    std::atomic<uint32_t> count_{0};
};

class Channel {
public:
    /// Throws std::runtime_error if the two do not fit each other.
    Channel(const Fd& file, Geometry geometry);

    std::byte* command(uint32_t slot) const { return area(2 * uint64_t{slot}); }
    std::byte* response(uint32_t slot) const { return area(2 * uint64_t{slot} + 1); }

    const Geometry geometry;

private:
    std::byte* area(uint64_t index) const;

    Mapping memory_;

public:
    NewsRing commands;
    NewsRing responses;
};

}  // namespace softdpu::urom
