#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "base/bytes.hpp"

namespace softdpu {

/// Hands out pieces of a range, lowest first, keeping its books outside that range.
class RangeAllocator {
public:
    explicit RangeAllocator(Range whole) : free_{{whole.begin, whole.length}} {}

    /// `prepare` makes the piece usable. If it throws, the piece stays free.
    std::optional<uint64_t> allocate(uint64_t length, const std::function<void(Range)>& prepare);
    void release(Range piece);

private:
    std::map<uint64_t, uint64_t> free_;  // Begin to length; no two entries touch.
};

}  // namespace softdpu
