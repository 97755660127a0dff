/* FlexIO's host calls: processes on the DPA, and the queues that their kernels drive. A process
 * needs `softdpu run --verbs`. Every destroy call accepts NULL. */
#ifndef SOFTDPU_FLEXIO_H
#define SOFTDPU_FLEXIO_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* DOCA programs include this file for the resource calls alone, and may have no libibverbs. */
#if __has_include(<infiniband/mlx5dv.h>)
#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#define SOFTDPU_FLEXIO_HAS_VERBS
#endif

#include <libflexio/flexio_ver.h>
#include <softdpu/flexio_types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum flexio_status {
    FLEXIO_STATUS_SUCCESS,
    FLEXIO_STATUS_FAILED,
    FLEXIO_STATUS_TIMEOUT,
    FLEXIO_STATUS_FATAL_ERR
} flexio_status;

struct ibv_context;
struct ibv_pd;
struct mlx5dv_devx_obj;

struct flexio_app;
struct flexio_cmdq;
struct flexio_cq;
struct flexio_event_handler;
struct flexio_mkey;
struct flexio_msg_stream;
struct flexio_outbox;
struct flexio_process;
struct flexio_qp;
struct flexio_resource;
struct flexio_rq;
struct flexio_sq;
struct flexio_thread;
struct flexio_uar;
struct flexio_window;

/** The host's name for a kernel, whatever that kernel's parameters are. */
typedef void flexio_func_t(void);

#define FLEXIO_MAX_NAME_LEN 256

/* Applications. */

typedef enum flexio_hw_model_id {
    FLEXIO_HW_MODEL_DEF,
    FLEXIO_HW_MODEL_CX7,
    FLEXIO_HW_MODEL_BF3,
    FLEXIO_HW_MODEL_CX8
} flexio_hw_model_id;

struct flexio_app_select_attr {
    const char* app_name;
    enum flexio_hw_model_id hw_model_id; /* One build serves every model. */
    struct ibv_context* ibv_ctx;
};

/** Every version has all the calls. */
flexio_status flexio_version_set(uint64_t version);
/** Finds an application by the name that dpacc was given. */
flexio_status flexio_app_get(struct flexio_app_select_attr* attributes, struct flexio_app** app);
const char* flexio_app_get_name(struct flexio_app* app);

/* Processes. */

struct flexio_process_attr {
    struct ibv_pd* pd; /* May be NULL. */
    int en_pcc;
    const char* name;
};

struct flexio_heap_mem_info {
    uint64_t base_addr;
    size_t size;
    size_t allocated;
    size_t requested;
};

/** `attributes` may be NULL. */
flexio_status flexio_process_create(struct ibv_context* context, struct flexio_app* app,
                                    const struct flexio_process_attr* attributes,
                                    struct flexio_process** process);
/** Ends its kernels, and destroys whatever it still has. */
flexio_status flexio_process_destroy(struct flexio_process* process);
/** Runs a __dpa_rpc__ function with the arguments that follow, and waits for its result. */
flexio_status flexio_process_call(struct flexio_process* process, flexio_func_t* function,
                                  uint64_t* result, ...);
struct ibv_pd* flexio_process_get_pd(struct flexio_process* process);
struct flexio_uar* flexio_process_get_uar(struct flexio_process* process);
flexio_status flexio_process_mem_info_get(const struct flexio_process* process,
                                          struct flexio_heap_mem_info* info);
/** Always 0: gdb needs no token here. */
uint64_t flexio_process_udbg_token_get(struct flexio_process* process);
/** 0 until a kernel faults or calls flexio_dev_error. */
int flexio_err_status_get(struct flexio_process* process);
/** These two are not supported. A fault is reported on standard error. */
int flexio_err_handler_fd(struct flexio_process* process);
flexio_status flexio_coredump_create(struct flexio_process* process, const char* path);

/* The heap. New blocks are not zeroed. */

flexio_status flexio_buf_dev_alloc(struct flexio_process* process, size_t size,
                                   flexio_uintptr_t* address);
flexio_status flexio_buf_dev_free(struct flexio_process* process, flexio_uintptr_t address);
flexio_status flexio_buf_dev_memset(struct flexio_process* process, int value, size_t size,
                                    flexio_uintptr_t address);
flexio_status flexio_host2dev_memcpy(struct flexio_process* process, void* from, size_t size,
                                     flexio_uintptr_t to);
/** Allocates a block and fills it. */
flexio_status flexio_copy_from_host(struct flexio_process* process, void* from, size_t size,
                                    flexio_uintptr_t* address);

