// Which diagnostics are on. The word is fixed when the library loads, so that testing it is one
// predictable branch.
#pragma once

#include <cstdint>

namespace softdpu::diag {

enum Switch : uint32_t {
    checks = 1,  ///< --check is not off.
    strict_checks = 2,
    tracing = 4,
    faults = 8,
    delays = 16,  ///< --schedule is late or random.
    lateness = 32,
    counting = 64,  ///< --stats.
};

extern uint32_t switches;

/// Whether any of `wanted` is on.
inline bool on(uint32_t wanted) {
    return __builtin_expect(static_cast<long>(switches & wanted), 0) != 0;
}

inline bool checking() {
    return (switches & checks) != 0;
}

}  // namespace softdpu::diag
