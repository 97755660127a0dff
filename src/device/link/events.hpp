// What the link model tells a congestion control algorithm, and what it hears back. All of it is
// free of pointers, because the algorithm may be in another process.
#pragma once

#include <array>
#include <cstdint>

namespace softdpu::device::link {

/// Virtual time.
using Picoseconds = uint64_t;

/// A rate is a fraction of the line's, with 20 bits after the point.
inline constexpr uint32_t line_rate = 1U << 20;
inline constexpr uint32_t first_rate = line_rate >> 8;

/// A card's port: twice its node, and its number.
using PortId = uint32_t;
inline constexpr unsigned ports_per_card = 2;

/// The words that the far end puts in its answer to a probe.
using ProbeReply = std::array<uint32_t, 3>;

struct Event {
    /// The first four have the card's numbers.
    enum class Type : uint8_t {
        congestion = 2,  ///< The receiver saw a mark.
        sent = 3,        ///< A burst has left.
        acknowledged = 4,
        probe_answered = 6,
        probe_arrived = 8,  ///< For the program at the far end.
    };

    Type type = Type::sent;
    bool with_probe = false;  ///< A probe left with this burst.
    uint32_t bytes = 0;
    uint32_t coalesced = 1;
    uint32_t rate = 0;  ///< The flow's, until now.
    uint64_t nanoseconds = 0;
    uint64_t probe_sent = 0;
    uint64_t probe_received = 0;

    // The model leaves these to its runner.
    uint32_t flow = 0;    ///< Its place in the link's table, which a later flow may have too.
    uint32_t number = 0;  ///< This is the flow's alone.
    uint32_t queue_number = 0;
    uint8_t port = 0;
    uint8_t slot = 0;
    bool negotiated = false;  ///< The connection manager chose the slot.
    ProbeReply reply{};
};

struct Reaction {
    uint32_t rate = 0;
    bool wants_probe = false;
    bool answers = false;  ///< To `probe_arrived`, with `reply`.
    ProbeReply reply{};
};

/// What an algorithm may keep for each flow. It is zero at first.
using FlowContext = std::array<uint32_t, 12>;

/// The algorithm for flows that no program steers. It cuts the rate when marks are seen, in
/// proportion to how often, and otherwise climbs back, after the manner of DCQCN.
uint32_t built_in_rate(FlowContext& context, Event::Type type, uint32_t nanoseconds);

}  // namespace softdpu::device::link
