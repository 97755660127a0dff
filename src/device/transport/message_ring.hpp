// The shared half of a receive queue. The receiver publishes a credit in a slot; a sender, of any
// process, claims the slot, fills it and publishes it back; the receiver lands slots in order.
#pragma once

#include <bit>
#include <optional>

#include "device/memory/keys.hpp"

namespace softdpu::device {

/// A slot's state word. A claim records who made it, so that a dead sender's can be undone.
struct SlotState {
    enum Phase : uint64_t { unused, posted, claimed, filled };

    static constexpr uint64_t make(uint32_t index, Phase phase, uint16_t process = 0,
                                   uint16_t endpoint = 0) {
        return uint64_t{index} << 34 | uint64_t{process} << 18 | uint64_t{endpoint} << 2 | phase;
    }

    Phase phase() const { return static_cast<Phase>(word & 3); }
    uint16_t endpoint() const { return static_cast<uint16_t>(word >> 2); }
    uint16_t process() const { return static_cast<uint16_t>(word >> 18); }
    /// How far this slot's turn is ahead of `index`. Indexes wrap at 2^30.
    int64_t ahead_of(uint32_t index) const {
        return static_cast<int64_t>((word >> 34 << 34) - make(index, unused)) >> 34;
    }

    uint64_t word;
};

/// The note and then a small message follow the slot.
struct Slot {
    std::atomic<uint64_t> state;

    // From the receiver.
    Key first_key;
    uint32_t capacity;
    uint8_t segments;

    // From the sender.
    ReceiveOpcode opcode;
    Status status;
    uint8_t immediate_length;
    uint32_t length;
    uint32_t immediate;
    uint32_t connection;

    std::byte* tail() { return reinterpret_cast<std::byte*>(this + 1); }
};
static_assert(sizeof(Slot) == 32);

struct RingShape {
    uint32_t depth = 0;  ///< A power of two.
    uint32_t stride = 0;
    uint32_t max_segments = 0;
};

struct RingHeader {
    RingShape shape;
    /// The receiver wants a kick for the next message.
    std::atomic<uint32_t> wake_wanted;
    /// The tag of a process that wants a kick for the next credit, or `several`.
    std::atomic<uint32_t> starved;
    static constexpr uint32_t several = UINT32_MAX;

    alignas(64) std::atomic<uint32_t> claim_hint;
    alignas(64) std::atomic<uint32_t> landed;
};

/// A view of a ring whose shape has been checked.
class ReceiveRing {
public:
    ReceiveRing(RingHeader* header, RingShape shape) : header_(header), shape_(shape) {}

    static uint64_t bytes_for(RingShape shape) {
        return sizeof(RingHeader) +
               uint64_t{shape.depth} * (shape.stride + shape.max_segments * sizeof(Segment));
    }

    static std::optional<ReceiveRing> open(const fabric::Arena& arena, uint64_t offset) {
        auto* header = arena.checked_at<RingHeader>(offset);
        if (header == nullptr) return std::nullopt;
        const RingShape shape = header->shape;
        if (!std::has_single_bit(shape.depth) || shape.depth > MiB || shape.stride > MiB ||
            shape.stride % 64 != 0 || shape.stride < sizeof(Slot) + ImmediateData::capacity ||
            shape.max_segments > max_list_length ||
            arena.checked_at<RingHeader>(offset, bytes_for(shape)) == nullptr) {
            return std::nullopt;
        }
        return ReceiveRing(header, shape);
    }

    RingHeader& header() const { return *header_; }
    const RingShape& shape() const { return shape_; }

    Slot& slot(uint32_t index) const {
        return *reinterpret_cast<Slot*>(slots() + position(index) * shape_.stride);
    }

    /// Where a message that does not travel in the ring is to be written.
    Segment* segments(uint32_t index) const {
        return reinterpret_cast<Segment*>(slots() + uint64_t{shape_.depth} * shape_.stride) +
               position(index) * shape_.max_segments;
    }

    bool travels_inline(uint64_t length, uint8_t immediate_length) const {
        return length + immediate_length <= shape_.stride - sizeof(Slot);
    }

    /// Starts taking the cache lines that a message of `length` bytes needs in a slot.
    void prepare_to_fill(uint32_t index, uint64_t length) const {
        prefetch_to_write(&slot(index));
        if (sizeof(Slot) + length > 64) prefetch_to_write(slot(index).tail() + 32);
    }

    /// Names a message in the trace. Its sender and its receiver work out the same.
    uint64_t arrow_id(uint64_t owner, const fabric::Arena& arena, uint32_t index) const {
        return owner + (arena.offset_of(header_) << 32) + index;
    }

    /// The oldest unclaimed credit.
    std::optional<uint32_t> find_credit() const {
        uint32_t index = header_->claim_hint.load(std::memory_order_relaxed);
        for (uint32_t steps = 0; steps <= 2 * shape_.depth; ++steps) {
            const SlotState state{slot(index).state.load()};
            const int64_t ahead = state.ahead_of(index);
            if (ahead < 0 || state.phase() == SlotState::unused) break;
            if (ahead == 0 && state.phase() == SlotState::posted) return index;
            index += ahead == 0 ? 1 : static_cast<uint32_t>(ahead) - shape_.depth + 1;
        }
        return std::nullopt;
    }

    std::optional<uint32_t> claim(uint16_t process, uint16_t endpoint) const {
        while (const auto index = find_credit()) {
            uint64_t expected = SlotState::make(*index, SlotState::posted);
            const bool won = slot(*index).state.compare_exchange_strong(
                expected, SlotState::make(*index, SlotState::claimed, process, endpoint));
            header_->claim_hint.store(*index + 1, std::memory_order_relaxed);
            if (won) return index;
        }
        return std::nullopt;
    }

private:
    uint64_t position(uint32_t index) const { return index & (shape_.depth - 1); }
    std::byte* slots() const { return reinterpret_cast<std::byte*>(header_ + 1); }

    RingHeader* header_;
    RingShape shape_;
};

}  // namespace softdpu::device
