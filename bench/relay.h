#ifndef BENCH_RELAY_H
#define BENCH_RELAY_H

#include <stdint.h>

/// Two DPA threads that wake each other.
struct relay {
    uint64_t first;
    uint64_t second;
    uint64_t finished;
    uint64_t laps;
};

#endif
