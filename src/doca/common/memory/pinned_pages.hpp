#pragma once

#include "base/bytes.hpp"
#include "diag/finding.hpp"

namespace softdpu::doca {

/// Stands for the driver's pinning of an mmap's pages. Nothing is pinned here, but this refuses the
/// pages that the driver would, and counts the rest against the limit on locked memory.
class PinnedPages {
public:
    PinnedPages(Range range, bool writable, diag::Subject mmap);
    PinnedPages(const PinnedPages&) = delete;
    PinnedPages& operator=(const PinnedPages&) = delete;
    ~PinnedPages();

private:
    uint64_t bytes_ = 0;
};

}  // namespace softdpu::doca
