// A counter says that an operation has completed here: a companion queue pair waits for its
// completion, and then adds to 8 bytes of its own peer's. A warp's operations share one.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_COUNTER_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_COUNTER_CUH

#include <softdpu/gpu_verbs_operations.cuh>

namespace softdpu {
namespace gpu {
namespace verbs {

template <doca_gpu_dev_verbs_resource_sharing_mode mode, doca_gpu_dev_verbs_nic_handler handler,
          doca_gpu_dev_verbs_exec_scope scope>
__device__ void post_counted(doca_gpu_dev_verbs_qp* qp, const Operation& operation,
                             const Operation* closing, doca_gpu_dev_verbs_qp* companion,
                             const Operation& counting, const Call& call) {
    const uint64_t last = post<mode, handler, scope>(qp, operation, closing, call);
    if (scope == DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD || lane() == 0)
        post<mode, handler, DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>(
            companion, awaiting(qp->cq_sq, last), &counting, call);
    if (scope == DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP) __syncwarp();
}

}  // namespace verbs
}  // namespace gpu
}  // namespace softdpu

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put_counter(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
    size_t bytes, doca_gpu_dev_verbs_qp* companion, doca_gpu_dev_verbs_addr counter,
    doca_gpu_dev_verbs_addr old_count, uint64_t counted, uint32_t options = 0) {
    softdpu::gpu::verbs::post_counted<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), nullptr, companion,
        softdpu::gpu::verbs::adding(counter, old_count, counted),
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    class T,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_p_counter(doca_gpu_dev_verbs_qp* qp,
                                                  doca_gpu_dev_verbs_addr remote, T value,
                                                  doca_gpu_dev_verbs_qp* companion,
                                                  doca_gpu_dev_verbs_addr counter,
                                                  doca_gpu_dev_verbs_addr old_count,
                                                  uint64_t counted, uint32_t options = 0) {
    softdpu::gpu::verbs::post_counted<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing_value(remote, value), nullptr, companion,
        softdpu::gpu::verbs::adding(counter, old_count, counted),
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_get_counter(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
    size_t bytes, doca_gpu_dev_verbs_qp* companion, doca_gpu_dev_verbs_addr counter,
    doca_gpu_dev_verbs_addr old_count, uint64_t counted, uint32_t options = 0) {
    softdpu::gpu::verbs::post_counted<mode, handler, scope>(
        qp, softdpu::gpu::verbs::reading(remote, local, bytes), nullptr, companion,
        softdpu::gpu::verbs::adding(counter, old_count, counted),
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_signal_counter(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr signal, doca_gpu_dev_verbs_addr old_signal,
    uint64_t added, doca_gpu_dev_verbs_qp* companion, doca_gpu_dev_verbs_addr counter,
    doca_gpu_dev_verbs_addr old_count, uint64_t counted, uint32_t options = 0) {
    softdpu::gpu::verbs::post_counted<mode, handler, scope>(
        qp, softdpu::gpu::verbs::adding(signal, old_signal, added), nullptr, companion,
        softdpu::gpu::verbs::adding(counter, old_count, counted),
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put_signal_counter(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
    size_t bytes, doca_gpu_dev_verbs_addr signal, doca_gpu_dev_verbs_addr old_signal,
    uint64_t added, doca_gpu_dev_verbs_qp* companion, doca_gpu_dev_verbs_addr counter,
    doca_gpu_dev_verbs_addr old_count, uint64_t counted, uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::adding(signal, old_signal, added);
    softdpu::gpu::verbs::post_counted<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), &closing, companion,
        softdpu::gpu::verbs::adding(counter, old_count, counted),
        {nullptr, options, SOFTDPU_GPU_SITE});
}

#endif
