// For kernels: DMA. The commit starts the copies.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_DMA_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_DMA_CUH

#include <doca_dma.h>

#include <doca_gpunetio_dev_buf.cuh>

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_dma_memcpy(doca_gpu_dma* dma, doca_gpu_buf* from,
                                                     uint64_t from_offset, doca_gpu_buf* to,
                                                     uint64_t to_offset, size_t length) {
    return softdpu::gpu::enqueue(dma, {},
                                 softdpu::gpu::work(SOFTDPU_GPU_COPY, from, from_offset, to,
                                                    to_offset, length, SOFTDPU_GPU_SITE));
}

__device__ inline doca_error_t doca_gpu_dev_dma_commit(doca_gpu_dma* dma) {
    return softdpu::gpu::commit_and_push(dma, 0);
}

#endif
