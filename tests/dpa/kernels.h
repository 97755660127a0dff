// What the host and the test kernels share.
#ifndef TESTS_DPA_KERNELS_H
#define TESTS_DPA_KERNELS_H

#include <stdint.h>

struct wide {
    uint64_t words[10];
};

/// The state of a thread that serves a queue.
struct service {
    uint64_t completion;
    uint64_t event;  ///< Counts what the thread has handled.
    uint64_t queue;  ///< An RDMA context or a consumer.
    uint64_t producer;
    uint64_t address;
    uint32_t mmap;
    uint32_t last_user_data;
};

/// What `poll_completion` gives when there is none.
#define NO_ELEMENT 0xffU

#endif