/* Keys for the heap, and windows onto the host's registered memory. */

struct flexio_mkey_attr {
    struct ibv_pd* pd;
    flexio_uintptr_t daddr;
    size_t len;
    int access; /* IBV_ACCESS_ flags. */
};

flexio_status flexio_device_mkey_create(struct flexio_process* process,
                                        struct flexio_mkey_attr* attributes,
                                        struct flexio_mkey** mkey);
flexio_status flexio_device_mkey_destroy(struct flexio_mkey* mkey);
uint32_t flexio_mkey_get_id(struct flexio_mkey* mkey);

flexio_status flexio_window_create(struct flexio_process* process, struct ibv_pd* pd,
                                   struct flexio_window** window);
flexio_status flexio_window_destroy(struct flexio_window* window);
uint32_t flexio_window_get_id(struct flexio_window* window);

/* Doorbell pages and outboxes are only numbers here: a kernel can ring any queue of its process. */

struct flexio_outbox_attr {
    struct flexio_uar* uar;
    uint32_t en_pcc;
};

flexio_status flexio_uar_create(struct flexio_process* process, struct flexio_uar** uar);
flexio_status flexio_uar_destroy(struct flexio_uar* uar);
uint32_t flexio_uar_get_id(struct flexio_uar* uar);
flexio_status flexio_outbox_create(struct flexio_process* process,
                                   struct flexio_outbox_attr* attributes,
                                   struct flexio_outbox** outbox);
flexio_status flexio_outbox_destroy(struct flexio_outbox* outbox);
uint32_t flexio_outbox_get_id(struct flexio_outbox* outbox);

/* Event handlers: threads that a completion wakes. */

enum flexio_affinity_type { FLEXIO_AFFINITY_NONE, FLEXIO_AFFINITY_STRICT, FLEXIO_AFFINITY_GROUP };

struct flexio_affinity {
    enum flexio_affinity_type type;
    uint32_t id;
};

struct flexio_event_handler_attr {
    flexio_func_t* host_stub_func;
    int continuable; /* Not supported. */
    uint64_t arg;
    flexio_uintptr_t thread_local_storage_daddr;
    struct flexio_affinity affinity;
    const char* name;
};

flexio_status flexio_event_handler_create(struct flexio_process* process,
                                          struct flexio_event_handler_attr* attributes,
                                          struct flexio_event_handler** handler);
flexio_status flexio_event_handler_destroy(struct flexio_event_handler* handler);
/** Lets events enter the handler, with `argument`. One that came earlier has been kept. */
flexio_status flexio_event_handler_run(struct flexio_event_handler* handler, uint64_t argument);
struct flexio_thread* flexio_event_handler_get_thread(struct flexio_event_handler* handler);
uint32_t flexio_event_handler_get_id(struct flexio_event_handler* handler);
/** For flexio_dev_event_handler_activate. */
uint32_t flexio_event_handler_get_activation_id(struct flexio_event_handler* handler);

/* Command queues: RPCs that run side by side, with nobody waiting for their results. */

enum flexio_cmdq_state { FLEXIO_CMDQ_STATE_PENDING, FLEXIO_CMDQ_STATE_RUNNING };

struct flexio_cmdq_attr {
    int workers;
    int batch_size;
    enum flexio_cmdq_state state;
};

flexio_status flexio_cmdq_create(struct flexio_process* process,
                                 struct flexio_cmdq_attr* attributes, struct flexio_cmdq** queue);
flexio_status flexio_cmdq_destroy(struct flexio_cmdq* queue);
flexio_status flexio_cmdq_task_add(struct flexio_cmdq* queue, flexio_func_t* function,
                                   uint64_t argument);
flexio_status flexio_cmdq_state_running(struct flexio_cmdq* queue);
/** 1 once every task has ended. */
int flexio_cmdq_is_empty(struct flexio_cmdq* queue);

/* Message streams. Each message is written and flushed at once, in every mode. */

typedef enum flexio_msg_dev_sync_mode {
    FLEXIO_MSG_DEV_SYNC_MODE_SYNC = 0,
    FLEXIO_MSG_DEV_SYNC_MODE_ASYNC = 1,
    FLEXIO_MSG_DEV_SYNC_MODE_BATCH = 2,
    FLEXIO_LOG_DEV_SYNC_MODE_SYNC = 0,
    FLEXIO_LOG_DEV_SYNC_MODE_ASYNC = 1,
    FLEXIO_LOG_DEV_SYNC_MODE_BATCH = 2
} flexio_msg_dev_sync_mode;

