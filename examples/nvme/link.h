// What the controller's CPU half and its DPA thread say to each other.
#ifndef NVME_LINK_H
#define NVME_LINK_H

#include <stdint.h>

enum {
    QUEUES = 9,  // The admin pair, and eight for I/O. Each may have a vector of its own.
    DOORBELLS = 2 * QUEUES,
    LINK_DEPTH = 64,
};

/// To the CPU: the host wrote `value` to a doorbell. A reset starts a new generation, so that a
/// ring which was already on its way is not taken for the next driver's.
struct ring {
    uint32_t value;
    uint16_t doorbell;
    uint16_t generation;
};

/// To the DPA: raise this MSI-X object. 0 is a barrier: the thread drops the rings that it has
/// yet to forward, and counts the barrier. It then holds no handle of a doorbell or a vector.
struct interrupt {
    uint64_t msix;
};

/// The DPA thread's handles.
struct relay {
    uint64_t rings;
    uint64_t to_cpu;
    uint64_t sent;
    uint64_t from_cpu;
    uint64_t arrivals;
    uint32_t cpu_consumer;
    uint32_t unfinished_sends;
    uint32_t barriers;
};

#endif
