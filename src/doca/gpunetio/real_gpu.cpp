#include "doca/gpunetio/real_gpu.hpp"

#include <dlfcn.h>

#include <cstring>

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

template <class... Arguments>
int RealGpu::call(const char* function, Arguments... arguments) const {
    void* address = dlsym(driver_, function);
    return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) : -1;
}

RealGpu::RealGpu(const std::string& pci_address) : driver_(dlopen("libcuda.so.1", RTLD_NOW)) {
    int device = 0;
    const bool ready = driver_ != nullptr && call("cuInit", 0U) == 0 &&
                       (call("cuDeviceGetByPCIBusId", &device, pci_address.c_str()) == 0 ||
                        call("cuDeviceGet", &device, 0) == 0) &&
                       call("cuDevicePrimaryCtxRetain", &context_, device) == 0;
    if (!ready)
        throw Violation(
            diag::device_not_found, DOCA_ERROR_NOT_FOUND,
            "--gpu cuda needs NVIDIA's driver and a GPU, and this machine lacks one of them");
}

std::shared_ptr<std::byte> RealGpu::allocate(const std::shared_ptr<RealGpu>& gpu, size_t size) {
    constexpr unsigned portable_and_mapped = 3;
    void* memory = nullptr;
    void* popped = nullptr;
    gpu->call("cuCtxPushCurrent_v2", gpu->context_);
    const int result = gpu->call("cuMemHostAlloc", &memory, size, portable_and_mapped);
    gpu->call("cuCtxPopCurrent_v2", &popped);
    if (result != 0) throw std::bad_alloc();
    return {static_cast<std::byte*>(std::memset(memory, 0, size)),
            [gpu](std::byte* block) { gpu->call("cuMemFreeHost", block); }};
}

}  // namespace softdpu::doca
