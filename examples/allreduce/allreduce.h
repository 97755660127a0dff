// What the program and its plugin say to each other.
#ifndef ALLREDUCE_H
#define ALLREDUCE_H

#include <stdint.h>

#define ALLREDUCE_PLUGIN "worker_allreduce"
enum { allreduce_version = 1 };

/// Sums `values` over all ranks. The response is the sums alone.
struct allreduce_command {
    uint32_t rank;  ///< Also the worker's id in the domain.
    uint32_t ranks;
    uint32_t serial;  ///< The same on every rank, and different for sums that overlap in time.
    uint32_t count;
    int64_t values[];
};

#endif
