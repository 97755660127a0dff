#pragma once

#include <map>
#include <mutex>

#include "device/memory/real_gpu.hpp"

namespace softdpu::doca {

/// Allocates from a real GPU. The driver's frees wait for every running kernel, so a block that is
/// given back is kept for reuse, until this object ends or memory runs out.
class RealMemory : public std::enable_shared_from_this<RealMemory> {
public:
    explicit RealMemory(int device) : gpu_(device) {}
    ~RealMemory();

    /// Zeroed host memory, which kernels reach at the same address.
    std::shared_ptr<std::byte> mapped(size_t size);
    /// Zeroed memory of the GPU's own. Null, with a note, if the driver has none to give.
    std::shared_ptr<std::byte> on_device(size_t size);

    std::shared_ptr<device::GpuCopier> copier();

private:
    using Result = device::RealGpu::Result;
    /// Whether it is on the device, and its size.
    using Shape = std::pair<bool, size_t>;

    Result take(Shape shape, std::shared_ptr<std::byte>& block);
    Result allocate(Shape shape, std::byte*& memory) const;
    void free_spare();

    device::RealGpu gpu_;
    std::mutex mutex_;
    std::shared_ptr<device::GpuCopier> copier_;
    std::multimap<Shape, std::byte*> spare_;
};

}  // namespace softdpu::doca
