/* The DPA is little-endian, and the card's rings are big-endian. */
#ifndef SOFTDPU_FLEXIO_DEV_ENDIANITY_H
#define SOFTDPU_FLEXIO_DEV_ENDIANITY_H

#include <linux/types.h>
#include <stdint.h>

#define cpu_to_be16(value) __builtin_bswap16(value)
#define cpu_to_be32(value) __builtin_bswap32(value)
#define cpu_to_be64(value) __builtin_bswap64(value)
#define be16_to_cpu(value) __builtin_bswap16(value)
#define be32_to_cpu(value) __builtin_bswap32(value)
#define be64_to_cpu(value) __builtin_bswap64(value)

#endif
