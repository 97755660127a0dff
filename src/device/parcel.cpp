#include "device/parcel.hpp"

#include <cstring>

#include "base/fork.hpp"
#include "device/remote_parcel.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/roster.hpp"

namespace softdpu::device {
namespace {

struct SpareParcels {
    static constexpr size_t most = 32;
    std::mutex mutex;
    std::vector<std::unique_ptr<fabric::ArenaBlock>> blocks;
};

PerProcess<SpareParcels> spare_parcels;

void serve_parcel(const std::shared_ptr<fabric::Peer>& sender, const fabric::Message& message) {
    auto* contents = sender->arena().checked_at<Parcel::Contents>(message.value);
    if (contents == nullptr || contents->finished.load(std::memory_order_acquire) != 0) return;
    Packet packet = contents->packet;  // A copy, which cannot change after it has been checked.
    packet.flags &= ~Packet::no_kick;
    packet.requester = sender->tag();
    contents->status = packet.length <= Parcel::capacity
                           ? respond(fabric::self(), packet, contents->payload.data())
                           : Status::out_of_range;
    contents->packet = packet;
    contents->finished.store(1, std::memory_order_release);
    sender->kick();
}

[[gnu::constructor]] void serve_parcels() {
    fabric::set_message_handler(fabric::MessageType::parcel, serve_parcel);
}

}  // namespace

Parcel::Parcel() {
    SpareParcels& spare = spare_parcels.get();
    const std::lock_guard lock(spare.mutex);
    if (spare.blocks.empty()) {
        spare.blocks.reserve(SpareParcels::most);
        block_ = std::make_unique<fabric::ArenaBlock>(sizeof(Contents));
    } else {
        block_ = std::move(spare.blocks.back());
        spare.blocks.pop_back();
    }
}

Parcel::~Parcel() {
    if (ticket_ != 0) forget_ticket(ticket_);
    SpareParcels& spare = spare_parcels.get();
    const std::lock_guard lock(spare.mutex);
    if (spare.blocks.size() < SpareParcels::most) spare.blocks.push_back(std::move(block_));
}

void Parcel::send(std::shared_ptr<fabric::Peer> owner, Packet packet, const std::byte* from) {
    owner_ = std::move(owner);
    const bool remote = owner_->is_remote();
    packet.length = std::min(packet.length, remote ? remote_capacity(packet) : capacity);
    if (!remote && packet.op != Op::read && from != nullptr && from != payload()) {
        std::memcpy(payload(), from, packet.length);
    }
    sent_ = contents().packet = packet;
    announced_ = remote;
    contents().finished.store(0, std::memory_order_release);
    if (!remote) return;
    kicks_heard_ = owner_->arena().header().kicks_heard;
    ticket_ = send_remotely(*owner_, packet, from, contents());
}

// The answer that there is something to wait for may be older than the kick which ends that wait,
// or be to a packet that asked for no kick.
bool Parcel::missed_kick(Status status) const {
    if (!owner_->is_remote() || !is_wait(status) || !fabric::on_device_thread()) return false;
    return kicks_heard_ != owner_->arena().header().kicks_heard ||
           (status == Status::no_receive && (sent_.flags & Packet::wake_me) == 0);
}

Status Parcel::collect(Packet& packet) {
    if (!announced_) {
        announced_ = fabric::send_to(
            *owner_, {.type = fabric::MessageType::parcel, .value = block_->range().begin});
    }
    const bool lost = owner_->lost();  // First: what it finished before it died still counts.
    const bool finished = contents().finished.load(std::memory_order_acquire) != 0;
    if (!finished && !lost) return Status::pending;
    if (finished && missed_kick(contents().status)) fabric::self().kick();
    if (!finished && ticket_ != 0) forget_ticket(ticket_);
    ticket_ = 0;
    owner_.reset();
    packet = sent_;
    if (!finished) return Status::peer_lost;

    const Packet& result = contents().packet;
    packet.flags = result.flags;
    packet.slot = result.slot;
    packet.operand = result.operand;
    packet.length = std::min(result.length, sent_.length);
    const Status status = contents().status;
    const bool possible =
        status != Status::pending && status != Status::needs_owner && status <= Status::peer_lost;
    return possible ? status : Status::peer_lost;
}

}  // namespace softdpu::device
