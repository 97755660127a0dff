/* The constants and formats of GPUNetIO Verbs. All numbers in a ring are big-endian. */
#ifndef SOFTDPU_DOCA_GPUNETIO_VERBS_DEF_H
#define SOFTDPU_DOCA_GPUNETIO_VERBS_DEF_H

#include <infiniband/mlx5dv.h>

#include <doca_gpunetio.h>
#include <softdpu/gpu_verbs.h>

#define DOCA_GPUNETIO_VERBS_VOLATILE(x) DOCA_GPUNETIO_VOLATILE(x)

#define DOCA_GPUNETIO_VERBS_WARP_SIZE 32
#define DOCA_GPUNETIO_VERBS_WARP_FULL_MASK 0xffffffff
#define DOCA_GPUNETIO_VERBS_CQE_SIZE 64
#define DOCA_GPUNETIO_VERBS_CQE_CI_MASK 0xffffff
#define DOCA_GPUNETIO_VERBS_WQE_PI_MASK 0xffff
#define DOCA_GPUNETIO_VERBS_WQE_IDX_SHIFT 8
#define DOCA_GPUNETIO_VERBS_MLX5_CQE_OPCODE_SHIFT 4
#define DOCA_GPUNETIO_VERBS_MAX_INLINE_SIZE 28
#define DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE_SHIFT 30
#define DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE (1ULL << DOCA_GPUNETIO_VERBS_MAX_TRANSFER_SIZE_SHIFT)
/** Kernels are given keys that are big-endian already. */
#define DOCA_GPUNETIO_VERBS_MKEY_SWAPPED 1

enum {
    DOCA_GPUNETIO_MLX5_OPCODE_NOP = 0,
    DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE = 8,
    DOCA_GPUNETIO_MLX5_OPCODE_RDMA_WRITE_IMM = 9,
    DOCA_GPUNETIO_MLX5_OPCODE_SEND = 0xa,
    DOCA_GPUNETIO_MLX5_OPCODE_SEND_IMM = 0xb,
    DOCA_GPUNETIO_MLX5_OPCODE_WAIT = 0xf,
    DOCA_GPUNETIO_MLX5_OPCODE_RDMA_READ = 0x10,
    DOCA_GPUNETIO_MLX5_OPCODE_ATOMIC_CS = 0x11,
    DOCA_GPUNETIO_MLX5_OPCODE_ATOMIC_FA = 0x12,
    DOCA_GPUNETIO_MLX5_OPCODE_DUMP = 0x23
};

enum doca_gpu_dev_verbs_wqe_ctrl_flags {
    DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_ERROR_UPDATE = 0, /* A completion only if it fails. */
    DOCA_GPUNETIO_MLX5_WQE_CTRL_SOLICITED = 2,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_FIRST_CQE_ERROR = 4,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_UPDATE = 8,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE = 0x20,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_FENCE = 0x40,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_UPDATE_FENCE = 0x48,
    DOCA_GPUNETIO_MLX5_WQE_CTRL_STRONG_ORDERING = 0x60
};

enum doca_gpu_dev_verbs_qp_type { DOCA_GPUNETIO_VERBS_QP_SQ, DOCA_GPUNETIO_VERBS_QP_RQ };

/** Whether each thread makes a call of its own, or all 32 of a warp make it together. */
enum doca_gpu_dev_verbs_exec_scope {
    DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD,
    DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP
};

enum doca_gpu_dev_verbs_sync_scope {
    DOCA_GPUNETIO_VERBS_SYNC_SCOPE_SYS,
    DOCA_GPUNETIO_VERBS_SYNC_SCOPE_GPU,
    DOCA_GPUNETIO_VERBS_SYNC_SCOPE_CTA,
    DOCA_GPUNETIO_VERBS_SYNC_SCOPE_THREAD
};

/** Who else uses the queue pair: nobody, the block, or the whole GPU. */
enum doca_gpu_dev_verbs_resource_sharing_mode {
    DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_EXCLUSIVE,
    DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_CTA,
    DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU
};

enum doca_gpu_dev_verbs_gpu_code_opt {
    DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_DEFAULT = 0,
    DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_ASYNC_STORE_RELEASE = 1,
    DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_SKIP_AVAILABILITY_CHECK = 2,
    DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_SKIP_DB_RINGING = 4,
    DOCA_GPUNETIO_VERBS_GPU_CODE_OPT_BF_UNRELIABLE = 0x10
};

enum doca_gpu_dev_verbs_signal_op { DOCA_GPUNETIO_VERBS_SIGNAL_OP_ADD };

/** Whether a dump request follows, which GPUs before Hopper need to see what has arrived. */
enum doca_gpu_dev_verbs_mcst_mode {
    DOCA_GPUNETIO_VERBS_MCST_DISABLED,
    DOCA_GPUNETIO_VERBS_MCST_ENABLED
};

enum doca_gpu_dev_verbs_blocking_mode {
    DOCA_GPUNETIO_VERBS_BLOCKING_MODE_DISABLED,
    DOCA_GPUNETIO_VERBS_BLOCKING_MODE_ENABLED
};

/** A request's place in its ring, counted from the first. */
typedef uint64_t doca_gpu_dev_verbs_ticket_t;

struct doca_gpu_dev_verbs_addr {
    uint64_t addr;
    __be32 key;
};

struct doca_gpu_dev_verbs_wqe_ctrl_seg {
    __be32 opmod_idx_opcode;
    __be32 qpn_ds;
    uint8_t signature;
    uint8_t rsvd[2];
    uint8_t fm_ce_se;
    __be32 imm;
} __attribute__((aligned(8)));

struct doca_gpu_dev_verbs_wqe_wait_seg {
    uint32_t resv[2];
    __be32 max_index;
    __be32 qpn_cqn;
};

/** One block of the send ring, with a view for each kind of request. */
struct doca_gpu_dev_verbs_wqe {
    __extension__ union {
        uint8_t inl_data[64];
        __extension__ struct { struct mlx5_wqe_data_seg dseg0, dseg1, dseg2, dseg3; };
        __extension__ struct {
            struct doca_gpu_dev_verbs_wqe_ctrl_seg rw_cseg;
            struct mlx5_wqe_raddr_seg rw_rseg;
            struct mlx5_wqe_data_seg rw_dseg0, rw_dseg1;
        };
        __extension__ struct {
            struct doca_gpu_dev_verbs_wqe_ctrl_seg at_cseg;
            struct mlx5_wqe_raddr_seg at_rseg;
            struct mlx5_wqe_atomic_seg at_seg;
            struct mlx5_wqe_data_seg at_dseg;
        };
        __extension__ struct {
            struct doca_gpu_dev_verbs_wqe_ctrl_seg snd_cseg;
            struct mlx5_wqe_data_seg snd_dseg0, snd_dseg1, snd_dseg2;
        };
        __extension__ struct {
            struct doca_gpu_dev_verbs_wqe_ctrl_seg wait_cseg;
            struct doca_gpu_dev_verbs_wqe_wait_seg wait_dseg;
        };
    };
};

/** A completion that reports an error. */
struct mlx5_err_cqe_ex {
    uint8_t rsvd0[32];
    __be32 srqn;
    uint8_t rsvd1[16];
    uint8_t hw_err_synd;
    uint8_t hw_synd_type;
    uint8_t vendor_err_synd;
    uint8_t syndrome;
    __be32 s_wqe_opcode_qpn;
    __be16 wqe_counter;
    uint8_t signature;
    uint8_t op_own;
};

#endif
