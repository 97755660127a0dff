#include "device/parcel.hpp"

#include "base/fork.hpp"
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
    SpareParcels& spare = spare_parcels.get();
    const std::lock_guard lock(spare.mutex);
    if (spare.blocks.size() < SpareParcels::most) spare.blocks.push_back(std::move(block_));
}

void Parcel::send(std::shared_ptr<fabric::Peer> owner, const Packet& packet) {
    owner_ = std::move(owner);
    sent_ = contents().packet = packet;
    announced_ = false;
    contents().finished.store(0, std::memory_order_release);
}

Status Parcel::collect(Packet& packet) {
    if (!announced_) {
        announced_ = fabric::send_to(
            *owner_, {.type = fabric::MessageType::parcel, .value = block_->range().begin});
    }
    const bool lost = owner_->lost();  // First: what it finished before it died still counts.
    const bool finished = contents().finished.load(std::memory_order_acquire) != 0;
    if (!finished && !lost) return Status::pending;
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
