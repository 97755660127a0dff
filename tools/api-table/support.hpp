// A function is unsupported if it always reaches `refuse_unsupported`, and partial if it may.
#pragma once

#include <set>

#include "api-table/functions.hpp"

namespace softdpu::api {

struct Support {
    enum class Level { working, partial, unsupported };

    Level level = Level::working;
    std::set<std::string> lacks;  ///< The features that it refuses.

    bool operator==(const Support&) const = default;
};

/// One for each function. Calls are followed by name, and virtual ones not at all.
std::vector<Support> support_of(const std::vector<Function>& functions);

}  // namespace softdpu::api
