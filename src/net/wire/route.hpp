// The sender's end of a frame ring.
#pragma once

#include <memory>

#include "fabric/local/peer.hpp"
#include "net/wire/frame_ring.hpp"
#include "net/wire/outlet.hpp"

namespace softdpu::net {

/// A process has one for each port that it can reach.
class Route final : public Outlet {
public:
    Route(std::shared_ptr<fabric::Peer> peer, PortInbox& inbox)
        : peer_(std::move(peer)), inbox_(inbox) {}

    bool lost() const { return peer_->lost(); }

    /// False if there is no room. This and the next need the lock.
    bool append(Bytes frame);

    /// Whether the receiver is so far behind that the sender should wait before its next frame.
    bool wants_pause() { return tail_ - known_head_ > FrameRing::pause_mark && still_behind(); }

private:
    friend class Pause;

    void end_burst() override;
    bool claim_ring();
    bool still_behind();

    std::shared_ptr<fabric::Peer> peer_;
    PortInbox& inbox_;
    FrameRing* ring_ = nullptr;
    uint64_t tail_ = 0;
    uint64_t published_ = 0;
    uint64_t known_head_ = 0;
    bool stalled_ = false;  ///< A pause has run out, so there is no other until it has caught up.
};

/// Holds a source of frames back until a receiver has caught up, or has had long enough to.
class Pause {
public:
    void add(const std::shared_ptr<Route>& route);
    explicit operator bool() const { return !routes_.empty(); }

    /// It never waits for the receiver.
    bool over();

private:
    std::vector<std::shared_ptr<Route>> routes_;
    Time until_{};
};

}  // namespace softdpu::net
