// Requests for an owner on another machine. The payload is streamed, and the owner acts on each
// piece as it arrives.
#pragma once

#include "device/transport/owner_request.hpp"

namespace softdpu::device {

/// The most that one packet to a remote owner may move.
uint64_t remote_capacity(const Packet& packet);

/// Outcomes, and a read's bytes, will be left in `ring` just as a local owner leaves them. Returns
/// an id for the window, which must be forgotten before the ring goes.
uint64_t expect_answers(const fabric::Peer& owner, OwnerRing& ring);
void send_remotely(const fabric::Peer& owner, uint64_t window, uint32_t number,
                   const Packet& packet, const ImmediateData& immediate, const std::byte* payload);
void forget_window(uint64_t window);

}  // namespace softdpu::device
