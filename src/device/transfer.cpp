#include "device/transfer.hpp"

#include "device/iommu.hpp"

#include <cstring>

namespace softdpu::device {
namespace {

constexpr bool is_atomic(Op op) {
    return op == Op::fetch_add || op == Op::compare_swap;
}

/// The right that a request needs of the peer on one of its sides; 0 if that side is local.
uint32_t remote_right(Op op, bool destination) {
    if (!destination) return op == Op::read ? uint32_t{rdma_read} : 0;
    if (op == Op::write || op == Op::store) return rdma_write;
    return is_atomic(op) ? uint32_t{rdma_atomic} : 0;
}

Status run_to_end(const Work& work, uint64_t* old_value = nullptr) {
    Transfer transfer(false);
    Status status = transfer.advance(work, false);
    while (is_wait(status)) {
        const fabric::Peer* owner = transfer.waiting_for();
        fabric::PeerWait wait(*owner, "to give access to its memory");
        while (is_wait(status) && transfer.waiting_for() == owner) {
            wait.pause();
            status = transfer.advance(work, false);
        }
    }
    if (old_value != nullptr) *old_value = transfer.old_value();
    return status;
}

}  // namespace

/// One segment, checked against this process's key table and pinned.
struct Transfer::Access {
    fabric::Pin pin;
    Segment segment;
    std::byte* pointer = nullptr;  ///< Set if it is plain memory of this process.
    const std::shared_ptr<fabric::Peer>* owner = nullptr;
    const PageView* view = nullptr;
    std::shared_ptr<fabric::Peer> driver;
    RemoteKey key = 0;
    uint32_t rights = 0;
    bool remote = false;  ///< Reached through the connection.
};

Transfer::Transfer(bool deferred) : self_(fabric::shared_self()), deferred_(deferred) {}

void Transfer::connect(Link link, bool lands_itself) {
    link_ = std::move(link);
    lands_itself_ = lands_itself;
}

Segment Transfer::Cursor::rest(std::span<const Segment> segments) {
    while (index + 1 < segments.size() && offset >= segments[index].length) {
        offset -= segments[index++].length;
    }
    const Segment& segment = segments[index];
    return {segment.address + offset, segment.length - offset, segment.key};
}

void Transfer::cancel(Status reason) {
    if (!finishing()) state_.fault.status = reason;
}

Status Transfer::advance(const Work& work, bool wake_me) {
    wake_me_ = wake_me;
    for (;;) {
        Status status = Status::ok;
        if (waiting_for() != nullptr) {
            Packet packet;
            status = parcel_->collect(packet);
            if (status != Status::pending) status = absorb(work, packet, status, true);
        } else if (finishing() && state_.claimed) {
            Packet packet = send_packet(work.request, 0);
            packet.flags |= Packet::abandon;
            status = exchange(work, link_.peer, packet, nullptr, nullptr);
        } else if (finishing() || (state_.moved && state_.arrived)) {
            break;
        } else {
            status = step(work);
        }
        if (is_wait(status) && (status == Status::pending || !finishing())) return status;
        if (status != Status::ok && !finishing()) {
            state_.fault = state_.suspect;
            state_.fault.status = status;
        }
    }
    // A request that was cancelled while its last packet was out has still happened.
    const Status outcome = state_.moved && state_.arrived ? Status::ok : state_.fault.status;
    if (outcome != Status::ok) last_fault_ = state_.fault;
    state_ = {};
    parcel_.reset();
    return outcome;
}

Status Transfer::step(const Work& work) {
    const Request& request = work.request;
    if (!state_.checked) {
        state_.checked = true;
        state_.arrived = request.arrival == Arrival::none;
        if (request.verdict != Status::ok) return request.verdict;
        if (request.sources + request.destinations > (is_atomic(request.op) ? 1 : 2)) {
            if (const Status status = check_all_segments(work); status != Status::ok) return status;
        }
    }
    if (state_.moved || (request.op == Op::send && request.length == 0)) {
        Packet packet = send_packet(request, 0);
        return exchange(work, link_.peer, packet, nullptr, nullptr);
    }
    if (is_atomic(request.op)) return run_atomic(work);
    if (request.length != 0) return move_some(work);
    if (!link_.peer) {
        state_.moved = true;
        return Status::ok;
    }
    Packet probe{.op = Op::write, .endpoint = link_.endpoint};  // It fails if the peer has gone.
    return exchange(work, link_.peer, probe, nullptr, nullptr);
}

// So that a mistake in a late segment leaves the early ones untouched.
Status Transfer::check_all_segments(const Work& work) {
    for (size_t i = 0; i < size_t{work.request.sources} + work.request.destinations; ++i) {
        const bool destination = i >= work.request.sources;
        if (work.segments[i].length == 0 || (!destination && work.payload != nullptr)) continue;
        Access access;
        const Status status = open(access, work, work.segments[i], destination);
        if (status != Status::ok) return status;
    }
    return Status::ok;
}

Status Transfer::open(Access& access, const Work& work, const Segment& segment, bool destination) {
    const Request& request = work.request;
    const bool atomic_result = is_atomic(request.op) && &segment != work.destinations().data();
    access.segment = segment;

    access.rights = link_.peer && !atomic_result ? remote_right(request.op, destination) : 0;
    access.remote = access.rights != 0;
    if (!access.remote && destination) access.rights = local_write | pci_write;
    const auto fail = [&](Status status) {
        state_.suspect = {.segment = segment, .rights = access.rights, .destination = destination};
        return status;
    };

    const KeyEntry& entry = key_entry(*self_, segment.key);
    access.key = entry.key.load(std::memory_order_relaxed);
    if (static_cast<Key>(access.key) != segment.key ||
        !access.pin.hold(*self_, entry.key, access.key) ||
        entry.region.kind == Region::Kind::endpoint) {
        return fail(Status::gone);
    }
    const Region& region = entry.region;
    access.owner = &self_;
    if (region.kind == Region::Kind::import) {
        const KeyRecord& record = key_record(segment.key);
        access.owner = &record.owner;
        access.key = record.remote;
        access.view = &record.view;
        if (access.rights == 0) access.rights = pci_rights;
    } else if (region.kind == Region::Kind::bus) {
        BusWindow::Target target = key_record(segment.key).bus->target();
        if (!target.driver) return fail(Status::unmapped);
        access.driver = std::move(target.driver);
        access.owner = &access.driver;
        access.key = target.key;
    }
    if (!region.range.contains(segment.address, segment.length)) return fail(Status::out_of_range);
    if (access.rights != 0 && (region.rights & access.rights) == 0)
        return fail(Status::no_permission);
    if (access.remote && *access.owner != link_.peer) {
        // An import outlives a cut link, after which its owner comes back as a new peer.
        if (!link_.peer->is_remote() || (*access.owner)->id() != link_.peer->id())
            return fail(Status::other_process);
        access.owner = &link_.peer;
    }
    if (region.kind == Region::Kind::memory && !region.counter && !access.remote) {
        access.pointer = pointer_to(region.location + (segment.address - region.range.begin));
    }
    return Status::ok;
}

Status Transfer::move_some(const Work& work) {
    const Request& request = work.request;
    uint64_t length = request.length - state_.done;

    Access destination;
    const bool to_memory = request.op != Op::send && work.output == nullptr;
    if (to_memory) {
        Segment rest = state_.destination.rest(work.destinations());
        length = rest.length = std::min(rest.length, length);
        if (const Status status = open(destination, work, rest, true); status != Status::ok)
            return status;
    } else if (work.output != nullptr) {
        destination.pointer = work.output + state_.done;
    }
    const Access* sink = request.op == Op::send ? nullptr : &destination;

    if (state_.staged != 0) {
        return put(work, sink, parcel_->payload(), std::min(length, state_.staged));
    }
    if (request.op == Op::store) {
        return put(work, sink, reinterpret_cast<const std::byte*>(&request.operand) + state_.done,
                   length);
    }
    if (work.payload != nullptr) return put(work, sink, work.payload + state_.done, length);

    Access source;
    Segment rest = state_.source.rest(work.sources());
    rest.length = std::min(rest.length, request.length - state_.done);
    if (const Status status = open(source, work, rest, false); status != Status::ok) return status;
    length = std::min(length, rest.length);
    if (source.pointer != nullptr) return put(work, sink, source.pointer, length);
    return fetch(work, source, deferred_ ? nullptr : destination.pointer, length);
}

// Reads straight into `into` if there is such a place, and otherwise into the parcel.
Status Transfer::fetch(const Work& work, const Access& source, std::byte* into, uint64_t length) {
    if (into == nullptr) {
        if (!parcel_) parcel_.emplace();
        into = parcel_->payload();
        length = std::min(length, Parcel::capacity);
    }
    Packet packet = memory_packet(Op::read, source, length);
    state_.suspect = {.segment = source.segment, .rights = source.rights};
    return exchange(work, *source.owner, packet, into, source.view);
}

Status Transfer::put(const Work& work, const Access* destination, const std::byte* from,
                     uint64_t length) {
    auto* payload = const_cast<std::byte*>(from);
    if (destination == nullptr) {
        Packet packet = send_packet(work.request, length);
        return exchange(work, link_.peer, packet, payload, nullptr);
    }
    if (destination->pointer != nullptr && !deferred_) {
        move_bytes(destination->pointer, from, length);
        count_moved(work, length);
        return Status::ok;
    }
    Packet packet = memory_packet(Op::write, *destination, length);
    state_.suspect = {
        .segment = destination->segment, .rights = destination->rights, .destination = true};
    return exchange(work, *destination->owner, packet, payload, destination->view);
}

Status Transfer::run_atomic(const Work& work) {
    Access target;
    const Status status = open(target, work, work.destinations()[0], true);
    if (status != Status::ok) return status;
    Packet packet = memory_packet(work.request.op, target, sizeof(uint64_t));
    packet.operand = work.request.operand;
    packet.compare = work.request.compare;
    state_.suspect = {.segment = target.segment, .rights = target.rights, .destination = true};
    return exchange(work, *target.owner, packet, nullptr, target.view);
}

Packet Transfer::memory_packet(Op op, const Access& access, uint64_t length) const {
    Packet packet{.op = op,
                  .rights = access.rights,
                  .key = access.key,
                  .address = access.segment.address,
                  .length = length,
                  .span = access.segment.length};
    if (!access.remote) return packet;
    packet.endpoint = link_.endpoint;
    if (unlanded_) {
        packet.flags = Packet::after_ring | (wake_me_ ? Packet::wake_me : 0);
        packet.slot = *unlanded_;
    }
    return packet;
}

Packet Transfer::send_packet(const Request& request, uint64_t length) const {
    const uint64_t offset = request.op == Op::send ? state_.done : 0;
    // A copy that ends in a notification reports how much it copied.
    return {.op = Op::send,
            .flags = static_cast<uint8_t>((state_.claimed ? Packet::claimed : 0) |
                                          (wake_me_ ? Packet::wake_me : 0) |
                                          (lands_itself_ ? Packet::no_kick : 0)),
            .arrival = request.arrival,
            .requester = self_->tag(),
            .endpoint = link_.endpoint,
            .address = offset,
            .length = length,
            .span = request.length - offset,
            .slot = state_.slot,
            .immediate = request.immediate,
            .note = request.note};
}

Status Transfer::exchange(const Work& work, const std::shared_ptr<fabric::Peer>& owner,
                          Packet& packet, std::byte* payload, const PageView* view) {
    const Status status = deferred_ ? Status::needs_owner : respond(*owner, packet, payload, view);
    const bool in_parcel = parcel_ && payload == parcel_->payload();
    if (status != Status::needs_owner) return absorb(work, packet, status, in_parcel);

    if (!parcel_) parcel_.emplace();
    parcel_->send(owner, packet, payload);
    return Status::ok;
}

Status Transfer::absorb(const Work& work, const Packet& packet, Status status, bool in_parcel) {
    const Request& request = work.request;
    if (packet.op == Op::send) {
        state_.slot = packet.slot;
        state_.claimed = status == Status::ok && (packet.flags & Packet::claimed) != 0 &&
                         (packet.flags & Packet::abandon) == 0;
        if (status != Status::ok) state_.suspect = {.receive_capacity = packet.operand};
        if (status != Status::ok || (packet.flags & Packet::abandon) != 0) return status;
        if ((packet.flags & Packet::in_ring) != 0 && !lands_itself_) unlanded_ = packet.slot;
        if (request.op == Op::send) count_moved(work, packet.length);
        state_.arrived = !state_.claimed;
        return status;
    }
    if (status != Status::ok) return status;
    if ((packet.flags & Packet::after_ring) != 0) unlanded_.reset();

    if (is_atomic(packet.op)) {
        old_value_ = packet.operand;
        if (request.destinations > 1) {
            state_.suspect = {
                .segment = work.destinations()[1], .rights = local_write, .destination = true};
            status = write_memory(work.destinations()[1], &old_value_);
        }
        state_.moved = status == Status::ok;
    } else if (packet.op == Op::read && in_parcel) {
        state_.staged = packet.length;
    } else {
        count_moved(work, packet.length);
    }
    return status;
}

void Transfer::count_moved(const Work& work, uint64_t length) {
    state_.done += length;
    state_.source.offset += length;
    state_.destination.offset += length;
    state_.moved = state_.done == work.request.length;
    if (state_.staged == 0) return;
    state_.staged -= length;
    std::memmove(parcel_->payload(), parcel_->payload() + length, state_.staged);
}

Status read_memory(const Segment& source, void* into) {
    const Request request{.length = source.length, .op = Op::copy, .sources = 1};
    return run_to_end({request, &source, nullptr, static_cast<std::byte*>(into)});
}

Status write_memory(const Segment& destination, const void* from) {
    const Request request{.length = destination.length, .op = Op::copy, .destinations = 1};
    return run_to_end({request, &destination, static_cast<const std::byte*>(from)});
}

Status fetch_and_add(const Segment& word, uint64_t addend, uint64_t& old) {
    const Request request{.length = 8, .operand = addend, .op = Op::fetch_add, .destinations = 1};
    return run_to_end({request, &word}, &old);
}

}  // namespace softdpu::device
