#include "device/transport/responder.hpp"

#include <cstring>

#include "base/guarded.hpp"
#include "device/transport/requester.hpp"
#include "diag/trace.hpp"

namespace softdpu::device {

constinit thread_local uint32_t messages_sent_here = 0;

Status Responder::access_memory(Packet& packet, Domains domains, std::byte* payload) {
    if (packet.length > packet.span) return Status::out_of_range;
    Access access;
    const Status status = resolve(access, owner_, domains & packet.domains, packet.key,
                                  {packet.address, packet.span}, packet.rights);
    if (status != Status::ok) return status;
    if (packet.op != Op::write && packet.op != Op::read) {
        return access.apply(
            packet.op == Op::fetch_add ? Access::Atomic::fetch_add : Access::Atomic::compare_swap,
            packet.operand, packet.compare);
    }
    // Memory of a third process, which only the one that imported it can reach.
    const Region::Kind kind = access.entry->region.kind;
    if (owner_.is_self() && (kind == Region::Kind::import || kind == Region::Kind::bus)) {
        const Segment theirs{packet.address, packet.length, static_cast<Key>(packet.key)};
        return packet.op == Op::write ? write_memory(theirs, payload)
                                      : read_memory(theirs, payload);
    }
    return access.copy(packet.op == Op::write, payload, packet.length);
}

// Writes the payload, or its start, into the segment of the receive that it falls in.
Status Responder::scatter(Domains domains, uint32_t number, uint64_t offset, std::byte* payload,
                          uint64_t& length) {
    const uint32_t count = std::min(ring_->receive(number).segments, ring_->shape().max_segments);
    for (const Segment segment : std::span(ring_->segments(number), count)) {
        if (offset >= segment.length) {
            offset -= segment.length;
            continue;
        }
        length = std::min(length, segment.length - offset);
        Packet write{.op = Op::write,
                     .rights = destination_rights,
                     .key = segment.key,
                     .address = segment.address + offset,
                     .length = length,
                     .span = length};
        const Status status = access_memory(write, domains, payload);
        length = write.length;
        return status;
    }
    return Status::out_of_range;
}

bool Responder::open_ring(uint64_t offset) {
    ring_ = MessageRing::open(owner_.arena(), offset);
    if (ring_) posted_ = ring_->header().posted.load();
    return ring_.has_value();
}

void Responder::trace_message(uint32_t number) const {
    const diag::trace::Span span("wire", "message");
    diag::trace::depart_for(ring_->arrow_id(owner_.id(), owner_.arena(), number));
}

namespace {

constexpr bool is_requesters_mistake(Status status) {
    // An inaccessible byte may as well be the requester's own.
    return status >= Status::gone && status <= Status::receive_unusable &&
           status != Status::inaccessible;
}

}  // namespace

[[gnu::always_inline]] inline KeyEntry* Responder::pin_queue_pair(fabric::Pin& pin, RemoteKey key) {
    KeyEntry* entry = pin_key(pin, owner_, key);
    if (entry == nullptr || entry->region.kind != Region::Kind::queue) return nullptr;
    return ring_ || open_ring(entry->region.location) ? entry : nullptr;
}

// Each look at the count of receives takes its cache line from a receiver that is busy adding to
// it. So a sender that has run out of a deep ring lets a few gather. Always false.
bool Responder::rest() {
    if (!owner_.is_self() && ring_->shape().depth >= MessageRing::deep)
        rests_until_ = Clock::now() + MessageRing::rest;
    return false;
}

[[gnu::always_inline]] inline bool Responder::is_resting() {
    if (rests_until_ == Time{}) return false;
    if (Clock::now() < rests_until_) return true;
    rests_until_ = {};
    return false;
}

[[gnu::always_inline]] inline bool Responder::claim_receive(Packet& packet) {
    const auto queue_pair = static_cast<uint16_t>(packet.queue_pair);
    if ((packet.flags & Packet::wake_me) == 0 && is_resting()) return false;
    for (bool asked_for_kick = false;; asked_for_kick = true) {
        if (ring_->take(packet.requester, queue_pair, posted_, packet.slot)) return true;
        if ((packet.flags & Packet::wake_me) == 0 || asked_for_kick) return rest();
        std::atomic<uint32_t>& starved = ring_->header().starved;
        if (uint32_t waiting = 0; !starved.compare_exchange_strong(waiting, packet.requester) &&
                                  waiting != packet.requester)
            starved = RingHeader::several;
    }
}

[[gnu::always_inline]] inline Status Responder::publish(Packet& packet, Status status) {
    Slot& slot = ring_->slot(packet.slot);
    if (diag::on(diag::tracing)) trace_message(packet.slot);
    slot.status = status;
    slot.filled.store(packet.slot + 1);
    packet.flags &= ~Packet::claimed;
    if ((packet.flags & Packet::no_kick) != 0) return status;
    ++messages_sent_here;
    std::atomic<uint32_t>& wake_wanted = ring_->header().wake_wanted;
    if (wake_wanted.load() != 0 && wake_wanted.exchange(0) != 0) owner_.kick();
    return status;
}

// Starts taking the cache lines that later messages of this size will need from the receiver.
[[gnu::always_inline]] inline void Responder::prepare_for_more(uint32_t number, Passage passage,
                                                               uint64_t length) const {
    constexpr uint32_t ahead = 4;
    if (posted_ - number <= ahead) return;
    const Slot& later = ring_->slot(number + ahead);
    prefetch_to_write(&later);
    if (passage == Passage::in_slot && offsetof(Slot, bytes) + length > 64)
        prefetch_to_write(&later.bytes.back());
    if (passage != Passage::in_buffer) return;
    const auto* buffer = owner_.arena().at<std::byte>(ring_->receive(number + 1).buffer *
                                                      PostedReceive::buffer_unit);
    for (uint64_t offset = 0; offset < length; offset += 64) prefetch_to_write(buffer + offset);
}

[[gnu::always_inline]] inline Status Responder::receive(const Region& queue_pair, Packet& packet,
                                                        const ImmediateData& immediate,
                                                        std::byte* payload) {
    const uint64_t total = packet.address + packet.span;
    if (packet.length > packet.span || immediate.length > ImmediateData::capacity ||
        total < packet.address || total > UINT32_MAX)
        return Status::out_of_range;
    const bool begins = (packet.flags & Packet::claimed) == 0;
    if (begins && !claim_receive(packet)) return Status::no_receive;
    if (!begins &&
        (ring_->claim(packet.slot).next() != packet.slot + 1 || ring_->is_filled(packet.slot)))
        return Status::peer_closed;
    packet.flags |= Packet::claimed;
    if ((packet.flags & Packet::abandon) != 0) {
        publish(packet, Status::peer_closed);
        return Status::ok;
    }

    Slot& slot = ring_->slot(packet.slot);
    const PostedReceive posted = ring_->receive(packet.slot);
    const bool carries_data = packet.opcode != ReceiveOpcode::write_immediate && total != 0;
    std::byte* place = nullptr;
    Passage passage = Passage::in_place;
    if (total + immediate.length <= Slot::room) {
        passage = Passage::in_slot;
        place = &slot.bytes[immediate.length];
    } else if (total <= Slot::longest_buffered && posted.buffer != 0 &&
               (begins ? !owner_.is_self() || posted.segments == 0
                       : slot.passage == Passage::in_buffer)) {
        passage = Passage::in_buffer;
        place =
            owner_.arena().checked_at<std::byte>(posted.buffer * PostedReceive::buffer_unit, total);
    }

    // The data first: the receiver is watching the slot's line, and would take it back in between.
    Status status = Status::ok;
    if (!carries_data) {
    } else if (total > posted.capacity) {
        packet.operand = posted.capacity;
        status = Status::receive_too_small;
    } else if (posted.first_key == 0 ||
               static_cast<Key>(
                   key_entry(owner_, posted.first_key).key.load(std::memory_order_relaxed)) !=
                   posted.first_key) {
        status = Status::receive_unusable;
    } else if (place != nullptr) {
        packet.flags |= Packet::in_ring;
        if (!guarded::move(place + packet.address, payload, packet.length))
            status = Status::inaccessible;
    } else {
        slot.passage = passage = Passage::in_place;
        uint64_t length = packet.length;
        status = scatter(queue_pair.domains, packet.slot, packet.address, payload, length);
        packet.length = length;
        if (status == Status::needs_owner || status == Status::peer_lost) return status;
        if (status != Status::ok &&
            guarded::accessible({address_of(payload), packet.length}, false))
            status = Status::receive_unusable;
    }
    slot.passage = passage;
    if (status == Status::ok && carries_data && packet.length != packet.span) return status;

    slot.length = static_cast<uint32_t>(total);
    slot.immediate = packet.immediate;
    slot.connection = queue_pair.connection;
    slot.opcode = packet.opcode;
    slot.immediate_length = immediate.length;
    if (immediate.length != 0)
        std::memcpy(slot.bytes.data(), immediate.bytes.data(), immediate.length);
    // The receive is not to blame for a source that cannot be read, and is posted again.
    publish(packet, status == Status::inaccessible ? Status::peer_closed : status);

    if (!owner_.is_self()) prepare_for_more(packet.slot, passage, total + immediate.length);
    return status;
}

Status Responder::respond(Packet& packet, const ImmediateData& immediate, std::byte* payload) {
    if (owner_.dead()) return Status::peer_lost;
    if (owner_.is_remote()) return Status::needs_owner;
    if (packet.queue_pair == 0) {
        return packet.op == Op::send ? Status::peer_closed
                                     : access_memory(packet, all_domains, payload);
    }

    fabric::Pin pin;
    KeyEntry* entry = pin_queue_pair(pin, packet.queue_pair);
    if (entry == nullptr) return Status::peer_closed;
    const Region& queue_pair = entry->region;
    const QueueState state = entry->state.load(std::memory_order_acquire);
    if (state < QueueState::ready_to_receive) return Status::not_ready;
    const bool reliable = queue_pair.service == Service::reliable;
    if (reliable && entry->far_end != packet.source) return Status::other_sender;
    if (state == QueueState::error && (packet.flags & Packet::abandon) == 0)
        return Status::peer_broken;

    Status status = Status::ok;
    if (packet.op == Op::send) {
        status = receive(queue_pair, packet, immediate, payload);
    } else if ((packet.flags & Packet::after_ring) != 0 &&
               static_cast<int32_t>(ring_->header().delivered.load() - packet.slot) <= 0) {
        // A write must not overtake a send whose bytes have not yet left the ring.
        if ((packet.flags & Packet::wake_me) != 0) owner_.kick();
        status = Status::fenced;
    } else if (packet.span != 0) {
        status = (queue_pair.rights & packet.rights) != 0
                     ? access_memory(packet, queue_pair.domains, payload)
                     : Status::connection_denies;
    }
    if (reliable && is_requesters_mistake(status)) entry->state = QueueState::error;
    return status;
}

bool Responder::has_credit(RemoteKey queue_pair, uint32_t reserved) {
    const auto is_posted = [&] {
        return ring_->is_posted(
            ring_->header().next_claim.load(std::memory_order_relaxed) + reserved, posted_);
    };
    if (is_resting()) return false;
    if (ring_ && is_posted())
        return true;  // With no pin: if the ring has gone, any answer will do.
    fabric::Pin pin;
    return owner_.dead() || pin_queue_pair(pin, queue_pair) == nullptr || is_posted() || rest();
}

}  // namespace softdpu::device
