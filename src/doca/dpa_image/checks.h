/* What a device image tells the library beyond the hooks of dpa_app.h. Images outlive releases, so
 * add values and fields only at the end. */
#pragma once

#include <softdpu/dpa_app.h>

/* The third argument of the `check` hook. An image without `softdpu_dpa_checks` gives only the
 * first two. */
enum softdpu_dpa_access {
    SOFTDPU_DPA_LOAD = 0,
    SOFTDPU_DPA_STORE = 1,
    SOFTDPU_DPA_VOLATILE = 2,
    SOFTDPU_DPA_ATOMIC = 4,
    SOFTDPU_DPA_ACQUIRE = 8,
    SOFTDPU_DPA_RELEASE = 16,
    SOFTDPU_DPA_MISALIGNED = 32,
    SOFTDPU_DPA_UNUSED = 64, /* A load whose bytes are only moved within the heap, or dropped. */
    SOFTDPU_DPA_FENCE = 128, /* It has no address. */
    SOFTDPU_DPA_CALL = 256,  /* Through a pointer that leads out of the image. */
    SOFTDPU_DPA_FOREWARNED = 512, /* The access itself may be announced next. */
};

/* Each thread's, at the hooks' `stack_offset`. */
struct softdpu_dpa_thread {
    struct softdpu_dpa_stack stack; /* With the highest `floor`, `check` sees every access. */
    uint64_t limit;                 /* The library wants to hear of frames below this. */
    /* The lowest frame below `limit`, and the first function that had one. */
    uint64_t deep_frame;
    uint64_t deep_site;
    uint64_t sees_atomics; /* `check` is called for each, whatever `floor` is. */
};

/* An image has a variable of this type, `softdpu_dpa_checks`. */
struct softdpu_dpa_checks {
    /* For each allocated 64 bytes of the heap, a bit for each byte that nothing has written. */
    const uint64_t* unwritten;
    /* Announces the loads that printf will make. It may be null. */
    void (*read_format)(const char* format, va_list arguments, uint64_t site);
};
