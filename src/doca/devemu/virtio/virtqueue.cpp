#include "doca/devemu/virtio/virtqueue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace softdpu::virtio {
namespace {

// Each ring has a word of flags, its index, and then its entries.
constexpr uint64_t ring_index = 2;
constexpr uint64_t ring_entries = 4;
constexpr uint16_t no_interrupt = 1;

struct UsedEntry {
    uint32_t head;
    uint32_t written;
};

}  // namespace

struct Virtqueue::Descriptor {
    enum Flags : uint16_t { has_next = 1, writable = 2, indirect = 4 };

    uint64_t address;
    uint32_t length;
    uint16_t flags;
    uint16_t next;
};

void Pieces::append(Range range) {
    if (range.length > UINT32_MAX - length_) throw RingFault("a chain has 4 GiB or more");
    if (range.length != 0) ranges_.push_back(range);
    length_ += static_cast<uint32_t>(range.length);
}

Pieces Pieces::after(uint64_t count) const {
    Pieces rest;
    for (const Range& range : ranges_) {
        const uint64_t skipped = std::min(count, range.length);
        rest.append({range.begin + skipped, range.length - skipped});
        count -= skipped;
    }
    return rest;
}

void Pieces::read(DriverMemory& memory, std::span<std::byte> into) const {
    for (size_t i = 0; !into.empty(); ++i) {
        const auto part = into.first(std::min(into.size(), ranges_.at(i).length));
        memory.read(ranges_[i].begin, part);
        into = into.subspan(part.size());
    }
}

void Pieces::write(DriverMemory& memory, std::span<const std::byte> from) const {
    for (size_t i = 0; !from.empty(); ++i) {
        const auto part = from.first(std::min(from.size(), ranges_.at(i).length));
        memory.write(ranges_[i].begin, part);
        from = from.subspan(part.size());
    }
}

template <class T>
T Virtqueue::read(uint64_t address) {
    T value{};
    memory_.read(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

Virtqueue::Virtqueue(DriverMemory& memory, const lab::VirtioQueueSetting& setting,
                     uint16_t max_size, bool indirect, bool resumes)
    : memory_(memory), setting_(setting), indirect_(indirect), held_(setting.size) {
    const uint64_t size = setting.size;
    if (!std::has_single_bit(size) || size > max_size)
        throw RingFault(
            fmt::format("its size, {}, is not a power of two up to {}", size, max_size));
    if (setting.descriptors % 16 != 0 || setting.available % 2 != 0 || setting.used % 4 != 0)
        throw RingFault(
            "its descriptors, available ring and used ring are not aligned to 16, 2 and 4");
    memory.check({setting.descriptors, size * sizeof(Descriptor)}, false);
    memory.check({setting.available, ring_entries + size * sizeof(uint16_t)}, false);
    memory.check({setting.used, ring_entries + size * sizeof(UsedEntry)}, true);
    if (resumes) known_available_ = next_available_ = next_used_ = drivers_used();
}

// A copy from another process may take the two bytes one by one.
uint16_t Virtqueue::read_index(uint64_t ring) {
    constexpr int tries = 8;
    auto index = read<uint16_t>(ring + ring_index);
    for (int i = 0; i < tries; ++i) {
        const auto again = read<uint16_t>(ring + ring_index);
        if (std::exchange(index, again) == again) break;
    }
    return index;
}

std::optional<Chain> Virtqueue::take() {
    if (known_available_ == next_available_) {
        const uint16_t index = drivers_available();
        if (static_cast<uint16_t>(index - next_available_) > setting_.size) {
            throw RingFault(fmt::format("the available index went from {} to {}, in a ring of {}",
                                        next_available_, index, setting_.size));
        }
        known_available_ = index;
        if (index == next_available_) return std::nullopt;
    }
    const uint64_t slot = next_available_ % setting_.size;
    Chain chain{.head =
                    read<uint16_t>(setting_.available + ring_entries + slot * sizeof(uint16_t))};
    follow_chain(chain);
    if (held_[chain.head]) {
        throw RingFault(
            fmt::format("descriptor {} is offered again before it has been used", chain.head));
    }
    held_[chain.head] = true;
    ++next_available_;
    return chain;
}

void Virtqueue::follow_chain(Chain& chain) {
    std::vector<Descriptor> table;  // Once the chain has gone into an indirect one.
    uint16_t index = chain.head;
    for (unsigned count = 0;;) {
        const size_t size = table.empty() ? setting_.size : table.size();
        if (index >= size)
            throw RingFault(
                fmt::format("a chain names descriptor {} of a table of {}", index, size));
        const Descriptor descriptor =
            table.empty() ? read<Descriptor>(setting_.descriptors + index * sizeof(Descriptor))
                          : table[index];
        if ((descriptor.flags & Descriptor::indirect) != 0) {
            if (!table.empty()) throw RingFault("an indirect table names another");
            table = read_table(descriptor);
            index = 0;
            continue;
        }
        if (++count > setting_.size) {
            throw RingFault(fmt::format("the chain from descriptor {} loops, or is longer than {}",
                                        chain.head, setting_.size));
        }
        add_piece(chain, descriptor);
        if ((descriptor.flags & Descriptor::has_next) == 0) return;
        index = descriptor.next;
    }
}

std::vector<Virtqueue::Descriptor> Virtqueue::read_table(const Descriptor& indirect) {
    if (!indirect_) throw RingFault("a descriptor is indirect, which was not agreed");
    if ((indirect.flags & Descriptor::has_next) != 0)
        throw RingFault("an indirect descriptor has a next one");
    const size_t count = indirect.length / sizeof(Descriptor);
    if (count == 0 || count > setting_.size || indirect.length % sizeof(Descriptor) != 0) {
        throw RingFault(fmt::format("an indirect table of {} bytes is not 1 to {} descriptors",
                                    indirect.length, setting_.size));
    }
    std::vector<Descriptor> table(count);
    memory_.read(indirect.address, std::as_writable_bytes(std::span(table)));
    return table;
}

void Virtqueue::add_piece(Chain& chain, const Descriptor& descriptor) {
    const bool writable = (descriptor.flags & Descriptor::writable) != 0;
    if (!writable && chain.writable.length() != 0)
        throw RingFault("a chain has a readable descriptor after a writable one");
    const Range range{descriptor.address, descriptor.length};
    if (range.length != 0) memory_.check(range, writable);
    (writable ? chain.writable : chain.readable).append(range);
}

bool Virtqueue::give_back(uint16_t head, uint32_t written) {
    held_.at(head) = false;
    const UsedEntry entry{head, written};
    const uint64_t slot = next_used_++ % setting_.size;
    memory_.write(setting_.used + ring_entries + slot * sizeof entry,
                  std::as_bytes(std::span(&entry, 1)));
    memory_.write(setting_.used + ring_index, std::as_bytes(std::span(&next_used_, 1)));
    // The driver clears the flag and then looks at the index, so one of us sees the other.
    __sync_synchronize();
    return (read<uint16_t>(setting_.available) & no_interrupt) == 0;
}

}  // namespace softdpu::virtio
