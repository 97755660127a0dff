// CUDA's driver API, over the runtime. Their error codes have the same numbers.
#include <cuda.h>

#include <algorithm>
#include <cstdio>

#include "base/os.hpp"
#include "cudart/call.hpp"
#include "cudart/memory.hpp"
#include "device/memory/dmabuf.hpp"

using namespace softdpu;
using namespace softdpu::cudart;

namespace {

constinit char the_context = 0;

CUcontext only_context() {
    return reinterpret_cast<CUcontext>(&the_context);
}

/// It leaves the runtime's last error alone. `body` returns a cudaError_t, or nothing.
template <class Body>
CUresult driver_call(Body body) noexcept {
    const cudaError_t before = last_error;
    cudaError_t result = cudaSuccess;
    if constexpr (std::is_void_v<decltype(body())>) {
        result = runtime_call(body);
    } else {
        result = body();
    }
    last_error = before;
    return static_cast<CUresult>(result);
}

void require_context(CUcontext context) {
    require(context == only_context(), cudaErrorDeviceUninitialized);
}

std::shared_ptr<device::GpuBlock> known_block(CUdeviceptr memory, size_t size) {
    auto block = block_of(pointer_to(memory), size);
    require(block != nullptr);
    return block;
}

std::atomic_ref<uint32_t> known_word(CUdeviceptr word) {
    require(word % sizeof(uint32_t) == 0);
    known_block(word, sizeof(uint32_t));
    return std::atomic_ref(*pointer_to<uint32_t>(word));
}

void** as_pointer(CUdeviceptr* address) {
    return reinterpret_cast<void**>(address);
}

bool meets(uint32_t word, uint32_t value, unsigned condition) {
    switch (condition) {
        case CU_STREAM_WAIT_VALUE_GEQ: return static_cast<int32_t>(word - value) >= 0;
        case CU_STREAM_WAIT_VALUE_EQ: return word == value;
        case CU_STREAM_WAIT_VALUE_AND: return (word & value) != 0;
        default: return ~(word | value) != 0;
    }
}

}  // namespace

