#pragma once

#include <stdint.h>

enum { LOG_DEPTH = 3, DEPTH = 1 << LOG_DEPTH, BUFFER_BYTES = 256 };

/// What `take_frames` leaves out.
enum omission { OMITS_ARMING = 1, OMITS_POSTING = 2, OMITS_CONSUMER_INDEX = 4, OMITS_DOORBELL = 8 };

struct handler_state {
    uint64_t completions;
    uint64_t completion_record;
    uint64_t receives;
    uint64_t receive_record;
    uint64_t sends;  ///< Unless it is 0, each frame is sent on.
    uint32_t cq;
    uint32_t sq;
    uint32_t key;
    uint32_t omissions;
    uint64_t taken;
    uint64_t last_length;
};

enum window_use {
    WINDOW_INCREMENT,
    WINDOW_NO_WRITE_BACK,
    WINDOW_NO_CONFIG,
    WINDOW_PAST_END,
    WINDOW_COPY,
    WINDOW_OLDER_CALLS
};
