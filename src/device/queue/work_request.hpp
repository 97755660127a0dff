// WorkView requests and completions. All of it is free of pointers, so it can lie in any memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "diag/finding.hpp"

namespace softdpu::device {

/// Names registered memory within this process. Never 0.
using Key = uint32_t;

enum Rights : uint32_t {
    local_write = 1U << 0,
    rdma_read = 1U << 1,
    rdma_write = 1U << 2,
    rdma_atomic = 1U << 3,
    pci_read = 1U << 4,
    pci_write = 1U << 5,

    rdma_rights = rdma_read | rdma_write | rdma_atomic,
    pci_rights = pci_read | pci_write,
    write_rights = local_write | rdma_write | rdma_atomic | pci_write,
};

struct Segment {
    uint64_t address = 0;
    uint64_t length = 0;
    Key key = 0;
};

inline constexpr size_t max_list_length = 64;

enum class Status : uint8_t {
    ok,

    // Reasons to try again later.
    no_receive,
    not_ready,    ///< The peer has not connected its end.
    fenced,       ///< An earlier send is still in the peer's ring.
    needs_owner,  ///< No route reaches the memory from here.
    pending,      ///< The owner is working on it.

    skipped,  ///< The owner left it undone, because of the one before it.
    // Failures.
    flushed,
    refused,  ///< The front end found the request wrong, and has said why.
    gone,
    inaccessible,  ///< Registered, but the program has unmapped or protected it.
    out_of_range,
    misaligned,
    unmapped,  ///< A bus address that the driver has not mapped for this.
    no_permission,
    other_process,
    connection_denies,
    receive_too_small,
    receive_unusable,
    retries_exhausted,
    peer_closed,
    peer_lost,
    interrupted,  ///< A wait whose counter will never change.
};

constexpr bool is_wait(Status status) {
    return status > Status::ok && status < Status::flushed;
}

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
};

/// How a request shows up in the peer's receive queue.
enum class ReceiveOpcode : uint8_t { none, send, send_immediate, write_immediate };

/// A few bytes that travel beside a message and land in its completion.
struct ImmediateData {
    static constexpr size_t capacity = 60;
    static constexpr size_t kernel_capacity = 32;  ///< A kernel can send no more than this.
    uint8_t length = 0;
    std::array<std::byte, capacity> bytes{};
};

struct WorkRequest {
    enum Flags : uint8_t {
        flush = 1,    ///< Start this request and all that were held before it.
        silent = 2,   ///< No completion if it succeeds.
        capture = 4,  ///< Read the source during the post even if the request must wait.
        watch = 8,    ///< No task checks that the source stays the same, so the queue does.
    };

    uint64_t cookie = 0;  ///< Returned in the completion.
    diag::Site origin = 0;
    uint64_t length = 0;
    uint64_t operand = 0;
    uint64_t compare = 0;
    uint32_t immediate = 0;
    uint32_t arrow = 0;  ///< From its post, in the trace.
    Op op = Op::none;
    ReceiveOpcode opcode = ReceiveOpcode::none;
    Status verdict = Status::ok;  ///< A failure already known; it is still reported in order.
    uint8_t flags = flush;
    uint8_t sources = 0;
    uint8_t destinations = 0;  ///< An atomic's second one receives the old value.
    ImmediateData note{};
};

/// A request with its segments, for as long as it is being posted or executed.
struct WorkView {
    const WorkRequest& request;
    const Segment* segments = nullptr;   ///< The sources, then the destinations.
    const std::byte* payload = nullptr;  ///< If set, stands in for the sources.
    std::byte* output = nullptr;         ///< If set, stands in for the destinations.

    std::span<const Segment> sources() const { return {segments, request.sources}; }
    std::span<const Segment> destinations() const {
        return {segments + request.sources, request.destinations};
    }
};

struct Completion {
    enum class Kind : uint8_t { request, receive, notice };

    uint64_t cookie = 0;
    uint64_t value = 0;  ///< An atomic's old value, or whatever a notice carries.
    uint32_t length = 0;
    uint32_t immediate = 0;
    uint32_t connection = 0;
    uint32_t index = 0;  ///< How many were posted to its queue before it.
    uint32_t arrow = 0;  ///< Leads here, in the trace.
    Kind kind = Kind::request;
    ReceiveOpcode opcode = ReceiveOpcode::none;
    Status status = Status::ok;
    ImmediateData note{};
};

}  // namespace softdpu::device
