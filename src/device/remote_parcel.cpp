#include "device/remote_parcel.hpp"

#include <cstring>
#include <map>

#include "base/fork.hpp"
#include "fabric/network.hpp"

namespace softdpu::device {
namespace {

/// What a label holds.
struct Waybill {
    uint64_t ticket = 0;
    uint8_t is_answer = 0;
    Status status = Status::ok;
    Packet packet;

    static Waybill read(const fabric::Label& label) {
        Waybill bill;
        std::memcpy(static_cast<void*>(&bill), label.bytes.data(), sizeof bill);
        return bill;
    }
    fabric::Label label() const {
        fabric::Label label;
        std::memcpy(label.bytes.data(), this, sizeof *this);
        return label;
    }
};
static_assert(sizeof(Waybill) <= sizeof(fabric::Label));

struct Tickets {
    struct Awaited {
        const fabric::Peer* owner;
        Parcel::Contents* contents;
    };
    std::mutex mutex;
    std::map<uint64_t, Awaited> awaited;
    uint64_t last = 0;
    std::vector<std::byte> bytes_read;  ///< The device thread's own.
};

PerProcess<Tickets> tickets;

constexpr bool carries_payload(Op op) {
    return op == Op::write || op == Op::send;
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
    if (packet.endpoint == 0 || packet.arrival > Arrival::write_immediate)
        return Status::no_permission;
    const bool fits = carries_payload(packet.op)
                          ? packet.length == payload_length
                          : payload_length == 0 && packet.length <= Parcel::capacity;
    return fits && packet.length <= packet.span ? Status::ok : Status::out_of_range;
}

Status store_piece(Packet& whole, const fabric::Piece& piece) {
    fabric::Bytes bytes = piece.bytes;
    alignas(8) std::array<std::byte, 8> word{};  // A word lands whole only from an aligned source.
    if (bytes.size() <= word.size())
        bytes = {word.begin(), std::copy(bytes.begin(), bytes.end(), word.begin())};

    uint64_t done = 0;
    do {
        Packet part = whole;
        part.address += piece.offset + done;
        part.span -= piece.offset + done;
        part.length = bytes.size() - done;
        const Status status =
            respond(fabric::self(), part, const_cast<std::byte*>(bytes.data() + done));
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

void serve_request(const fabric::Peer& sender, Waybill& bill, const fabric::Piece& piece) {
    Packet& packet = bill.packet;
    fabric::Bytes result;
    if (piece.offset == 0) bill.status = admit_packet(sender, packet, piece.total);
    if (bill.status == Status::ok && carries_payload(packet.op)) {
        bill.status = store_piece(packet, piece);
    } else if (bill.status == Status::ok) {
        std::vector<std::byte>& bytes = tickets.get().bytes_read;
        bytes.resize(Parcel::capacity);
        bill.status = respond(fabric::self(), packet, bytes.data());
        if (bill.status == Status::ok && packet.op == Op::read)
            result = {bytes.data(), packet.length};
    }
    if (!piece.last()) return;
    bill.is_answer = 1;
    fabric::send_parcel(sender, bill.label(), result);
}

void take_answer(const fabric::Peer& sender, const Waybill& bill, const fabric::Piece& piece) {
    Tickets& all = tickets.get();
    const std::lock_guard lock(all.mutex);
    const auto found = all.awaited.find(bill.ticket);
    if (found == all.awaited.end() || found->second.owner != &sender) return;
    Parcel::Contents& contents = *found->second.contents;
    const bool fits = piece.total <= Parcel::capacity;
    if (fits)
        std::copy(piece.bytes.begin(), piece.bytes.end(), contents.payload.begin() + piece.offset);
    if (!piece.last()) return;
    contents.status = fits ? bill.status : Status::peer_lost;
    contents.packet = bill.packet;
    contents.finished.store(1, std::memory_order_release);
    all.awaited.erase(found);
}

[[gnu::constructor]] void serve_remote_parcels() {
    fabric::set_piece_handler(
        [](const fabric::Peer& sender, fabric::Label& label, const fabric::Piece& piece) {
            Waybill bill = Waybill::read(label);
            if (bill.is_answer != 0) return take_answer(sender, bill, piece);
            serve_request(sender, bill, piece);
            label = bill.label();
        });
}

}  // namespace

uint64_t remote_capacity(const Packet& packet) {
    // A message that finds no receive is sent again, so it starts small.
    if (packet.op == Op::send && (packet.flags & Packet::claimed) == 0) return 32 * KiB;
    return carries_payload(packet.op) ? 4 * MiB : Parcel::capacity;
}

uint64_t send_remotely(const fabric::Peer& owner, const Packet& packet, const std::byte* payload,
                       Parcel::Contents& contents) {
    Tickets& all = tickets.get();
    std::unique_lock lock(all.mutex);
    const Waybill bill{.ticket = ++all.last, .packet = packet};
    all.awaited[bill.ticket] = {&owner, &contents};
    lock.unlock();
    fabric::send_parcel(owner, bill.label(),
                        {payload, carries_payload(packet.op) ? packet.length : 0});
    return bill.ticket;
}

void forget_ticket(uint64_t ticket) {
    Tickets& all = tickets.get();
    const std::lock_guard lock(all.mutex);
    all.awaited.erase(ticket);
}

}  // namespace softdpu::device
