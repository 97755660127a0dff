// For noticing that a source has changed while the card may still be reading it.
#pragma once

#include <optional>

#include "device/memory/resolve.hpp"

namespace softdpu::device {

/// What memory that has been unmapped looks like.
inline constexpr uint64_t unreadable_print = 0xdead'9e37'79b9'7f4b;

/// Covers every byte up to 256, and under the late schedule. Otherwise it takes samples. Nothing
/// unless the segment is plain memory of this process with a live key.
std::optional<uint64_t> fingerprint(const OwnKeys& keys, const Segment& segment);

}  // namespace softdpu::device
