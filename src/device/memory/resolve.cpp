// The routes to memory that has been resolved.
#include "device/memory/resolve.hpp"

#include "base/guarded.hpp"
#include "device/memory/gpu_batch.hpp"
#include "device/memory/iommu.hpp"

namespace softdpu::device {
namespace {

Status status_of(fabric::CopyOutcome outcome) {
    switch (outcome) {
        case fabric::CopyOutcome::done: return Status::ok;
        case fabric::CopyOutcome::forbidden: return Status::needs_owner;
        case fabric::CopyOutcome::unmapped: return Status::inaccessible;
        case fabric::CopyOutcome::lost: break;
    }
    return Status::peer_lost;
}

Status move_between(bool to_memory, std::byte* memory, std::byte* local, uint64_t length) {
    return guarded::move(to_memory ? memory : local, to_memory ? local : memory, length)
               ? Status::ok
               : Status::inaccessible;
}

/// The start of the range, if this process can address it. `mapping` keeps it so.
std::byte* address_here(const Access& access, std::shared_ptr<std::byte>& mapping) {
    const Region region = access.entry->region;  // A copy, which a peer cannot change.
    const bool is_cell = region.kind == Region::Kind::cell;
    const Range whole = is_cell ? Range{0, sizeof access.entry->value} : region.range;
    if (!whole.contains(access.range.begin, access.range.length)) return nullptr;
    if (is_cell) return reinterpret_cast<std::byte*>(&access.entry->value) + access.range.begin;
    if (region.kind != Region::Kind::memory) return nullptr;
    if (access.owner->is_self()) return pointer_to(access.range.begin + region.location);
    if (!region.shareable) return nullptr;
    mapping = access.owner->mappings.find(*access.owner, access.entry->key, access.key(),
                                          {whole.begin + region.location, whole.length},
                                          (region.rights & write_rights) != 0);
    return mapping ? mapping.get() + (access.range.begin - whole.begin) : nullptr;
}

Status copy_over_bus(const Access& access, bool writing, std::byte* local, uint64_t& length) {
    // All of the range is checked, so that a transfer which runs off its mapping touches nothing.
    fabric::Peer& driver = *access.owner;
    BusMapping first;
    for (uint64_t address = access.range.begin;
         address - access.range.begin < access.range.length;) {
        BusMapping mapping;
        const Status status = translate(driver, access.entry->region.location, address, mapping);
        if (status != Status::ok) return status;
        if ((mapping.rights & (writing ? pci_write : pci_read)) == 0) return Status::unmapped;
        if (address == access.range.begin) first = mapping;
        address = mapping.bus_address + mapping.length;
    }
    const uint64_t offset = access.range.begin - first.bus_address;
    length = std::min(length, first.length - offset);
    // Drivers poll the last word of a small record, so that is left for a copy of its own.
    if (writing && length > 4 && length <= 64) length -= 4;
    return driver.is_self()
               ? move_between(writing, pointer_to(first.location + offset), local, length)
               : status_of(driver.copy(writing, first.location + offset, local, length));
}

}  // namespace

Status Access::copy(bool to_memory, std::byte* local, uint64_t& length) const {
    if (pointer != nullptr) return move_between(to_memory, pointer, local, length);
    const Region& region = entry->region;
    if (region.kind == Region::Kind::iommu) return copy_over_bus(*this, to_memory, local, length);
    Status status = Status::needs_owner;
    if (std::shared_ptr<std::byte> mapping; std::byte* memory = address_here(*this, mapping)) {
        status = move_between(to_memory, memory, local, length);
    } else if (region.kind == Region::Kind::memory) {
        status = status_of(owner->splitter.copy(*owner, entry->key, key(), to_memory,
                                                range.begin + region.location, local, length));
    } else if (region.kind == Region::Kind::gpu && owner->is_self()) {
        status = copy_on_gpu(*this, to_memory, local, length);
    }
    if (status == Status::ok && to_memory && region.counter) announce_change(*owner, *entry);
    return status;
}

Status Access::apply(Atomic atomic, uint64_t& operand, uint64_t compare) const {
    if (range.length != sizeof operand || range.begin % sizeof operand != 0)
        return Status::misaligned;
    if (entry->region.kind == Region::Kind::gpu && owner->is_self()) {
        const Status status = update_on_gpu(*this, atomic, operand, compare);
        if (status == Status::ok && entry->region.counter) announce_change(*owner, *entry);
        return status;
    }
    std::shared_ptr<std::byte> mapping;
    auto* word = reinterpret_cast<uint64_t*>(address_here(*this, mapping));
    if (word == nullptr) return owner->is_self() ? Status::no_permission : Status::needs_owner;
    const auto change = [&] {
        if (atomic == Atomic::fetch_add) {
            compare = __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST);
        } else {
            __atomic_compare_exchange_n(word, &compare, operand, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST);
        }
    };
    if (!guarded::accessible({address_of(word), sizeof *word}, true) || !guarded::run(change))
        return Status::inaccessible;
    operand = compare;
    if (entry->region.counter) announce_change(*owner, *entry);
    return Status::ok;
}

}  // namespace softdpu::device
