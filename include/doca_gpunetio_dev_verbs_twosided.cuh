// Sends and receives in one call.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_TWOSIDED_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_TWOSIDED_CUH

#include <softdpu/gpu_verbs_operations.cuh>

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_send(doca_gpu_dev_verbs_qp* qp,
                                             doca_gpu_dev_verbs_addr local, size_t bytes,
                                             doca_gpu_dev_verbs_ticket_t* ticket,
                                             uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(qp, softdpu::gpu::verbs::sending(local, bytes),
                                                    nullptr, {ticket, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_send(doca_gpu_dev_verbs_qp* qp,
                                             doca_gpu_dev_verbs_addr local, size_t bytes,
                                             uint32_t options = 0) {
    softdpu::gpu::verbs::post<mode, handler, scope>(qp, softdpu::gpu::verbs::sending(local, bytes),
                                                    nullptr, {nullptr, options, SOFTDPU_GPU_SITE});
}

template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_exec_scope scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_recv(doca_gpu_dev_verbs_qp* qp,
                                             doca_gpu_dev_verbs_addr local, size_t bytes,
                                             doca_gpu_dev_verbs_ticket_t* ticket = nullptr) {
    const softdpu::gpu::verbs::Places<mode, handler, scope, DOCA_GPUNETIO_VERBS_QP_RQ> places(
        qp, 1, 0, {ticket, 0, SOFTDPU_GPU_SITE});
    softdpu::gpu::verbs::write_receive(qp, softdpu::gpu::verbs::receive_at(qp, places.own()),
                                       local.addr, local.key, static_cast<uint32_t>(bytes));
    places.hand_over(places.own());
}

/** Waits for one receive, and gives its completion if `entry` is not null. */
template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_mcst_mode dumps = DOCA_GPUNETIO_VERBS_MCST_DISABLED>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_recv_wait(doca_gpu_dev_verbs_qp* qp,
                                                  doca_gpu_dev_verbs_addr dumped,
                                                  const doca_gpu_dev_verbs_ticket_t* ticket,
                                                  mlx5_cqe64** entry = nullptr) {
    softdpu::gpu::verbs::await_visible<mode, handler, dumps>(qp, &qp->cq_rq, *ticket, dumped,
                                                             SOFTDPU_GPU_SITE);
    if (entry != nullptr) *entry = softdpu::gpu::verbs::entry_at(&qp->cq_rq, *ticket);
}

/** The same for the last receive that has been posted. */
template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
    doca_gpu_dev_verbs_mcst_mode dumps = DOCA_GPUNETIO_VERBS_MCST_DISABLED>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_recv_wait(doca_gpu_dev_verbs_qp* qp,
                                                  doca_gpu_dev_verbs_addr dumped,
                                                  mlx5_cqe64** entry = nullptr) {
    const uint64_t reserved = softdpu::gpu::load(qp->rq_rsvd_index);
    if (reserved == 0) return;
    softdpu::gpu::verbs::await_visible<mode, handler, dumps>(qp, &qp->cq_rq, reserved - 1, dumped,
                                                             SOFTDPU_GPU_SITE);
    if (entry != nullptr) *entry = softdpu::gpu::verbs::entry_at(&qp->cq_rq, reserved - 1);
}

/** Release 3.1's form. It would dump only where `need_mcst` says so. */
template <doca_gpu_dev_verbs_exec_scope = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_wait_recv(doca_gpu_dev_verbs_qp* qp,
                                                  doca_gpu_dev_verbs_ticket_t ticket,
                                                  doca_gpu_dev_verbs_addr /*dumped*/) {
    softdpu::gpu::verbs::await_entry(&qp->cq_rq, ticket, SOFTDPU_GPU_SITE);
}

#endif
