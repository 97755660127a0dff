// What an entry point says of its own gaps. The compiler gathers these in a section of the library,
// where `softdpu api` reads them.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#define SOFTDPU_DECLARATIONS ".softdpu.api"

namespace softdpu::diag {

/// In rising order: a function with several declarations has the highest.
enum class Support : char { working, ignored, partial, unsupported };

struct Declaration {
    Declaration() = default;
    /// A text that is too long, or a function that is no entry point, does not compile.
    consteval Declaration(Support level, std::string_view name,
                          std::span<const std::string_view> missing)
        : support(level) {
        if (!is_sdk_name(name)) reject();
        std::ranges::copy(name, function.begin());
        auto* next = features.begin();
        for (const std::string_view feature : missing) {
            next = std::ranges::copy(feature, next).out;
            *next++ = '\n';
        }
        if (function.back() != 0 || features.back() != 0) reject();
    }
    consteval Declaration(Support level, std::string_view name, std::string_view missing)
        : Declaration(level, name, std::array{missing}) {}

    static constexpr bool is_sdk_name(std::string_view name) {
        return name.starts_with("doca_") || name.starts_with("flexio_") ||
               name.starts_with("softdpu_");
    }

    Support support = Support::working;
    std::array<char, 95> function{};
    std::array<char, 160> features{};  ///< A line for each.

private:
    static void reject() {}  // Not constexpr.
};

// So that no alignment which a compiler may choose puts padding between two.
static_assert(sizeof(Declaration) == 256);

}  // namespace softdpu::diag
