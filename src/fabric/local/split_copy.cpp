#include "fabric/local/split_copy.hpp"

#include <algorithm>
#include <bit>

#include "base/relaxed.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/local/peers.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::fabric {
namespace {

/// Below this, a copy is over before a sleeping thread can join it.
constexpr uint64_t shortest_split = 256 * KiB;
constexpr uint64_t split_unit = 16 * KiB;
/// Programs poll the end of a buffer, so that is copied after all the rest.
constexpr uint64_t split_tail = 64;

/// The units that nobody has taken are those from `front` up to `back`.
struct Untaken {
    uint64_t front : 28;
    uint64_t back : 28;
    uint64_t helping : 1;    ///< The helper is copying what it took last.
    uint64_t listening : 1;  ///< The helper is looking at this word, or has been asked to.
    uint64_t declined : 1;   ///< The helper has failed, and leaves this copy alone.
    uint64_t unused : 5;

    /// Most of a half at first, for few system calls and so that each processor's cache keeps the
    /// same part of a buffer. Little after that, so that both finish together.
    uint64_t next_share(bool first, uint64_t units) const {
        const uint64_t left = back - front;
        return std::min<uint64_t>(left,
                                  std::clamp<uint64_t>(first ? units * 7 / 16 : left / 2, 4, 128));
    }
};

// It lies in the caller's arena. Both change `untaken`, only by compare-and-swap. The caller writes
// the rest while no unit is untaken and `helping` is clear; the helper reads it while that is set.
struct SplitCopy {
    std::atomic<Untaken> untaken;
    std::atomic<uint32_t> helper_forbidden;
    alignas(64) Relaxed<uint64_t> key;
    Relaxed<uint64_t> key_offset;
    Relaxed<uint64_t> at_helper;
    Relaxed<uint64_t> at_caller;
    Relaxed<uint64_t> length;
    Relaxed<uint32_t> to_helper;

    /// Applies `change`, and returns the state before it.
    template <class Change>
    Untaken update(Change change) {
        for (Untaken before = untaken.load();;) {
            Untaken after = before;
            change(after);
            if (untaken.compare_exchange_weak(before, after)) return before;
        }
    }

    uint64_t units() const { return align_up(length, split_unit) / split_unit; }

    Range bytes_of(uint64_t first_unit, uint64_t count) const {
        const uint64_t begin = std::min<uint64_t>(first_unit * split_unit, length);
        return {begin, std::min(count * split_unit, length - begin)};
    }
};

// The key is pinned here too, since the caller's pin goes if the caller is killed.
bool copy_for(Peer& caller, SplitCopy& split, Range part) {
    const uint64_t key_offset = split.key_offset;
    Pin pin;
    if (key_offset % 8 != 0 || !Arena::key_area.contains(key_offset, 8) ||
        !pin.hold(*self().arena().at<std::atomic<uint64_t>>(key_offset), split.key))
        return false;
    const CopyOutcome outcome = caller.copy(split.to_helper == 0, split.at_caller + part.begin,
                                            pointer_to(split.at_helper + part.begin), part.length);
    if (outcome == CopyOutcome::forbidden) split.helper_forbidden = 1;
    return outcome == CopyOutcome::done;
}

void help_to_copy(const std::shared_ptr<Peer>& caller, const Message& message) {
    auto* split = caller->arena().checked_at<SplitCopy>(message.value);
    if (split == nullptr) return;
    for (Linger linger; !linger.overtime();) {
        Untaken seen = split->untaken.load();
        if (seen.front >= seen.back || seen.declined) {
            if (!linger.stay()) break;
            continue;
        }
        const uint64_t units = split->units();
        const uint64_t share = seen.next_share(seen.back == units && 2 * seen.front < units, units);
        Untaken taken = seen;
        taken.back -= share;
        taken.helping = 1;
        if (!split->untaken.compare_exchange_strong(seen, taken)) continue;
        const bool copied = copy_for(*caller, *split, split->bytes_of(taken.back, share));
        split->update([&](Untaken& state) {
            state.helping = 0;
            state.declined = !copied;
            if (!copied) state.back += share;
        });
        linger.worked();
    }
    split->update([](Untaken& state) { state.listening = 0; });
}

[[gnu::constructor]] void offer_help_with_copies() {
    set_message_handler(MessageType::split_copy, help_to_copy);
}

}  // namespace

CopyOutcome SplitCopier::copy(Peer& peer, const std::atomic<uint64_t>& current, uint64_t key,
                              bool to_peer, uint64_t address, std::byte* local, uint64_t length) {
    std::unique_lock lock(in_use_, std::defer_lock);
    if (length < shortest_split || !peer.may_copy() || !lock.try_lock())
        return peer.copy(to_peer, address, local, length);
    if (!shared_) shared_.emplace(sizeof(SplitCopy));
    auto& split = *reinterpret_cast<SplitCopy*>(shared_->data());
    if (split.helper_forbidden != 0) return peer.copy(to_peer, address, local, length);

    const uint64_t body = length - split_tail;
    split.key = key;
    split.key_offset = peer.arena().offset_of(&current);
    split.at_helper = address;
    split.at_caller = address_of(local);
    split.length = body;
    split.to_helper = to_peer;
    split.update(
        [&](Untaken& state) { state = {.back = split.units(), .listening = state.listening}; });

    CopyOutcome outcome = CopyOutcome::done;
    for (PeerWait wait(peer, "to finish its part of a copy"); !peer.dead();) {
        const Untaken seen = split.untaken.load();
        if (seen.front >= seen.back) {
            if (!seen.helping) break;
            wait.pause();
            continue;
        }
        // After a failure, all the rest is taken and dropped.
        const uint64_t share = outcome == CopyOutcome::done
                                   ? seen.next_share(seen.front == 0, split.units())
                                   : seen.back - seen.front;
        Untaken expected = seen;
        Untaken taken = seen;
        taken.front += share;
        taken.listening = 1;
        if (!split.untaken.compare_exchange_strong(expected, taken)) continue;
        if (!seen.listening &&
            !send_to(peer, {.type = MessageType::split_copy, .value = shared_->range().begin}))
            split.update([](Untaken& state) { state.listening = 0; });
        const Range part = split.bytes_of(seen.front, share);
        if (outcome == CopyOutcome::done)
            outcome = peer.copy(to_peer, address + part.begin, local + part.begin, part.length);
    }
    return outcome == CopyOutcome::done
               ? peer.copy(to_peer, address + body, local + body, split_tail)
               : outcome;
}

}  // namespace softdpu::fabric
