#pragma once

#include "device/format/gpu_ring.hpp"
#include "doca/common/object/handle.hpp"

struct doca_gpu;

namespace softdpu::doca {

/// What core objects need of a GPU. The GPUNetIO library has the rest.
class GpuContext {
public:
    using CType = doca_gpu;

    GpuContext() = default;
    GpuContext(const GpuContext&) = delete;
    virtual ~GpuContext() = default;

    /// Zeroed memory that kernels and the card both reach at one address. It may outlive the GPU.
    virtual std::shared_ptr<std::byte> allocate(size_t size, size_t alignment) = 0;

    /// A real GPU cannot call us, so its queues must be polled.
    virtual bool is_real() const = 0;

    /// A `Head` followed by `extra` bytes.
    template <class Head>
    std::shared_ptr<Head> make(size_t extra) {
        const auto memory = allocate(sizeof(Head) + extra, 64);
        return {memory, new (memory.get()) Head{}};
    }

    std::shared_ptr<device::GpuRing> open_ring(device::GpuRing::Options options) {
        const auto memory = allocate(device::GpuRing::bytes_for(options.depth), 64);
        return device::GpuRing::open(memory, is_real(), std::move(options));
    }

    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
