#include "device/queue/shortcut.hpp"

namespace softdpu::device {

constinit thread_local uint32_t messages_sent_here = 0;

void Shortcut::connect(const Destination& link, bool lands_itself) {
    if (link.peer->is_remote()) return;
    peer_ = link.peer.get();
    peer_keys_ = &key_entry(*peer_, 0);
    endpoint_ = &key_entry(*peer_, link.endpoint);
    endpoint_key_ = link.endpoint;
    lands_itself_ = lands_itself;
    fabric::Pin pin;
    if (!pin.hold(endpoint_->key, endpoint_key_) ||
        endpoint_->region.kind != Region::Kind::endpoint)
        return;
    connection_ = endpoint_->region.connection;
    ring_ = ReceiveRing::open(peer_->arena(), endpoint_->region.location);
}

}  // namespace softdpu::device
