// For kernels: sending frames. Any thread enqueues, and then one commits and pushes. A strong call
// takes the next position, and a weak call names its own.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_ETH_TXQ_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_ETH_TXQ_CUH

#include <doca_eth_txq.h>

#include <doca_gpunetio_dev_buf.cuh>

enum doca_gpu_send_flags {
    DOCA_GPU_SEND_FLAG_NONE = 0,
    DOCA_GPU_SEND_FLAG_NOTIFY = SOFTDPU_GPU_NOTIFY
};

enum doca_gpu_dev_eth_txq_wait_flags {
    DOCA_GPU_ETH_TXQ_WAIT_FLAG_NB,
    DOCA_GPU_ETH_TXQ_WAIT_FLAG_B
};

namespace softdpu {
namespace gpu {

__device__ inline doca_error_t send_frame(doca_gpu_eth_txq* queue, Place place,
                                          const doca_gpu_buf* buf, uint32_t length, uint32_t flags,
                                          uint64_t site) {
    softdpu_gpu_work send = work(SOFTDPU_GPU_SEND, buf, 0, nullptr, 0, length, site);
    send.flags = flags & SOFTDPU_GPU_NOTIFY;
    return enqueue(queue, place, send);
}

__device__ inline doca_error_t wait_on_time(doca_gpu_eth_txq* queue, Place place, uint64_t time,
                                            uint32_t flags, uint64_t site) {
    softdpu_gpu_work wait = work(SOFTDPU_GPU_WAIT, nullptr, 0, nullptr, 0, 0, site);
    wait.source = time;
    wait.flags = flags & SOFTDPU_GPU_NOTIFY;
    return enqueue(queue, place, wait);
}

}  // namespace gpu
}  // namespace softdpu

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_send_enqueue_strong(doca_gpu_eth_txq* queue,
                                                                      const doca_gpu_buf* buf,
                                                                      uint32_t length,
                                                                      uint32_t flags) {
    return softdpu::gpu::send_frame(queue, {}, buf, length, flags, SOFTDPU_GPU_SITE);
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_send_enqueue_weak(doca_gpu_eth_txq* queue,
                                                                    const doca_gpu_buf* buf,
                                                                    uint32_t length,
                                                                    uint32_t position,
                                                                    uint32_t flags) {
    return softdpu::gpu::send_frame(queue, {true, position}, buf, length, flags, SOFTDPU_GPU_SITE);
}

/// Holds back everything behind it in the queue until `time`. It never blocks the kernel.
SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_wait_time_enqueue_strong(doca_gpu_eth_txq* queue,
                                                                           uint64_t time,
                                                                           uint32_t flags) {
    return softdpu::gpu::wait_on_time(queue, {}, time, flags, SOFTDPU_GPU_SITE);
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_wait_time_enqueue_weak(doca_gpu_eth_txq* queue,
                                                                         uint64_t time,
                                                                         uint32_t position,
                                                                         uint32_t flags) {
    return softdpu::gpu::wait_on_time(queue, {true, position}, time, flags, SOFTDPU_GPU_SITE);
}

__device__ inline doca_error_t doca_gpu_dev_eth_txq_get_info(const doca_gpu_eth_txq* queue,
                                                             uint32_t* position, uint32_t* mask) {
    return softdpu::gpu::next_position(queue, position, mask);
}

__device__ inline doca_error_t doca_gpu_dev_eth_txq_commit_strong(doca_gpu_eth_txq* queue) {
    return softdpu::gpu::commit(queue, 0);
}

__device__ inline doca_error_t doca_gpu_dev_eth_txq_commit_weak(doca_gpu_eth_txq* queue,
                                                                uint32_t count) {
    return softdpu::gpu::commit(queue, count);
}

__device__ inline doca_error_t doca_gpu_dev_eth_txq_push(doca_gpu_eth_txq* queue) {
    return softdpu::gpu::push(queue);
}

/// Collects up to `count` completions of requests that asked to notify.
__device__ inline doca_error_t doca_gpu_dev_eth_txq_wait_completion(
    doca_gpu_eth_txq* handle, uint32_t count, doca_gpu_dev_eth_txq_wait_flags flags,
    uint32_t* collected) {
    softdpu_gpu_queue* queue = reinterpret_cast<softdpu_gpu_queue*>(handle);
    if (queue == nullptr || collected == nullptr) return DOCA_ERROR_INVALID_VALUE;
    softdpu::gpu::polled();
    const doca_error_t result =
        softdpu::gpu::await(queue, queue->completed,
                            queue->collected + (flags == DOCA_GPU_ETH_TXQ_WAIT_FLAG_B ? count : 0));
    const uint32_t ready = softdpu::gpu::load(queue->completed) - queue->collected;
    *collected = ready < count ? ready : count;
    queue->collected += *collected;
    return result;
}

#endif
