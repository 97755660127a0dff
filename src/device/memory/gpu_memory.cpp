#include "device/memory/gpu_memory.hpp"

#include <fmt/format.h>

#include <map>

#include "base/fork.hpp"
#include "device/memory/real_gpu.hpp"
#include "diag/rules/gpu.hpp"

namespace softdpu::device {
namespace {

struct GpuBlocks {
    std::mutex mutex;
    std::map<uint64_t, std::shared_ptr<GpuBlock>> by_end;
};

PerProcess<GpuBlocks> gpu_blocks;
constinit std::atomic<uint32_t> freed_and_held{0};

}  // namespace

GpuBlock::GpuBlock(Range range, Kind kind, std::shared_ptr<void> storage,
                   std::shared_ptr<GpuCopier> copier)
    : range(range), kind(kind), copier(std::move(copier)), storage_(std::move(storage)) {}

GpuBlock::~GpuBlock() {
    if (freed_) --freed_and_held;
}

bool GpuBlock::any_freed() {
    return freed_and_held.load(std::memory_order_relaxed) != 0;
}

void GpuBlock::check_use(uint64_t address) {
    if (!freed_ || kind == Kind::registered || !range.contains(address, 1) ||
        reported_.exchange(true))
        return;
    diag::report(
        {.rule = diag::gpu_memory_freed,
         .message = fmt::format("{} has freed the block at {:#x}, and a queue still uses it",
                                freed_by_.function, range.begin),
         .site = freed_by_.site,
         .fix = "free the memory after the queue has stopped, or has done its last request",
         .hardware = "the queue fails, or the card uses memory that has another owner"});
}

bool list_gpu_block(const std::shared_ptr<GpuBlock>& block) {
    GpuBlocks& blocks = gpu_blocks.get();
    const std::lock_guard lock(blocks.mutex);
    const auto next = blocks.by_end.upper_bound(block->range.begin);
    if (next != blocks.by_end.end() && next->second->range.overlaps(block->range)) return false;
    blocks.by_end.emplace(block->range.end(), block);
    return true;
}

void free_gpu_block(GpuBlock& block, diag::Call call) {
    GpuBlocks& blocks = gpu_blocks.get();
    decltype(blocks.by_end)::node_type released;
    const std::lock_guard lock(blocks.mutex);
    if (block.freed_) return;
    block.freed_by_ = call;
    block.freed_ = true;
    ++freed_and_held;
    released = blocks.by_end.extract(block.range.end());
}

std::shared_ptr<GpuBlock> listed_gpu_block(uint64_t address) {
    GpuBlocks* blocks = gpu_blocks.find();
    if (blocks == nullptr) return nullptr;
    const std::lock_guard lock(blocks->mutex);
    const auto found = blocks->by_end.upper_bound(address);
    return found != blocks->by_end.end() && found->second->range.begin <= address ? found->second
                                                                                  : nullptr;
}

std::shared_ptr<GpuBlock> find_gpu_block(uint64_t address) {
    if (auto listed = listed_gpu_block(address)) return listed;
    return RealGpu::block_at(address);
}

bool is_on_gpu(uint64_t address) {
    const auto block = listed_gpu_block(address);
    return block ? block->kind == GpuBlock::Kind::device : RealGpu::holder_of(address).has_value();
}

}  // namespace softdpu::device
