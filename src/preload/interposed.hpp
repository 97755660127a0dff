#pragma once

#include <dlfcn.h>

/// Marks a definition that takes the place of the C library's.
#define INTERPOSED extern "C" [[gnu::visibility("default")]]

/// The C library's own `function`.
#define ORIGINAL(function)                                                        \
    ([] {                                                                         \
        static const auto original =                                              \
            reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function)); \
        return original;                                                          \
    }())
