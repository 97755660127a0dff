// Work requests and completions. All of it is free of pointers, so it can lie in any memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "device/memory/segment.hpp"
#include "diag/finding.hpp"

namespace softdpu::device {

enum class Op : uint8_t {
    none,
    copy,   ///< Between registered ranges, with no connection.
    write,  ///< The destination is the peer's.
    read,   ///< The source is the peer's.
    send,
    store,  ///< `operand` to 8 bytes. This and the two below are the peer's if there is a peer.
    fetch_add,
    compare_swap,
    compute,  ///< An accelerator's, which knows the rest from the cookie.
    frames,   ///< The sources go on the wire. The Ethernet queue knows where each frame ends.
};

/// How a request shows up in the peer's receive queue.
enum class ReceiveOpcode : uint8_t {
    none,
    send,
    send_immediate,
    write_immediate,
    send_invalidate,  ///< The immediate is the key of a window, which the receiver is to revoke.
};

/// A few bytes that travel beside a message and appear in its completion.
struct ImmediateData {
    static constexpr size_t capacity = 60;
    static constexpr size_t kernel_capacity = 32;  ///< A kernel can send no more than this.
    uint8_t length = 0;
    std::array<std::byte, capacity> bytes{};
};

inline constexpr ImmediateData no_immediate_data;

struct WorkRequest {
    enum Flags : uint8_t {
        flush = 1,          ///< Start this request and all that were held before it.
        silent = 2,         ///< No completion if it succeeds.
        capture = 4,        ///< Read the source during the post even if the request must wait.
        watch = 8,          ///< No task checks that the source stays the same, so the queue does.
        internal = 16,      ///< SoftDPU's own message, which --fault leaves alone.
        needs_credit = 32,  ///< Refuse the post, as if the queue were full, unless a receive waits.
        far_key = 64,   ///< The segment at the far end has that process's key, and not an import's.
        chained = 128,  ///< It is flushed, but shares its doorbell with the next request.
    };

    uint64_t cookie = 0;  ///< Returned in the completion.
    diag::Site origin = 0;
    uint64_t length = 0;
    uint64_t operand = 0;  ///< For a datagram, the QueueAddress of its destination.
    uint64_t compare = 0;  ///< For a datagram, what `datagram_source` makes of its Q_Key.
    uint32_t immediate = 0;
    uint32_t arrow = 0;  ///< From its post, in the trace.
    /// For a kernel: it changes whenever the kernel has waited for something. The card has then had
    /// time for earlier requests, so those that asked for no completion hold their slots no longer.
    uint32_t pauses = 0;
    Op op = Op::none;
    ReceiveOpcode opcode = ReceiveOpcode::none;
    Status verdict = Status::ok;  ///< A failure already known; it is still reported in order.
    uint8_t flags = flush;
    uint16_t sources = 0;
    uint16_t destinations = 0;  ///< An atomic's second one receives the old value.
    uint8_t slots = 1;  ///< That it takes in its queue: a batch of frames takes one for each.
};

/// A request with its segments, for as long as it is being posted or executed.
struct WorkView {
    const WorkRequest& request;
    const Segment* segments = nullptr;   ///< The sources, then the destinations.
    const std::byte* payload = nullptr;  ///< If set, stands in for the sources.
    std::byte* output = nullptr;         ///< If set, stands in for the destinations.
    const ImmediateData* note = &no_immediate_data;

    std::span<const Segment> sources() const { return {segments, request.sources}; }
    std::span<const Segment> destinations() const {
        return {segments + request.sources, request.destinations};
    }
};

const char* to_string(Op op);

struct Completion {
    enum class Kind : uint8_t { request, receive, notice };

    uint64_t cookie = 0;
    uint64_t value = 0;  ///< An atomic's old value, or whatever a notice carries.
    uint32_t length = 0;
    uint32_t immediate = 0;
    uint32_t connection = 0;
    Key queue = 0;       ///< Whose slot it frees; 0 for none.
    uint32_t index = 0;  ///< How many were posted to its queue before it.
    uint32_t arrow = 0;  ///< Leads here, in the trace.
    Kind kind = Kind::request;
    ReceiveOpcode opcode = ReceiveOpcode::none;
    Status status = Status::ok;
    /// For a request: something else completed after it had left, perhaps the peer's answer to it.
    bool overtaken = false;
    ImmediateData note{};
};

}  // namespace softdpu::device
