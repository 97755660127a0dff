/* Programs include this for the macros that every library shares. */
#ifndef SOFTDPU_DOCA_COMMON_DEFINES_H
#define SOFTDPU_DOCA_COMMON_DEFINES_H

#include <doca_bitfield.h>
#include <doca_compat.h>

#endif
