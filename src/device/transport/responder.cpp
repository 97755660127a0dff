#include "device/transport/responder.hpp"

#include "device/memory/iommu.hpp"

#include <cstring>

#include "base/guarded.hpp"
#include "device/transport/message_ring.hpp"
#include "device/transport/requester.hpp"
#include "device/units/counter.hpp"
#include "diag/trace.hpp"

namespace softdpu::device {
namespace {

Status apply_packet(Packet& packet, std::byte* memory, std::byte* payload) {
    auto* word = reinterpret_cast<uint64_t*>(memory);
    bool done = false;
    if (packet.op == Op::write) {
        done = guarded::move(memory, payload, packet.length);
    } else if (packet.op == Op::read) {
        done = guarded::move(payload, memory, packet.length);
    } else if (guarded::accessible({address_of(word), sizeof *word}, true)) {
        uint64_t old = packet.compare;
        done = guarded::run([&] {
            if (packet.op == Op::fetch_add) {
                old = __atomic_fetch_add(word, packet.operand, __ATOMIC_SEQ_CST);
            } else {
                __atomic_compare_exchange_n(word, &old, packet.operand, false, __ATOMIC_SEQ_CST,
                                            __ATOMIC_SEQ_CST);
            }
        });
        packet.operand = old;
    }
    return done ? Status::ok : Status::inaccessible;
}

Status status_of(fabric::Peer::Copy outcome) {
    switch (outcome) {
        case fabric::Peer::Copy::done: return Status::ok;
        case fabric::Peer::Copy::forbidden: return Status::needs_owner;
        case fabric::Peer::Copy::unmapped: return Status::inaccessible;
        case fabric::Peer::Copy::lost: break;
    }
    return Status::peer_lost;
}

Status reach_other_process(fabric::Peer& owner, const KeyEntry& entry, const Region& region,
                           Packet& packet, std::byte* payload) {
    const uint64_t offset = packet.address - region.range.begin;
    const bool writable = (region.rights & write_rights) != 0;
    if (region.shareable) {
        const auto start = owner.mappings.find(owner, entry.key, packet.key,
                                               {region.location, region.range.length}, writable);
        if (start) return apply_packet(packet, start.get() + offset, payload);
    }
    if (packet.op != Op::write && packet.op != Op::read) return Status::needs_owner;
    return status_of(owner.splitter.copy(owner, entry.key, packet.key, packet.op == Op::write,
                                         region.location + offset, payload, packet.length));
}

Status access_bus(fabric::Peer& owner, uint64_t table, Packet& packet, std::byte* payload) {
    const bool writing = packet.op == Op::write;
    if (!writing && packet.op != Op::read) return Status::no_permission;
    // All of the span is checked, so that a transfer which runs off its mapping touches nothing.
    BusMapping first;
    for (uint64_t address = packet.address; address - packet.address < packet.span;) {
        BusMapping mapping;
        if (const Status status = translate(owner, table, address, mapping); status != Status::ok)
            return status;
        if ((mapping.rights & (writing ? pci_write : pci_read)) == 0) return Status::unmapped;
        if (address == packet.address) first = mapping;
        address = mapping.bus_address + mapping.length;
    }
    const uint64_t offset = packet.address - first.bus_address;
    packet.length = std::min(packet.length, first.length - offset);
    // Drivers poll the last word of a small record, so that lands last.
    if (writing && packet.length > 4 && packet.length <= 64) packet.length -= 4;
    if (owner.is_self()) return apply_packet(packet, pointer_to(first.location + offset), payload);
    return status_of(owner.copy(writing, first.location + offset, payload, packet.length));
}

Status access_memory(fabric::Peer& owner, Packet& packet, std::byte* payload) {
    KeyEntry& entry = key_entry(owner, packet.key);
    fabric::Pin pin;
    if (!pin.hold(entry.key, packet.key)) return Status::gone;
    const Region region = entry.region;
    if (region.kind == Region::Kind::endpoint) return Status::gone;
    if (packet.length > packet.span || !region.range.contains(packet.address, packet.span)) {
        return Status::out_of_range;
    }
    if (packet.rights != 0 && (region.rights & packet.rights) == 0) return Status::no_permission;
    const uint64_t offset = packet.address - region.range.begin;
    const bool atomic = packet.op != Op::write && packet.op != Op::read;
    if (atomic && (packet.length != 8 || packet.address % 8 != 0)) return Status::misaligned;

    Status status = Status::ok;
    if (region.kind == Region::Kind::cell) {
        if (!Range{0, 8}.contains(offset, packet.length)) return Status::out_of_range;
        status = apply_packet(packet, reinterpret_cast<std::byte*>(&entry.value) + offset, payload);
    } else if (region.kind == Region::Kind::iommu) {
        return access_bus(owner, region.location, packet, payload);
    } else if (region.kind == Region::Kind::import || region.kind == Region::Kind::bus) {
        // Memory of a third process, which only the one that imported it can reach.
        if (!owner.is_self()) return Status::needs_owner;
        if (atomic) return Status::no_permission;
        const Segment theirs{packet.address, packet.length, static_cast<Key>(packet.key)};
        return packet.op == Op::write ? write_memory(theirs, payload)
                                      : read_memory(theirs, payload);
    } else if (owner.is_self()) {
        status = apply_packet(packet, pointer_to(region.location + offset), payload);
    } else {
        status = reach_other_process(owner, entry, region, packet, payload);
    }
    if (status == Status::ok && region.counter && packet.op != Op::read)
        announce_change(owner, entry);
    return status;
}

void kick_if_wanted(const fabric::Peer& owner, RingHeader& header) {
    if (header.wake_wanted.load() != 0 && header.wake_wanted.exchange(0) != 0) owner.kick();
}

void publish_slot(const fabric::Peer& owner, const ReceiveRing& ring, Packet& packet,
                  Status status) {
    Slot& slot = ring.slot(packet.slot);
    const diag::trace::Span span("wire", "message");
    if (span) diag::trace::depart_for(ring.arrow_id(owner.id(), owner.arena(), packet.slot));
    slot.status = status;
    slot.state.store(SlotState::make(packet.slot, SlotState::filled));
    packet.flags &= ~Packet::claimed;
    if ((packet.flags & Packet::no_kick) == 0) kick_if_wanted(owner, ring.header());
}

std::optional<uint32_t> claim_slot(const ReceiveRing& ring, const Packet& packet) {
    const auto endpoint = static_cast<uint16_t>(packet.endpoint);
    if (const auto index = ring.claim(packet.requester, endpoint)) return index;
    if ((packet.flags & Packet::wake_me) == 0) return std::nullopt;
    uint32_t waiting = 0;
    if (!ring.header().starved.compare_exchange_strong(waiting, packet.requester) &&
        waiting != packet.requester) {
        ring.header().starved = RingHeader::several;
    }
    return ring.claim(packet.requester, endpoint);
}

bool receive_usable(const fabric::Peer& owner, Key key) {
    return static_cast<Key>(key_entry(owner, key).key.load(std::memory_order_acquire)) == key &&
           key != 0;
}

// Writes the payload, or its start, into the segment of the receive that it falls in.
Status scatter(fabric::Peer& owner, const ReceiveRing& ring, Packet& packet, std::byte* payload) {
    const uint32_t count =
        std::min<uint32_t>(ring.slot(packet.slot).segments, ring.shape().max_segments);
    uint64_t offset = packet.address;
    for (const Segment segment : std::span(ring.segments(packet.slot), count)) {
        if (offset >= segment.length) {
            offset -= segment.length;
            continue;
        }
        const RemoteKey key = key_entry(owner, segment.key).key.load();
        if (static_cast<Key>(key) != segment.key) return Status::gone;
        const uint64_t length = std::min(packet.length, segment.length - offset);
        Packet write{.op = Op::write,
                     .rights = local_write | pci_write,
                     .key = key,
                     .address = segment.address + offset,
                     .length = length,
                     .span = length};
        const Status status = access_memory(owner, write, payload);
        packet.length = write.length;
        return status;
    }
    return Status::out_of_range;
}

Status deliver(fabric::Peer& owner, const Region& endpoint, const ReceiveRing& ring, Packet& packet,
               std::byte* payload) {
    if (packet.length > packet.span || packet.note.length > ImmediateData::capacity)
        return Status::out_of_range;
    const uint64_t total = packet.address + packet.span;
    if (total < packet.address || total > UINT32_MAX) return Status::out_of_range;
    const auto fail = [&](Status status) {
        publish_slot(owner, ring, packet, status);
        return status;
    };
    const bool carries_data = packet.opcode != ReceiveOpcode::write_immediate && total != 0;

    if ((packet.flags & Packet::claimed) == 0) {
        const auto index = claim_slot(ring, packet);
        if (!index) return Status::no_receive;
        packet.slot = *index;
        packet.flags |= Packet::claimed;
        Slot& slot = ring.slot(*index);
        slot.opcode = packet.opcode;
        slot.length = static_cast<uint32_t>(total);
        slot.immediate = packet.immediate;
        slot.connection = endpoint.connection;
        slot.immediate_length = packet.note.length;
        if (packet.note.length != 0)
            std::memcpy(slot.tail(), packet.note.bytes.data(), ImmediateData::capacity);
        if (carries_data && total > slot.capacity) {
            packet.operand = slot.capacity;
            return fail(Status::receive_too_small);
        }
        if (carries_data && !receive_usable(owner, slot.first_key))
            return fail(Status::receive_unusable);
    } else if (SlotState{ring.slot(packet.slot).state.load()}.phase() != SlotState::claimed) {
        return Status::peer_closed;
    }
    if ((packet.flags & Packet::abandon) != 0) {
        publish_slot(owner, ring, packet, Status::peer_closed);
        return Status::ok;
    }

    Status status = Status::ok;
    if (carries_data && ring.travels_inline(total, packet.note.length)) {
        if (!guarded::move(ring.slot(packet.slot).tail() + packet.note.length + packet.address,
                           payload, packet.length))
            status = Status::inaccessible;
        packet.flags |= Packet::in_ring;
    } else if (carries_data) {
        status = scatter(owner, ring, packet, payload);
    }
    if (status == Status::needs_owner || status == Status::peer_lost) return status;
    if (status != Status::ok) {
        if (guarded::accessible({address_of(payload), packet.length}, false))
            return fail(Status::receive_unusable);
        publish_slot(owner, ring, packet, Status::peer_closed);  // The receive is not to blame.
        return Status::inaccessible;
    }
    if (!carries_data || packet.length == packet.span)
        publish_slot(owner, ring, packet, Status::ok);
    return Status::ok;
}

}  // namespace

Status respond(fabric::Peer& owner, Packet& packet, std::byte* payload) {
    if (owner.dead()) return Status::peer_lost;
    if (owner.is_remote()) return Status::needs_owner;
    if (packet.endpoint == 0) {
        return packet.op == Op::send ? Status::peer_closed : access_memory(owner, packet, payload);
    }

    const KeyEntry& entry = key_entry(owner, packet.endpoint);
    fabric::Pin pin;
    if (!pin.hold(entry.key, packet.endpoint)) return Status::peer_closed;
    const Region& endpoint = entry.region;
    const auto ring = ReceiveRing::open(owner.arena(), endpoint.location);
    if (endpoint.kind != Region::Kind::endpoint || !ring) return Status::peer_closed;
    if (entry.ready.load(std::memory_order_acquire) == 0) return Status::not_ready;
    if (packet.op == Op::send) return deliver(owner, endpoint, *ring, packet, payload);

    // A write must not overtake a send whose bytes have not yet left the ring.
    if ((packet.flags & Packet::after_ring) != 0 &&
        static_cast<int32_t>(ring->header().landed.load() - packet.slot) <= 0) {
        if ((packet.flags & Packet::wake_me) != 0) owner.kick();
        return Status::fenced;
    }
    if (packet.span == 0) return Status::ok;
    if ((endpoint.rights & packet.rights) == 0) return Status::connection_denies;
    return access_memory(owner, packet, payload);
}

bool has_credit(fabric::Peer& owner, RemoteKey endpoint, uint32_t reserved) {
    const KeyEntry& entry = key_entry(owner, endpoint);
    fabric::Pin pin;
    if (owner.lost() || !pin.hold(entry.key, endpoint)) return true;
    const auto ring = ReceiveRing::open(owner.arena(), entry.region.location);
    if (!ring) return true;
    const auto first = ring->find_credit();
    return first && ring->slot(*first + reserved).state.load() ==
                        SlotState::make(*first + reserved, SlotState::posted);
}

}  // namespace softdpu::device
