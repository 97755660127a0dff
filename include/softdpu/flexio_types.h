/* What FlexIO's host and device code both know. Programs get it through the FlexIO headers. */
#ifndef SOFTDPU_FLEXIO_TYPES_H
#define SOFTDPU_FLEXIO_TYPES_H

#include <stddef.h>
#include <stdint.h>

/** An address that kernels may dereference. */
typedef uint64_t flexio_uintptr_t;

/** A stream prints the messages of its own level and of those before it. */
typedef enum flexio_msg_dev_level {
    FLEXIO_MSG_DEV_NO_PRINT,
    FLEXIO_MSG_DEV_ALWAYS_PRINT,
    FLEXIO_MSG_DEV_ERROR,
    FLEXIO_MSG_DEV_WARN,
    FLEXIO_MSG_DEV_INFO,
    FLEXIO_MSG_DEV_DEBUG
} flexio_msg_dev_level;

#define FLEXIO_MSG_DEV_DEFAULT_STREAM_ID 0
#define FLEXIO_MSG_DEV_LOG_DATA_CHUNK_BSIZE 9

#endif
