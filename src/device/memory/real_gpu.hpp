// A GPU under NVIDIA's driver, which is loaded only under --gpu cuda.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/memory/gpu_memory.hpp"

namespace softdpu::device {

/// Holds one GPU's primary context, which is the one that CUDA's runtime uses.
class RealGpu {
public:
    /// CUresult. A call that the driver lacks gives `not_found`.
    enum Result : int { success = 0, out_of_memory = 2, not_found = 500, already_registered = 712 };

    /// Makes the context this thread's current one, for as long as it lives.
    class Current {
    public:
        explicit Current(const RealGpu& gpu);
        Current(const Current&) = delete;
        ~Current();

    private:
        bool pushed_;
    };

    static bool chosen();
    /// False if there is no driver, or no GPU.
    static bool start_driver();
    static std::optional<int> device_at(const std::string& pci_address);
    static std::optional<int> device_number(int ordinal);
    static std::vector<std::string> pci_addresses();

    /// The number of the GPU whose own memory is at `address`.
    static std::optional<int> holder_of(uint64_t address);
    /// That memory as a block, or null.
    static std::shared_ptr<GpuBlock> block_at(uint64_t address);

    /// Calls the driver.
    template <class... Arguments>
    static Result call(const char* function, Arguments... arguments) {
        void* address = find(function);
        return address != nullptr
                   ? reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...)
                   : not_found;
    }
    /// The same, but it throws if the call fails.
    template <class... Arguments>
    static void require(const char* function, Arguments... arguments) {
        if (const Result result = call(function, arguments...); result != success)
            fail(function, result);
    }
    [[noreturn]] static void fail(const char* function, Result result);

    explicit RealGpu(int device);
    RealGpu(const RealGpu&) = delete;
    ~RealGpu();

    /// All of a GPU's blocks share one.
    std::shared_ptr<GpuCopier> copier() const;

private:
    static void* find(const char* function);

    int device_;
    void* context_ = nullptr;
};

}  // namespace softdpu::device
