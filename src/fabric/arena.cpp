#include "fabric/arena.hpp"

#include <fcntl.h>

#include <cstring>

#include "base/fork.hpp"
#include "base/range_allocator.hpp"
#include "diag/finding.hpp"
#include "fabric/peer.hpp"

namespace softdpu::fabric {
namespace {

struct ArenaHeap {
    std::mutex mutex;
    RangeAllocator space{Arena::heap_area};
};

PerProcess<ArenaHeap> arena_heap;

}  // namespace

ArenaBlock::ArenaBlock(uint64_t length)
    : range_{0, align_up(length, page_size())}, epoch_(fork_epoch) {
    const Arena& arena = self().arena();
    ArenaHeap& heap = arena_heap.get();
    const std::lock_guard lock(heap.mutex);
    const auto offset = heap.space.allocate(range_.length);
    if (!offset) {
        throw diag::Failure(diag::limit_exceeded,
                            "this process's receive queues need more than 1 GiB in all");
    }
    range_.begin = *offset;
    data_ = arena.at<std::byte>(*offset);
}

ArenaBlock::~ArenaBlock() {
    // The next owner needs zeroes. Not madvise, which qemu-user ignores.
    if (epoch_ != fork_epoch) return;
    if (fallocate(self().files().arena.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(range_.begin), static_cast<off_t>(range_.length)) != 0)
        std::memset(data_, 0, range_.length);
    ArenaHeap& heap = arena_heap.get();
    const std::lock_guard lock(heap.mutex);
    heap.space.release(range_);
}

}  // namespace softdpu::fabric
