// Each wait for a real GPU's copies takes microseconds, so queues make one for many requests.
#pragma once

#include <vector>

#include "device/memory/gpu_memory.hpp"
#include "device/memory/resolve.hpp"

namespace softdpu::device {

/// Stores to one key's memory, which take effect together.
class GpuWrites {
public:
    /// The range must be inside the key's.
    void add(Range range, const void* from);
    /// `Status::gone` if the key is.
    Status flush(Key key);

private:
    std::vector<Range> ranges_;
    std::vector<std::byte> bytes_;
};

/// Sources that were fetched together. While it lives, its thread's reads are served from them.
class GpuReadAhead {
public:
    /// It takes those of `sources` that are in the first one's GPU. Nothing is reported: whatever
    /// is wrong with a source is found when it is read.
    explicit GpuReadAhead(std::span<const Segment> sources);
    GpuReadAhead(const GpuReadAhead&) = delete;
    ~GpuReadAhead();

    /// The fetched bytes of `range`, or null.
    static const std::byte* find(Range range);
    /// Drops them all, because this thread is about to change GPU memory.
    static void forget();

private:
    GpuReadAhead* outer_;
    std::vector<GpuCopier::Part> parts_;
    std::vector<std::byte> bytes_;
};

/// Reports if `segment` is in GPU memory that the program has freed.
void check_gpu_use(const Segment& segment);

// What Access::copy and Access::apply do for a key of this process whose kind is `gpu`.
Status copy_on_gpu(const Access& access, bool to_memory, std::byte* local, uint64_t length);
Status update_on_gpu(const Access& access, Access::Atomic atomic, uint64_t& operand,
                     uint64_t compare);

}  // namespace softdpu::device
