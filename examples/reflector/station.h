// What the host gives the kernels: one port's queues, which lie in the DPA's heap.
#ifndef STATION_H
#define STATION_H

#include <stdint.h>

enum { LOG_DEPTH = 10, DEPTH = 1 << LOG_DEPTH, BUFFER_BYTES = 2048, BATCH = 64 };

struct completions {
    uint64_t ring;
    uint64_t record;
    uint32_t number;
    uint32_t taken;
};

struct station {
    struct completions arrivals;
    struct completions departures;
    uint64_t receive_record;
    uint64_t send_ring;
    uint32_t send_queue;
    uint32_t sent;
    /// A buffer for each entry of the receive ring, and then a batch for the probe's own frames.
    uint64_t buffers;
    uint32_t key;
    uint8_t address[6];
};

#endif
