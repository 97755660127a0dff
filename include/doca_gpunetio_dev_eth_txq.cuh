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

__device__ inline softdpu_gpu_work send_work(const doca_gpu_buf* buf, size_t length, uint32_t flags,
                                             uint64_t site) {
    softdpu_gpu_work send = work(SOFTDPU_GPU_SEND, buf, 0, nullptr, 0, length, site);
    send.flags = flags & SOFTDPU_GPU_NOTIFY;
    return send;
}

__device__ inline softdpu_gpu_work wait_work(uint64_t time, uint32_t flags, uint64_t site) {
    softdpu_gpu_work wait = work(SOFTDPU_GPU_WAIT, nullptr, 0, nullptr, 0, 0, site);
    wait.source = time;
    wait.flags = flags & SOFTDPU_GPU_NOTIFY;
    return wait;
}

/// Waits for `goal` completions in all. When each thread tests an exit flag, those that were to
/// post the requests may have left: so after a second with nothing to send, such a wait is given
/// up.
__device__ inline doca_error_t await_sends(softdpu_gpu_queue* queue, uint32_t goal) {
    for (uint64_t fed = nanoseconds(); !reached(load(queue->completed), goal);) {
        if (load(queue->failed) != 0) break;
        wait_a_little();
        ring(queue->doorbell);
        const uint32_t next = load(queue->consumed);
        const bool starved =
            next == load(queue->pushed) || load(queue->slots[next & queue->mask].turn) != next + 1;
        if (!starved || !deserted()) fed = nanoseconds();
        if (nanoseconds() - fed > 1000000000 && starved && deserted()) return DOCA_ERROR_SHUTDOWN;
    }
    return load(queue->failed) == 0 ? DOCA_SUCCESS : DOCA_ERROR_IO_FAILED;
}

/// Several blocks may collect from one queue. Each completion goes to one of them.
__device__ inline doca_error_t collect_sends(softdpu_gpu_queue* queue, uint32_t count, bool blocks,
                                             uint32_t* collected) {
    if (queue == nullptr || collected == nullptr) return DOCA_ERROR_INVALID_VALUE;
    polled();
    uint32_t first;
    do {
        first = load(queue->collected);
        const uint32_t done = load(queue->completed);
        if (!blocks && !reached(done, first + count))
            count = reached(done, first) ? done - first : 0;
    } while (count != 0 && atomicCAS(&queue->collected, first, first + count) != first);
    const doca_error_t result =
        await_sends(queue, count != 0 ? first + count : load(queue->completed));
    *collected = result == DOCA_SUCCESS ? count : 0;
    return result;
}

}  // namespace gpu
}  // namespace softdpu

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_send_enqueue_strong(doca_gpu_eth_txq* queue,
                                                                      const doca_gpu_buf* buf,
                                                                      uint32_t length,
                                                                      uint32_t flags) {
    return softdpu::gpu::enqueue(queue, {},
                                 softdpu::gpu::send_work(buf, length, flags, SOFTDPU_GPU_SITE));
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_send_enqueue_weak(doca_gpu_eth_txq* queue,
                                                                    const doca_gpu_buf* buf,
                                                                    uint32_t length,
                                                                    uint32_t position,
                                                                    uint32_t flags) {
    return softdpu::gpu::enqueue(queue, {true, position},
                                 softdpu::gpu::send_work(buf, length, flags, SOFTDPU_GPU_SITE));
}

/// Holds back everything behind it in the queue until `time`. It never blocks the kernel.
SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_wait_time_enqueue_strong(doca_gpu_eth_txq* queue,
                                                                           uint64_t time,
                                                                           uint32_t flags) {
    return softdpu::gpu::enqueue(queue, {}, softdpu::gpu::wait_work(time, flags, SOFTDPU_GPU_SITE));
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_wait_time_enqueue_weak(doca_gpu_eth_txq* queue,
                                                                         uint64_t time,
                                                                         uint32_t position,
                                                                         uint32_t flags) {
    return softdpu::gpu::enqueue(queue, {true, position},
                                 softdpu::gpu::wait_work(time, flags, SOFTDPU_GPU_SITE));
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
    return softdpu::gpu::collect_sends(reinterpret_cast<softdpu_gpu_queue*>(handle), count,
                                       flags == DOCA_GPU_ETH_TXQ_WAIT_FLAG_B, collected);
}

#if SOFTDPU_DECLARE_SINCE(302)
#include <softdpu/gpu_eth_txq_302.cuh>
#endif

#endif
