// Completion queues in kernels. The polls return 0, or -EIO for an entry that reports an error.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_CQ_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_CQ_CUH

#include <doca_gpunetio_dev_verbs_common.cuh>

__device__ inline doca_gpu_dev_verbs_cq* doca_gpu_dev_verbs_qp_get_cq_sq(
    doca_gpu_dev_verbs_qp* qp) {
    return &qp->cq_sq;
}
__device__ inline doca_gpu_dev_verbs_cq* doca_gpu_dev_verbs_qp_get_cq_rq(
    doca_gpu_dev_verbs_qp* qp) {
    return &qp->cq_rq;
}
template <doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
__device__ inline doca_gpu_dev_verbs_cq* doca_gpu_dev_verbs_qp_get_cq(doca_gpu_dev_verbs_qp* qp) {
    return ring == DOCA_GPUNETIO_VERBS_QP_SQ ? &qp->cq_sq : &qp->cq_rq;
}

/** Waits for the entry with `index`. That is a request's own only if all ask for a completion. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_qp_type = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API int doca_gpu_dev_verbs_poll_cq_at(doca_gpu_dev_verbs_cq* cq, uint64_t index) {
    return softdpu::gpu::verbs::await_entry(cq, index, SOFTDPU_GPU_SITE);
}

/** The same without waiting: EBUSY if the entry is not there yet. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_qp_type = DOCA_GPUNETIO_VERBS_QP_SQ>
__device__ inline int doca_gpu_dev_verbs_poll_one_cq_at(doca_gpu_dev_verbs_cq* cq, uint64_t index) {
    const int result = softdpu::gpu::verbs::look_for_entry(cq, index);
    if (result == EBUSY) softdpu::gpu::polled();
    return result;
}

/** Waits for `count` more entries. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_qp_type = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API int doca_gpu_dev_verbs_poll_cq(doca_gpu_dev_verbs_cq* cq, uint32_t count) {
    if (count == 0) return 0;
    return softdpu::gpu::verbs::await_entry(cq, softdpu::gpu::load(cq->cqe_ci) + count - 1,
                                            SOFTDPU_GPU_SITE);
}

__device__ inline uint32_t doca_gpu_dev_verbs_cqe_idx_inc_mask(uint32_t index, uint32_t more) {
    return (index + more) & DOCA_GPUNETIO_VERBS_CQE_CI_MASK;
}

/** Counts entries as read, and tells the card unless the queue ignores overruns. */
template <bool ignores_overrun>
__device__ inline uint32_t doca_gpu_dev_verbs_cq_update_dbrec(doca_gpu_dev_verbs_cq* cq,
                                                              uint32_t count) {
    const uint32_t consumed =
        static_cast<uint32_t>(softdpu::gpu::verbs::add(cq->cqe_ci, count) + count) &
        DOCA_GPUNETIO_VERBS_CQE_CI_MASK;
    if (!ignores_overrun) softdpu::gpu::store(*cq->dbrec, softdpu::gpu::swapped(consumed));
    return consumed;
}

// A queue pair with `cqe_inline` puts a message of up to 32 bytes into its completion.
__device__ inline uint8_t doca_gpu_dev_verbs_cqe_is_inline(const mlx5_cqe64* entry) {
    return (entry->op_own & MLX5_INLINE_SCATTER_32) != 0 ? 1 : 0;
}
__device__ inline uint8_t* doca_gpu_dev_verbs_cqe_get_inl_data(mlx5_cqe64* entry) {
    return reinterpret_cast<uint8_t*>(entry);
}
__device__ inline uint32_t doca_gpu_dev_verbs_cqe_get_bytes(const mlx5_cqe64* entry) {
    return softdpu::gpu::swapped(entry->byte_cnt);
}

#endif
