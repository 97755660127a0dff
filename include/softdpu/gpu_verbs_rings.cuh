// What GPUNetIO Verbs' device calls are made of: requests in the card's format, and the counts by
// which threads share a ring. Each wait lets the block's other threads run.
#ifndef SOFTDPU_GPU_VERBS_RINGS_CUH
#define SOFTDPU_GPU_VERBS_RINGS_CUH

#include <errno.h>

#include <doca_gpunetio_verbs_def.h>
#include <softdpu/gpu_device.cuh>

namespace softdpu {
namespace gpu {
namespace verbs {

#ifdef __SOFTDPU_CUDA__

inline void attend(const softdpu_gpu_verbs_card& card, softdpu_gpu_verbs_event event,
                   uintptr_t site) {
    card.attend(card.handle, event, site);
}
inline void fence() {
    __sync_synchronize();
}
template <class T>
T look(const T& word) {
    cuda::look_at(&word, sizeof word);
    return load(word);
}

#else

__device__ inline void attend(const softdpu_gpu_verbs_card&, softdpu_gpu_verbs_event, uintptr_t) {}
__device__ inline void fence() {
    __threadfence_system();
}
template <class T>
__device__ T look(const T& word) {
    return load(word);
}

#endif

__device__ inline unsigned lane() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) %
           DOCA_GPUNETIO_VERBS_WARP_SIZE;
}

__device__ inline uint64_t swapped64(uint64_t word) {
    return uint64_t{swapped(static_cast<uint32_t>(word))} << 32 |
           swapped(static_cast<uint32_t>(word >> 32));
}

/// The type that CUDA's atomic functions take for a T.
template <class T, size_t bytes>
struct Native {
    typedef T Type;
};
template <class T>
struct Native<T, 8> {
    typedef unsigned long long Type;
};

// These two return what the count was.
__device__ inline uint64_t add(uint64_t& count, uint64_t more) {
    return atomicAdd(reinterpret_cast<unsigned long long*>(&count), more);
}
__device__ inline uint64_t raise(uint64_t& count, uint64_t goal) {
    const uint64_t seen = load(count);
    return seen >= goal ? seen : atomicMax(reinterpret_cast<unsigned long long*>(&count), goal);
}

// ---- Completions ----

__device__ inline mlx5_cqe64* entry_at(const doca_gpu_dev_verbs_cq* cq, uint64_t index) {
    return reinterpret_cast<mlx5_cqe64*>(cq->cqe_daddr +
                                         ((index & cq->cqe_mask) + 1) * cq->cqe_size) -
           1;
}

/// 0, -EIO for an entry that reports an error, or EBUSY if it is not there yet.
__device__ inline int look_for_entry(doca_gpu_dev_verbs_cq* cq, uint64_t index) {
    const uint64_t seen = load(cq->cqe_ci);
    if (index < seen) return 0;
    const uint8_t last = load(entry_at(cq, index)->op_own);
    const int kind = last >> DOCA_GPUNETIO_VERBS_MLX5_CQE_OPCODE_SHIFT;
    if (index >= seen + cq->cqe_num || kind == MLX5_CQE_INVALID ||
        (last & MLX5_CQE_OWNER_MASK) != ((index & cq->cqe_num) != 0 ? 1 : 0)) {
        attend(cq->softdpu_card, cq->softdpu_poll, 0);
        return EBUSY;
    }
    if (kind == MLX5_CQE_REQ_ERR || kind == MLX5_CQE_RESP_ERR) return -EIO;
    raise(cq->cqe_ci, index + 1);
    return 0;
}

__device__ inline int await_entry(doca_gpu_dev_verbs_cq* cq, uint64_t index, uintptr_t site) {
    int result = look_for_entry(cq, index);
    if (result != EBUSY) return result;
    store(cq->softdpu_site, uint64_t{site});
    store(cq->softdpu_awaited, index + 1);
    // The next entry is worth some looks, since a turn for each other thread takes far longer.
    for (unsigned looks = 1; (result = look_for_entry(cq, index)) == EBUSY; ++looks) {
        if (looks % 64 == 0 || index > load(cq->cqe_ci) + 2) wait_a_little();
    }
    worked();
    return result;
}

// ---- Sharing a ring ----

template <doca_gpu_dev_verbs_qp_type ring>
__device__ uint64_t reserve(doca_gpu_dev_verbs_qp* qp, uint32_t count, uint32_t options,
                            uintptr_t site) {
    const bool sends = ring == DOCA_GPUNETIO_VERBS_QP_SQ;
    const uint64_t first = add(sends ? qp->sq_rsvd_index : qp->rq_rsvd_index, count);
    const uint64_t size = sends ? qp->sq_wqe_num : qp->rq_wqe_num;
    if ((options & DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_SKIP_AVAILABILITY_CHECK) == 0 &&
        first + count > size)
        await_entry(sends ? &qp->cq_sq : &qp->cq_rq, first + count - 1 - size, site);
    return first;
}

/// Threads take turns at it, in the order of their places.
template <doca_gpu_dev_verbs_resource_sharing_mode mode, doca_gpu_dev_verbs_qp_type ring>
__device__ void mark_ready(doca_gpu_dev_verbs_qp* qp, uint64_t first, uint64_t end) {
    uint64_t& ready = ring == DOCA_GPUNETIO_VERBS_QP_SQ ? qp->sq_ready_index : qp->rq_ready_index;
    while (mode != DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_EXCLUSIVE && load(ready) != first)
        wait_a_little();
    store(ready, end);
    worked();
}

__device__ inline uint32_t record_of(uint64_t end) {
    return swapped(static_cast<uint32_t>(end) & DOCA_GPUNETIO_VERBS_WQE_PI_MASK);
}

__device__ inline uint64_t doorbell_of(const doca_gpu_dev_verbs_qp* qp, uint64_t end) {
    return uint64_t{qp->sq_num_shift8_be} << 32 |
           swapped((static_cast<uint32_t>(end) & DOCA_GPUNETIO_VERBS_WQE_PI_MASK)
                   << DOCA_GPUNETIO_VERBS_WQE_IDX_SHIFT);
}

__device__ inline void ring_doorbell(doca_gpu_dev_verbs_qp* qp, uint64_t end, uintptr_t site) {
    store(*qp->sq_db, doorbell_of(qp, end));
    attend(qp->softdpu_card, SOFTDPU_GPU_VERBS_SENT, site);
    worked();
}

/// Hands the card all before `end`, unless another thread already has.
template <doca_gpu_dev_verbs_nic_handler handler, doca_gpu_dev_verbs_qp_type ring>
__device__ void submit(doca_gpu_dev_verbs_qp* qp, uint64_t end, uint32_t options, uintptr_t site) {
    const bool sends = ring == DOCA_GPUNETIO_VERBS_QP_SQ;
    uint64_t& submitted = sends ? qp->sq_wqe_pi : qp->rq_wqe_pi;
    if ((options & DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_SKIP_DB_RINGING) != 0) return;
    fence();
    if ((handler != DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO ? handler : qp->nic_handler) ==
        DOCA_GPUNETIO_VERBS_NIC_HANDLER_CPU_PROXY) {
        raise(submitted, end);
        raise(sends ? *qp->sq_db : *qp->rq_db, end);
        return worked();
    }
    int& lock = sends ? qp->sq_lock : qp->rq_lock;
    while (atomicCAS(&lock, 0, 1) != 0) continue;
    const bool is_new = raise(submitted, end) < end;
    if (is_new) store(sends ? *qp->sq_dbrec : *qp->rq_dbrec, record_of(end));
    store(lock, 0);
    if (!is_new) return;
    if (sends) return ring_doorbell(qp, end, site);
    attend(qp->softdpu_card, SOFTDPU_GPU_VERBS_RECEIVES_POSTED, site);
    worked();
}

// ---- Requests ----

__device__ inline doca_gpu_dev_verbs_wqe* block_at(const doca_gpu_dev_verbs_qp* qp,
                                                   uint64_t index) {
    return reinterpret_cast<doca_gpu_dev_verbs_wqe*>(qp->sq_wqe_daddr) + (index & qp->sq_wqe_mask);
}

__device__ inline mlx5_wqe_data_seg* receive_at(const doca_gpu_dev_verbs_qp* qp, uint64_t index) {
    return reinterpret_cast<mlx5_wqe_data_seg*>(qp->rq_wqe_daddr +
                                                (index & qp->rq_wqe_mask) * qp->rcv_wqe_size);
}

__device__ inline void write_data(mlx5_wqe_data_seg* segment, uint64_t address, uint32_t key,
                                  uint32_t bytes) {
    segment->byte_count = swapped(bytes & ~uint32_t{MLX5_INLINE_SEG});
    segment->lkey = key;
    segment->addr = swapped64(address);
}

__device__ inline void write_receive(const doca_gpu_dev_verbs_qp* qp, mlx5_wqe_data_seg* entry,
                                     uint64_t address, uint32_t key, uint32_t bytes) {
    write_data(entry, address, key, bytes);
    if (qp->rcv_wqe_size > sizeof *entry) write_data(entry + 1, 0, swapped(MLX5_INVALID_LKEY), 0);
}

/// Writes one block, a segment at a time, and its control segment last.
class Request {
public:
    __device__ explicit Request(doca_gpu_dev_verbs_wqe* block) : block_(block) {}

