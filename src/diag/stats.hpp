// The counts of --stats. Each is something that a card would do as often.
#pragma once

#include "diag/switches.hpp"

namespace softdpu::diag::stats {

enum Count : uint8_t {
    tasks,
    requests,
    bytes,
    doorbells,
    dpa_rpcs,
    dpa_activations,
    window_reads,
    window_writes,
    dpa_peak_stack,
};

namespace detail {
void add(Count count, uint64_t amount);
}

inline void add(Count count, uint64_t amount = 1) {
    if (on(counting)) detail::add(count, amount);
}

/// The process has opened a device, so it gets a line even if it counts nothing.
inline void begin() {
    add(tasks, 0);
}

// These two are only for callers that have seen `counting` on.
void raise_to(Count count, uint64_t value);
uint64_t value_of(Count count);

/// Appends this process's line, if it has one.
void write();

}  // namespace softdpu::diag::stats
