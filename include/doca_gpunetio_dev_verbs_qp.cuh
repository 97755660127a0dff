// Queue pairs in kernels, a step at a time: reserve places, prepare requests in them, mark those
// ready, and submit. Keys are big-endian.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_QP_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_QP_CUH

#include <doca_gpunetio_dev_verbs_cq.cuh>

// ---- Places ----

/** Returns the first. It waits until the requests that had those places have completed. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API uint64_t doca_gpu_dev_verbs_reserve_wq_slots(doca_gpu_dev_verbs_qp* qp,
                                                             uint32_t count, uint32_t options = 0) {
    return softdpu::gpu::verbs::reserve<ring>(qp, count, options, SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_wait_until_slot_available(doca_gpu_dev_verbs_qp* qp,
                                                                  uint64_t index) {
    const uint64_t size = ring == DOCA_GPUNETIO_VERBS_QP_SQ ? qp->sq_wqe_num : qp->rq_wqe_num;
    if (index >= size)
        softdpu::gpu::verbs::await_entry(doca_gpu_dev_verbs_qp_get_cq<ring>(qp), index - size,
                                         SOFTDPU_GPU_SITE);
}

__device__ inline doca_gpu_dev_verbs_wqe* doca_gpu_dev_verbs_get_wqe_ptr(doca_gpu_dev_verbs_qp* qp,
                                                                         uint16_t index) {
    return softdpu::gpu::verbs::block_at(qp, index);
}
__device__ inline mlx5_wqe_data_seg* doca_gpu_dev_verbs_get_rwqe_ptr(doca_gpu_dev_verbs_qp* qp,
                                                                     uint16_t index) {
    return softdpu::gpu::verbs::receive_at(qp, index);
}

/** It waits until all earlier places are ready. */
template <
    doca_gpu_dev_verbs_resource_sharing_mode mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
    doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
__device__ inline void doca_gpu_dev_verbs_mark_wqes_ready(doca_gpu_dev_verbs_qp* qp, uint64_t first,
                                                          uint64_t last) {
    softdpu::gpu::verbs::mark_ready<mode, ring>(qp, first, last + 1);
}

