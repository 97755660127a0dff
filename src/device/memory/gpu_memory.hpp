// A GPU's memory, as the card and the CUDA runtime know it. A key over memory that the host cannot
// touch has the kind `gpu`, and every access goes through its block's copier.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/bytes.hpp"
#include "diag/finding.hpp"

namespace softdpu::device {

class GpuCopier {
public:
    struct Part {
        uint64_t address;  ///< On the GPU.
        std::byte* local;  ///< It may be the program's, and unmapped.
        uint64_t length;
    };

    GpuCopier() = default;
    GpuCopier(const GpuCopier&) = delete;
    virtual ~GpuCopier() = default;

    /// Moves the parts in order, and returns once all have arrived. It waits for no kernel.
    virtual bool copy(bool to_gpu, std::span<const Part> parts) = 0;
    /// Replaces a word by `change` of it. That is atomic among the card's accesses.
    virtual bool update(uint64_t address, const std::function<uint64_t(uint64_t)>& change,
                        uint64_t& old) = 0;
};

/// One allocation. Keys hold it, as the card's driver pins it, so it outlasts an early free.
class GpuBlock {
public:
    enum class Kind { device, managed, pinned, registered };

    /// `copier` is null if the host can touch the memory.
    GpuBlock(Range range, Kind kind, std::shared_ptr<void> storage,
             std::shared_ptr<GpuCopier> copier = nullptr);
    GpuBlock(const GpuBlock&) = delete;
    ~GpuBlock();

    /// Reports, once, that the card uses the block although the program has freed it.
    void check_use(uint64_t address);
    /// Whether any block has been freed, and is still held.
    static bool any_freed();

    const Range range;
    const Kind kind;
    const std::shared_ptr<GpuCopier> copier;

private:
    friend void free_gpu_block(GpuBlock& block, diag::Call call);

    std::shared_ptr<void> storage_;
    diag::Call freed_by_;
    std::atomic<bool> freed_{false};
    std::atomic<bool> reported_{false};
};

/// False, with nothing done, if the block overlaps one that is listed.
bool list_gpu_block(const std::shared_ptr<GpuBlock>& block);
/// Takes it off the list. Its storage goes with its last holder.
void free_gpu_block(GpuBlock& block, diag::Call call);

/// The listed block that holds `address`, or null.
std::shared_ptr<GpuBlock> listed_gpu_block(uint64_t address);
/// The same, or else what a real GPU's driver has allocated there for the program.
std::shared_ptr<GpuBlock> find_gpu_block(uint64_t address);
/// Whether `address` is in a GPU's own memory, whose pages are not the host's to pin.
bool is_on_gpu(uint64_t address);

}  // namespace softdpu::device