CUresult cuInit(unsigned flags) {
    return driver_call([&] { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
    return driver_call([&] { return cudaDriverGetVersion(version); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return driver_call([&] {
        require_device(ordinal);
        output(device) = 0;
    });
}

CUresult cuDeviceGetCount(int* count) {
    return driver_call([&] { return cudaGetDeviceCount(count); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
    return driver_call([&] {
        cudaDeviceProp properties{};
        require_device(device);
        require(size > 0);
        cudaGetDeviceProperties(&properties, device);
        std::snprintf(&output(name), static_cast<size_t>(size), "%s", properties.name);
    });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    const bool about_ordering = attribute == CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING;
    if (about_ordering || attribute == CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED) {
        return driver_call([&] {
            require_device(device);
            output(value) = about_ordering ? CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER : 1;
        });
    }
    return driver_call([&] {
        return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
    });
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* address) {
    return driver_call([&] { return cudaDeviceGetByPCIBusId(device, address); });
}

CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice device) {
    return driver_call([&] { return cudaDeviceGetPCIBusId(address, size, device); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
    return driver_call([&] {
        require_device(device);
        output(bytes) = total_memory();
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return driver_call([&] {
        require_device(device);
        output(context) = only_context();
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return driver_call([&] { require_device(device); });
}

CUresult cuCtxCreate(CUcontext* context, unsigned /*flags*/, CUdevice device) {
    return cuDevicePrimaryCtxRetain(context, device);
}

CUresult cuCtxDestroy(CUcontext context) {
    return driver_call([&] { require_context(context); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    return cuDevicePrimaryCtxRetain(context, 0);
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return context == nullptr ? CUDA_SUCCESS : cuCtxPushCurrent(context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return driver_call([&] { require_context(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    return context == nullptr ? CUDA_SUCCESS : cuCtxGetCurrent(context);
}

CUresult cuCtxGetDevice(CUdevice* device) {
    return cuDeviceGet(device, 0);
}

CUresult cuCtxSynchronize() {
    return driver_call(cudaDeviceSynchronize);
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t size) {
    if (size == 0) return CUDA_ERROR_INVALID_VALUE;
    return driver_call([&] { return cudaMalloc(as_pointer(memory), size); });
}

CUresult cuMemAllocManaged(CUdeviceptr* memory, size_t size, unsigned flags) {
    return driver_call([&] { return cudaMallocManaged(as_pointer(memory), size, flags); });
}

CUresult cuMemFree(CUdeviceptr memory) {
    return driver_call([&] { return cudaFree(pointer_to(memory)); });
}

CUresult cuMemAllocHost(void** memory, size_t size) {
    return cuMemHostAlloc(memory, size, 0);
}

CUresult cuMemHostAlloc(void** memory, size_t size, unsigned flags) {
    return driver_call([&] { return cudaHostAlloc(memory, size, flags); });
}

CUresult cuMemFreeHost(void* memory) {
    return driver_call([&] { return cudaFreeHost(memory); });
}

CUresult cuMemHostRegister(void* memory, size_t size, unsigned flags) {
    return driver_call([&] { return cudaHostRegister(memory, size, flags); });
}

CUresult cuMemHostUnregister(void* memory) {
    return driver_call([&] { return cudaHostUnregister(memory); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* for_device, void* memory, unsigned flags) {
    return driver_call(
        [&] { return cudaHostGetDevicePointer(as_pointer(for_device), memory, flags); });
}

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return driver_call([&] { return cudaMemGetInfo(free_bytes, total_bytes); });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr memory) {
    return driver_call([&] {
        const auto block = block_of(pointer_to(memory), 0);
        require(block != nullptr, cudaErrorSymbolNotFound);
        if (start != nullptr) *start = block->range.begin;
        if (size != nullptr) *size = block->range.length;
    });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr memory) {
    return driver_call([&] {
        using Kind = device::GpuBlock::Kind;
        const auto block = known_block(memory, 1);
        const auto give = [&]<class T>(T result) { output(static_cast<T*>(value)) = result; };
        const bool managed = block->kind == Kind::managed;
        switch (attribute) {
            case CU_POINTER_ATTRIBUTE_CONTEXT: return give(only_context());
            case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
                return give(managed || block->kind == Kind::device ? CU_MEMORYTYPE_DEVICE
                                                                   : CU_MEMORYTYPE_HOST);
            case CU_POINTER_ATTRIBUTE_HOST_POINTER:
                require(block->kind != Kind::device);
                [[fallthrough]];
            case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(memory);
            case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return give(1U);
            case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(managed ? 1U : 0U);
            case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(0);
            case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(block->range.begin);
            case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(block->range.length);
        }
        throw Refusal(cudaErrorInvalidValue);
    });
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute,
                               CUdeviceptr memory) {
    return driver_call([&] {
        require(value != nullptr && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
        known_block(memory, 1);
    });
}

CUresult cuMemGetHandleForAddressRange(void* handle, CUdeviceptr memory, size_t size,
                                       CUmemRangeHandleType type, unsigned long long /*flags*/) {
    return driver_call([&] {
        int& descriptor = output(static_cast<int*>(handle));
        require(type == CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD && size != 0 &&
                (memory | size) % page_size() == 0 &&
                known_block(memory, size)->kind == device::GpuBlock::Kind::device);
        descriptor = device::export_dmabuf({memory, size});
    });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return driver_call([&] { return cudaEventCreateWithFlags(event, flags); });
}

CUresult cuEventDestroy(CUevent event) {
    return driver_call([&] { return cudaEventDestroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return driver_call([&] { return cudaEventRecord(event, stream); });
}

CUresult cuEventQuery(CUevent event) {
    return driver_call([&] { return cudaEventQuery(event); });
}

CUresult cuEventSynchronize(CUevent event) {
    return driver_call([&] { return cudaEventSynchronize(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return driver_call([&] { return cudaEventElapsedTime(milliseconds, start, end); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return driver_call([&] { return cudaStreamCreateWithFlags(stream, flags); });
}

CUresult cuStreamDestroy(CUstream stream) {
    return driver_call([&] { return cudaStreamDestroy(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return driver_call([&] { return cudaStreamSynchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
    return driver_call([&] { return cudaStreamQuery(stream); });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr word, cuuint32_t value,
                              unsigned /*flags*/) {
    return driver_call([&] {
        Streams::get().enqueue_on_device(stream, [value, own = known_word(word)] { own = value; });
    });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
    return driver_call([&] {
        const unsigned condition = flags & ~unsigned{CU_STREAM_WAIT_VALUE_FLUSH};
        require(condition <= CU_STREAM_WAIT_VALUE_NOR);
        Streams::get().enqueue_on_device(stream, [value, condition, own = known_word(word)] {
            for (Backoff backoff; !meets(own, value, condition);) backoff.pause();
        });
    });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return driver_call(
        [&] { return cudaMemcpy(pointer_to(to), pointer_to(from), size, cudaMemcpyDefault); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return driver_call([&] {
        return cudaMemcpyAsync(pointer_to(to), pointer_to(from), size, cudaMemcpyDefault, stream);
    });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
    return cuMemcpy(to, address_of(from), size);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
    return cuMemcpy(address_of(to), from, size);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return cuMemcpy(to, from, size);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
    return cuMemcpyAsync(to, address_of(from), size, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
    return cuMemcpyAsync(address_of(to), from, size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return cuMemcpyAsync(to, from, size, stream);
}

CUresult cuMemsetD8(CUdeviceptr memory, unsigned char value, size_t count) {
    return driver_call([&] { return cudaMemset(pointer_to(memory), value, count); });
}

CUresult cuMemsetD32(CUdeviceptr memory, unsigned value, size_t count) {
    return driver_call([&] {
        require(memory % sizeof value == 0 && count <= SIZE_MAX / sizeof value);
        const auto block = known_block(memory, count * sizeof value);
        const auto step = Streams::get().enqueue_on_device(
            nullptr, [=] { std::fill_n(pointer_to<unsigned>(memory), count, value); });
        if (step->had_no_wait || block->kind != device::GpuBlock::Kind::device)
            Streams::get().wait({step});
    });
}
