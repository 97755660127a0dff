#include "device/memory/iommu.hpp"

#include <cerrno>

#include "fabric/local/peers.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::device {
namespace {

// Sorted, and read without a lock: a reader tries again if `version` was odd or has changed.
struct IommuTable {
    BusMapping at(uint64_t index) const {
        const auto& words = entries[index];
        return {words[0].load(std::memory_order_acquire), words[1].load(std::memory_order_acquire),
                words[2].load(std::memory_order_acquire), words[3].load(std::memory_order_acquire)};
    }

    void put(uint64_t index, const BusMapping& mapping) {
        const std::array words{mapping.bus_address, mapping.length, mapping.location,
                               mapping.rights};
        for (size_t i = 0; i < words.size(); ++i)
            entries[index][i].store(words[i], std::memory_order_release);
    }

    uint64_t size() const { return std::min(count.load(), Iommu::capacity); }

    /// Mappings are kept highest first, because drivers
    /// hand out short-lived addresses downwards, and those then go at the end.
    uint64_t count_ending_after(uint64_t address) const {
        uint64_t low = 0;
        for (uint64_t high = size(); low < high;) {
            const uint64_t middle = (low + high) / 2;
            const BusMapping mapping = at(middle);
            if (mapping.bus_address + mapping.length > address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    std::atomic<uint64_t> version;
    std::atomic<uint64_t> count;
    std::array<std::array<std::atomic<uint64_t>, 4>, Iommu::capacity> entries;
};

}  // namespace

Iommu::Iommu()
    : memory_(sizeof(IommuTable)),
      memory_key_({.range = {0, UINT64_MAX},
                   .location = memory_.range().begin,
                   .rights = pci_rights,
                   .kind = Region::Kind::iommu},
                  {}) {
    fabric::join_lab();
}

int Iommu::map(const BusMapping& mapping) {
    auto& table = *reinterpret_cast<IommuTable*>(memory_.data());
    const uint64_t place = table.count_ending_after(mapping.bus_address);
    if (place != 0 && table.at(place - 1).bus_address < mapping.bus_address + mapping.length)
        return EEXIST;
    if (table.size() == capacity) return ENOSPC;
    ++table.version;
    for (uint64_t i = table.count++; i > place; --i) table.put(i, table.at(i - 1));
    table.put(place, mapping);
    ++table.version;
    return 0;
}

std::optional<uint64_t> Iommu::unmap(Range range) {
    auto& table = *reinterpret_cast<IommuTable*>(memory_.data());
    const uint64_t end = table.count_ending_after(range.begin);
    uint64_t first = end;
    uint64_t total = 0;
    for (; first != 0 && table.at(first - 1).bus_address < range.end(); --first) {
        const BusMapping mapping = table.at(first - 1);
        if (!range.contains(mapping.bus_address, mapping.length)) return std::nullopt;
        total += mapping.length;
    }
    ++table.version;
    for (uint64_t i = end; i < table.size(); ++i) table.put(first + i - end, table.at(i));
    table.count -= end - first;
    ++table.version;
    fabric::wait_until_unpinned(key());
    return total;
}

Status translate(const fabric::Peer& owner, uint64_t table, uint64_t address, BusMapping& found) {
    const auto* mappings = owner.arena().checked_at<IommuTable>(table);
    if (mappings == nullptr) return Status::gone;
    for (Backoff backoff; !owner.lost();) {
        const uint64_t version = mappings->version.load();
        const uint64_t after = mappings->count_ending_after(address);
        found = after != 0 ? mappings->at(after - 1) : BusMapping{};
        if (version % 2 == 0 && mappings->version.load() == version) {
            return Range{found.bus_address, found.length}.contains(address, 1) ? Status::ok
                                                                               : Status::unmapped;
        }
        if (!backoff.stay_awake() && !owner.is_self()) return Status::needs_owner;
    }
    return Status::peer_lost;
}

}  // namespace softdpu::device
