// The one place where a key is checked.
#pragma once

#include <concepts>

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

    RemoteKey key() const { return pin.key(); }

    fabric::Pin pin;
    std::byte* pointer = nullptr;  ///< Set for plain memory of this process.
    fabric::Peer* owner;
    KeyEntry* entry;
    Range range;
};

/// This process as an owner, for paths that should not have to ask whether it is.
class OwnKeys {
public:
    static constexpr bool is_self() { return true; }
    operator fabric::Peer&() const { return self_; }
    friend KeyEntry& key_entry(const OwnKeys& own, RemoteKey key) {
        return own.table_[key_index(key)];
    }

private:
    fabric::Peer& self_ = fabric::self();
    KeyEntry* table_ = &key_entry(self_, 0);
};

/// Pins the entry that `key` names in the table of `owner`, a Peer or OwnKeys; null if there is
/// none. A Key is compared with the low half of the entry's key.
template <class Owner, std::unsigned_integral AnyKey>
[[gnu::always_inline]] inline KeyEntry* pin_key(fabric::Pin& pin, Owner& owner, AnyKey key) {
    KeyEntry& entry = key_entry(owner, key);
    const RemoteKey whole = entry.key.load(std::memory_order_relaxed);
    if (key != static_cast<Key>(whole) && key != whole) return nullptr;
    const bool held = owner.is_self() ? pin.hold_own(entry.key, whole) : pin.hold(entry.key, whole);
    return held ? &entry : nullptr;
}

/// Checks that `key`, of `owner`, is live, is in `domain`, covers `range`, and grants one
/// of `rights`, unless that is 0.
template <class Owner, std::unsigned_integral AnyKey>
[[gnu::always_inline]] inline Status resolve(Access& access, Owner& owner, Domain domain,
                                             AnyKey key, Range range, uint32_t rights) {
    access.pointer = nullptr;
    KeyEntry* entry = pin_key(access.pin, owner, key);
    if (entry == nullptr) [[unlikely]]
        return Status::gone;
    const Region& region = entry->region;
    const bool plain = region.kind == Region::Kind::memory && !region.counter;
    if (!plain && region.kind == Region::Kind::queue) [[unlikely]]
        return Status::gone;
    if (!region.domain().meets(domain)) [[unlikely]]
        return Status::other_domain;
    if (!region.range.contains(range.begin, range.length)) [[unlikely]]
        return Status::out_of_range;
    if (rights != 0 && (region.rights & rights) == 0) [[unlikely]]
        return Status::no_permission;

    if (plain && owner.is_self()) access.pointer = pointer_to(range.begin + region.location);
    access.owner = &static_cast<fabric::Peer&>(owner);
    access.entry = entry;
    access.range = range;
    return Status::ok;
}

/// The same for a segment of a request.
template <class Owner>
[[gnu::always_inline]] inline Status resolve(Access& access, Owner& owner, Domain domain,
                                             const Segment& segment, uint32_t rights) {
    return resolve(access, owner, domain, segment.key, {segment.address, segment.length}, rights);
}

}  // namespace softdpu::device
