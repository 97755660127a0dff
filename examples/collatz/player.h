#ifndef COLLATZ_PLAYER_H
#define COLLATZ_PLAYER_H

#include <stdint.h>

/// One DPA thread's state, in the DPA's heap. The messages travel between its first two fields.
struct player {
    uint64_t inbox;
    uint64_t outbox;
    uint64_t rdma;
    uint64_t completion;
    uint64_t finished;  ///< A sync event, which the host waits for.
    uint64_t moves;
    uint64_t peak;
    uint32_t mmap;
};

#endif
