// The route that always works: packets and their payloads are left in the requester's arena, or
// sent to another machine, and the owner's device thread does the rest. Several may be out at once,
// so the requester copies one payload while the owner copies another.
#pragma once

#include "device/transport/responder.hpp"

namespace softdpu::device {

/// A packet as its owner finds it, and then as the owner leaves it.
struct alignas(64) OwnerRequest {
    static constexpr uint64_t capacity = 32 * KiB;

    Packet packet;
    Status status;
    ImmediateData immediate;
};

// The requester writes a request and its payload, and then counts it in `sent`. The owner serves
// them in order, writes each outcome over the request, and then counts it in `served`.
struct OwnerRing {
    static constexpr uint32_t size = 16;
    /// In `sent`: the owner is serving this ring, or has been asked to. The requester sets it when
    /// it asks. The owner clears it, and does not touch the ring after that.
    static constexpr uint32_t listening = 1;
    static constexpr uint32_t one_sent = 2;

    OwnerRequest& request(uint32_t number) { return requests[number % size]; }
    std::byte* payload(uint32_t number) { return payloads[number % size].data(); }

    std::atomic<uint32_t> sent;
    std::atomic<uint32_t> wants_kick;  ///< Nobody is polling for outcomes.
    alignas(64) std::atomic<uint32_t> collected;
    alignas(64) std::atomic<uint32_t> served;
    std::atomic<uint32_t> broken;  ///< The owner's: the last packet was not done in full.
    std::array<OwnerRequest, size> requests;
    alignas(4096) std::array<std::array<std::byte, OwnerRequest::capacity>, size> payloads;
};

/// The packets that one requester has out with one owner. They complete in order. Once one has
/// failed or fallen short, all that were sent while it was out come back `skipped`.
class OwnerWindow {
public:
    explicit OwnerWindow(std::shared_ptr<fabric::Peer> owner);
    OwnerWindow(const OwnerWindow&) = delete;
    OwnerWindow& operator=(const OwnerWindow&) = delete;
    ~OwnerWindow();

    const std::shared_ptr<fabric::Peer>& owner() const { return owner_; }
    bool empty() const { return sent_ == collected_; }
    bool has_room() const;

    /// Takes as much of `from` as it can, and cuts the packet to match. False, with nothing sent,
    /// if `from` cannot be read.
    bool send(Packet& packet, const ImmediateData& immediate, const std::byte* from);

    /// `pending`, or else the oldest packet's outcome, with `packet` as the owner left it and a
    /// read's bytes at `bytes` until the next `send`. With `wake_me`, the owner kicks at once.
    Status collect(Packet& packet, const std::byte*& bytes, bool wake_me);

private:
    OwnerRing& ring() const { return *reinterpret_cast<OwnerRing*>(block_->data()); }
    void announce() const;
    bool missed_kick(Status status, const Packet& sent) const;

    std::shared_ptr<fabric::Peer> owner_;
    std::unique_ptr<fabric::ArenaBlock> block_;
    std::array<Packet, OwnerRing::size> as_sent_;  ///< The ring's may be overwritten.
    uint32_t sent_ = 0;
    uint32_t collected_ = 0;
    uint64_t bytes_out_ = 0;
    // For a remote owner.
    uint64_t window_id_ = 0;
    uint32_t kicks_heard_ = 0;
};

}  // namespace softdpu::device
