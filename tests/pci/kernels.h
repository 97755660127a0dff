#ifndef PCI_KERNELS_H
#define PCI_KERNELS_H

#include <stdint.h>

enum { TEST_DOORBELLS = 16 };

struct listener {
    uint64_t completion;
    uint64_t rearms;
    uint32_t rings[TEST_DOORBELLS];
    uint32_t values[TEST_DOORBELLS];
};

#endif
