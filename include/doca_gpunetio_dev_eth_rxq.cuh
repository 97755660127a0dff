// For kernels: receiving frames. A call returns at `limit` frames or after `timeout` nanoseconds,
// and 0 switches either off. The frames stay in place until the next call.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_ETH_RXQ_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_ETH_RXQ_CUH

#include <doca_eth_rxq.h>

#include <doca_gpunetio_dev_buf.cuh>

__device__ inline doca_error_t doca_gpu_dev_eth_rxq_receive_thread(doca_gpu_eth_rxq* queue,
                                                                   uint32_t limit, uint64_t timeout,
                                                                   uint32_t* count,
                                                                   uint64_t* first) {
    namespace gpu = softdpu::gpu;
    if (queue == nullptr || count == nullptr || first == nullptr || (limit == 0 && timeout == 0))
        return DOCA_ERROR_INVALID_VALUE;
    const uint64_t wanted = limit != 0 && limit < queue->count ? limit : queue->count;
    gpu::store(queue->released, queue->taken);
    uint64_t ready = 0;
    for (const uint64_t start = gpu::nanoseconds();;) {
        gpu::ring(queue->doorbell);
        const uint64_t before = ready;
        ready = gpu::load(queue->filled) - queue->taken;
        if (ready != before) gpu::worked();
        if (ready >= wanted || (timeout != 0 && gpu::nanoseconds() - start >= timeout)) break;
        gpu::wait_a_little();
    }
    *count = static_cast<uint32_t>(ready < wanted ? ready : wanted);
    *first = queue->taken % queue->count;
    queue->taken += *count;
    return DOCA_SUCCESS;
}

/// Every thread of the warp calls it, with the same shared variables as outputs.
__device__ inline doca_error_t doca_gpu_dev_eth_rxq_receive_warp(doca_gpu_eth_rxq* queue,
                                                                 uint32_t limit, uint64_t timeout,
                                                                 uint32_t* count, uint64_t* first) {
    int result = DOCA_SUCCESS;
    __syncwarp();
    if (threadIdx.x % warpSize == 0)
        result = doca_gpu_dev_eth_rxq_receive_thread(queue, limit, timeout, count, first);
    __syncwarp();
    return static_cast<doca_error_t>(__shfl_sync(0xffffffff, result, 0));
}

/// The same for a block.
__device__ inline doca_error_t doca_gpu_dev_eth_rxq_receive_block(doca_gpu_eth_rxq* queue,
                                                                  uint32_t limit, uint64_t timeout,
                                                                  uint32_t* count,
                                                                  uint64_t* first) {
    __syncthreads();
    const bool leads = threadIdx.x + threadIdx.y + threadIdx.z == 0;
    const bool failed = leads && doca_gpu_dev_eth_rxq_receive_thread(queue, limit, timeout, count,
                                                                     first) != DOCA_SUCCESS;
    return __syncthreads_or(failed) != 0 ? DOCA_ERROR_INVALID_VALUE : DOCA_SUCCESS;
}

/// `index` may run past the end of the ring.
__device__ inline doca_error_t doca_gpu_dev_eth_rxq_get_buf(doca_gpu_eth_rxq* queue, uint64_t index,
                                                            doca_gpu_buf** buf) {
    if (queue == nullptr || buf == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *buf = &queue->slots[index % queue->count];
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t doca_gpu_dev_eth_rxq_get_buf_bytes(doca_gpu_eth_rxq* queue,
                                                                  uint64_t index,
                                                                  uint32_t* length) {
    if (queue == nullptr || length == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *length = queue->slots[index % queue->count].frame_bytes;
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t doca_gpu_dev_eth_rxq_get_buf_timestamp(doca_gpu_eth_rxq* queue,
                                                                      uint64_t index,
                                                                      uint64_t* time) {
    if (queue == nullptr || time == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *time = queue->slots[index % queue->count].time;
    return DOCA_SUCCESS;
}

#if SOFTDPU_DECLARE_SINCE(302)
#include <softdpu/gpu_eth_rxq_302.cuh>
#endif

#endif
