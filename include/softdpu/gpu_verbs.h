/* A queue pair of DOCA Verbs as kernels see it. Programs read its members, so those have NVIDIA's
 * names. It lies in memory that the host can reach too. */
#ifndef SOFTDPU_GPU_VERBS_H
#define SOFTDPU_GPU_VERBS_H

#include <stdbool.h>
#include <stdint.h>

/** Who hands requests to the card: the kernel, or a thread of the host for it. */
enum doca_gpu_dev_verbs_nic_handler {
    DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO = 0,
    DOCA_GPUNETIO_VERBS_NIC_HANDLER_CPU_PROXY = 1,
    DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_DB = 2,
    DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_BF = 6
};

enum softdpu_gpu_verbs_event {
    SOFTDPU_GPU_VERBS_SENT,
    SOFTDPU_GPU_VERBS_RECEIVES_POSTED,
    SOFTDPU_GPU_VERBS_POLLS_SENDS,
    SOFTDPU_GPU_VERBS_POLLS_RECEIVES
};

/** A kernel on the CPU does the card's work itself, through this. */
struct softdpu_gpu_verbs_card {
    void (*attend)(uint64_t handle, enum softdpu_gpu_verbs_event event, uintptr_t site);
    uint64_t handle;
};

struct doca_gpu_dev_verbs_cq {
    uint8_t* cqe_daddr;
    uint32_t* dbrec;
    uint64_t cqe_ci; /* Kernels have seen the entries before this one. */
    uint32_t cq_num;
    uint32_t cqe_num;
    uint32_t cqe_mask;
    uint8_t cqe_size;

    struct softdpu_gpu_verbs_card softdpu_card;
    enum softdpu_gpu_verbs_event softdpu_poll;
    uint64_t softdpu_awaited; /* How many entries the kernel that last began to wait needs. */
    uint64_t softdpu_site;    /* Its line. */
};

/* Each ring has three counts, which only grow: of the places that kernels have reserved, of those
 * that they have written, and of those that they have submitted. The last changes, and the doorbell
 * record with it, only under the ring's lock. With a proxy, they raise `*_db` in place of both. */
struct doca_gpu_dev_verbs_qp {
    uint64_t sq_rsvd_index;
    uint64_t sq_ready_index;
    uint64_t sq_wqe_pi;
    uint8_t* sq_wqe_daddr;
    uint32_t* sq_dbrec;
    uint64_t* sq_db;
    int sq_lock;
    uint16_t sq_wqe_num;
    uint16_t sq_wqe_mask;
    uint32_t sq_num;
    uint32_t sq_num_shift8;
    /* The second word of a control segment, for each number of segments. */
    uint32_t sq_num_shift8_be;
    uint32_t sq_num_shift8_be_1ds;
    uint32_t sq_num_shift8_be_2ds;
    uint32_t sq_num_shift8_be_3ds;
    uint32_t sq_num_shift8_be_4ds;
    uint32_t sq_num_shift8_be_5ds;

    uint64_t rq_rsvd_index;
    uint64_t rq_ready_index;
    uint64_t rq_wqe_pi;
    uint8_t* rq_wqe_daddr;
    uint32_t* rq_dbrec;
    uint64_t* rq_db;
    int rq_lock;
    uint16_t rq_wqe_num;
    uint16_t rq_wqe_mask;
    uint32_t rcv_wqe_size;

    struct doca_gpu_dev_verbs_cq cq_sq;
    struct doca_gpu_dev_verbs_cq cq_rq;
    enum doca_gpu_dev_verbs_nic_handler nic_handler;
    bool need_mcst; /* Never: what the card has written here is visible at once. */
    bool need_dump;

    struct softdpu_gpu_verbs_card softdpu_card;
};

#endif
