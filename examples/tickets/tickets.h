// What the office tells each visitor, in its first message.
#ifndef TICKETS_H
#define TICKETS_H

#include <stdint.h>

enum { OFFICE_PORT = 4791 };

struct Counter {
    uint64_t address;
    uint32_t key;
};

#endif
