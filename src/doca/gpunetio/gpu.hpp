#pragma once

#include <doca_gpunetio.h>

#include <map>
#include <mutex>

#include "doca/common/dev/gpu_context.hpp"
#include "doca/gpunetio/real_memory.hpp"

namespace softdpu::doca {

class Gpu final : public GpuContext {
public:
    explicit Gpu(const char* pci_address);
    ~Gpu() override;

    std::shared_ptr<std::byte> allocate(size_t size, size_t alignment) override;
    bool is_real() const override { return real_ != nullptr; }

    void* allocate_for_program(size_t size, size_t alignment, doca_gpu_mem_type type);
    void release(void* memory);

private:
    void retire(device::GpuBlock& block) const;

    std::shared_ptr<RealMemory> real_;
    std::mutex mutex_;
    std::map<void*, std::shared_ptr<device::GpuBlock>> blocks_;
};

inline Gpu& live_gpu(const doca_gpu* gpu) {
    return static_cast<Gpu&>(live<GpuContext>(gpu));
}

class GpuSemaphore {
public:
    using CType = doca_gpu_semaphore;

    struct Config {
        doca_gpu_mem_type type = DOCA_GPU_MEM_TYPE_GPU_CPU;
        uint32_t items = 0;
        std::pair<uint32_t, doca_gpu_mem_type> info{};
    };

    explicit GpuSemaphore(const Gpu& gpu) : gpu_(gpu.handle.get()) {}

    Config& configure();
    void start();
    void stop() { shared_.reset(); }
    doca_gpu_semaphore_gpu& shared() const;
    std::atomic_ref<uint32_t> status(uint32_t index) const;
    void* info(uint32_t index) const;

    Handle<CType> handle{this};

private:
    void check_visible(doca_gpu_mem_type type, uint32_t index) const;

    doca_gpu* gpu_;
    Config config_;
    std::shared_ptr<doca_gpu_semaphore_gpu> shared_;
};

}  // namespace softdpu::doca
