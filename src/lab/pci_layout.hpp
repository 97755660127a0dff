// What an emulated PCI function looks like. It is free of pointers, and lies in the lab's files.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/bytes.hpp"

namespace softdpu::lab {

struct PciIdentity {
    uint16_t vendor = 0;
    uint16_t device = 0;
    uint16_t subsystem_vendor = 0;
    uint16_t subsystem = 0;
    uint32_t class_code = 0;
    uint16_t vectors = 0;
    uint8_t revision = 0;

    bool operator==(const PciIdentity&) const = default;
};

struct Bar {
    static constexpr uint8_t least_log_size = 12;
    static constexpr uint8_t most_log_size = 30;

    uint64_t size() const { return log_size == 0 ? 0 : uint64_t{1} << log_size; }
    bool operator==(const Bar&) const = default;

    uint8_t log_size = 0;
    bool io = false;
    bool wide = false;  ///< 64 bits, so the next BAR is its upper half.
    bool prefetchable = false;
};

struct BarRegion {
    enum class Kind : uint8_t { doorbells, stateful, msix_table, msix_pending };

    Range range() const { return {start, size}; }

    /// The doorbell that a store of `value` at `offset` of the BAR rings.
    std::optional<uint32_t> doorbell_id(uint64_t offset, uint32_t value) const;
    bool operator==(const BarRegion&) const = default;

    uint64_t start = 0;
    uint64_t size = 0;
    Kind kind = Kind::doorbells;
    uint8_t bar = 0;
    uint8_t log_doorbell_size = 0;
    uint8_t log_stride = 0;
    bool by_data = false;
    uint16_t id_high_byte = 0;
    uint16_t id_low_byte = 0;
};

struct RegionRules {
    const char* name;
    uint32_t block;
    uint32_t most_blocks;
    uint32_t alignment;
    uint32_t most_regions;
};

constexpr RegionRules rules_for(BarRegion::Kind kind) {
    constexpr std::array<RegionRules, 4> rules{{{"doorbell", 4096, 1024, 4096, 2},
                                                {"stateful", 64, 64, 64, 4},
                                                {"MSI-X table", 4096, 8, 4096, 1},
                                                {"MSI-X PBA", 4096, 1, 4096, 1}}};
    return rules.at(static_cast<size_t>(kind));
}

struct PciLayout {
    static constexpr size_t max_regions = 8;
    static constexpr uint16_t max_doorbells = 512;
    static constexpr uint16_t max_vectors = 256;
    static constexpr uint8_t most_log_stride = 12;

    std::span<const BarRegion> regions() const { return std::span(slots).first(region_count); }

    /// The index of the region of this kind that holds `offset`.
    std::optional<size_t> find(BarRegion::Kind kind, uint8_t bar, uint64_t offset) const;

    /// Replaces the region that starts at the same place, if there is one. False if full.
    bool set(const BarRegion& region);

    /// Why the card would refuse this layout; empty if it would not.
    std::string fault() const;
    bool operator==(const PciLayout&) const = default;

    std::array<char, 32> type_name{};
    PciIdentity identity;
    uint16_t doorbells = max_doorbells;
    std::array<Bar, 6> bars{};
    std::array<BarRegion, max_regions> slots{};  ///< In order of address.
    uint8_t region_count = 0;
};

/// The values that each stateful region takes at a reset, by the region's index.
using RegisterDefaults = std::array<std::array<std::byte, 4096>, PciLayout::max_regions>;

}  // namespace softdpu::lab
