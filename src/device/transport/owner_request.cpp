#include "device/transport/owner_request.hpp"

#include <algorithm>
#include <mutex>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "device/transport/wire.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::device {
namespace {

/// A ring that its last owner may still be looking at can go only to that owner again.
class SpareRings {
public:
    std::unique_ptr<fabric::ArenaBlock> take(const std::shared_ptr<fabric::Peer>& owner) {
        std::unique_lock lock(mutex_);
        auto found = std::ranges::find_if(
            spares_, [&](const Spare& spare) { return spare.owner.lock() == owner; });
        if (found == spares_.end()) found = std::ranges::find_if(spares_, &Spare::unwatched);
        if (found == spares_.end()) {
            spares_.reserve(++rings_);  // So that giving it back cannot fail.
            lock.unlock();
            return std::make_unique<fabric::ArenaBlock>(sizeof(OwnerRing));
        }
        Spare taken = std::move(*found);
        spares_.erase(found);
        if (taken.unwatched()) taken.ring().sent = taken.ring().served = taken.ring().collected = 0;
        return std::move(taken.block);
    }

    void give_back(std::unique_ptr<fabric::ArenaBlock> block,
                   const std::shared_ptr<fabric::Peer>& owner) {
        constexpr size_t most_idle = 8;
        const std::lock_guard lock(mutex_);
        spares_.push_back({std::move(block), owner});
        if (spares_.size() <= most_idle) return;
        const auto oldest = std::ranges::find_if(spares_, &Spare::unwatched);
        if (oldest == spares_.end()) return;
        spares_.erase(oldest);
        --rings_;
    }

private:
    struct Spare {
        std::unique_ptr<fabric::ArenaBlock> block;
        std::weak_ptr<fabric::Peer> owner;

        OwnerRing& ring() const { return *reinterpret_cast<OwnerRing*>(block->data()); }
        bool unwatched() const {
            const std::shared_ptr<fabric::Peer> peer = owner.lock();
            return !peer || peer->lost() || (ring().sent.load() & OwnerRing::listening) == 0;
        }
    };

    std::mutex mutex_;
    std::vector<Spare> spares_;
    size_t rings_ = 0;
};

PerProcess<SpareRings> spare_rings;

void serve_one(const fabric::Peer& sender, OwnerRing& ring, uint32_t number) {
    OwnerRequest& request = ring.request(number);
    Packet packet = request.packet;  // A copy, which cannot change after it has been checked.
    const ImmediateData immediate = packet.op == Op::send ? request.immediate : ImmediateData{};
    const uint64_t length = packet.length;
    packet.flags &= ~Packet::no_kick;
    packet.requester = sender.tag();
    Status status = Status::skipped;
    if ((packet.flags & Packet::follows) == 0 || ring.broken.load(std::memory_order_relaxed) == 0) {
        status = length <= OwnerRequest::capacity
                     ? Responder(fabric::self()).respond(packet, immediate, ring.payload(number))
                     : Status::out_of_range;
    }
    ring.broken.store(status != Status::ok || packet.length != length, std::memory_order_relaxed);
    request.packet = packet;
    request.status = status;
    ring.served.store(number + 1, std::memory_order_release);
}

void serve_ring(const std::shared_ptr<fabric::Peer>& sender, const fabric::Message& message) {
    auto* ring = sender->arena().checked_at<OwnerRing>(message.value);
    if (ring == nullptr) return;
    fabric::Linger linger;
    for (uint32_t next = ring->served; !linger.overtime();) {
        uint32_t all_served = next * OwnerRing::one_sent | OwnerRing::listening;
        if (ring->sent.load(std::memory_order_acquire) != all_served) {
            serve_one(*sender, *ring, next++);
            linger.worked();
            continue;
        }
        if (!sender->is_self() && ring->wants_kick == 0 && linger.stay()) continue;
        const bool uncollected = ring->collected != next;
        if (!ring->sent.compare_exchange_strong(all_served, next * OwnerRing::one_sent)) continue;
        if (uncollected) sender->kick();
        return;
    }
    ring->sent &= ~OwnerRing::listening;  // The requester asks again, behind the others.
    sender->kick();
}

[[gnu::constructor]] void serve_owner_requests() {
    fabric::set_message_handler(fabric::MessageType::request, serve_ring);
}

}  // namespace

