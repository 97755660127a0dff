// For kernels: buffers.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_BUF_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_BUF_CUH

#include <softdpu/gpu_device.cuh>

__device__ inline doca_error_t doca_gpu_dev_buf_get_buf(const doca_gpu_buf_arr* array,
                                                        uint64_t index, doca_gpu_buf** buf) {
    if (array == nullptr || buf == nullptr || index >= array->count)
        return DOCA_ERROR_INVALID_VALUE;
    *buf = &array->bufs[index];
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t doca_gpu_dev_buf_get_addr(const doca_gpu_buf* buf,
                                                         uintptr_t* address) {
    if (buf == nullptr || address == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *address = buf->address;
    return DOCA_SUCCESS;
}

#if SOFTDPU_DECLARE_SINCE(302)
__device__ inline doca_error_t doca_gpu_dev_buf_get_mkey(const doca_gpu_buf* buf, uint32_t* key) {
    if (buf == nullptr || key == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *key = softdpu::gpu::swapped(buf->key);
    return DOCA_SUCCESS;
}
#endif

#endif
