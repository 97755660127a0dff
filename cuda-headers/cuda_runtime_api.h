/* The CUDA runtime, for C and C++. There is one device. */
#ifndef SOFTDPU_CUDA_RUNTIME_API_H
#define SOFTDPU_CUDA_RUNTIME_API_H

#include "driver_types.h"
#include "softdpu/per_thread.h"

#define CUDART_VERSION 12080
#define CUDARTAPI

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors. A kernel's failure stays until cudaDeviceReset ---- */

cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);

/* ---- The device ---- */

cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceFlags(unsigned* flags);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties,
                                    int device) __asm__("cudaGetDeviceProperties_v2");
cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* address);
cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int device);
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetLimit(size_t* value, enum cudaLimit limit);
cudaError_t cudaRuntimeGetVersion(int* version);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);

/* ---- Kernels ---- */

cudaError_t cudaFuncSetAttribute(const void* kernel, enum cudaFuncAttribute attribute, int value);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes* attributes, const void* kernel);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes);

/* ---- Streams and events. All streams run side by side, whatever their priority ---- */

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags);
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority);
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);
cudaError_t cudaStreamSynchronize(cudaStream_t stream) SOFTDPU_CUDA_STREAMED(cudaStreamSynchronize);
cudaError_t cudaStreamQuery(cudaStream_t stream) SOFTDPU_CUDA_STREAMED(cudaStreamQuery);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned flags SOFTDPU_CUDA_DEFAULT(0))
    SOFTDPU_CUDA_STREAMED(cudaStreamWaitEvent);
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void* user_data, unsigned flags)
    SOFTDPU_CUDA_STREAMED(cudaStreamAddCallback);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data)
    SOFTDPU_CUDA_STREAMED(cudaLaunchHostFunc);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaEventRecord);
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes SOFTDPU_CUDA_DEFAULT(0),
                             cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaLaunchKernel);

/* ---- Memory. cudaFree and cudaFreeHost wait for all streams ---- */

cudaError_t cudaMalloc(void** memory, size_t size);
cudaError_t cudaMallocAsync(void** memory, size_t size, cudaStream_t stream);
cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height);
cudaError_t cudaMallocHost(void** memory, size_t size);
cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned flags);
cudaError_t cudaMallocManaged(void** memory, size_t size,
                              unsigned flags SOFTDPU_CUDA_DEFAULT(cudaMemAttachGlobal));
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) SOFTDPU_CUDA_STREAMED(cudaFreeAsync);
cudaError_t cudaHostRegister(void* memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void* memory);
cudaError_t cudaHostGetDevicePointer(void** for_device, void* memory, unsigned flags);
cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes* attributes, const void* memory);

/* ---- Copies. They block where CUDA's do ---- */

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, enum cudaMemcpyKind kind)
    SOFTDPU_CUDA_STREAMED(cudaMemcpy);
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
    SOFTDPU_CUDA_STREAMED(cudaMemcpy2D);
cudaError_t cudaMemset(void* memory, int value, size_t size) SOFTDPU_CUDA_STREAMED(cudaMemset);
cudaError_t cudaMemset2D(void* memory, size_t pitch, int value, size_t width, size_t height)
    SOFTDPU_CUDA_STREAMED(cudaMemset2D);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaMemcpyAsync);
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaMemcpy2DAsync);
cudaError_t cudaMemsetAsync(void* memory, int value, size_t size,
                            cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaMemsetAsync);
cudaError_t cudaMemset2DAsync(void* memory, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr))
    SOFTDPU_CUDA_STREAMED(cudaMemset2DAsync);

/* ---- Hints, whose arguments are checked and which change nothing ---- */

cudaError_t cudaFuncSetCacheConfig(const void* kernel, enum cudaFuncCache preference);
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference);
cudaError_t cudaMemAdvise(const void* memory, size_t size, enum cudaMemoryAdvise advice,
                          int device);
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t size, int device,
                                 cudaStream_t stream SOFTDPU_CUDA_DEFAULT(nullptr));
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* memory,
                                     size_t size SOFTDPU_CUDA_DEFAULT(0),
                                     unsigned flags SOFTDPU_CUDA_DEFAULT(cudaMemAttachSingle));
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void* value);
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

#ifdef __cplusplus
}
#endif

#endif
