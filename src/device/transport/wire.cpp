#include "device/transport/wire.hpp"

#include <cstring>
#include <map>

#include "base/fork.hpp"
#include "fabric/remote/remote_peers.hpp"

namespace softdpu::device {
namespace {

/// What a header holds.
struct WireHeader {
    uint64_t window = 0;
    uint32_t number = 0;
    uint8_t is_answer = 0;
    Status status = Status::ok;
    Packet packet;
    ImmediateData immediate;

    static WireHeader read(const fabric::RequestHeader& header) {
        WireHeader wire;
        std::memcpy(static_cast<void*>(&wire), header.bytes.data(), sizeof wire);
        return wire;
    }
    fabric::RequestHeader header() const {
        fabric::RequestHeader header;
        std::memcpy(header.bytes.data(), this, sizeof *this);
        return header;
    }
};
static_assert(sizeof(WireHeader) <= sizeof(fabric::RequestHeader));

struct Windows {
    struct Awaited {
        const fabric::Peer* owner;
        OwnerRing* ring;
    };
    std::mutex mutex;
    std::map<uint64_t, Awaited> awaited;
    uint64_t last = 0;

    // The device thread's own.
    std::vector<std::byte> bytes_read;
    /// The sender, window and number of packets that were done in full. A packet that follows one
    /// which has been forgotten is skipped, and is then sent again.
    using Done = std::tuple<uint64_t, uint64_t, uint32_t>;
    std::array<Done, 256> last_done;
};

PerProcess<Windows> windows;

constexpr bool carries_payload(Op op) {
    return op == Op::write || op == Op::send;
}

/// A key without its random half can be guessed, so it counts only through a connected pair.
Status check_sender(const fabric::Peer& sender, const Packet& packet) {
    fabric::Pin pin;
    const KeyEntry* entry = pin_any_queue_pair(pin, fabric::self(), packet.queue_pair);
    if (entry == nullptr) return Status::peer_closed;
    if (entry->state.load() < QueueState::ready_to_receive) return Status::not_ready;
    if (entry->region.service == Service::datagram)
        return packet.op == Op::send ? Status::ok : Status::no_permission;
    if (entry->region.service != Service::dynamic)
        return entry->far_process == sender.id() ? Status::ok : Status::other_sender;
    if (pin.key() != packet.queue_pair) return Status::peer_closed;
    return packet.key != 0 && packet.key == static_cast<Key>(packet.key) ? Status::gone
                                                                         : Status::ok;
}

/// Processes of one machine tell each other which right they need. A remote one is not asked, and
/// reaches memory only through a connection.
Status admit_packet(const fabric::Peer& sender, Packet& packet, uint64_t payload_length) {
    packet.flags &= ~Packet::no_kick;
    packet.requester = sender.tag();
    switch (packet.op) {
        case Op::send:
        case Op::write: packet.rights = rdma_write; break;
        case Op::read: packet.rights = rdma_read; break;
        case Op::fetch_add:
        case Op::compare_swap: packet.rights = rdma_atomic; break;
        default: return Status::no_permission;
    }
    if (packet.queue_pair == 0 || packet.opcode > ReceiveOpcode::send_invalidate)
        return Status::no_permission;
    if (const Status status = check_sender(sender, packet); status != Status::ok) return status;
    const bool fits = carries_payload(packet.op)
                          ? packet.length == payload_length
                          : payload_length == 0 && packet.length <= OwnerRequest::capacity;
    return fits && packet.length <= packet.span ? Status::ok : Status::out_of_range;
}

Status store_piece(Packet& whole, const ImmediateData& immediate, const fabric::Piece& piece) {
    fabric::Bytes bytes = piece.bytes;
    alignas(8) std::array<std::byte, 8>
        word{};  // A word is delivered whole only from an aligned source.
    if (bytes.size() <= word.size())
        bytes = {word.begin(), std::copy(bytes.begin(), bytes.end(), word.begin())};

    uint64_t done = 0;
    do {
        Packet part = whole;
        part.address += piece.offset + done;
        part.span -= piece.offset + done;
        part.length = bytes.size() - done;
        const Status status =
            Responder(fabric::self())
                .respond(part, immediate, const_cast<std::byte*>(bytes.data() + done));
        whole.flags = part.flags;
        whole.slot = part.slot;
        whole.operand = part.operand;
        // Once a message has been published, more of it would claim another receive.
        const bool delivered = whole.op == Op::send && (part.flags & Packet::claimed) == 0;
        done += part.length;
        if (status != Status::ok) return status;
        if (delivered && piece.offset + done != piece.total) return Status::out_of_range;
    } while (done < bytes.size());
    return Status::ok;
}

void serve_request(const fabric::Peer& sender, WireHeader& wire, const fabric::Piece& piece) {
    Packet& packet = wire.packet;
    fabric::Bytes result;
    Windows::Done& last = windows.get().last_done[(sender.id() + wire.window) % 256];
    const uint64_t length = packet.length;
    if (piece.offset == 0) {
        const bool in_turn = (packet.flags & Packet::follows) == 0 ||
                             last == Windows::Done{sender.id(), wire.window, wire.number - 1};
        wire.status = in_turn ? admit_packet(sender, packet, piece.total) : Status::skipped;
    }
    if (wire.status == Status::ok && carries_payload(packet.op)) {
        wire.status = store_piece(packet, wire.immediate, piece);
    } else if (wire.status == Status::ok) {
        std::vector<std::byte>& bytes = windows.get().bytes_read;
        bytes.resize(OwnerRequest::capacity);
        wire.status = Responder(fabric::self()).respond(packet, {}, bytes.data());
        if (wire.status == Status::ok && packet.op == Op::read)
            result = {bytes.data(), packet.length};
    }
    if (!piece.last()) return;
    if (wire.status == Status::ok && packet.length == length)
        last = {sender.id(), wire.window, wire.number};
    wire.is_answer = 1;
    fabric::send_request(sender, wire.header(), result);
}

void take_answer(const fabric::Peer& sender, const WireHeader& wire, const fabric::Piece& piece) {
    Windows& all = windows.get();
    const std::lock_guard lock(all.mutex);
    const auto found = all.awaited.find(wire.window);
    if (found == all.awaited.end() || found->second.owner != &sender) return;
    OwnerRing& ring = *found->second.ring;
    if (wire.number != ring.served || wire.number - ring.collected >= OwnerRing::size) return;
    const bool fits = piece.total <= OwnerRequest::capacity;
    if (fits) std::ranges::copy(piece.bytes, ring.payload(wire.number) + piece.offset);
    if (!piece.last()) return;
    ring.request(wire.number) = {wire.packet, fits ? wire.status : Status::peer_lost, {}};
    ring.served.store(wire.number + 1, std::memory_order_release);
}

[[gnu::constructor]] void serve_remote_requests() {
    fabric::set_piece_handler(
        [](const fabric::Peer& sender, fabric::RequestHeader& header, const fabric::Piece& piece) {
            WireHeader wire = WireHeader::read(header);
            if (wire.is_answer != 0) return take_answer(sender, wire, piece);
            serve_request(sender, wire, piece);
            header = wire.header();
        });
}

}  // namespace

uint64_t remote_capacity(const Packet& packet) {
    // A message that finds no receive is sent again, so it starts small.
    if (packet.op == Op::send && (packet.flags & Packet::claimed) == 0) return 32 * KiB;
    return carries_payload(packet.op) ? MiB : OwnerRequest::capacity;
}

uint64_t expect_answers(const fabric::Peer& owner, OwnerRing& ring) {
    Windows& all = windows.get();
    const std::lock_guard lock(all.mutex);
    all.awaited[++all.last] = {&owner, &ring};
    return all.last;
}

void send_remotely(const fabric::Peer& owner, uint64_t window, uint32_t number,
                   const Packet& packet, const ImmediateData& immediate, const std::byte* payload) {
    fabric::send_request(
        owner,
        WireHeader{.window = window, .number = number, .packet = packet, .immediate = immediate}
            .header(),
        {payload, carries_payload(packet.op) ? packet.length : 0});
}

void forget_window(uint64_t window) {
    Windows& all = windows.get();
    const std::lock_guard lock(all.mutex);
    all.awaited.erase(window);
}

}  // namespace softdpu::device
