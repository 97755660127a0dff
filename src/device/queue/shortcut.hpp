// The two commonest requests, a copy within this process and a small send, without a Requester's
// generality. A shortcut either does all of a request or touches nothing, and it explains nothing:
// whatever is unusual or wrong, it leaves to the Requester.
#pragma once

#include "base/guarded.hpp"
#include "device/observe/source_watch.hpp"
#include "device/transport/message_ring.hpp"
#include "device/transport/requester.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::device {

/// This process's own key table.
class OwnKeys {
public:
    const KeyEntry& operator[](Key key) const { return table_[key % max_keys]; }

    /// The segment's bytes, if they are plain memory with one of `rights`, or if that is 0.
    /// They stay usable for as long as `pin` lives.
    [[gnu::always_inline]] std::byte* pinned(fabric::Pin& pin, const Segment& segment,
                                             uint32_t rights) const {
        const KeyEntry& entry = (*this)[segment.key];
        if (!pin.hold_own(entry.key, entry.key.load(std::memory_order_relaxed))) return nullptr;
        std::byte* bytes = plain_memory(entry, segment);
        return bytes != nullptr && (rights == 0 || (entry.region.rights & rights) != 0) ? bytes
                                                                                        : nullptr;
    }

    uint16_t process_tag() const { return self_.tag(); }

private:
    const fabric::Peer& self_ = fabric::self();
    const KeyEntry* table_ = &key_entry(self_, 0);
};

/// How many messages this thread has left in other processes' rings.
extern constinit thread_local uint32_t messages_sent_here;

class Shortcut {
public:
    struct Message {
        Segment source;  ///< May be empty.
        ReceiveOpcode opcode = ReceiveOpcode::send;
        uint32_t immediate = 0;
        std::span<const std::byte> note{};
    };
    enum class Sent { yes, no_receive, declined };

    /// With `lands_itself`, the caller empties the peer's ring, which is in this process.
    void connect(const Destination& link, bool lands_itself);
    const OwnKeys& keys() const { return keys_; }

    [[gnu::always_inline]] bool copy(const Segment& from, const Segment& to) const {
        fabric::Pin source_pin;
        fabric::Pin destination_pin;
        const std::byte* source = keys_.pinned(source_pin, from, 0);
        std::byte* destination = keys_.pinned(destination_pin, to, local_write | pci_write);
        return source != nullptr && destination != nullptr &&
               guarded::move(destination, source, from.length);
    }

    /// Tells `transfer` of a message that it leaves in another process's ring.
    [[gnu::always_inline]] Sent send(const Message& message, Requester& transfer) {
        const uint64_t length = message.source.length;
        const auto immediate_length = static_cast<uint8_t>(message.note.size());
        if (!ring_ || !ring_->travels_inline(length, immediate_length) || peer_->dead())
            return Sent::declined;
        fabric::Pin endpoint_pin;
        fabric::Pin source_pin;
        if (!endpoint_pin.hold(endpoint_->key, endpoint_key_) ||
            endpoint_->ready.load(std::memory_order_acquire) == 0) {
            return Sent::declined;
        }
        const std::byte* source =
            length != 0 ? keys_.pinned(source_pin, message.source, 0) : nullptr;
        if (length != 0 && source == nullptr) return Sent::declined;

        RingHeader& header = ring_->header();
        const uint32_t index = header.claim_hint.load(std::memory_order_relaxed);
        Slot& slot = ring_->slot(index);
        uint64_t state = slot.state.load(std::memory_order_acquire);
        if (state != SlotState::make(index, SlotState::posted))
            return SlotState{state}.ahead_of(index) < 0 ? Sent::no_receive : Sent::declined;
        if (length != 0 && !takes(slot, length)) return Sent::declined;
        const auto endpoint = static_cast<uint16_t>(endpoint_key_);
        if (!slot.state.compare_exchange_strong(
                state, SlotState::make(index, SlotState::claimed, tag_, endpoint)))
            return Sent::declined;

        slot.opcode = message.opcode;
        slot.status = Status::ok;
        slot.immediate_length = immediate_length;
        slot.length = static_cast<uint32_t>(length);
        slot.immediate = message.immediate;
        slot.connection = connection_;
        if (immediate_length != 0) std::memcpy(slot.tail(), message.note.data(), immediate_length);
        const bool readable = guarded::move(slot.tail() + immediate_length, source, length);
        if (!readable) slot.status = Status::peer_closed;  // The receive is posted again.
        slot.state.store(SlotState::make(index, SlotState::filled));
        header.claim_hint.store(index + 1, std::memory_order_relaxed);
        if (!readable) peer_->kick();
        if (!readable) return Sent::declined;
        if (lands_itself_) return Sent::yes;

        ++messages_sent_here;
        ring_->prepare_to_fill(index + 3, length + immediate_length);
        if (length != 0) transfer.left_in_ring(index);
        if (header.wake_wanted.load() != 0 && header.wake_wanted.exchange(0) != 0) peer_->kick();
        return Sent::yes;
    }

private:
    // Read before the claim, which then fails if the slot has meanwhile been reused.
    __attribute__((no_sanitize("thread"))) bool takes(const Slot& slot, uint64_t length) const {
        const Key key = slot.first_key;
        return length <= slot.capacity && key != 0 &&
               static_cast<Key>(peer_keys_[key % max_keys].key.load(std::memory_order_acquire)) ==
                   key;
    }

    OwnKeys keys_;
    uint16_t tag_ = keys_.process_tag();
    std::optional<ReceiveRing> ring_;  ///< Valid while the endpoint is pinned.
    const fabric::Peer* peer_ = nullptr;
    const KeyEntry* peer_keys_ = nullptr;
    const KeyEntry* endpoint_ = nullptr;
    RemoteKey endpoint_key_ = 0;
    uint32_t connection_ = 0;
    bool lands_itself_ = false;
};

}  // namespace softdpu::device
