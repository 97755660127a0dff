// How an entry point declares what it does not do, for `softdpu api`. Each of these stands in the
// entry point's own body, outside the lambda that `entry` runs.
#pragma once

#include "diag/declaration.hpp"

#define SOFTDPU_DECLARE(level, features)                                                     \
    do {                                                                                     \
        [[gnu::used,                                                                         \
          gnu::section(SOFTDPU_DECLARATIONS)]] static constexpr ::softdpu::diag::Declaration \
            declaration(::softdpu::diag::Support::level, __func__, features);                \
    } while (false)

/// The call succeeds, and what it sets changes nothing: IGNORE_SETTING("the queue's priority").
#define IGNORE_SETTING(setting) SOFTDPU_DECLARE(ignored, setting)

/// The call reaches `refuse_unsupported` for some arguments. It takes a text or an array of them.
#define LACKS(features) SOFTDPU_DECLARE(partial, features)

/// The whole of a call that is not provided: `return UNSUPPORTED("mirrors");`.
#define UNSUPPORTED(feature)                                                                    \
    ({                                                                                          \
        SOFTDPU_DECLARE(unsupported, feature);                                                  \
        ::softdpu::doca::entry(__func__, [] { ::softdpu::doca::refuse_unsupported(feature); }); \
    })
