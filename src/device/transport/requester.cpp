#include "device/transport/requester.hpp"

#include "base/guarded.hpp"
#include "device/memory/iommu.hpp"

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

Status run_to_end(const WorkView& work, uint64_t* old_value = nullptr) {
    Requester transfer(false);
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
struct Requester::Access {
    fabric::Pin pin;
    Segment segment;
    std::byte* pointer = nullptr;  ///< Set if it is plain memory of this process.
    const std::shared_ptr<fabric::Peer>* owner = nullptr;
    std::shared_ptr<fabric::Peer> driver;
    RemoteKey key = 0;
    uint32_t rights = 0;
    bool destination = false;
    bool remote = false;  ///< Reached through the connection.

    Fault as_suspect() const {
        return {.segment = segment, .rights = rights, .destination = destination};
    }
};

Requester::Requester(bool deferred) : self_(fabric::shared_self()), deferred_(deferred) {}

void Requester::connect(Destination link, bool lands_itself) {
    link_ = std::move(link);
    lands_itself_ = lands_itself;
}

void Requester::cancel(Status reason) {
    if (!finishing()) state_.fault.status = reason;
}

Status Requester::advance(const WorkView& work, bool wake_me) {
    wake_me_ = wake_me;
    for (;;) {
        Status status = Status::ok;
        if (waiting_for() != nullptr) {
            send_ahead(work);
            status = collect(work);
        } else if (finishing() && state_.claimed) {
            Packet packet = send_packet(work.request, state_.done, 0);
            packet.flags |= Packet::abandon;
            status = exchange(work, link_.peer, packet, nullptr);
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
    window_.reset();
    staging_ = std::vector<std::byte>();
    return outcome;
}

Status Requester::step(const WorkView& work) {
    const WorkRequest& request = work.request;
    if (!state_.checked) {
        state_.checked = true;
        state_.arrived = request.opcode == ReceiveOpcode::none;
        if (request.verdict != Status::ok) return request.verdict;
        if (request.sources + request.destinations > (is_atomic(request.op) ? 1 : 2)) {
            if (const Status status = check_all_segments(work); status != Status::ok) return status;
        }
    }
    if (state_.moved || (request.op == Op::send && request.length == 0)) {
        Packet packet = send_packet(request, 0, 0);
        return exchange(work, link_.peer, packet, nullptr);
    }
    if (is_atomic(request.op)) return run_atomic(work);
    if (request.length != 0) return move_some(work, state_.done);
    if (!link_.peer) {
        state_.moved = true;
        return Status::ok;
    }
    Packet probe{.op = Op::write, .endpoint = link_.endpoint};  // It fails if the peer has gone.
    return exchange(work, link_.peer, probe, nullptr);
}

// So that a mistake in a late segment leaves the early ones untouched.
Status Requester::check_all_segments(const WorkView& work) {
    for (size_t i = 0; i < size_t{work.request.sources} + work.request.destinations; ++i) {
        const bool destination = i >= work.request.sources;
        if (work.segments[i].length == 0 || (!destination && work.payload != nullptr)) continue;
        Access access;
        const Status status = open(access, work, work.segments[i], destination);
        if (status != Status::ok) return status;
    }
    return Status::ok;
}

Status Requester::open(Access& access, const WorkView& work, const Segment& segment,
                       bool destination) {
    const WorkRequest& request = work.request;
    const bool atomic_result = is_atomic(request.op) && &segment != work.destinations().data();
    access.segment = segment;
    access.destination = destination;

    access.rights = link_.peer && !atomic_result ? remote_right(request.op, destination) : 0;
    access.remote = access.rights != 0;
    if (!access.remote && destination) access.rights = local_write | pci_write;
    const auto fail = [&](Status status) {
        state_.suspect = access.as_suspect();
        return status;
    };

    const KeyEntry& entry = key_entry(*self_, segment.key);
    access.key = entry.key.load(std::memory_order_relaxed);
    if (static_cast<Key>(access.key) != segment.key || !access.pin.hold(entry.key, access.key) ||
        entry.region.kind == Region::Kind::endpoint) {
        return fail(Status::gone);
    }
    const Region& region = entry.region;
    access.owner = &self_;
    if (region.kind == Region::Kind::import) {
        const KeyRecord& record = key_record(segment.key);
        access.owner = &record.owner;
        access.key = record.remote;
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

// Opens what is left, from `offset` of the request on, of the segment that it falls in.
Status Requester::open_at(Access& access, const WorkView& work, uint64_t offset, bool destination) {
    const uint64_t rest = work.request.length - offset;
    if (destination ? work.output != nullptr : work.payload != nullptr) {
        access.pointer =
            (destination ? work.output : const_cast<std::byte*>(work.payload)) + offset;
        access.segment = {address_of(access.pointer), rest};
        access.destination = destination;
        return Status::ok;
    }
    std::span<const Segment> segments = destination ? work.destinations() : work.sources();
    for (; segments.size() > 1 && offset >= segments.front().length; segments = segments.subspan(1))
        offset -= segments.front().length;
    const Segment& whole = segments.front();
    return open(access, work,
                {whole.address + offset, std::min(whole.length - offset, rest), whole.key},
                destination);
}

Status Requester::move_some(const WorkView& work, uint64_t offset) {
    const WorkRequest& request = work.request;
    Access destination;
    destination.segment.length = request.length - offset;
    Status status = request.op == Op::send ? Status::ok : open_at(destination, work, offset, true);
    if (status != Status::ok) return status;

    Access source;
    if (state_.staged.length != 0) {
        source.pointer = staging() + state_.staged.begin;
        source.segment.length = state_.staged.length;
    } else if (request.op == Op::store) {
        source.pointer = pointer_to(address_of(&request.operand) + offset);
        source.segment.length = sizeof request.operand - offset;
    } else if (status = open_at(source, work, offset, false); status != Status::ok) {
        return status;
    }
    const uint64_t length = std::min(source.segment.length, destination.segment.length);
    return source.pointer != nullptr ? put(work, destination, source, offset, length)
                                     : fetch(work, source, destination, length);
}

std::byte* Requester::staging() {
    staging_.resize(OwnerRequest::capacity);
    return staging_.data();
}

// A copy that faults does not say on which side.
Status Requester::blame(const Access& local, uint64_t length, Status status) {
    if (status == Status::inaccessible &&
        !guarded::accessible({address_of(local.pointer), length}, local.destination))
        state_.suspect = local.as_suspect();
    return status;
}

Status Requester::fetch(const WorkView& work, const Access& source, const Access& destination,
                        uint64_t length) {
    const bool straight = destination.pointer != nullptr && !deferred_;
    if (!straight && waiting_for() != nullptr) return Status::pending;
    Packet packet = memory_packet(Op::read, source,
                                  straight ? length : std::min(length, OwnerRequest::capacity));
    state_.suspect = source.as_suspect();
    const Status status =
        exchange(work, *source.owner, packet, straight ? destination.pointer : staging());
    return straight ? blame(destination, length, status) : status;
}

Status Requester::put(const WorkView& work, const Access& destination, const Access& source,
                      uint64_t offset, uint64_t length) {
    if (work.request.op == Op::send) {
        Packet packet = send_packet(work.request, offset, length);
        return blame(source, length, exchange(work, link_.peer, packet, source.pointer));
    }
    state_.suspect = destination.as_suspect();
    if (destination.pointer != nullptr && !deferred_) {
        if (waiting_for() != nullptr) return Status::pending;
        if (!guarded::move(destination.pointer, source.pointer, length))
            return blame(source, length, Status::inaccessible);
        count_moved(work, length);
        return Status::ok;
    }
    Packet packet = memory_packet(Op::write, destination, length);
    return blame(source, length, exchange(work, *destination.owner, packet, source.pointer));
}

Status Requester::run_atomic(const WorkView& work) {
    Access target;
    const Status status = open(target, work, work.destinations()[0], true);
    if (status != Status::ok) return status;
    Packet packet = memory_packet(work.request.op, target, sizeof(uint64_t));
    packet.operand = work.request.operand;
    packet.compare = work.request.compare;
    state_.suspect = target.as_suspect();
    return exchange(work, *target.owner, packet, nullptr);
}

Packet Requester::memory_packet(Op op, const Access& access, uint64_t length) const {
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

Packet Requester::send_packet(const WorkRequest& request, uint64_t offset, uint64_t length) const {
    if (request.op != Op::send) offset = 0;
    // A copy that ends in a notification reports how much it copied.
    return {.op = Op::send,
            .flags = static_cast<uint8_t>((state_.claimed ? Packet::claimed : 0) |
                                          (wake_me_ ? Packet::wake_me : 0) |
                                          (lands_itself_ ? Packet::no_kick : 0)),
            .opcode = request.opcode,
            .requester = self_->tag(),
            .endpoint = link_.endpoint,
            .address = offset,
            .length = length,
            .span = request.length - offset,
            .slot = state_.slot,
            .immediate = request.immediate,
            .note = request.note};
}

// Does the packet here if a route allows, or else sends it. `pending` if it must wait its turn.
Status Requester::exchange(const WorkView& work, const std::shared_ptr<fabric::Peer>& owner,
                           Packet& packet, std::byte* payload) {
    if (waiting_for() == nullptr) {
        const Status status = deferred_ ? Status::needs_owner : respond(*owner, packet, payload);
        if (status != Status::needs_owner) {
            if (status != Status::ok || packet.op != Op::read || payload != staging_.data())
                return absorb(work, packet, status);
            state_.staged = {0, std::exchange(packet.length, 0)};
            return absorb(work, packet, status);
        }
        if (!window_ || window_->owner() != owner) window_ = std::make_unique<OwnerWindow>(owner);
        state_.sent = state_.done;
        draining_ = false;
    }
    if (window_->owner() != owner) return Status::pending;
    if (packet.op == Op::send) {  // It may have claimed a receive before it found no route.
        state_.claimed = (packet.flags & Packet::claimed) != 0;
        state_.slot = packet.slot;
    }
    if (!window_->send(packet, payload)) return Status::inaccessible;
    state_.sent += packet.length;
    return Status::ok;
}

// Whatever is wrong with a later part is found again when its turn comes.
void Requester::send_ahead(const WorkView& work) {
    const WorkRequest& request = work.request;
    if (draining_ || finishing() || state_.moved || state_.staged.length != 0 ||
        is_atomic(request.op) || (request.op == Op::send && !state_.claimed))
        return;
    const Fault suspect = state_.suspect;
    while (state_.sent < request.length && window_->has_room() &&
           move_some(work, state_.sent) == Status::ok) {
    }
    state_.suspect = suspect;
}

Status Requester::collect(const WorkView& work) {
    Packet packet;
    const std::byte* bytes = nullptr;
    Status status = window_->collect(packet, bytes, wake_me_);
    if (status == Status::pending) return status;
    if (draining_) return Status::ok;
    if (status == Status::ok && packet.op == Op::read) {
        status = store_read(work, bytes, packet.length);
        packet.length = 0;
    }
    draining_ = status != Status::ok || (packet.flags & Packet::fell_short) != 0 ||
                state_.staged.length != 0;
    if (status == Status::skipped) return Status::ok;
    status = absorb(work, packet, status);
    // A wait is met again once the window is empty.
    return is_wait(status) && waiting_for() != nullptr ? Status::ok : status;
}

Status Requester::store_read(const WorkView& work, const std::byte* bytes, uint64_t length) {
    Access destination;
    if (work.request.op != Op::send && !deferred_) {
        const Status status = open_at(destination, work, state_.done, true);
        if (status != Status::ok) return status;
    }
    if (destination.pointer == nullptr) {
        std::memcpy(staging(), bytes, length);
        state_.staged = {0, length};
    } else if (guarded::move(destination.pointer, bytes, length)) {
        count_moved(work, length);
    } else {
        return blame(destination, length, Status::inaccessible);
    }
    return Status::ok;
}

Status Requester::absorb(const WorkView& work, const Packet& packet, Status status) {
    const WorkRequest& request = work.request;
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
    } else {
        count_moved(work, packet.length);
    }
    return status;
}

void Requester::count_moved(const WorkView& work, uint64_t length) {
    state_.done += length;
    state_.moved = state_.done == work.request.length;
    if (state_.staged.length != 0)
        state_.staged = {state_.staged.begin + length, state_.staged.length - length};
}

Status read_memory(const Segment& source, void* into) {
    const WorkRequest request{.length = source.length, .op = Op::copy, .sources = 1};
    return run_to_end({request, &source, nullptr, static_cast<std::byte*>(into)});
}

Status write_memory(const Segment& destination, const void* from) {
    const WorkRequest request{.length = destination.length, .op = Op::copy, .destinations = 1};
    return run_to_end({request, &destination, static_cast<const std::byte*>(from)});
}

Status fetch_and_add(const Segment& word, uint64_t addend, uint64_t& old) {
    const WorkRequest request{
        .length = 8, .operand = addend, .op = Op::fetch_add, .destinations = 1};
    return run_to_end({request, &word}, &old);
}

}  // namespace softdpu::device
