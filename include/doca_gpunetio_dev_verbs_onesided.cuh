// Writes, reads and signals in one call. Each gives a ticket to wait for, if it is asked to.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_ONESIDED_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_ONESIDED_CUH

#include <softdpu/gpu_verbs_operations.cuh>

// ---- Writing memory, or a value ----

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put(doca_gpu_dev_verbs_qp* qp,
                                            doca_gpu_dev_verbs_addr remote,
                                            doca_gpu_dev_verbs_addr local, size_t bytes,
                                            doca_gpu_dev_verbs_ticket_t* ticket,
                                            uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), nullptr,
        {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put(doca_gpu_dev_verbs_qp* qp,
                                            doca_gpu_dev_verbs_addr remote,
                                            doca_gpu_dev_verbs_addr local, size_t bytes,
                                            uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), nullptr,
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    class T,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_p(doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote,
                                          T value, doca_gpu_dev_verbs_ticket_t* ticket,
                                          uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing_value(remote, value), nullptr,
        {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    class T,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_p(doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote,
                                          T value, uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing_value(remote, value), nullptr,
        {nullptr, options, SOFTDPU_GPU_SITE});
}

// ---- A signal adds to the peer's 8 bytes, after the write. A warp's writes share one ----

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_signal(doca_gpu_dev_verbs_qp* qp,
                                               doca_gpu_dev_verbs_addr signal,
                                               doca_gpu_dev_verbs_addr old_signal, uint64_t added,
                                               doca_gpu_dev_verbs_ticket_t* ticket,
                                               uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::adding(signal, old_signal, added), nullptr,
        {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_signal(doca_gpu_dev_verbs_qp* qp,
                                               doca_gpu_dev_verbs_addr signal,
                                               doca_gpu_dev_verbs_addr old_signal, uint64_t added,
                                               uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::adding(signal, old_signal, added), nullptr,
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put_signal(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
    size_t bytes, doca_gpu_dev_verbs_addr signal, doca_gpu_dev_verbs_addr old_signal,
    uint64_t added, doca_gpu_dev_verbs_ticket_t* ticket, uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::adding(signal, old_signal, added);
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), &closing,
        {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_put_signal(doca_gpu_dev_verbs_qp* qp,
                                                   doca_gpu_dev_verbs_addr remote,
                                                   doca_gpu_dev_verbs_addr local, size_t bytes,
                                                   doca_gpu_dev_verbs_addr signal,
                                                   doca_gpu_dev_verbs_addr old_signal,
                                                   uint64_t added, uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::adding(signal, old_signal, added);
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing(remote, local, bytes), &closing,
        {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    class T, doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_p_signal(doca_gpu_dev_verbs_qp* qp,
                                                 doca_gpu_dev_verbs_addr remote, T value,
                                                 doca_gpu_dev_verbs_addr signal,
                                                 doca_gpu_dev_verbs_addr old_signal, uint64_t added,
                                                 doca_gpu_dev_verbs_ticket_t* ticket,
                                                 uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::adding(signal, old_signal, added);
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing_value(remote, value), &closing,
        {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    class T, doca_gpu_dev_verbs_signal_op,
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_p_signal(doca_gpu_dev_verbs_qp* qp,
                                                 doca_gpu_dev_verbs_addr remote, T value,
                                                 doca_gpu_dev_verbs_addr signal,
                                                 doca_gpu_dev_verbs_addr old_signal, uint64_t added,
                                                 uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::adding(signal, old_signal, added);
    softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::writing_value(remote, value), &closing,
        {nullptr, options, SOFTDPU_GPU_SITE});
}

// ---- Reading ----

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD,
    doca_gpu_dev_verbs_mcst_mode dumps = DOCA_GPUNETIO_VERBS_MCST_DISABLED,
    doca_gpu_dev_verbs_blocking_mode blocks = DOCA_GPUNETIO_VERBS_BLOCKING_MODE_DISABLED>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_get(doca_gpu_dev_verbs_qp* qp,
                                            doca_gpu_dev_verbs_addr remote,
                                            doca_gpu_dev_verbs_addr local, size_t bytes,
                                            doca_gpu_dev_verbs_addr dumped,
                                            doca_gpu_dev_verbs_ticket_t* ticket,
                                            uint32_t options = 0) {
    const auto closing = softdpu::gpu::verbs::dumping(dumped);
    const uint64_t last = softdpu::gpu::verbs::post<mode, handler, scope>(
        qp, softdpu::gpu::verbs::reading(remote, local, bytes),
        dumps == DOCA_GPUNETIO_VERBS_MCST_ENABLED ? &closing : nullptr,
        {ticket, options, SOFTDPU_GPU_SITE});
    if (blocks == DOCA_GPUNETIO_VERBS_BLOCKING_MODE_ENABLED)
        softdpu::gpu::verbs::await_entry(&qp->cq_sq, last, SOFTDPU_GPU_SITE);
}

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_mcst_mode dumps = DOCA_GPUNETIO_VERBS_MCST_DISABLED>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_get_wait(doca_gpu_dev_verbs_qp* qp,
                                                 doca_gpu_dev_verbs_addr dumped,
                                                 doca_gpu_dev_verbs_ticket_t ticket) {
    softdpu::gpu::verbs::await_visible<mode, handler, dumps>(qp, &qp->cq_sq, ticket, dumped,
                                                             SOFTDPU_GPU_SITE);
}

/** Waits for all that has been reserved. */
template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_mcst_mode dumps = DOCA_GPUNETIO_VERBS_MCST_DISABLED>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_get_wait(doca_gpu_dev_verbs_qp* qp,
                                                 doca_gpu_dev_verbs_addr dumped) {
    const uint64_t reserved = softdpu::gpu::load(qp->sq_rsvd_index);
    if (reserved != 0)
        softdpu::gpu::verbs::await_visible<mode, handler, dumps>(qp, &qp->cq_sq, reserved - 1,
                                                                 dumped, SOFTDPU_GPU_SITE);
}

#endif