OwnerWindow::OwnerWindow(std::shared_ptr<fabric::Peer> owner)
    : owner_(std::move(owner)), block_(spare_rings.get().take(owner_)) {
    sent_ = collected_ = ring().served;
}

OwnerWindow::~OwnerWindow() {
    if (window_id_ != 0) forget_window(window_id_);
    spare_rings.get().give_back(std::move(block_), owner_);
}

bool OwnerWindow::has_room() const {
    constexpr uint64_t most_bytes_out = 4 * MiB;  // The network keeps a copy of each.
    return sent_ - collected_ < OwnerRing::size && bytes_out_ < most_bytes_out;
}

bool OwnerWindow::send(Packet& packet, const ImmediateData& immediate, const std::byte* from) {
    const bool remote = owner_->is_remote();
    packet.length =
        std::min(packet.length, remote ? remote_capacity(packet) : OwnerRequest::capacity);
    if (!empty()) packet.flags |= Packet::follows;
    if (packet.op != Op::read && from != nullptr &&
        !(remote ? guarded::accessible({address_of(from), packet.length}, false)
                 : guarded::move(ring().payload(sent_), from, packet.length)))
        return false;

    as_sent_[sent_ % OwnerRing::size] = packet;
    if (remote) {
        if (empty()) kicks_heard_ = owner_->arena().header().kicks_heard;
        if (window_id_ == 0) window_id_ = expect_answers(*owner_, ring());
        send_remotely(*owner_, window_id_, sent_, packet, immediate, from);
    } else {
        ring().request(sent_).packet = packet;
        if (packet.op == Op::send) ring().request(sent_).immediate = immediate;
        ring().sent += OwnerRing::one_sent;
        announce();
    }
    ++sent_;
    bytes_out_ += packet.length;
    return true;
}

void OwnerWindow::announce() const {
    std::atomic<uint32_t>& sent = ring().sent;
    const uint32_t word = sent.load();
    if ((word & OwnerRing::listening) != 0 || word == ring().served * OwnerRing::one_sent) return;
    sent |= OwnerRing::listening;
    if (!send_to(*owner_, {.type = fabric::MessageType::request, .value = block_->range().begin}))
        sent &= ~OwnerRing::listening;
}

// The answer that there is something to wait for may be older than the kick which ends that wait,
// or be to a packet that asked for no kick.
bool OwnerWindow::missed_kick(Status status, const Packet& sent) const {
    if (!owner_->is_remote() || !is_wait(status) || status == Status::skipped ||
        !fabric::on_device_thread())
        return false;
    return kicks_heard_ != owner_->arena().header().kicks_heard ||
           (status == Status::no_receive && (sent.flags & Packet::wake_me) == 0);
}

Status OwnerWindow::collect(Packet& packet, const std::byte*& bytes, bool wake_me) {
    const bool lost = owner_->lost();  // First: what it finished before it died still counts.
    const bool finished =
        static_cast<int32_t>(ring().served.load(std::memory_order_acquire) - collected_) > 0;
    if (!finished && !lost) {
        if (ring().wants_kick.load(std::memory_order_relaxed) != wake_me)
            ring().wants_kick = wake_me;
        if (!owner_->is_remote()) announce();
        return Status::pending;
    }
    const OwnerRequest& outcome = ring().request(collected_);
    bytes = ring().payload(collected_);
    packet = as_sent_[collected_ % OwnerRing::size];
    bytes_out_ -= packet.length;
    ring().collected.store(++collected_, std::memory_order_release);
    if (!finished) return Status::peer_lost;

    const Status status = outcome.status;
    if (missed_kick(status, packet)) fabric::self().kick();
    packet.flags = outcome.packet.flags;
    packet.slot = outcome.packet.slot;
    packet.operand = outcome.packet.operand;
    if (outcome.packet.length < packet.length) {
        packet.length = outcome.packet.length;
        packet.flags |= Packet::fell_short;
    }
    const bool possible =
        status != Status::pending && status != Status::needs_owner && status <= Status::peer_lost;
    return possible ? status : Status::peer_lost;
}

}  // namespace softdpu::device
