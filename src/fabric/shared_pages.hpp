// The fastest route to exported memory: its pages move, in place, onto a memory file that peers
// map. This is only ever an optimisation, and is given up whenever it could lose a write.
#pragma once

#include <memory>

#include "base/bytes.hpp"

namespace softdpu::fabric {

/// Extents lie far apart in the sparse file, so that one which realloc grows meets no other.
inline constexpr uint64_t pages_file_size = uint64_t{1} << 62;

class Extent;

struct SharedPages {
    Range range;                     ///< Addresses in this process; empty if nothing is shared.
    uint64_t offset = 0;             ///< Where `range` begins in the pages file.
    std::shared_ptr<Extent> extent;  ///< The pages become private again when the last user goes.
};

/// Shares as many of the whole pages inside `range` as it safely can, perhaps none.
SharedPages share_pages(Range range);

}  // namespace softdpu::fabric
