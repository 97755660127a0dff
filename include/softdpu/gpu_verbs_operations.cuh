// The high-level calls of GPUNetIO Verbs all reserve places, write them, mark them ready and
// submit.
#ifndef SOFTDPU_GPU_VERBS_OPERATIONS_CUH
#define SOFTDPU_GPU_VERBS_OPERATIONS_CUH

#include <doca_gpunetio_dev_verbs_qp.cuh>

namespace softdpu {
namespace gpu {
namespace verbs {

/// One request, or several if it moves more than one can.
struct Operation {
    uint32_t opcode;
    doca_gpu_dev_verbs_addr remote;
    doca_gpu_dev_verbs_addr local;
    uint64_t bytes;
    const void* inline_bytes;
    uint64_t operand;

    __device__ uint32_t requests() const {
        const bool splits = opcode == DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE ||
                            opcode == DOCA_GPUNETIO_MLX5_OPCODE_RDMA_READ;
        return splits && bytes != 0
                   ? static_cast<uint32_t>((bytes - 1) >>
                                           DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE_SHIFT) +
                         1
                   : 1;
    }

    __device__ void write(doca_gpu_dev_verbs_qp* qp, uint64_t index, uint32_t part,
                          uint32_t parts) const {
        const uint64_t done = uint64_t{part} << DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE_SHIFT;
        const uint32_t length = static_cast<uint32_t>(
            part + 1 < parts ? DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE : bytes - done);
        Request request(block_at(qp, index));
        if (opcode == DOCA_GPUNETIO_MLX5_OPCODE_WAIT) {
            request.awaited(static_cast<uint32_t>(operand), remote.key);
        } else {
            if (opcode != DOCA_GPUNETIO_MLX5_OPCODE_SEND &&
                opcode != DOCA_GPUNETIO_MLX5_OPCODE_DUMP)
                request.remote(remote.addr + done, remote.key);
            if (opcode == DOCA_GPUNETIO_MLX5_OPCODE_ATOMIC_FA) request.operands(operand, 0);
            if (inline_bytes != nullptr) {
                request.inlined(inline_bytes, length);
            } else if (length != 0) {
                request.data(local.addr + done, local.key, length);
            }
        }
        request.finish(qp, index, opcode);
    }
};

__device__ inline Operation writing(doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
                                    size_t bytes) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE, remote, local, bytes, nullptr, 0};
}
template <class T>
__device__ Operation writing_value(doca_gpu_dev_verbs_addr remote, const T& value) {
    static_assert(sizeof value <= DOCA_GPUNETIO_VERBS_MAX_INLINE_SIZE,
                  "the value does not fit a request");
    return {DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE, remote, {}, sizeof value, &value, 0};
}
__device__ inline Operation reading(doca_gpu_dev_verbs_addr remote, doca_gpu_dev_verbs_addr local,
                                    size_t bytes) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_RDMA_READ, remote, local, bytes, nullptr, 0};
}
__device__ inline Operation sending(doca_gpu_dev_verbs_addr local, size_t bytes) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_SEND, {}, local, bytes, nullptr, 0};
}
__device__ inline Operation adding(doca_gpu_dev_verbs_addr remote,
                                   doca_gpu_dev_verbs_addr old_value, uint64_t value) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_ATOMIC_FA, remote, old_value, sizeof value, nullptr, value};
}
__device__ inline Operation dumping(doca_gpu_dev_verbs_addr local) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_DUMP, {}, local, 1, nullptr, 0};
}
__device__ inline Operation awaiting(const doca_gpu_dev_verbs_cq& cq, uint64_t index) {
    return {DOCA_GPUNETIO_MLX5_OPCODE_WAIT, {0, cq.cq_num}, {}, 0, nullptr, index};
}

struct Call {
    doca_gpu_dev_verbs_ticket_t* ticket;  ///< It may be null.
    uint32_t options;
    uintptr_t site;
};

/// The places of one call. Its leader, which in a warp is the first lane, reserves and submits all.
template <doca_gpu_dev_verbs_resource_sharing_mode mode, doca_gpu_dev_verbs_nic_handler handler,
          doca_gpu_dev_verbs_exec_scope scope, doca_gpu_dev_verbs_qp_type ring>
class Places {
public:
    static constexpr bool in_warp = scope == DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP;

