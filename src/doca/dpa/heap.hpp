#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "base/os.hpp"
#include "base/range_allocator.hpp"

namespace softdpu::doca {

/// A DPA context's heap. It lies apart from the host's, so that a kernel's overrun cannot corrupt
/// the host program; under AddressSanitizer it is the host's, so that the overrun is reported.
class DpaHeap {
public:
    explicit DpaHeap(uint64_t capacity);
    DpaHeap(const DpaHeap&) = delete;
    DpaHeap& operator=(const DpaHeap&) = delete;
    ~DpaHeap();

    uint64_t allocate(uint64_t size);
    /// Programs free blocks while the kernel that woke them is still finishing with them. With
    /// `kernels_running`, the block stays intact until `settle`.
    void release(uint64_t address, bool kernels_running);
    void settle();
    /// Refuses a range that is not inside one block.
    void check(Range range) const;

private:
    void reclaim(Range block);

    mutable std::mutex mutex_;
    uint64_t capacity_;
    uint64_t used_ = 0;
    Mapping memory_;
    RangeAllocator space_;
    std::map<uint64_t, uint64_t> blocks_;
    std::deque<Range> lingering_;
    uint64_t lingering_bytes_ = 0;
};

}  // namespace softdpu::doca
