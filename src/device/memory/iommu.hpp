// DMA by an emulated function. Its addresses are bus addresses, which the host's driver maps and
// unmaps as it goes, so they are translated at the moment of access.
#pragma once

#include <memory>

#include "device/memory/keys.hpp"

namespace softdpu::device {

struct BusMapping {
    uint64_t bus_address = 0;
    uint64_t length = 0;
    uint64_t location = 0;  ///< In the driver.
    uint64_t rights = 0;
};

/// A driver's mappings. The table lies in its arena, behind a key.
class Iommu {
public:
    static constexpr uint64_t capacity = 8192;

    Iommu();

    RemoteKey key() const { return memory_key_.remote_key(); }

    /// Returns 0, or the errno that VFIO gives.
    int map(const BusMapping& mapping);

    /// Removes the mappings inside `range`, waits for DMA that uses them, and returns their total
    /// length. Nothing, and no change, if `range` would cut one in two.
    std::optional<uint64_t> unmap(Range range);

private:
    fabric::ArenaBlock memory_;
    MemoryKey memory_key_;
};

/// Looks `address` up in the table at `table` of the owner's arena. Its key must be pinned.
Status translate(const fabric::Peer& owner, uint64_t table, uint64_t address, BusMapping& found);

/// Where a function's DMA goes at this moment. Drivers come and go while its mmaps last.
class BusWindow {
public:
    struct Target {
        std::shared_ptr<fabric::Peer> driver;  ///< Null if DMA is blocked.
        RemoteKey key = 0;
    };

    virtual ~BusWindow() = default;
    virtual Target target() = 0;
    virtual const char* why_blocked() = 0;  ///< Null if it is not.
};

}  // namespace softdpu::device
