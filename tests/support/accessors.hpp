// Checks of the many pairs of calls that only store and return a value.
#pragma once

#include "support/test.hpp"

/// For a getter that returns the value.
#define EXPECT_KEEPS(object, set, get, value)  \
    do {                                       \
        const auto kept_ = (value);            \
        set(object, kept_);                    \
        EXPECT_EQ(get(object), kept_) << #set; \
    } while (false)

/// For a getter that returns an error code, and the value through its last parameter.
#define EXPECT_STORES(object, set, get, value)                           \
    do {                                                                 \
        const auto stored_ = (value);                                    \
        OK(set(object, stored_));                                        \
        EXPECT_EQ(::softdpu::test::query(get, object), stored_) << #set; \
    } while (false)
