#include "net/wire/route.hpp"

#include <algorithm>

namespace softdpu::net {

bool Route::claim_ring() {
    auto& senders = inbox_.senders;
    const uint64_t self = fabric::self().id();
    auto own = std::find(senders.begin(), senders.end(), self);
    for (auto other = senders.begin(); own == senders.end() && other != senders.end(); ++other) {
        if (uint64_t nobody = 0; other->compare_exchange_strong(nobody, self)) own = other;
    }
    if (own == senders.end()) return false;
    const auto index = static_cast<size_t>(own - senders.begin());
    inbox_.rings_used |= 1U << index;
    ring_ = &inbox_.rings[index];
    tail_ = published_ = ring_->tail;
    known_head_ = ring_->head;
    return true;
}

bool Route::append(Bytes frame) {
    if (ring_ == nullptr && !claim_ring()) return false;
    const auto length = static_cast<uint32_t>(frame.size());
    const uint64_t size = FrameRing::record_size(length);
    if (tail_ + size - known_head_ > FrameRing::capacity) {
        known_head_ = ring_->head.load(std::memory_order_acquire);
        if (tail_ + size - known_head_ > FrameRing::capacity) return false;
    }
    uint8_t* record = &ring_->bytes[tail_ % FrameRing::capacity];
    std::memcpy(record, &length, 4);
    std::memcpy(record + 4, frame.data(), length);
    ring_->prefetch<true>(tail_ + std::max<uint64_t>(size, KiB), size);
    tail_ += size;
    return true;
}

bool Route::still_behind() {
    known_head_ = ring_->head.load(std::memory_order_acquire);
    const bool behind = tail_ - known_head_ > FrameRing::pause_mark;
    stalled_ = stalled_ && behind;
    return behind && !stalled_;
}

void Route::end_burst() {
    if (std::exchange(published_, tail_) == tail_) return;
    ring_->tail = tail_;
    if (inbox_.wake_wanted.load() != 0 && inbox_.wake_wanted.exchange(0) != 0) peer_->kick();
}

void Pause::add(const std::shared_ptr<Route>& route) {
    constexpr Duration longest_pause = 50ms;
    routes_.push_back(route);
    until_ = Clock::now() + longest_pause;
}

bool Pause::over() {
    std::erase_if(routes_, [this](const std::shared_ptr<Route>& route) {
        const std::lock_guard lock(route->outlet_lock);
        if (route->lost() || !route->still_behind()) return true;
        route->stalled_ = Clock::now() > until_;
        return route->stalled_;
    });
    return routes_.empty();
}

}  // namespace softdpu::net