    __device__ Request& remote(uint64_t address, uint32_t key) {
        return words(swapped64(address), key);
    }
    __device__ Request& data(uint64_t address, uint32_t key, uint32_t bytes) {
        write_data(&block_->dseg0 + segments_++, address, key, bytes);
        return *this;
    }
    __device__ Request& operands(uint64_t swap_or_add, uint64_t compare) {
        return words(swapped64(swap_or_add), swapped64(compare));
    }
    __device__ Request& awaited(uint32_t index, uint32_t cq) {
        return words(0, uint64_t{swapped(cq)} << 32 | swapped(index));
    }
    /// What does not fit the block is left out, and the card then refuses the request. `bytes` may
    /// be null, if the caller writes them later.
    __device__ Request& inlined(const void* bytes, uint32_t length) {
        uint8_t* segment = &block_->inl_data[16 * segments_];
        const uint32_t head = swapped(length | MLX5_INLINE_SEG);
        const uint32_t room = 60 - 16 * segments_;
        const uint32_t taken = length < room ? length : room;
        memcpy(segment, &head, sizeof head);
        if (bytes != nullptr) memcpy(segment + sizeof head, bytes, taken);
        segments_ += (taken + 4 + 15) / 16;
        return *this;
    }

    __device__ void finish(const doca_gpu_dev_verbs_qp* qp, uint64_t index, uint32_t opcode,
                           uint32_t flags = DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_UPDATE,
                           uint32_t immediate = 0) {
        const uint32_t count = segments_;
        const uint32_t place = (static_cast<uint32_t>(index) & DOCA_GPUNETIO_VERBS_WQE_PI_MASK)
                               << DOCA_GPUNETIO_VERBS_WQE_IDX_SHIFT;
        segments_ = 0;
        words(uint64_t{swapped(qp->sq_num_shift8 | count)} << 32 | swapped(place | opcode),
              uint64_t{immediate} << 32 | swapped(flags));
    }

private:
    __device__ Request& words(uint64_t first, uint64_t second) {
        const uint64_t both[] = {first, second};
        memcpy(&block_->inl_data[16 * segments_++], both, sizeof both);
        return *this;
    }

    doca_gpu_dev_verbs_wqe* block_;
    uint32_t segments_ = 1;
};

}  // namespace verbs
}  // namespace gpu
}  // namespace softdpu

#endif
