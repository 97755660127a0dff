// For noticing that a source has changed while the card may still be reading it.
#pragma once

#include <optional>

#include "base/guarded.hpp"
#include "base/valgrind.hpp"
#include "device/memory/resolve.hpp"

namespace softdpu::device {

/// What memory that has been unmapped looks like.
inline constexpr uint64_t unreadable_print = 0xdead'9e37'79b9'7f4b;

uint64_t fingerprint_of_any_length(Range range);

/// Of memory of this process. It covers every byte up to 256, and under the late schedule.
/// Otherwise it takes samples.
[[gnu::always_inline]] inline uint64_t fingerprint(Range range) {
    if (valgrind::running) [[unlikely]]
        valgrind::mark_written(range);
#ifdef SOFTDPU_SHORT_MOVE
    if (uint64_t word = 0; range.length <= sizeof word)
        return guarded::move(&word, pointer_to(range.begin), range.length) ? word
                                                                           : unreadable_print;
#endif
    return fingerprint_of_any_length(range);
}

/// Nothing unless the segment is plain memory of this process with a live key.
std::optional<uint64_t> fingerprint(const Segment& segment);

}  // namespace softdpu::device