enum flexio_msg_transport {
    FLEXIO_MSG_TRANSPORT_QP_RC,
    FLEXIO_MSG_TRANSPORT_QP_UC,
    FLEXIO_MSG_TRANSPORT_QP_UD
};

typedef struct flexio_msg_stream_attr {
    struct flexio_uar* uar;
    size_t data_bsize;
    flexio_msg_dev_sync_mode sync_mode;
    flexio_msg_dev_level level;
    char* stream_name;
    struct flexio_affinity mgmt_affinity;
    enum flexio_msg_transport transport_mode;
} flexio_msg_stream_attr_t;

/** The first has the id 0, and gets flexio_dev_print. `thread` is not written. */
flexio_status flexio_msg_stream_create(struct flexio_process* process,
                                       flexio_msg_stream_attr_t* attributes, FILE* file,
                                       pthread_t* thread, struct flexio_msg_stream** stream);
flexio_status flexio_msg_stream_destroy(struct flexio_msg_stream* stream);
flexio_status flexio_msg_stream_flush(struct flexio_msg_stream* stream);
flexio_status flexio_msg_stream_level_set(struct flexio_msg_stream* stream,
                                          flexio_msg_dev_level level);
int flexio_msg_stream_get_id(struct flexio_msg_stream* stream);

/* Queues. The program allocates and fills their rings and records, in the heap. A NULL context
 * means that of the process. */

enum flexio_memtype { FLEXIO_MEMTYPE_DPA, FLEXIO_MEMTYPE_HOST /* Not supported. */ };

struct flexio_qmem {
    enum flexio_memtype memtype;
    __extension__ union {
        flexio_uintptr_t daddr;
        uint64_t humem_offset;
    };
    uint32_t umem_id;
};

enum flexio_cq_element_type {
    FLEXIO_CQ_ELEMENT_TYPE_DPA_THREAD,
    FLEXIO_CQ_ELEMENT_TYPE_DPA_EQ, /* Not supported. */
    FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ
};

enum flexio_cqe_comp_type { FLEXIO_CQE_COMP_NONE, FLEXIO_CQE_COMP_ENH };

struct flexio_cq_attr {
    uint8_t log_cq_depth;
    uint8_t element_type;
    struct flexio_thread* thread;
    uint32_t uar_id;
    void* uar_base_addr;
    flexio_uintptr_t cq_dbr_daddr;
    struct flexio_qmem cq_ring_qmem;
    bool no_arm;
    bool always_armed;
    bool overrun_ignore;
    enum flexio_cqe_comp_type cqe_comp_type; /* Entries are never compressed. */
};

flexio_status flexio_cq_create(struct flexio_process* process, struct ibv_context* context,
                               const struct flexio_cq_attr* attributes, struct flexio_cq** cq);
flexio_status flexio_cq_destroy(struct flexio_cq* cq);
uint32_t flexio_cq_get_cq_num(struct flexio_cq* cq);

struct flexio_wq_sq_attr {
    uint8_t allow_multi_pkt_send_wqe;
};

struct flexio_wq_attr {
    uint8_t log_wq_stride; /* Of a receive's bytes. 0 means one segment. */
    uint8_t log_wq_depth;
    uint32_t uar_id;
    uint32_t user_index;
    struct ibv_pd* pd;
    struct flexio_wq_sq_attr sq;
    struct flexio_qmem wq_ring_qmem;
    struct flexio_qmem wq_dbr_qmem; /* A send queue needs none. */
};

flexio_status flexio_sq_create(struct flexio_process* process, struct ibv_context* context,
                               uint32_t cq_number, const struct flexio_wq_attr* attributes,
                               struct flexio_sq** sq);
flexio_status flexio_sq_destroy(struct flexio_sq* sq);
uint32_t flexio_sq_get_wq_num(struct flexio_sq* sq);

flexio_status flexio_rq_create(struct flexio_process* process, struct ibv_context* context,
                               uint32_t cq_number, const struct flexio_wq_attr* attributes,
                               struct flexio_rq** rq);
flexio_status flexio_rq_destroy(struct flexio_rq* rq);
uint32_t flexio_rq_get_wq_num(struct flexio_rq* rq);
/** For mlx5dv_dr_action_create_dest_devx_tir, and for no other call. */
struct mlx5dv_devx_obj* flexio_rq_get_tir(struct flexio_rq* rq);