// ---- Handing requests to the card. `end` is the place after the last ----

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU,
          doca_gpu_dev_verbs_nic_handler handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
          doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_submit(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                               uint32_t options = 0) {
    softdpu::gpu::verbs::submit<handler, ring>(qp, end, options, SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU,
          doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_submit_db(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                                  uint32_t options = 0) {
    softdpu::gpu::verbs::submit<DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_DB, ring>(qp, end, options,
                                                                                 SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_submit_proxy(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                                     uint32_t options = 0) {
    softdpu::gpu::verbs::submit<DOCA_GPUNETIO_VERBS_NIC_HANDLER_CPU_PROXY,
                                DOCA_GPUNETIO_VERBS_QP_SQ>(qp, end, options, SOFTDPU_GPU_SITE);
}

/** BlueFlame sends the last request along with the doorbell. Here it goes by way of the ring. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU,
          uint32_t /*options*/ = 0>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_submit_bf(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                                  const doca_gpu_dev_verbs_wqe* last,
                                                  uint32_t options = 0) {
    doca_gpu_dev_verbs_wqe* place = softdpu::gpu::verbs::block_at(qp, end - 1);
    if (place != last) memcpy(place, last, sizeof *last);
    softdpu::gpu::verbs::submit<DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_DB,
                                DOCA_GPUNETIO_VERBS_QP_SQ>(qp, end, options, SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU>
__device__ inline void doca_gpu_dev_verbs_submit_bf_warp(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                                         const doca_gpu_dev_verbs_wqe* last,
                                                         uint32_t options = 0) {
    __syncwarp();
    if (softdpu::gpu::verbs::lane() == 0) doca_gpu_dev_verbs_submit_bf(qp, end, last, options);
    __syncwarp();
}

// The two halves of a submission, for a kernel that does its own locking.
template <doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU,
          doca_gpu_dev_verbs_qp_type ring = DOCA_GPUNETIO_VERBS_QP_SQ>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_update_dbr(doca_gpu_dev_verbs_qp* qp, uint32_t end,
                                                   uint32_t /*options*/ = 0) {
    softdpu::gpu::store(ring == DOCA_GPUNETIO_VERBS_QP_SQ ? *qp->sq_dbrec : *qp->rq_dbrec,
                        softdpu::gpu::verbs::record_of(end));
    if (ring == DOCA_GPUNETIO_VERBS_QP_RQ)
        softdpu::gpu::verbs::attend(qp->softdpu_card, SOFTDPU_GPU_VERBS_RECEIVES_POSTED,
                                    SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_sync_scope = DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_ring_db(doca_gpu_dev_verbs_qp* qp, uint64_t end,
                                                uint32_t /*options*/ = 0) {
    softdpu::gpu::verbs::ring_doorbell(qp, end, SOFTDPU_GPU_SITE);
}

__device__ inline uint32_t doca_gpu_dev_verbs_prepare_dbr(uint32_t end) {
    return softdpu::gpu::verbs::record_of(end);
}
__device__ inline uint64_t doca_gpu_dev_verbs_prepare_db(doca_gpu_dev_verbs_qp* qp, uint64_t end) {
    return softdpu::gpu::verbs::doorbell_of(qp, end);
}

// ---- Preparing requests ----

__device__ inline void doca_gpu_dev_verbs_store_wqe_seg(uint64_t* segment, const uint64_t* value) {
    memcpy(segment, value, 16);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_nop(doca_gpu_dev_verbs_qp* qp,
                                                          doca_gpu_dev_verbs_wqe* wqe,
                                                          uint16_t index,
                                                          doca_gpu_dev_verbs_wqe_ctrl_flags flags) {
    softdpu::gpu::verbs::Request(wqe).finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_NOP, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_write(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index, uint32_t opcode,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint32_t immediate, uint64_t remote,
    uint32_t remote_key, uint64_t address, uint32_t key, uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .data(address, key, bytes)
        .finish(qp, index, opcode, flags, immediate);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_write(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index, uint32_t opcode,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint32_t immediate, uint64_t remote,
    uint32_t remote_key, uint64_t address, uint32_t key, uint32_t bytes, uint64_t second_address,
    uint32_t second_key, uint32_t second_bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .data(address, key, bytes)
        .data(second_address, second_key, second_bytes)
        .finish(qp, index, opcode, flags, immediate);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_write_inl(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t remote, uint32_t remote_key, uint64_t address,
    uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .inlined(reinterpret_cast<const void*>(address), bytes)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE, flags);
}

// The same in two steps.
__device__ inline void doca_gpu_dev_verbs_prepare_inl_rdma_write_wqe_header(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t remote, uint32_t remote_key, uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .inlined(nullptr, bytes)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE, flags);
}

template <class T>
__device__ inline void doca_gpu_dev_verbs_prepare_inl_rdma_write_wqe_data(
    doca_gpu_dev_verbs_qp* /*qp*/, doca_gpu_dev_verbs_wqe* wqe, T value) {
    static_assert(sizeof value <= DOCA_GPUNETIO_VERBS_MAX_INLINE_SIZE,
                  "the value does not fit a request");
    memcpy(&wqe->inl_data[sizeof *wqe - DOCA_GPUNETIO_VERBS_MAX_INLINE_SIZE], &value, sizeof value);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_read(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t remote, uint32_t remote_key, uint64_t address,
    uint32_t key, uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .data(address, key, bytes)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_RDMA_READ, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_read(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t remote, uint32_t remote_key, uint64_t address,
    uint32_t key, uint32_t bytes, uint64_t second_address, uint32_t second_key,
    uint32_t second_bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .data(address, key, bytes)
        .data(second_address, second_key, second_bytes)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_RDMA_READ, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_atomic(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index, uint32_t opcode,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t remote, uint32_t remote_key, uint64_t address,
    uint32_t key, uint32_t bytes, uint64_t compare_or_add, uint64_t swap) {
    softdpu::gpu::verbs::Request(wqe)
        .remote(remote, remote_key)
        .operands(opcode == DOCA_GPUNETIO_MLX5_OPCODE_ATOMIC_FA ? compare_or_add : swap,
                  compare_or_add)
        .data(address, key, bytes)
        .finish(qp, index, opcode, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_send(doca_gpu_dev_verbs_qp* qp,
                                                           doca_gpu_dev_verbs_wqe* wqe,
                                                           uint16_t index, uint32_t opcode,
                                                           doca_gpu_dev_verbs_wqe_ctrl_flags flags,
                                                           uint32_t immediate, uint64_t address,
                                                           uint32_t key, uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .data(address, key, bytes)
        .finish(qp, index, opcode, flags, immediate);
}

/** It holds the queue until the completion queue `cq_number` has written the entry `awaited`. */
__device__ inline void doca_gpu_dev_verbs_wqe_prepare_wait(doca_gpu_dev_verbs_qp* qp,
                                                           doca_gpu_dev_verbs_wqe* wqe,
                                                           uint16_t index,
                                                           doca_gpu_dev_verbs_wqe_ctrl_flags flags,
                                                           uint32_t awaited, uint32_t cq_number) {
    softdpu::gpu::verbs::Request(wqe)
        .awaited(awaited, cq_number)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_WAIT, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_dump(
    doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_wqe* wqe, uint16_t index,
    doca_gpu_dev_verbs_wqe_ctrl_flags flags, uint64_t address, uint32_t key, uint32_t bytes) {
    softdpu::gpu::verbs::Request(wqe)
        .data(address, key, bytes)
        .finish(qp, index, DOCA_GPUNETIO_MLX5_OPCODE_DUMP, flags);
}

__device__ inline void doca_gpu_dev_verbs_wqe_prepare_recv(doca_gpu_dev_verbs_qp* qp,
                                                           mlx5_wqe_data_seg* entry,
                                                           uint64_t address, uint32_t key,
                                                           uint32_t bytes) {
    softdpu::gpu::verbs::write_receive(qp, entry, address, key, bytes);
}

#endif
