#ifndef API_KERNELS_H
#define API_KERNELS_H

#include <stdint.h>

enum request { SEND, SEND_IMMEDIATE, WRITE, WRITE_IMMEDIATE, READ, ADD_ONE };
enum { IMMEDIATE = 0x1234 };

/// An RDMA context, two local buffers of 8 bytes, and the peer's memory.
struct ends {
    uint64_t rdma;
    uint64_t completion;
    uint64_t buffers;
    uint64_t far_address;
    uint32_t far_mmap;
};

#endif
