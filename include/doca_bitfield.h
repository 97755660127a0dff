/* Byte order, and fields within a register. A mask for a big-endian register is big-endian too. */
#ifndef SOFTDPU_DOCA_BITFIELD_H
#define SOFTDPU_DOCA_BITFIELD_H

#include <doca_types.h>

/* SoftDPU runs only on little-endian processors. */
#define DOCA_HTOBE16(value) ((doca_be16_t)__builtin_bswap16((uint16_t)(value)))
#define DOCA_HTOBE32(value) ((doca_be32_t)__builtin_bswap32((uint32_t)(value)))
#define DOCA_BETOH16(value) DOCA_HTOBE16(value)
#define DOCA_BETOH32(value) DOCA_HTOBE32(value)

/** The position of a mask's lowest bit. */
#define DOCA_SHIFT(mask) __builtin_ctzll(mask)

#define SOFTDPU_BITS(high, low) ((2ULL << (high)) - (1ULL << (low)))
#define SOFTDPU_FIELD_IN(mask, value) (((unsigned long long)(value) << DOCA_SHIFT(mask)) & (mask))
#define SOFTDPU_FIELD_OUT(mask, word) (((word) & (mask)) >> DOCA_SHIFT(mask))

/** The mask of bits `low` to `high`. */
#define DOCA_U8_GENMASK(high, low) ((uint8_t)SOFTDPU_BITS(high, low))
#define DOCA_BE16_GENMASK(high, low) DOCA_HTOBE16(SOFTDPU_BITS(high, low))
#define DOCA_BE32_GENMASK(high, low) DOCA_HTOBE32(SOFTDPU_BITS(high, low))

/** A register that holds only `value`, in the field `mask`. */
#define DOCA_U8_SET(mask, value) ((uint8_t)SOFTDPU_FIELD_IN(mask, value))
#define DOCA_BE16_SET(mask, value) DOCA_HTOBE16(SOFTDPU_FIELD_IN(DOCA_BETOH16(mask), value))
#define DOCA_BE32_SET(mask, value) DOCA_HTOBE32(SOFTDPU_FIELD_IN(DOCA_BETOH32(mask), value))

/** The field's value, in host order. */
#define DOCA_U8_GET(mask, word) SOFTDPU_FIELD_OUT(mask, word)
#define DOCA_BE16_GET(mask, word) SOFTDPU_FIELD_OUT(DOCA_BETOH16(mask), DOCA_BETOH16(word))
#define DOCA_BE32_GET(mask, word) SOFTDPU_FIELD_OUT(DOCA_BETOH32(mask), DOCA_BETOH32(word))

/** As above, through a pointer. Setting a field keeps the bits that are already set. */
#define DOCA_U8P_GENMASK(high, low, to) (*(uint8_t*)(to) = DOCA_U8_GENMASK(high, low))
#define DOCA_BE16P_GENMASK(high, low, to) (*(doca_be16_t*)(to) = DOCA_BE16_GENMASK(high, low))
#define DOCA_BE32P_GENMASK(high, low, to) (*(doca_be32_t*)(to) = DOCA_BE32_GENMASK(high, low))
#define DOCA_U8P_SET(mask, value, to) (*(uint8_t*)(to) |= DOCA_U8_SET(mask, value))
#define DOCA_BE16P_SET(mask, value, to) (*(doca_be16_t*)(to) |= DOCA_BE16_SET(mask, value))
#define DOCA_BE32P_SET(mask, value, to) (*(doca_be32_t*)(to) |= DOCA_BE32_SET(mask, value))

#endif
