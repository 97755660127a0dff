// The responder's half of every operation. The requester runs it itself where a route reaches the
// owner's memory, and otherwise sends the packet to the owner, who runs the same code.
#pragma once

#include "device/memory/keys.hpp"

namespace softdpu::device {

struct Packet {
    enum Flags : uint8_t {
        claimed = 1,       ///< `slot` belongs to this message.
        abandon = 2,       ///< Give the claimed receive back.
        wake_me = 4,       ///< If there is no receive, kick the requester when there is.
        no_kick = 8,       ///< The requester will land the message itself.
        in_ring = 16,      ///< Result: the message waits in the ring.
        after_ring = 32,   ///< Wait until `slot` has landed.
        follows = 64,      ///< Only if the packet before it was done in full.
        fell_short = 128,  ///< Result: the owner did only its first `length` bytes.
    };

    Op op = Op::none;  ///< write, read, send, fetch_add or compare_swap.
    uint8_t flags = 0;
    ReceiveOpcode opcode = ReceiveOpcode::none;
    uint16_t requester = 0;  ///< The tag of its process.
    uint32_t rights = 0;     ///< The key must grant one of these, and so must the endpoint.
    RemoteKey endpoint = 0;  ///< 0 without a connection.
    RemoteKey key = 0;
    uint64_t address = 0;  ///< For a send, the offset in the message.
    uint64_t length = 0;   ///< Of the payload.
    uint64_t span = 0;     ///< All that the request will touch from `address` on.
    uint64_t operand = 0;  ///< Becomes an atomic's old value.
    uint64_t compare = 0;
    uint32_t slot = 0;
    uint32_t immediate = 0;
    ImmediateData note{};
};

/// Does what `packet` asks in the memory of `owner`. A read fills `payload`. Where the route
/// changes part of the way, the packet's length is cut, and the caller sends another.
Status respond(fabric::Peer& owner, Packet& packet, std::byte* payload);

/// Whether the endpoint has more than `reserved` receives posted. True if it has gone, so that
/// the caller goes on and finds that out.
bool has_credit(fabric::Peer& owner, RemoteKey endpoint, uint32_t reserved);

}  // namespace softdpu::device
