// The runtime's one device.
#include <fmt/format.h>

#include <cstring>

#include "cudart/call.hpp"
#include "cudart/fiber.hpp"
#include "cudart/limits.hpp"
#include "cudart/memory.hpp"
#include "lab/settings.hpp"

using namespace softdpu;
using namespace softdpu::cudart;

namespace {

constinit std::atomic<unsigned> device_flags{0};
/// By cudaLimit. They are only remembered: stacks have their largest size, and the rest has none.
constinit std::array<std::atomic<size_t>, 3> device_limits{KiB, MiB, 8 * MiB};

cudaDeviceProp device_properties() {
    const lab::PciAddress address = lab::settings().topology.gpu;
    cudaDeviceProp all{"SoftDPU CUDA on the CPU",
                       total_memory(),
                       usual_shared_bytes,
                       32,
                       most_threads,
                       {most_threads, most_threads, 64},
                       {INT32_MAX, UINT16_MAX, UINT16_MAX}};
    all.major = 8;
    all.multiProcessorCount = multiprocessors;
    all.maxThreadsPerMultiProcessor = most_threads;
    all.maxBlocksPerMultiProcessor = most_resident_blocks / multiprocessors;
    all.pciBusID = address.bus;
    all.pciDeviceID = address.device;
    all.pciDomainID = address.domain;
    all.totalConstMem = most_constant_bytes;
    all.memPitch = INT32_MAX;
    all.sharedMemPerMultiprocessor = most_shared_bytes + KiB;
    all.sharedMemPerBlockOptin = most_shared_bytes;
    all.regsPerBlock = all.regsPerMultiprocessor = 65536;
    all.clockRate = 1'000'000;  // In kHz: clock64 counts nanoseconds.
    all.asyncEngineCount = 2;
    all.canMapHostMemory = all.unifiedAddressing = all.deviceOverlap = all.concurrentKernels =
        all.streamPrioritiesSupported = all.managedMemory = all.concurrentManagedAccess =
            all.hostNativeAtomicSupported = all.canUseHostPointerForRegisteredMem =
                all.hostRegisterSupported = all.memoryPoolsSupported = all.gpuDirectRDMASupported =
                    1;
    return all;
}

int device_attribute(cudaDeviceAttr attribute) {
    const cudaDeviceProp all = device_properties();
    switch (attribute) {
        case cudaDevAttrMaxThreadsPerBlock: return all.maxThreadsPerBlock;
        case cudaDevAttrMaxBlockDimX: return all.maxThreadsDim[0];
        case cudaDevAttrMaxBlockDimY: return all.maxThreadsDim[1];
        case cudaDevAttrMaxBlockDimZ: return all.maxThreadsDim[2];
        case cudaDevAttrMaxGridDimX: return all.maxGridSize[0];
        case cudaDevAttrMaxGridDimY: return all.maxGridSize[1];
        case cudaDevAttrMaxGridDimZ: return all.maxGridSize[2];
        case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(all.sharedMemPerBlock);
        case cudaDevAttrTotalConstantMemory: return static_cast<int>(all.totalConstMem);
        case cudaDevAttrWarpSize: return all.warpSize;
        case cudaDevAttrMaxPitch: return static_cast<int>(all.memPitch);
        case cudaDevAttrMaxRegistersPerBlock: return all.regsPerBlock;
        case cudaDevAttrClockRate: return all.clockRate;
        case cudaDevAttrGpuOverlap: return all.deviceOverlap;
        case cudaDevAttrMultiProcessorCount: return all.multiProcessorCount;
        case cudaDevAttrKernelExecTimeout: return all.kernelExecTimeoutEnabled;
        case cudaDevAttrIntegrated: return all.integrated;
        case cudaDevAttrCanMapHostMemory: return all.canMapHostMemory;
        case cudaDevAttrComputeMode: return all.computeMode;
        case cudaDevAttrConcurrentKernels: return all.concurrentKernels;
        case cudaDevAttrEccEnabled: return all.ECCEnabled;
        case cudaDevAttrPciBusId: return all.pciBusID;
        case cudaDevAttrPciDeviceId: return all.pciDeviceID;
        case cudaDevAttrTccDriver: return all.tccDriver;
        case cudaDevAttrMemoryClockRate: return all.memoryClockRate;
        case cudaDevAttrGlobalMemoryBusWidth: return all.memoryBusWidth;
        case cudaDevAttrL2CacheSize: return all.l2CacheSize;
        case cudaDevAttrMaxThreadsPerMultiProcessor: return all.maxThreadsPerMultiProcessor;
        case cudaDevAttrAsyncEngineCount: return all.asyncEngineCount;
        case cudaDevAttrUnifiedAddressing: return all.unifiedAddressing;
        case cudaDevAttrPciDomainId: return all.pciDomainID;
        case cudaDevAttrComputeCapabilityMajor: return all.major;
        case cudaDevAttrComputeCapabilityMinor: return all.minor;
        case cudaDevAttrStreamPrioritiesSupported: return all.streamPrioritiesSupported;
        case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
            return static_cast<int>(all.sharedMemPerMultiprocessor);
        case cudaDevAttrMaxRegistersPerMultiprocessor: return all.regsPerMultiprocessor;
        case cudaDevAttrManagedMemory: return all.managedMemory;
        case cudaDevAttrIsMultiGpuBoard: return all.isMultiGpuBoard;
        case cudaDevAttrHostNativeAtomicSupported: return all.hostNativeAtomicSupported;
        case cudaDevAttrPageableMemoryAccess: return all.pageableMemoryAccess;
        case cudaDevAttrConcurrentManagedAccess: return all.concurrentManagedAccess;
        case cudaDevAttrComputePreemptionSupported: return all.computePreemptionSupported;
        case cudaDevAttrCanUseHostPointerForRegisteredMem:
            return all.canUseHostPointerForRegisteredMem;
        case cudaDevAttrCooperativeLaunch: return all.cooperativeLaunch;
        case cudaDevAttrMaxSharedMemoryPerBlockOptin:
            return static_cast<int>(all.sharedMemPerBlockOptin);
        case cudaDevAttrHostRegisterSupported: return all.hostRegisterSupported;
        case cudaDevAttrMaxBlocksPerMultiprocessor: return all.maxBlocksPerMultiProcessor;
        case cudaDevAttrMemoryPoolsSupported: return all.memoryPoolsSupported;
        case cudaDevAttrGPUDirectRDMASupported: return all.gpuDirectRDMASupported;
    }
    throw Refusal(cudaErrorInvalidValue);
}

std::atomic<size_t>& device_limit(cudaLimit limit) {
    require(static_cast<size_t>(limit) < device_limits.size(), cudaErrorUnsupportedLimit);
    return device_limits[limit];
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
    return runtime_call([&] { output(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
    return runtime_call([&] { output(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
    return runtime_call([&] { require_device(device); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return runtime_call([&] {
        require(flags < 256);
        device_flags = flags;
    });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
    return runtime_call([&] { output(flags) = device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    return runtime_call([&] {
        require_device(device);
        output(properties) = device_properties();
    });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    return runtime_call([&] {
        require_device(device);
        output(value) = device_attribute(attribute);
    });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* address) {
    return runtime_call([&] {
        const lab::PciAddress own = lab::settings().topology.gpu;
        if (lab::PciAddress::parse(&output(address)) != own) {
            diag::report(
                {diag::device_not_found,
                 fmt::format("there is no GPU at {}; this node's is at {}", address, own.text()),
                 0});
            throw Refusal(cudaErrorInvalidDevice);
        }
        output(device) = 0;
    });
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int device) {
    return runtime_call([&] {
        require_device(device);
        require(size > 0);
        std::snprintf(&output(address), static_cast<size_t>(size), "%s",
                      lab::settings().topology.gpu.text().c_str());
    });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
    return runtime_call([&] { output(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) {
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaDeviceSynchronize() {
    return runtime_call([] { Streams::get().wait(Streams::get().outstanding()); });
}

cudaError_t cudaDeviceReset() {
    return runtime_call([] {
        Streams::get().reset();
        free_all_memory();
        device_flags = 0;
        last_error = cudaSuccess;
    });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return runtime_call([&] {
        require_device(device);
        require_device(peer);
        output(can) = 0;  // No device is its own peer.
    });
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
    return runtime_call([] { throw Refusal(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) {
    return runtime_call([] { throw Refusal(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return runtime_call([&] {
        require(limit != cudaLimitStackSize || value <= Stack::size);
        device_limit(limit) = value;
    });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
    return runtime_call([&] { output(value) = device_limit(limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
    return runtime_call(
        [&] { require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual); });
}

cudaError_t cudaProfilerStart() {
    return runtime_call([] {});
}

cudaError_t cudaProfilerStop() {
    return runtime_call([] {});
}
