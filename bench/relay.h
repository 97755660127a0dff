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

/// One of two DPA threads that pass a growing number back and forth over RDMA.
struct paddle {
    uint64_t rdma;
    uint64_t completion;
    uint64_t finished;
    uint64_t stop_at;
    uint64_t inbox;
    uint64_t outbox;
    uint32_t mmap;
};

#endif
