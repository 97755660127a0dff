// For noticing that a source has changed while the card may still be reading it.
#pragma once

#include <cstring>
#include <optional>

#include "device/memory/keys.hpp"
#include "diag/switches.hpp"

namespace softdpu::device {

/// Where the segment lies, if it is plain memory of this process and its key is live.
[[gnu::always_inline]] inline std::byte* plain_memory(const KeyEntry& entry,
                                                      const Segment& segment) {
    const Region& region = entry.region;
    if (static_cast<Key>(entry.key.load(std::memory_order_acquire)) != segment.key ||
        segment.key == 0 || region.kind != Region::Kind::memory || region.counter ||
        !region.range.contains(segment.address, segment.length)) {
        return nullptr;
    }
    return pointer_to(region.location + (segment.address - region.range.begin));
}

/// Covers every byte up to 256, and under the late schedule. Otherwise it takes samples. Nothing
/// if the bytes cannot be read.
std::optional<uint64_t> fingerprint(const std::byte* bytes, uint64_t length);

}  // namespace softdpu::device
