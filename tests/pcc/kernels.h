/* The mail between the tests and their algorithm. */
#pragma once

#include <stdint.h>

/* Slot 0's parameters, which are the same on both ports at first. */
enum { RATE_PARAMETER, LOCKED_PARAMETER, EVEN_PARAMETER, FORGOTTEN_PARAMETER, PARAMETER_COUNT };

enum behaviour {
    KEEP_RATE,
    PROBE,
    STOP_FLOWS,
    DAWDLE,
    SPIN_FOR_EVER,
    OVERRUN_CONTEXT,
    CRASH,
    /* These act on the mail itself. */
    REGISTER_TOO_MUCH,
    TRACE
};

struct orders {
    uint32_t behaviour;
    uint32_t rates[2]; /* For each port; 0 leaves it. */
};

struct observed {
    uint32_t events[8]; /* By type. */
    uint32_t new_flows;
    uint32_t bytes;
    uint32_t last_slot;
    uint32_t least_round_trip;
    uint32_t unannounced_answers;
    uint32_t clock_disagreements;
    uint32_t last_reply[3];
    uint32_t port_bytes_sent;
    uint32_t port_speed;
};
