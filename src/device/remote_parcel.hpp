// Parcels for an owner on another machine. The payload is streamed, and the owner acts on each
// piece as it arrives.
#pragma once

#include "device/parcel.hpp"

namespace softdpu::device {

/// The most that one packet to a remote owner may move.
uint64_t remote_capacity(const Packet& packet);

/// The outcome, and a read's bytes, will be left in `contents` just as a local owner leaves them.
/// Returns a ticket, which must be forgotten before `contents` go.
uint64_t send_remotely(const fabric::Peer& owner, const Packet& packet, const std::byte* payload,
                       Parcel::Contents& contents);
void forget_ticket(uint64_t ticket);

}  // namespace softdpu::device
