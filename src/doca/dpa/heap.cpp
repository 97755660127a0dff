#include "doca/dpa/heap.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "doca/common/violation.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __asan_init();

namespace softdpu::doca {
namespace {

constexpr uint64_t block_alignment = 64;
constexpr uint64_t most_lingering = 64 * MiB;

bool uses_host_heap() {
    return __asan_init != nullptr;
}

// With a gap, so that a small overrun harms no other block.
uint64_t footprint(uint64_t size) {
    return align_up(size, block_alignment) + block_alignment;
}

}  // namespace

DpaHeap::DpaHeap(uint64_t capacity)
    : capacity_(capacity),
      memory_(uses_host_heap() ? Mapping() : Mapping::anonymous(2 * capacity + 2 * most_lingering)),
      space_({address_of(memory_.data()), memory_.size()}) {}

DpaHeap::~DpaHeap() {
    if (!uses_host_heap()) return;
    settle();
    for (const auto& [address, size] : blocks_) reclaim({address, size});
}

uint64_t DpaHeap::allocate(uint64_t size) {
    check_range(size, 1, UINT64_MAX, "the size");
    const std::lock_guard lock(mutex_);
    std::optional<uint64_t> address;
    if (size <= capacity_ - used_) {
        void* block = nullptr;
        if (!uses_host_heap()) {
            address = space_.allocate(footprint(size));
        } else if (posix_memalign(&block, block_alignment, size) == 0) {
            address = address_of(block);
        }
    }
    if (!address) {
        refuse_limit({},
                     fmt::format("{} bytes do not fit the DPA heap, which has {} of {} in use "
                                 "(limits.dpa_heap_bytes)",
                                 size, used_, capacity_),
                     DOCA_ERROR_NO_MEMORY);
    }
    blocks_[*address] = size;
    used_ += size;
    return *address;
}

void DpaHeap::release(uint64_t address, bool kernels_running) {
    const std::lock_guard lock(mutex_);
    const auto block = blocks_.find(address);
    if (block == blocks_.end()) {
        refuse_argument(
            fmt::format("{:#x} is not the start of an allocated block of this DPA heap", address));
    }
    lingering_.push_back({address, block->second});
    lingering_bytes_ += block->second;
    used_ -= block->second;
    blocks_.erase(block);
    while (!lingering_.empty() && (!kernels_running || lingering_bytes_ > most_lingering)) {
        lingering_bytes_ -= lingering_.front().length;
        reclaim(lingering_.front());
        lingering_.pop_front();
    }
}

void DpaHeap::settle() {
    const std::lock_guard lock(mutex_);
    for (const Range block : std::exchange(lingering_, {})) reclaim(block);
    lingering_bytes_ = 0;
}

void DpaHeap::reclaim(Range block) {
    if (uses_host_heap()) return std::free(pointer_to(block.begin));
    const uint64_t first = align_up(block.begin, page_size());
    const uint64_t last = align_down(block.end(), page_size());
    if (first + MiB <= last) madvise(pointer_to(first), last - first, MADV_DONTNEED);
    space_.release({block.begin, footprint(block.length)});
}

void DpaHeap::check(Range range) const {
    const std::lock_guard lock(mutex_);
    if (auto block = blocks_.upper_bound(range.begin); block != blocks_.begin()) {
        const Range whole{(--block)->first, block->second};
        if (whole.contains(range.begin, range.length)) return;
        if (whole.contains(range.begin, 1)) {
            refuse_argument(
                fmt::format("{} bytes at offset {} overrun a DPA heap block of {} bytes",
                            range.length, range.begin - whole.begin, whole.length));
        }
    }
    refuse_argument(
        fmt::format("{:#x} is not in an allocated block of this DPA heap", range.begin));
}

}  // namespace softdpu::doca
