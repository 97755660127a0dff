// The route that always works: a packet and its payload are left in the requester's arena, and
// the owner's device thread does the rest.
#pragma once

#include "device/responder.hpp"

namespace softdpu::device {

class Parcel {
public:
    static constexpr uint64_t capacity = 256 * KiB;

    struct Contents {
        std::atomic<uint32_t> finished;
        Status status;
        Packet packet;
        alignas(64) std::array<std::byte, capacity> payload;
    };

    /// Taken from a pool, and returned to it.
    Parcel();
    Parcel(const Parcel&) = delete;
    Parcel& operator=(const Parcel&) = delete;
    ~Parcel();

    std::byte* payload() const { return contents().payload.data(); }

    /// Takes as much of `from` as it can, and cuts the packet to match. The owner kicks this
    /// process when it has finished.
    void send(std::shared_ptr<fabric::Peer> owner, Packet packet, const std::byte* from);
    /// Who has the parcel now; null if we do.
    const fabric::Peer* out_with() const { return owner_.get(); }
    /// `pending`, or else the outcome, with `packet` as the owner left it.
    Status collect(Packet& packet);

private:
    Contents& contents() const { return *reinterpret_cast<Contents*>(block_->data()); }

    bool missed_kick(Status status) const;

    std::unique_ptr<fabric::ArenaBlock> block_;
    std::shared_ptr<fabric::Peer> owner_;
    Packet sent_;
    bool announced_ = false;

    // For a remote owner.
    uint64_t ticket_ = 0;
    uint32_t kicks_heard_ = 0;
};

}  // namespace softdpu::device
