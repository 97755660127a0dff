/* The entries of the card's rings, as kernels see them. */
#ifndef SOFTDPU_FLEXIO_DEV_QUEUE_TYPES_H
#define SOFTDPU_FLEXIO_DEV_QUEUE_TYPES_H

#include <libflexio-dev/flexio_dev_endianity.h>

/** A block of a send ring holds 4 segments. */
#define LOG_SQE_NUM_SEGS 2

struct flexio_dev_cqe64 {
    __be32 rsvd00[5];
    __be16 csum_ok;
    uint8_t rsvd22[2];
    __be32 rsvd24[2];
    __be32 srqn_uidx;
    __be32 imm_inval_pkey;
    __be32 rsvd40;
    __be32 byte_cnt;
    __be32 rsvd48;
    uint8_t hw_err_syndrome;
    uint8_t rsvd50;
    uint8_t vendor_err_synd;
    uint8_t syndrome;
    __be32 qpn; /* Under a send's opcode. */
    __be16 wqe_counter;
    uint8_t signature;
    uint8_t op_own;
} __attribute__((aligned(8)));

struct flexio_dev_eqe {
    uint8_t rsvd00;
    uint8_t type;
    uint8_t rsvd02;
    uint8_t sub_type;
    uint8_t rsvd04[28];
    union {
        struct {
            __be32 rsvd00[6];
            __be32 cqn;
        } cq_comp;
    } event_data;
    uint8_t rsvd3c[2];
    uint8_t signature;
    uint8_t owner;
} __attribute__((aligned(8)));

struct flexio_dev_wqe_rcv_data_seg {
    __be32 byte_count;
    __be32 lkey;
    __be64 addr;
};

struct flexio_dev_wqe_ctrl_seg {
    __be32 idx_opcode;
    __be32 qpn_ds;
    __be32 signature_fm_ce_se;
    __be32 general_id; /* Immediate data. */
};

struct flexio_dev_wqe_eth_seg {
    __be32 rsvd0;
    __be16 cs_swp_flags;
    __be16 mss;
    __be32 rsvd2;
    __be16 inline_hdr_bsz;
    uint8_t inline_hdrs[2];
};

struct flexio_dev_wqe_mem_ptr_send_data_seg {
    __be32 byte_count;
    __be32 lkey;
    __be64 addr;
};

struct flexio_dev_wqe_inline_send_data_seg {
    __be32 byte_count;
    __be32 data_and_padding[3];
};

struct flexio_dev_wqe_inline_data_seg {
    uint8_t inline_data[16];
};

struct flexio_dev_wqe_rdma_seg {
    __be64 raddr;
    __be32 rkey;
    __be32 rsvd0;
};

struct flexio_dev_wqe_atomic_seg {
    __be64 swap_or_add_data;
    __be64 compare_data;
};

union flexio_dev_sqe_seg {
    struct flexio_dev_wqe_ctrl_seg ctrl;
    struct flexio_dev_wqe_eth_seg eth;
    struct flexio_dev_wqe_mem_ptr_send_data_seg mem_ptr_send_data;
    struct flexio_dev_wqe_inline_send_data_seg inline_send_data;
    struct flexio_dev_wqe_inline_data_seg inline_data;
    struct flexio_dev_wqe_rdma_seg rdma;
    struct flexio_dev_wqe_atomic_seg atomic;
};

#endif
