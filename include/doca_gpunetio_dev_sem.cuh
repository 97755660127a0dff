// For kernels: semaphores. Setting a status publishes the item's custom bytes.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_SEM_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_SEM_CUH

#include <softdpu/gpu_device.cuh>

__device__ inline doca_error_t doca_gpu_dev_semaphore_get_status(
    const doca_gpu_semaphore_gpu* semaphore, uint32_t index, doca_gpu_semaphore_status* status) {
    if (semaphore == nullptr || status == nullptr || index >= semaphore->items)
        return DOCA_ERROR_INVALID_VALUE;
    softdpu::gpu::polled();
    *status =
        static_cast<doca_gpu_semaphore_status>(softdpu::gpu::load(semaphore->statuses[index]));
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t doca_gpu_dev_semaphore_set_status(doca_gpu_semaphore_gpu* semaphore,
                                                                 uint32_t index,
                                                                 doca_gpu_semaphore_status status) {
    if (semaphore == nullptr || index >= semaphore->items) return DOCA_ERROR_INVALID_VALUE;
    softdpu::gpu::store<uint32_t>(semaphore->statuses[index], status);
    softdpu::gpu::worked();
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t doca_gpu_dev_semaphore_get_custom_info_addr(
    const doca_gpu_semaphore_gpu* semaphore, uint32_t index, void** info) {
    if (semaphore == nullptr || info == nullptr || index >= semaphore->items ||
        semaphore->info_bytes == 0)
        return DOCA_ERROR_INVALID_VALUE;
    *info = semaphore->info + uint64_t{index} * semaphore->info_bytes;
    return DOCA_SUCCESS;
}

#endif
