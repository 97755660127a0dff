/* Attributes that the other headers use. */
#ifndef SOFTDPU_DOCA_COMPAT_H
#define SOFTDPU_DOCA_COMPAT_H

#include <doca_build_config.h>
#include <softdpu/release.h>

#define DOCA_STABLE __attribute__((visibility("default")))

#ifdef DOCA_ALLOW_EXPERIMENTAL_API
#define DOCA_EXPERIMENTAL DOCA_STABLE
#else
#define DOCA_EXPERIMENTAL \
    DOCA_STABLE __attribute__((deprecated("experimental; define DOCA_ALLOW_EXPERIMENTAL_API")))
#endif

#ifdef DOCA_ALLOW_DEPRECATED_API
#define DOCA_DEPRECATED DOCA_STABLE
#else
#define DOCA_DEPRECATED DOCA_STABLE __attribute__((deprecated("define DOCA_ALLOW_DEPRECATED_API")))
#endif

#define doca_likely(condition) __builtin_expect(!!(condition), 1)
#define doca_unlikely(condition) __builtin_expect(!!(condition), 0)

#endif
