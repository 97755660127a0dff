// What the host and the checker's kernels share.
#ifndef TESTS_CHECKER_KERNELS_H
#define TESTS_CHECKER_KERNELS_H

#include <stdint.h>

/// When a serving thread requests notification.
enum arming { ARM_LAST, ARM_NEVER, ARM_FIRST };

struct server {
    uint64_t completion;
    uint64_t handled;  ///< An event that counts elements.
    uint64_t asleep;   ///< An event that counts activations as they end.
    uint64_t arming;
};

/// What a kernel does after a store through a window.
enum afterwards { THEN_RETURN, THEN_SIGNAL, THEN_WAIT };

#endif
