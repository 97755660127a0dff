/* Reading completions, writing requests, and ringing doorbells. */
#ifndef SOFTDPU_FLEXIO_DEV_QUEUE_ACCESS_H
#define SOFTDPU_FLEXIO_DEV_QUEUE_ACCESS_H

#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_queue_types.h>

#ifdef __cplusplus
extern "C" {
#endif

/** When a request gets a completion. */
enum flexio_cq_ce_mode {
    MLX5_CTRL_SEG_CE_CQE_ON_CQE_ERROR,
    MLX5_CTRL_SEG_CE_CQE_ON_FIRST_CQE_ERROR,
    MLX5_CTRL_SEG_CE_CQE_ALWAYS,
    MLX5_CTRL_SEG_CE_CQE_AND_EQE
};

typedef enum flexio_ctrl_seg {
    FLEXIO_CTRL_SEG_SEND_EN = 0,
    FLEXIO_CTRL_SEG_SEND_RC = 1,
    FLEXIO_CTRL_SEG_RDMA_WRITE = 4,
    FLEXIO_CTRL_SEG_RDMA_READ = 5,
    FLEXIO_CTRL_SEG_LSO = 6,
    FLEXIO_CTRL_SEG_NOP = 7,
    FLEXIO_CTRL_SEG_RDMA_WRITE_IMM = 8,
    FLEXIO_CTRL_SEG_ATOMIC_COMPARE_AND_SWAP = 11,
    FLEXIO_CTRL_SEG_ATOMIC_FETCH_AND_ADD = 12
} flexio_ctrl_seg_t;

#define FLEXIO_CTRL_SEG_TYPE_SEND_EN FLEXIO_CTRL_SEG_SEND_EN
#define FLEXIO_CTRL_SEG_TYPE_SEND_RC FLEXIO_CTRL_SEG_SEND_RC
#define FLEXIO_CTRL_SEG_TYPE_RDMA_WRITE FLEXIO_CTRL_SEG_RDMA_WRITE
#define FLEXIO_CTRL_SEG_TYPE_RDMA_READ FLEXIO_CTRL_SEG_RDMA_READ
#define FLEXIO_CTRL_SEG_TYPE_LSO FLEXIO_CTRL_SEG_LSO
#define FLEXIO_CTRL_SEG_TYPE_NOP FLEXIO_CTRL_SEG_NOP
#define FLEXIO_CTRL_SEG_TYPE_RDMA_WRITE_IMM FLEXIO_CTRL_SEG_RDMA_WRITE_IMM
#define FLEXIO_CTRL_SEG_TYPE_ATOMIC_COMPARE_AND_SWAP FLEXIO_CTRL_SEG_ATOMIC_COMPARE_AND_SWAP
#define FLEXIO_CTRL_SEG_TYPE_ATOMIC_FETCH_AND_ADD FLEXIO_CTRL_SEG_ATOMIC_FETCH_AND_ADD

#pragma GCC visibility push(default)

/** The card writes 0 on its first lap of the ring, 1 on its second, and so on. */
uint8_t flexio_dev_cqe_get_owner(struct flexio_dev_cqe64* cqe);
/** Tells the card how many entries the kernel has taken. */
flexio_dev_status_t flexio_dev_dbr_cq_set_ci(uint32_t* record, uint32_t consumed);
/** Gives the card the next entry of a receive ring. */
flexio_dev_status_t flexio_dev_dbr_rq_inc_pi(uint32_t* record);

/** Wakes the queue's handler as soon as it has more than `consumed` entries. */
flexio_dev_status_t flexio_dev_cq_arm(uint32_t consumed, uint32_t cq_number);
/** Starts the requests up to the block `produced`. */
flexio_dev_status_t flexio_dev_qp_sq_ring_db(uint16_t produced, uint32_t queue_number);
/** Not supported: there are no event queues. */
flexio_dev_status_t flexio_dev_eq_update_ci(uint32_t consumed, uint32_t eq_number);

#pragma GCC visibility pop

/* The older generation's calls have the thread's context as one more argument. */
#define SOFTDPU_FLEXIO_NEWER(call, index, number) (call)(index, number)
#define SOFTDPU_FLEXIO_OLDER(call, context, index, number) ((void)(context), (call)(index, number))
#define SOFTDPU_FLEXIO_FOURTH(first, second, third, fourth, ...) fourth
#define SOFTDPU_FLEXIO_EITHER(call, ...)                                              \
    SOFTDPU_FLEXIO_FOURTH(__VA_ARGS__, SOFTDPU_FLEXIO_OLDER, SOFTDPU_FLEXIO_NEWER, ~) \
    (call, __VA_ARGS__)
#define flexio_dev_cq_arm(...) SOFTDPU_FLEXIO_EITHER(flexio_dev_cq_arm, __VA_ARGS__)
#define flexio_dev_qp_sq_ring_db(...) SOFTDPU_FLEXIO_EITHER(flexio_dev_qp_sq_ring_db, __VA_ARGS__)
#define flexio_dev_eq_update_ci(...) SOFTDPU_FLEXIO_EITHER(flexio_dev_eq_update_ci, __VA_ARGS__)

#define SOFTDPU_FLEXIO_INLINE static inline __attribute__((always_inline, artificial))

/** 0 for a request, 2 for a received frame or message, 13 and 14 for their errors. */
SOFTDPU_FLEXIO_INLINE uint8_t flexio_dev_cqe_get_opcode(struct flexio_dev_cqe64* cqe) {
    return (uint8_t)(*(volatile uint8_t*)&cqe->op_own >> 4);
}

SOFTDPU_FLEXIO_INLINE uint32_t flexio_dev_cqe_get_byte_cnt(struct flexio_dev_cqe64* cqe) {
    return be32_to_cpu(cqe->byte_cnt);
}

SOFTDPU_FLEXIO_INLINE uint16_t flexio_dev_cqe_get_wqe_counter(struct flexio_dev_cqe64* cqe) {
    return be16_to_cpu(cqe->wqe_counter);
}

SOFTDPU_FLEXIO_INLINE uint32_t flexio_dev_cqe_get_qpn(struct flexio_dev_cqe64* cqe) {
    return be32_to_cpu(cqe->qpn) & 0xffffff;
}

SOFTDPU_FLEXIO_INLINE uint32_t flexio_dev_cqe_get_user_index(struct flexio_dev_cqe64* cqe) {
    return be32_to_cpu(cqe->srqn_uidx) & 0xffffff;
}

SOFTDPU_FLEXIO_INLINE void* flexio_dev_rwqe_get_addr(struct flexio_dev_wqe_rcv_data_seg* entry) {
    return (void*)(uintptr_t)be64_to_cpu(entry->addr); /* NOLINT(performance-no-int-to-ptr) */
}

/** Begins a request at the block `index`. Its type also fixes how many segments it has. */
SOFTDPU_FLEXIO_INLINE flexio_dev_status_t
flexio_dev_swqe_seg_ctrl_set(union flexio_dev_sqe_seg* segment, uint32_t index,
                             uint32_t queue_number, uint32_t completion, flexio_ctrl_seg_t type) {
    uint32_t opcode = 0x0a;
    uint32_t segments = 3;
    switch (type) {
        case FLEXIO_CTRL_SEG_SEND_EN: break;
        case FLEXIO_CTRL_SEG_SEND_RC: segments = 2; break;
        case FLEXIO_CTRL_SEG_RDMA_WRITE: opcode = 0x08; break;
        case FLEXIO_CTRL_SEG_RDMA_WRITE_IMM: opcode = 0x09; break;
        case FLEXIO_CTRL_SEG_RDMA_READ: opcode = 0x10; break;
        case FLEXIO_CTRL_SEG_LSO: opcode = 0x0e, segments = 4; break;
        case FLEXIO_CTRL_SEG_NOP: opcode = 0, segments = 1; break;
        case FLEXIO_CTRL_SEG_ATOMIC_COMPARE_AND_SWAP: opcode = 0x11, segments = 4; break;
        case FLEXIO_CTRL_SEG_ATOMIC_FETCH_AND_ADD: opcode = 0x12, segments = 4; break;
        default: return FLEXIO_DEV_STATUS_FAILED;
    }
    segment->ctrl.idx_opcode = cpu_to_be32((index & 0xffff) << 8 | opcode);
    segment->ctrl.qpn_ds = cpu_to_be32(queue_number << 8 | segments);
    segment->ctrl.signature_fm_ce_se = cpu_to_be32(completion << 2);
    segment->ctrl.general_id = 0;
    return FLEXIO_DEV_STATUS_SUCCESS;
}

/** `headers` are the first two of the inline bytes, or NULL. */
SOFTDPU_FLEXIO_INLINE flexio_dev_status_t
flexio_dev_swqe_seg_eth_set(union flexio_dev_sqe_seg* segment, uint16_t checksum_flags,
                            uint16_t mss, uint16_t header_bytes, const uint8_t* headers) {
    segment->eth.rsvd0 = 0;
    segment->eth.cs_swp_flags = cpu_to_be16(checksum_flags);
    segment->eth.mss = cpu_to_be16(mss);
    segment->eth.rsvd2 = 0;
    segment->eth.inline_hdr_bsz = cpu_to_be16(header_bytes);
    if (headers) {
        segment->eth.inline_hdrs[0] = headers[0];
        segment->eth.inline_hdrs[1] = headers[1];
    }
    return FLEXIO_DEV_STATUS_SUCCESS;
}

SOFTDPU_FLEXIO_INLINE flexio_dev_status_t flexio_dev_swqe_seg_mem_ptr_data_set(
    union flexio_dev_sqe_seg* segment, uint32_t length, uint32_t lkey, uint64_t address) {
    segment->mem_ptr_send_data.byte_count = cpu_to_be32(length);
    segment->mem_ptr_send_data.lkey = cpu_to_be32(lkey);
    segment->mem_ptr_send_data.addr = cpu_to_be64(address);
    return FLEXIO_DEV_STATUS_SUCCESS;
}

/** Copies the first 12 bytes at most. */
SOFTDPU_FLEXIO_INLINE flexio_dev_status_t flexio_dev_swqe_seg_inline_data_set(
    union flexio_dev_sqe_seg* segment, uint32_t length, const uint32_t* data) {
    uint32_t word = 0;
    segment->inline_send_data.byte_count = cpu_to_be32(length | 1U << 31);
    for (; word < 3 && 4 * word < length; ++word)
        segment->inline_send_data.data_and_padding[word] = data[word];
    return FLEXIO_DEV_STATUS_SUCCESS;
}

SOFTDPU_FLEXIO_INLINE flexio_dev_status_t
flexio_dev_swqe_seg_rdma_set(union flexio_dev_sqe_seg* segment, uint32_t rkey, uint64_t address) {
    segment->rdma.raddr = cpu_to_be64(address);
    segment->rdma.rkey = cpu_to_be32(rkey);
    segment->rdma.rsvd0 = 0;
    return FLEXIO_DEV_STATUS_SUCCESS;
}

SOFTDPU_FLEXIO_INLINE flexio_dev_status_t flexio_dev_swqe_seg_atomic_set(
    union flexio_dev_sqe_seg* segment, uint64_t swap_or_add, uint64_t compare) {
    segment->atomic.swap_or_add_data = cpu_to_be64(swap_or_add);
    segment->atomic.compare_data = cpu_to_be64(compare);
    return FLEXIO_DEV_STATUS_SUCCESS;
}

#ifdef __cplusplus
}
#endif

#endif