/* RDMA queue pairs. One block of the heap holds the receives, of one segment each, and then the
 * sends. Receives are noticed at the next doorbell, or within a moment. */

enum flexio_qp_transport_type { FLEXIO_QPC_ST_RC, FLEXIO_QPC_ST_UC };

enum flexio_qp_qpc_rq_type {
    FLEXIO_QP_QPC_RQ_TYPE_REGULAR,
    FLEXIO_QP_QPC_RQ_TYPE_SRQ_RMP_XRC_SRQ_XRQ, /* Not supported. */
    FLEXIO_QP_QPC_RQ_TYPE_ZERO_SIZE_RQ = 3
};

enum flexio_qp_state {
    FLEXIO_QP_STATE_RST,
    FLEXIO_QP_STATE_INIT,
    FLEXIO_QP_STATE_RTR,
    FLEXIO_QP_STATE_RTS,
    FLEXIO_QP_STATE_ERR = 6
};

enum flexio_qp_qpc_mtu {
    FLEXIO_QP_QPC_MTU_BYTES_256 = 1,
    FLEXIO_QP_QPC_MTU_BYTES_512,
    FLEXIO_QP_QPC_MTU_BYTES_1K,
    FLEXIO_QP_QPC_MTU_BYTES_2K,
    FLEXIO_QP_QPC_MTU_BYTES_4K
};

enum flexio_qp_op_types {
    FLEXIO_QP_WR_RDMA_WRITE = 4,
    FLEXIO_QP_WR_RDMA_READ = 8,
    FLEXIO_QP_WR_ATOMIC_CMP_AND_SWAP = 16,
    FLEXIO_QP_WR_ATOMIC_FETCH_AND_ADD = 32
};

struct flexio_qp_attr {
    /* For flexio_qp_create. */
    uint32_t transport_type;
    uint32_t uar_id;
    uint32_t user_index;
    struct ibv_pd* pd;
    int no_sq;
    int log_sq_depth;
    int log_rq_depth;
    int rq_type;
    uint32_t sq_cqn;
    uint32_t rq_cqn;
    struct flexio_qmem qp_wq_buff_qmem;
    struct flexio_qmem qp_wq_dbr_qmem;
    int ops_flag;
    int qp_access_mask; /* libibverbs' flags. flexio_qp_modify takes them too. */

    /* For flexio_qp_modify. The peer is found by its GID and its number alone. */
    uint32_t next_state;
    uint32_t remote_qp_num;
    uint32_t next_rcv_psn;
    uint32_t next_send_psn;
    enum flexio_qp_qpc_mtu path_mtu;
    uint8_t min_rnr_nak_timer;
    uint8_t retry_count;
    uint8_t gid_table_index;
#ifdef SOFTDPU_FLEXIO_HAS_VERBS
    union ibv_gid rgid_or_rip;
#else
    union {
        uint8_t raw[16];
        uint64_t words[2];
    } rgid_or_rip;
#endif
    uint8_t* dest_mac;
    uint32_t udp_sport;
    uint32_t vhca_port_num;
    uint32_t log_rra_max;
    uint32_t log_sra_max;
    uint16_t rlid;
    uint8_t grh;
    uint8_t fl;
};

/** It changes nothing: each step takes what it can use. */
struct flexio_qp_attr_opt_param_mask {
    bool qp_access_mask;
    bool min_rnr_nak_timer;
};

flexio_status flexio_qp_create(struct flexio_process* process, struct ibv_context* context,
                               struct flexio_qp_attr* attributes, struct flexio_qp** qp);
flexio_status flexio_qp_modify(struct flexio_qp* qp, struct flexio_qp_attr* attributes,
                               struct flexio_qp_attr_opt_param_mask* mask);
flexio_status flexio_qp_destroy(struct flexio_qp* qp);
uint32_t flexio_qp_get_qp_num(struct flexio_qp* qp);

/* Resource files. */

/** Not supported: it fails and reports `unsupported`, so the calls below have nothing to act on. */
flexio_status flexio_resources_create(const char* key, const char* text, size_t length,
                                      struct flexio_resource** resource);
flexio_status flexio_resources_destroy(struct flexio_resource* resource);
int flexio_resources_get_eugs_num(struct flexio_resource* resource);
int flexio_resources_get_eus_num(struct flexio_resource* resource);
uint32_t* flexio_resources_get_eus(struct flexio_resource* resource);

#ifdef __cplusplus
}
#endif

#endif