    /// `each` for every caller, and then `shared` for all.
    __device__ Places(doca_gpu_dev_verbs_qp* qp, uint32_t each, uint32_t shared, const Call& call)
        : qp_(qp),
          call_(call),
          count_(each * (in_warp ? DOCA_GPUNETIO_VERBS_WARP_SIZE : 1) + shared),
          each_(each) {
        if (leads()) first_ = reserve<ring>(qp, count_, call.options, call.site);
        if (in_warp)
            first_ = __shfl_sync(DOCA_GPUNETIO_VERBS_WARP_FULL_MASK,
                                 static_cast<unsigned long long>(first_), 0);
    }

    __device__ static bool leads() { return !in_warp || lane() == 0; }
    __device__ uint64_t own() const { return first_ + (in_warp ? lane() * each_ : 0); }
    __device__ uint64_t last() const { return first_ + count_ - 1; }

    __device__ void hand_over(uint64_t ticket) const {
        if (in_warp) __syncwarp();
        if (leads()) {
            mark_ready<mode, ring>(qp_, first_, last() + 1);
            submit<handler, ring>(qp_, last() + 1, call_.options, call_.site);
        }
        if (in_warp) __syncwarp();
        if (call_.ticket != nullptr) *call_.ticket = ticket;
    }

private:
    doca_gpu_dev_verbs_qp* qp_;
    Call call_;
    uint32_t count_;
    uint32_t each_;
    uint64_t first_ = 0;
};

/// Posts `operation` for each caller, and then `closing`, if there is one, once. Returns the last
/// place of all.
template <doca_gpu_dev_verbs_resource_sharing_mode mode, doca_gpu_dev_verbs_nic_handler handler,
          doca_gpu_dev_verbs_exec_scope scope>
__device__ uint64_t post(doca_gpu_dev_verbs_qp* qp, const Operation& operation,
                         const Operation* closing, const Call& call) {
    const uint32_t parts = scope == DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP ? 1 : operation.requests();
    const Places<mode, handler, scope, DOCA_GPUNETIO_VERBS_QP_SQ> places(
        qp, parts, closing != nullptr ? 1 : 0, call);
    for (uint32_t part = 0; part < parts; ++part)
        operation.write(qp, places.own() + part, part, parts);
    if (closing != nullptr && places.leads()) closing->write(qp, places.last(), 0, 1);
    places.hand_over(closing != nullptr ? places.last() : places.own() + parts - 1);
    return places.last();
}

/// Waits for a completion, and with `dumps` for that of a dump request after it.
template <doca_gpu_dev_verbs_resource_sharing_mode mode, doca_gpu_dev_verbs_nic_handler handler,
          doca_gpu_dev_verbs_mcst_mode dumps>
__device__ void await_visible(doca_gpu_dev_verbs_qp* qp, doca_gpu_dev_verbs_cq* cq, uint64_t ticket,
                              doca_gpu_dev_verbs_addr dumped, uintptr_t site) {
    await_entry(cq, ticket, site);
    if (dumps == DOCA_GPUNETIO_VERBS_MCST_DISABLED) return;
    await_entry(&qp->cq_sq,
                post<mode, handler, DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD>(
                    qp, dumping(dumped), nullptr, {nullptr, 0, site}),
                site);
}

}  // namespace verbs
}  // namespace gpu
}  // namespace softdpu

/** Waits for one request. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_nic_handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_wait(doca_gpu_dev_verbs_qp* qp,
                                             doca_gpu_dev_verbs_ticket_t ticket) {
    softdpu::gpu::verbs::await_entry(&qp->cq_sq, ticket, SOFTDPU_GPU_SITE);
}

template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_nic_handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_wait(doca_gpu_dev_verbs_qp* qp,
                                             const doca_gpu_dev_verbs_ticket_t* ticket) {
    softdpu::gpu::verbs::await_entry(&qp->cq_sq, *ticket, SOFTDPU_GPU_SITE);
}

/** Waits for all that has been reserved. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_nic_handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO>
SOFTDPU_GPU_API void doca_gpu_dev_verbs_wait(doca_gpu_dev_verbs_qp* qp) {
    const uint64_t reserved = softdpu::gpu::load(qp->sq_rsvd_index);
    if (reserved != 0) softdpu::gpu::verbs::await_entry(&qp->cq_sq, reserved - 1, SOFTDPU_GPU_SITE);
}

/** A queue pair's writes and signals already take effect in order. */
template <doca_gpu_dev_verbs_resource_sharing_mode = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU,
          doca_gpu_dev_verbs_nic_handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO>
__device__ inline void doca_gpu_dev_verbs_fence(doca_gpu_dev_verbs_qp* /*qp*/) {}

#endif
