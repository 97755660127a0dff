/* DOCA Verbs' queues, from a kernel. A post writes a request into the queue's ring, and a commit
 * starts all that have been posted. Their results are DPA completions. */
#ifndef SOFTDPU_DOCA_DPA_DEV_VERBS_H
#define SOFTDPU_DOCA_DPA_DEV_VERBS_H

#include <doca_dpa_dev.h>
#include <softdpu/dpa_verbs_handles.h>

#ifdef __cplusplus
extern "C" {
#endif

enum doca_dpa_dev_verbs_send_wr_opcode {
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE = 0x8,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE_WITH_IMM = 0x9,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND = 0xa,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND_WITH_IMM = 0xb,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_READ = 0x10,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_CMP_SWAP = 0x11,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD = 0x12
};

enum doca_dpa_dev_verbs_send_wr_flags {
    DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED = 1,
    DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SOLICITED = 2
};

/** A queue does its requests in order here, whatever their fences. */
enum doca_dpa_dev_verbs_send_wr_fm {
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_INITIATOR_SMALL_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_STRONG_ORDERING_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_FENCE_AND_INITIATOR_SMALL_FENCE
};

struct doca_dpa_dev_verbs_sge {
    uint64_t addr;
    uint32_t length;
    uint32_t lkey;
};

/* Kernels fill these two through the calls below, and need set only what their opcode uses. */
struct doca_dpa_dev_verbs_send_wr {
    struct doca_dpa_dev_verbs_sge* sg_list;
    uint32_t sg_num_sge;
    uint32_t opcode;
    uint32_t send_flags;
    uint32_t fence_mode;
    uint32_t imm_data;
    uint32_t rdma_rkey;
    uint64_t rdma_remote_addr;
    uint64_t atomic_remote_addr;
    uint64_t atomic_compare_add;
    uint64_t atomic_swap;
    uint32_t atomic_rkey;
};

struct doca_dpa_dev_verbs_recv_wr {
    struct doca_dpa_dev_verbs_sge* sg_list;
    uint32_t sg_num_sge;
};

static inline void doca_dpa_dev_verbs_send_wr_set_sg_list(
    struct doca_dpa_dev_verbs_send_wr* request, struct doca_dpa_dev_verbs_sge* value) {
    request->sg_list = value;
}
static inline struct doca_dpa_dev_verbs_sge* doca_dpa_dev_verbs_send_wr_get_sg_list(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->sg_list;
}

static inline void doca_dpa_dev_verbs_send_wr_set_sg_num_sge(
    struct doca_dpa_dev_verbs_send_wr* request, uint32_t value) {
    request->sg_num_sge = value;
}
static inline uint32_t doca_dpa_dev_verbs_send_wr_get_sg_num_sge(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->sg_num_sge;
}

static inline void doca_dpa_dev_verbs_send_wr_set_opcode(
    struct doca_dpa_dev_verbs_send_wr* request, enum doca_dpa_dev_verbs_send_wr_opcode value) {
    request->opcode = value;
}
static inline enum doca_dpa_dev_verbs_send_wr_opcode doca_dpa_dev_verbs_send_wr_get_opcode(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return (enum doca_dpa_dev_verbs_send_wr_opcode)request->opcode;
}

static inline void doca_dpa_dev_verbs_send_wr_set_send_flags(
    struct doca_dpa_dev_verbs_send_wr* request, unsigned int value) {
    request->send_flags = value;
}
static inline unsigned int doca_dpa_dev_verbs_send_wr_get_send_flags(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->send_flags;
}

static inline void doca_dpa_dev_verbs_send_wr_set_fence_mode(
    struct doca_dpa_dev_verbs_send_wr* request, enum doca_dpa_dev_verbs_send_wr_fm value) {
    request->fence_mode = value;
}
static inline enum doca_dpa_dev_verbs_send_wr_fm doca_dpa_dev_verbs_send_wr_get_fence_mode(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return (enum doca_dpa_dev_verbs_send_wr_fm)request->fence_mode;
}

static inline void doca_dpa_dev_verbs_send_wr_set_imm_data(
    struct doca_dpa_dev_verbs_send_wr* request, uint32_t value) {
    request->imm_data = value;
}
static inline uint32_t doca_dpa_dev_verbs_send_wr_get_imm_data(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->imm_data;
}

static inline void doca_dpa_dev_verbs_send_wr_set_rdma_remote_addr(
    struct doca_dpa_dev_verbs_send_wr* request, uint64_t value) {
    request->rdma_remote_addr = value;
}
static inline uint64_t doca_dpa_dev_verbs_send_wr_get_rdma_remote_addr(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->rdma_remote_addr;
}

static inline void doca_dpa_dev_verbs_send_wr_set_rdma_rkey(
    struct doca_dpa_dev_verbs_send_wr* request, uint32_t value) {
    request->rdma_rkey = value;
}
static inline uint32_t doca_dpa_dev_verbs_send_wr_get_rdma_rkey(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->rdma_rkey;
}

static inline void doca_dpa_dev_verbs_send_wr_set_atomic_remote_addr(
    struct doca_dpa_dev_verbs_send_wr* request, uint64_t value) {
    request->atomic_remote_addr = value;
}
static inline uint64_t doca_dpa_dev_verbs_send_wr_get_atomic_remote_addr(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->atomic_remote_addr;
}

static inline void doca_dpa_dev_verbs_send_wr_set_atomic_rkey(
    struct doca_dpa_dev_verbs_send_wr* request, uint32_t value) {
    request->atomic_rkey = value;
}
static inline uint32_t doca_dpa_dev_verbs_send_wr_get_atomic_rkey(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->atomic_rkey;
}

static inline void doca_dpa_dev_verbs_send_wr_set_atomic_compare_add(
    struct doca_dpa_dev_verbs_send_wr* request, uint64_t value) {
    request->atomic_compare_add = value;
}
static inline uint64_t doca_dpa_dev_verbs_send_wr_get_atomic_compare_add(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->atomic_compare_add;
}

static inline void doca_dpa_dev_verbs_send_wr_set_atomic_swap(
    struct doca_dpa_dev_verbs_send_wr* request, uint64_t value) {
    request->atomic_swap = value;
}
static inline uint64_t doca_dpa_dev_verbs_send_wr_get_atomic_swap(
    const struct doca_dpa_dev_verbs_send_wr* request) {
    return request->atomic_swap;
}

static inline void doca_dpa_dev_verbs_recv_wr_set_sg_list(
    struct doca_dpa_dev_verbs_recv_wr* request, struct doca_dpa_dev_verbs_sge* value) {
    request->sg_list = value;
}
static inline struct doca_dpa_dev_verbs_sge* doca_dpa_dev_verbs_recv_wr_get_sg_list(
    const struct doca_dpa_dev_verbs_recv_wr* request) {
    return request->sg_list;
}

static inline void doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(
    struct doca_dpa_dev_verbs_recv_wr* request, uint32_t value) {
    request->sg_num_sge = value;
}
static inline uint32_t doca_dpa_dev_verbs_recv_wr_get_sg_num_sge(
    const struct doca_dpa_dev_verbs_recv_wr* request) {
    return request->sg_num_sge;
}

/* A post returns the counter that its completion will carry. The lightweight commits leave the
 * fence to the kernel; here they are the same as the others. */
DOCA_DPA_DEV_API uint32_t doca_dpa_dev_verbs_qp_post_send_wr(
    doca_dpa_dev_verbs_qp_t queue, struct doca_dpa_dev_verbs_send_wr* request);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_qp_commit_send(doca_dpa_dev_verbs_qp_t queue);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_qp_lw_commit_send(doca_dpa_dev_verbs_qp_t queue);

DOCA_DPA_DEV_API uint32_t doca_dpa_dev_verbs_qp_post_recv_wr(
    doca_dpa_dev_verbs_qp_t queue, struct doca_dpa_dev_verbs_recv_wr* request);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_qp_commit_recv(doca_dpa_dev_verbs_qp_t queue);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_qp_lw_commit_recv(doca_dpa_dev_verbs_qp_t queue);

DOCA_DPA_DEV_API uint32_t doca_dpa_dev_verbs_eth_sq_post_send_wr(
    doca_dpa_dev_verbs_eth_sq_t queue, struct doca_dpa_dev_verbs_send_wr* request);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_eth_sq_commit_send(doca_dpa_dev_verbs_eth_sq_t queue);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_eth_sq_lw_commit_send(doca_dpa_dev_verbs_eth_sq_t queue);

DOCA_DPA_DEV_API uint32_t doca_dpa_dev_verbs_eth_rq_post_recv_wr(
    doca_dpa_dev_verbs_eth_rq_t queue, struct doca_dpa_dev_verbs_recv_wr* request);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_eth_rq_commit_recv(doca_dpa_dev_verbs_eth_rq_t queue);
DOCA_DPA_DEV_API void doca_dpa_dev_verbs_eth_rq_lw_commit_recv(doca_dpa_dev_verbs_eth_rq_t queue);

#ifdef __cplusplus
}
#endif

#endif
