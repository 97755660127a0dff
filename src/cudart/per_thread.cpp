// The calls that may use the null stream, as programs built with --default-stream per-thread name
// them.
#include <cuda.h>

#include "cudart/streams.hpp"

using softdpu::cudart::PerThreadDefault;

extern "C" {

cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) {
    return PerThreadDefault(), cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamQuery_ptsz(cudaStream_t stream) {
    return PerThreadDefault(), cudaStreamQuery(stream);
}

cudaError_t cudaStreamWaitEvent_ptsz(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return PerThreadDefault(), cudaStreamWaitEvent(stream, event, flags);
}

cudaError_t cudaStreamAddCallback_ptsz(cudaStream_t stream, cudaStreamCallback_t callback,
                                       void* user_data, unsigned flags) {
    return PerThreadDefault(), cudaStreamAddCallback(stream, callback, user_data, flags);
}

cudaError_t cudaLaunchHostFunc_ptsz(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
    return PerThreadDefault(), cudaLaunchHostFunc(stream, function, user_data);
}

cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream) {
    return PerThreadDefault(), cudaEventRecord(event, stream);
}

cudaError_t cudaFreeAsync_ptsz(void* memory, cudaStream_t stream) {
    return PerThreadDefault(), cudaFreeAsync(memory, stream);
}

cudaError_t cudaMemcpyAsync_ptsz(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                 cudaStream_t stream) {
    return PerThreadDefault(), cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpy2DAsync_ptsz(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                   size_t width, size_t height, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
    return PerThreadDefault(),
           cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t cudaMemsetAsync_ptsz(void* memory, int value, size_t size, cudaStream_t stream) {
    return PerThreadDefault(), cudaMemsetAsync(memory, value, size, stream);
}

cudaError_t cudaMemset2DAsync_ptsz(void* memory, size_t pitch, int value, size_t width,
                                   size_t height, cudaStream_t stream) {
    return PerThreadDefault(), cudaMemset2DAsync(memory, pitch, value, width, height, stream);
}

cudaError_t cudaMemcpy_ptsz(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
    return PerThreadDefault(), cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpy2D_ptsz(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind) {
    return PerThreadDefault(), cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemset_ptsz(void* memory, int value, size_t size) {
    return PerThreadDefault(), cudaMemset(memory, value, size);
}

cudaError_t cudaMemset2D_ptsz(void* memory, size_t pitch, int value, size_t width, size_t height) {
    return PerThreadDefault(), cudaMemset2D(memory, pitch, value, width, height);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream) {
    return PerThreadDefault(), cuStreamSynchronize(stream);
}

CUresult cuStreamQuery_ptsz(CUstream stream) {
    return PerThreadDefault(), cuStreamQuery(stream);
}

CUresult cuEventRecord_ptsz(CUevent event, CUstream stream) {
    return PerThreadDefault(), cuEventRecord(event, stream);
}

CUresult cuStreamWriteValue32_ptsz(CUstream stream, CUdeviceptr word, cuuint32_t value,
                                   unsigned flags) {
    return PerThreadDefault(), cuStreamWriteValue32(stream, word, value, flags);
}

CUresult cuStreamWaitValue32_ptsz(CUstream stream, CUdeviceptr word, cuuint32_t value,
                                  unsigned flags) {
    return PerThreadDefault(), cuStreamWaitValue32(stream, word, value, flags);
}

CUresult cuMemcpyAsync_ptsz(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return PerThreadDefault(), cuMemcpyAsync(to, from, size, stream);
}

CUresult cuMemcpyHtoDAsync_ptsz(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
    return PerThreadDefault(), cuMemcpyHtoDAsync(to, from, size, stream);
}

CUresult cuMemcpyDtoHAsync_ptsz(void* to, CUdeviceptr from, size_t size, CUstream stream) {
    return PerThreadDefault(), cuMemcpyDtoHAsync(to, from, size, stream);
}

CUresult cuMemcpyDtoDAsync_ptsz(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return PerThreadDefault(), cuMemcpyDtoDAsync(to, from, size, stream);
}

CUresult cuMemcpy_ptsz(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return PerThreadDefault(), cuMemcpy(to, from, size);
}

CUresult cuMemcpyHtoD_ptsz(CUdeviceptr to, const void* from, size_t size) {
    return PerThreadDefault(), cuMemcpyHtoD(to, from, size);
}

CUresult cuMemcpyDtoH_ptsz(void* to, CUdeviceptr from, size_t size) {
    return PerThreadDefault(), cuMemcpyDtoH(to, from, size);
}

CUresult cuMemcpyDtoD_ptsz(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return PerThreadDefault(), cuMemcpyDtoD(to, from, size);
}

CUresult cuMemsetD8_ptsz(CUdeviceptr memory, unsigned char value, size_t count) {
    return PerThreadDefault(), cuMemsetD8(memory, value, count);
}

CUresult cuMemsetD32_ptsz(CUdeviceptr memory, unsigned value, size_t count) {
    return PerThreadDefault(), cuMemsetD32(memory, value, count);
}
}
