// The one place where a key is checked.
#pragma once

#include "device/memory/keys.hpp"

namespace softdpu::device {

/// Registered memory that has passed its checks, and stays usable for as long as this lives. It
/// lives on the stack, as pins do. The program may still have unmapped the memory, so whoever uses
/// `pointer` does it through base/guarded.hpp.
struct Access {
    enum class Atomic { fetch_add, compare_swap };

    /// The copier, for any memory but an import's or a bus window's. Where the route changes part
    /// of the way, `length` is cut. `needs_owner` if no route reaches the memory from here.
    Status copy(bool to_memory, std::byte* local, uint64_t& length) const;
    /// `operand` becomes the word's old value.
    Status apply(Atomic atomic, uint64_t& operand, uint64_t compare) const;

    fabric::Pin pin;
    std::byte* pointer = nullptr;  ///< Set for plain memory of this process.
    fabric::Peer* owner;
    KeyEntry* entry;
    RemoteKey key;
    Range range;
};

/// Pins the entry that `key` names in `owner`'s table; null if there is none. A key with no high
/// half is a Key, and only that much of it is compared.
[[gnu::always_inline]] inline KeyEntry* pin_key(fabric::Pin& pin, const fabric::Peer& owner,
                                                RemoteKey& key) {
    KeyEntry& entry = key_entry(owner, key);
    const RemoteKey current = entry.key.load(std::memory_order_relaxed);
    if (key == static_cast<Key>(current)) key = current;
    const bool held = owner.is_self() ? pin.hold_own(entry.key, key) : pin.hold(entry.key, key);
    return held ? &entry : nullptr;
}

/// Checks that `key`, of `owner`, is live, is in one of `domains`, covers `range`, and grants one
/// of `rights`, unless that is 0.
[[gnu::always_inline]] inline Status resolve(Access& access, fabric::Peer& owner, Domains domains,
                                             RemoteKey key, Range range, uint32_t rights) {
    access.pointer = nullptr;
    KeyEntry* entry = pin_key(access.pin, owner, key);
    if (entry == nullptr || entry->region.kind == Region::Kind::queue) return Status::gone;
    const Region& region = entry->region;
    if ((region.domains & domains) == 0) return Status::other_domain;
    if (!region.range.contains(range.begin, range.length)) return Status::out_of_range;
    if (rights != 0 && (region.rights & rights) == 0) return Status::no_permission;

    if (owner.is_self() && region.kind == Region::Kind::memory && !region.counter)
        access.pointer = pointer_to(region.location + (range.begin - region.range.begin));
    access.owner = &owner;
    access.entry = entry;
    access.key = key;
    access.range = range;
    return Status::ok;
}

/// The same for a segment of a request.
[[gnu::always_inline]] inline Status resolve(Access& access, fabric::Peer& owner, Domains domains,
                                             const Segment& segment, uint32_t rights) {
    return resolve(access, owner, domains, segment.key, {segment.address, segment.length}, rights);
}

}  // namespace softdpu::device
