// Sending as release 3.2 spells it: by address and key, with no commit or push. Part of
// doca_gpunetio_dev_eth_txq.cuh.
#ifndef SOFTDPU_GPU_ETH_TXQ_302_CUH
#define SOFTDPU_GPU_ETH_TXQ_302_CUH

#include <doca_gpunetio_dev_eth_txq.cuh>
#include <softdpu/gpu_eth_teams.cuh>

struct doca_gpu_dev_eth_txq_wqe;

namespace softdpu {
namespace gpu {

__device__ inline softdpu_gpu_queue* ring_of(doca_gpu_eth_txq* handle) {
    return reinterpret_cast<softdpu_gpu_queue*>(handle);
}

__device__ inline softdpu_gpu_work keyed_send(uint64_t address, uint32_t key, size_t length,
                                              uint32_t flags, uint64_t site) {
    const doca_gpu_buf buf = {address, length, swapped(key), 0, 0};
    return send_work(&buf, length, flags, site);
}

/// Hands the card everything before `end`. Blocks may do so in any order.
__device__ inline void submit(softdpu_gpu_queue* queue, uint32_t end) {
    raise_to(queue->reserved, end);
    raise_to(queue->committed, end);
    raise_to(queue->pushed, end);
    ring(queue->doorbell);
}

/// `wait`, unless it is null, goes before the frames of the whole scope.
template <doca_gpu_dev_eth_exec_scope scope>
__device__ void send_together(softdpu_gpu_queue* queue, const softdpu_gpu_work* wait,
                              const softdpu_gpu_work& send, doca_gpu_dev_eth_ticket_t* ticket) {
    const Seat seat = take_seat<scope>(queue, wait != nullptr ? 1 : 0);
    if (wait != nullptr && seat.first) put(queue, seat.position - 1, *wait);
    put(queue, seat.position, send);
    submit(queue, seat.position + 1);
    if (ticket != nullptr) *ticket = seat.position;
    meet<scope>();
}

}  // namespace gpu
}  // namespace softdpu

/// Every thread of the scope gives a frame, and they leave in the order of the threads.
template <doca_gpu_dev_eth_resource_sharing_mode = DOCA_GPUNETIO_ETH_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_eth_sync_scope = DOCA_GPUNETIO_ETH_SYNC_SCOPE_GPU,
          doca_gpu_dev_eth_nic_handler = DOCA_GPUNETIO_ETH_NIC_HANDLER_AUTO,
          doca_gpu_dev_eth_exec_scope scope = DOCA_GPUNETIO_ETH_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_eth_txq_send(doca_gpu_eth_txq* queue, uint64_t address,
                                               uint32_t key, size_t length,
                                               doca_gpu_eth_send_flags flags,
                                               doca_gpu_dev_eth_ticket_t* ticket) {
    namespace gpu = softdpu::gpu;
    gpu::send_together<scope>(gpu::ring_of(queue), nullptr,
                              gpu::keyed_send(address, key, length, flags, SOFTDPU_GPU_SITE),
                              ticket);
}

/// The same, but not before `time`.
template <doca_gpu_dev_eth_resource_sharing_mode = DOCA_GPUNETIO_ETH_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_eth_sync_scope = DOCA_GPUNETIO_ETH_SYNC_SCOPE_GPU,
          doca_gpu_dev_eth_nic_handler = DOCA_GPUNETIO_ETH_NIC_HANDLER_AUTO,
          doca_gpu_dev_eth_exec_scope scope = DOCA_GPUNETIO_ETH_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_eth_txq_wait_send(doca_gpu_eth_txq* queue, uint64_t time,
                                                    uint64_t address, uint32_t key, size_t length,
                                                    doca_gpu_eth_send_flags flags,
                                                    doca_gpu_dev_eth_ticket_t* ticket) {
    namespace gpu = softdpu::gpu;
    const softdpu_gpu_work wait = gpu::wait_work(time, 0, SOFTDPU_GPU_SITE);
    gpu::send_together<scope>(gpu::ring_of(queue), &wait,
                              gpu::keyed_send(address, key, length, flags, SOFTDPU_GPU_SITE),
                              ticket);
}

// ---- For a kernel that numbers the requests itself ----

__device__ inline doca_gpu_dev_eth_txq_wqe* doca_gpu_dev_eth_txq_get_wqe_ptr(
    doca_gpu_eth_txq* handle, uint64_t position) {
    softdpu_gpu_queue* queue = softdpu::gpu::ring_of(handle);
    return reinterpret_cast<doca_gpu_dev_eth_txq_wqe*>(&queue->slots[position & queue->mask]);
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_eth_txq_wqe_prepare_send(
    doca_gpu_eth_txq* queue, doca_gpu_dev_eth_txq_wqe* slot, uint64_t position, uint64_t address,
    uint32_t key, uint32_t length, doca_gpu_eth_send_flags flags) {
    namespace gpu = softdpu::gpu;
    if (queue == nullptr || slot != doca_gpu_dev_eth_txq_get_wqe_ptr(queue, position))
        return DOCA_ERROR_INVALID_VALUE;
    return gpu::enqueue(queue, {true, static_cast<uint32_t>(position)},
                        gpu::keyed_send(address, key, length, flags, SOFTDPU_GPU_SITE));
}

template <doca_gpu_dev_eth_resource_sharing_mode = DOCA_GPUNETIO_ETH_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_eth_sync_scope = DOCA_GPUNETIO_ETH_SYNC_SCOPE_GPU,
          doca_gpu_dev_eth_nic_handler = DOCA_GPUNETIO_ETH_NIC_HANDLER_AUTO>
__device__ void doca_gpu_dev_eth_txq_submit(doca_gpu_eth_txq* queue, uint64_t end) {
    softdpu::gpu::submit(softdpu::gpu::ring_of(queue), static_cast<uint32_t>(end));
}

// ---- Completions, of the requests that asked to notify ----

template <doca_gpu_dev_eth_cq_poll_mode = DOCA_GPUNETIO_ETH_CQ_POLL_ALL>
__device__ doca_error_t doca_gpu_dev_eth_txq_poll_completion(doca_gpu_eth_txq* queue,
                                                             uint32_t count,
                                                             doca_gpu_dev_eth_wait_flags flags,
                                                             uint32_t* collected) {
    return softdpu::gpu::collect_sends(softdpu::gpu::ring_of(queue), count,
                                       flags == DOCA_GPUNETIO_ETH_WAIT_FLAG_B, collected);
}

/// `index` counts the queue's completions from 0.
template <doca_gpu_dev_eth_resource_sharing_mode = DOCA_GPUNETIO_ETH_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_eth_sync_scope = DOCA_GPUNETIO_ETH_SYNC_SCOPE_GPU>
__device__ doca_error_t doca_gpu_dev_eth_txq_poll_completion_at(doca_gpu_eth_txq* handle,
                                                                uint64_t index,
                                                                doca_gpu_dev_eth_wait_flags flags) {
    namespace gpu = softdpu::gpu;
    softdpu_gpu_queue* queue = gpu::ring_of(handle);
    if (queue == nullptr) return DOCA_ERROR_INVALID_VALUE;
    gpu::polled();
    const uint32_t goal = static_cast<uint32_t>(index) + 1;
    const bool pending =
        gpu::load(queue->failed) == 0 && !gpu::reached(gpu::load(queue->completed), goal);
    return pending && flags != DOCA_GPUNETIO_ETH_WAIT_FLAG_B ? DOCA_ERROR_AGAIN
                                                             : gpu::await_sends(queue, goal);
}

#endif
