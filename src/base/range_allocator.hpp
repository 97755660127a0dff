#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/bytes.hpp"

namespace softdpu {

/// Hands out pieces of a range, lowest first, keeping its books outside that range.
class RangeAllocator {
public:
    explicit RangeAllocator(Range whole) : free_{{whole.begin, whole.length}} {}

    std::optional<uint64_t> allocate(uint64_t length);
    void release(Range piece);

private:
    std::map<uint64_t, uint64_t> free_;  // Begin to length; no two entries touch.
};

}  // namespace softdpu
