// The buffers in the receiver's arena through which messages of middle size pass. Each posted
// receive that could take such a message has one, which costs no memory until it is used.
#pragma once

#include <deque>
#include <vector>

#include "device/transport/message_ring.hpp"

namespace softdpu::device {

/// Not thread-safe. Buffers are named as in a PostedReceive.
class ReceiveBuffers {
public:
    /// 0 if a receive of `capacity` bytes needs none. So too if the arena is full and it can do
    /// without, which it cannot if `needed`.
    uint32_t take(uint32_t capacity, bool needed) {
        if (capacity <= Slot::room - ImmediateData::capacity) return 0;
        std::vector<uint32_t>& spare = spare_[size_class(capacity)];
        if (spare.empty() && !grow(size_class(capacity), needed)) return 0;
        const uint32_t buffer = spare.back();
        spare.pop_back();
        return buffer;
    }

    void give_back(uint32_t buffer, uint32_t capacity) {
        if (buffer != 0) spare_[size_class(capacity)].push_back(buffer);
    }

private:
    static constexpr uint32_t smallest = 128;

    static size_t size_class(uint32_t capacity) {
        return std::bit_width((std::min(capacity, Slot::longest_buffered) - 1) / smallest);
    }
    bool grow(size_t size_class, bool needed);

    static constexpr size_t classes = std::bit_width(Slot::longest_buffered / smallest);
    std::array<std::vector<uint32_t>, classes> spare_;
    std::array<uint32_t, classes> made_{};
    std::deque<fabric::ArenaBlock> blocks_;
    uint64_t bytes_ = 0;
};

}  // namespace softdpu::device
