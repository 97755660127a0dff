/* CUDA on the CPU. nvcc includes this in every .cu file. */
#ifndef __CUDA_RUNTIME_H__ /* Programs test for this name. */
#define __CUDA_RUNTIME_H__

/* nvcc tells our words from the program's by this. */
#ifdef __SOFTDPU_CUDA__
#pragma GCC system_header
#endif

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

#include "softdpu/executor.h"

// The functions that may use the null stream are static, since sources differ in what that is.

static inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

// ---- Memory, for pointers of any type ----

template <class T>
cudaError_t cudaMalloc(T** memory, size_t size) {
    return cudaMalloc((void**)memory, size);
}

template <class T>
cudaError_t cudaMallocAsync(T** memory, size_t size, cudaStream_t stream) {
    return cudaMallocAsync((void**)memory, size, stream);
}

template <class T>
cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
    return cudaMallocPitch((void**)memory, pitch, width, height);
}

template <class T>
cudaError_t cudaMallocHost(T** memory, size_t size, unsigned flags = 0) {
    return cudaHostAlloc((void**)memory, size, flags);
}

template <class T>
cudaError_t cudaHostAlloc(T** memory, size_t size, unsigned flags) {
    return cudaHostAlloc((void**)memory, size, flags);
}

template <class T>
cudaError_t cudaMallocManaged(T** memory, size_t size, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void**)memory, size, flags);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** for_device, void* memory, unsigned flags) {
    return cudaHostGetDevicePointer((void**)for_device, memory, flags);
}

// ---- __device__ and __constant__ variables ----

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
    return softdpu::cuda::find_symbol(address, __builtin_addressof(symbol), sizeof symbol, 0, 0);
}

template <class T>
cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
    if (size == nullptr) return cudaErrorInvalidValue;
    *size = sizeof symbol;
    return cudaSuccess;
}

// Not const, as a compiler may have put that in read-only memory or folded it away.
template <class T>
static cudaError_t cudaMemcpyToSymbol(T& symbol, const void* from, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    void* to = nullptr;
    const cudaError_t error =
        softdpu::cuda::find_symbol(&to, __builtin_addressof(symbol), sizeof symbol, offset, size);
    return error != cudaSuccess ? error : cudaMemcpy(to, from, size, kind);
}

template <class T>
static cudaError_t cudaMemcpyToSymbolAsync(T& symbol, const void* from, size_t size,
                                           size_t offset = 0,
                                           cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                           cudaStream_t stream = nullptr) {
    void* to = nullptr;
    const cudaError_t error =
        softdpu::cuda::find_symbol(&to, __builtin_addressof(symbol), sizeof symbol, offset, size);
    return error != cudaSuccess ? error : cudaMemcpyAsync(to, from, size, kind, stream);
}

template <class T>
static cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t size, size_t offset = 0,
                                        cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    void* from = nullptr;
    const cudaError_t error =
        softdpu::cuda::find_symbol(&from, __builtin_addressof(symbol), sizeof symbol, offset, size);
    return error != cudaSuccess ? error : cudaMemcpy(to, from, size, kind);
}

template <class T>
static cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t size,
                                             size_t offset = 0,
                                             cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                             cudaStream_t stream = nullptr) {
    void* from = nullptr;
    const cudaError_t error =
        softdpu::cuda::find_symbol(&from, __builtin_addressof(symbol), sizeof symbol, offset, size);
    return error != cudaSuccess ? error : cudaMemcpyAsync(to, from, size, kind, stream);
}

// ---- Kernels by their names ----

template <class... Parameters>
static cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                    void** arguments, size_t shared_bytes = 0,
                                    cudaStream_t stream = nullptr) {
    return cudaLaunchKernel(softdpu::cuda::KernelAddress()->*kernel, grid, block, arguments,
                            shared_bytes, stream);
}

template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}

template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
    return cudaFuncGetAttributes(attributes, (const void*)kernel);
}

template <class T>
cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void*)kernel, preference);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T* kernel, int threads,
                                                          size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads,
                                                         shared_bytes);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, T* kernel,
                                               size_t shared_bytes = 0, int most_threads = 0) {
    return softdpu::cuda::suggest_launch(blocks, threads, (const void*)kernel, shared_bytes,
                                         most_threads);
}

#ifdef __SOFTDPU_CUDA__
#include "softdpu/atomic_functions.h"
#include "softdpu/device_functions.h"
#include "softdpu/math_functions.h"
#include "softdpu/ptx.h"
#endif
}
#endif

#endif
