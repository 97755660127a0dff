#include "verbs/ring_memory.hpp"

#include "device/memory/pinning.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {

RingMemory::RingMemory(Range range, uint64_t alignment, const char* name) : address_(range.begin) {
    if (range.length == 0) return;
    if (range.begin % alignment != 0 || range.end() < range.begin)
        refuse_argument(
            fmt::format("{} at {:#x} is not aligned to {} bytes", name, range.begin, alignment));
    block_ = device::find_gpu_block(range.begin);
    if (block_) copier_ = block_->copier.get();
    const bool leaves_gpu = block_ && block_->kind == device::GpuBlock::Kind::device &&
                            !block_->range.contains(range.begin, range.length);
    if (leaves_gpu || device::try_pinning(range, true) != device::Pinning::possible) {
        throw Refusal(EFAULT, diag::argument_invalid,
                      fmt::format("{}, {} bytes at {:#x}, cannot be written", name, range.length,
                                  range.begin));
    }
}

bool RingMemory::copy(bool to_gpu, uint64_t offset, void* local, uint64_t length) const {
    const device::GpuCopier::Part part{address_ + offset, static_cast<std::byte*>(local), length};
    return copier_->copy(to_gpu, {&part, 1});
}

}  // namespace softdpu::verbs
