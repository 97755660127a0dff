// For kernels: sync events. NVIDIA documents the handle but no calls on it, so these follow the
// names of the DPA's. Each has taken effect when it returns, and gives IO_FAILED once the event has
// stopped.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_SYNC_EVENT_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_SYNC_EVENT_CUH

#include <doca_sync_event.h>

#include <softdpu/gpu_device.cuh>

namespace softdpu {
namespace gpu {

__device__ inline doca_error_t ask_event(doca_gpu_dev_sync_event_t* event, softdpu_gpu_op op,
                                         uint64_t operand, uint64_t site) {
    if (event == nullptr) return DOCA_ERROR_INVALID_VALUE;
    softdpu_gpu_queue* queue = reinterpret_cast<softdpu_gpu_event*>(event)->requests;
    softdpu_gpu_work request = work(op, nullptr, 0, nullptr, 0, 0, site);
    request.source = operand;
    const uint32_t position = atomicAdd(&queue->reserved, 1U);
    const doca_error_t result = put(queue, position, request, op != SOFTDPU_GPU_EVENT_GET);
    if (result != DOCA_SUCCESS) return result;
    submit(queue, position + 1);
    return await(queue, queue->consumed, position + 1);
}

}  // namespace gpu
}  // namespace softdpu

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_sync_event_get(doca_gpu_dev_sync_event_t* event,
                                                         uint64_t* value) {
    namespace gpu = softdpu::gpu;
    if (value == nullptr) return DOCA_ERROR_INVALID_VALUE;
    gpu::polled();
    const doca_error_t result = gpu::ask_event(event, SOFTDPU_GPU_EVENT_GET, 0, SOFTDPU_GPU_SITE);
    if (result == DOCA_SUCCESS) *value = gpu::load(*event);
    return result;
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_sync_event_update_set(doca_gpu_dev_sync_event_t* event,
                                                                uint64_t value) {
    return softdpu::gpu::ask_event(event, SOFTDPU_GPU_EVENT_SET, value, SOFTDPU_GPU_SITE);
}

SOFTDPU_GPU_API doca_error_t doca_gpu_dev_sync_event_update_add(doca_gpu_dev_sync_event_t* event,
                                                                uint64_t value) {
    return softdpu::gpu::ask_event(event, SOFTDPU_GPU_EVENT_ADD, value, SOFTDPU_GPU_SITE);
}

/// Waits until the bits of the event that are in `mask` are greater than `value`.
SOFTDPU_GPU_API doca_error_t doca_gpu_dev_sync_event_wait_gt(doca_gpu_dev_sync_event_t* event,
                                                             uint64_t value, uint64_t mask) {
    namespace gpu = softdpu::gpu;
    for (const uint64_t site = SOFTDPU_GPU_SITE;; gpu::wait_a_little()) {
        const doca_error_t result = gpu::ask_event(event, SOFTDPU_GPU_EVENT_GET, 0, site);
        if (result != DOCA_SUCCESS || (gpu::load(*event) & mask) > value) return result;
    }
}

#endif
