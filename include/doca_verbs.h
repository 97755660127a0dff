/* DOCA Verbs: queue pairs and completion queues in the card's own format. The program may write
 * their rings itself, from the CPU, a GPU or the DPA, or use the calls of doca_verbs_bridge.h. */
#ifndef SOFTDPU_DOCA_VERBS_H
#define SOFTDPU_DOCA_VERBS_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>
#include <softdpu/verbs_dpa.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dev;
struct doca_devinfo;
struct doca_uar;
struct doca_umem;
struct doca_verbs_ah_attr;
struct doca_verbs_context;
struct doca_verbs_cq;
struct doca_verbs_cq_attr;
struct doca_verbs_device_attr;
struct doca_verbs_pd;
struct doca_verbs_qp;
struct doca_verbs_qp_attr;
struct doca_verbs_qp_init_attr;

#define DOCA_VERBS_CONTEXT_CREATE_FLAGS_NONE 0

#define DOCA_VERBS_QP_TYPE_RC 0
#define DOCA_VERBS_QP_TYPE_UC 1

/* Which attributes doca_verbs_qp_modify is to take. */
#define DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE (1 << 0)
#define DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ (1 << 1)
#define DOCA_VERBS_QP_ATTR_PKEY_INDEX (1 << 2)
#define DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER (1 << 3)
#define DOCA_VERBS_QP_ATTR_PORT_NUM (1 << 4)
#define DOCA_VERBS_QP_ATTR_NEXT_STATE (1 << 5)
#define DOCA_VERBS_QP_ATTR_CURRENT_STATE (1 << 6)
#define DOCA_VERBS_QP_ATTR_PATH_MTU (1 << 7)
#define DOCA_VERBS_QP_ATTR_RQ_PSN (1 << 8)
#define DOCA_VERBS_QP_ATTR_SQ_PSN (1 << 9)
#define DOCA_VERBS_QP_ATTR_DEST_QP_NUM (1 << 10)
#define DOCA_VERBS_QP_ATTR_ACK_TIMEOUT (1 << 11)
#define DOCA_VERBS_QP_ATTR_RETRY_CNT (1 << 12)
#define DOCA_VERBS_QP_ATTR_RNR_RETRY (1 << 13)
#define DOCA_VERBS_QP_ATTR_AH_ATTR (1 << 14)
#define DOCA_VERBS_QP_ATTR_ATOMIC_MODE (1 << 15)
#define DOCA_VERBS_QP_ATTR_MAX_QP_RD_ATOMIC (1 << 16)
#define DOCA_VERBS_QP_ATTR_MAX_DEST_RD_ATOMIC (1 << 17)

enum doca_verbs_qp_state {
    DOCA_VERBS_QP_STATE_RST,
    DOCA_VERBS_QP_STATE_INIT,
    DOCA_VERBS_QP_STATE_RTR,
    DOCA_VERBS_QP_STATE_RTS,
    DOCA_VERBS_QP_STATE_ERR
};

enum doca_verbs_qp_atomic_type {
    DOCA_VERBS_QP_ATOMIC_MODE_NONE = 0,
    DOCA_VERBS_QP_ATOMIC_MODE_IB_SPEC = 1,
    DOCA_VERBS_QP_ATOMIC_MODE_UP_TO_8BYTES = 3
};

enum doca_verbs_qp_send_dbr_mode {
    DOCA_VERBS_QP_SEND_DBR_MODE_DBR_VALID,
    DOCA_VERBS_QP_SEND_DBR_MODE_NO_DBR_EXT
};

enum doca_verbs_addr_type {
    DOCA_VERBS_ADDR_TYPE_IPv4,
    DOCA_VERBS_ADDR_TYPE_IPv6,
    DOCA_VERBS_ADDR_TYPE_IB_GRH,
    DOCA_VERBS_ADDR_TYPE_IB_NO_GRH
};

enum doca_verbs_cq_entry_size { DOCA_VERBS_CQ_ENTRY_SIZE_64, DOCA_VERBS_CQ_ENTRY_SIZE_128 };

enum doca_verbs_cq_overrun { DOCA_VERBS_CQ_DISABLE_OVERRUN, DOCA_VERBS_CQ_ENABLE_OVERRUN };

struct doca_verbs_gid {
    uint8_t raw[DOCA_GID_BYTE_LENGTH];
};

struct doca_verbs_async_event {
    union {
        struct doca_verbs_cq* cq;
        struct doca_verbs_qp* qp;
    } element;
    int event_type; /* A value of libibverbs' ibv_event_type. */
};

/* ---- Contexts and protection domains ---- */

DOCA_EXPERIMENTAL doca_error_t doca_verbs_context_create(struct doca_devinfo* devinfo,
                                                         uint32_t flags,
                                                         struct doca_verbs_context** context);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_context_destroy(struct doca_verbs_context* context);
/** It waits for one, unless the handle below has been made non-blocking; it then gives AGAIN. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_get_async_event(struct doca_verbs_context* context,
                                                          struct doca_verbs_async_event* event);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ack_async_event(struct doca_verbs_async_event* event);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_get_async_event_handle(
    const struct doca_verbs_context* context, doca_event_handle_t* handle);

DOCA_EXPERIMENTAL doca_error_t doca_verbs_pd_create(struct doca_verbs_context* context,
                                                    struct doca_verbs_pd** pd);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_pd_destroy(struct doca_verbs_pd* pd);
/** The caller closes the device. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_pd_as_doca_dev(struct doca_verbs_pd* pd,
                                                         struct doca_dev** dev);

DOCA_EXPERIMENTAL doca_error_t doca_verbs_query_device(struct doca_verbs_context* context,
                                                       struct doca_verbs_device_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_device_attr_free(struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_qp(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_qp_wr(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_sge(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_cq(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_cqe(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_mr(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_pd(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_device_attr_get_max_ah(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_device_attr_get_max_pkeys(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_device_attr_get_max_qp_rd_atom(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_device_attr_get_max_qp_init_rd_atom(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_device_attr_get_is_qp_type_supported(
    const struct doca_verbs_device_attr* attributes, uint32_t type);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_device_attr_get_is_cqe_inline_supported(const struct doca_verbs_device_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_device_attr_get_is_send_dbr_mode_supported(
    const struct doca_verbs_device_attr* attributes, enum doca_verbs_qp_send_dbr_mode mode);

/* ---- Completion queues ---- */

DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_create(struct doca_verbs_cq_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_destroy(struct doca_verbs_cq_attr* attributes);
/** It is rounded up to a power of two. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_set_cq_size(struct doca_verbs_cq_attr* attributes,
                                                              uint32_t entries);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_set_entry_size(
    struct doca_verbs_cq_attr* attributes, enum doca_verbs_cq_entry_size size);
/** Unless 0, the card does not wait for entries to be read before it reuses their places. */
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_cq_attr_set_cq_overrun(struct doca_verbs_cq_attr* attributes, uint8_t ignored);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_cq_attr_set_cq_collapsed(struct doca_verbs_cq_attr* attributes, uint8_t collapsed);
/** Unless 0, the program reads the ring itself. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_set_external_datapath_en(
    struct doca_verbs_cq_attr* attributes, uint8_t external);
/** The doorbell record follows the ring, unless it is given memory of its own. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_set_external_umem(
    struct doca_verbs_cq_attr* attributes, struct doca_umem* umem, uint64_t offset);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_attr_set_external_dbr_umem(
    struct doca_verbs_cq_attr* attributes, struct doca_umem* umem, uint64_t offset);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_cq_attr_set_external_uar(struct doca_verbs_cq_attr* attributes, struct doca_uar* uar);

DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_create(struct doca_verbs_context* context,
                                                    struct doca_verbs_cq_attr* attributes,
                                                    struct doca_verbs_cq** cq);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_cq_destroy(struct doca_verbs_cq* cq);
DOCA_EXPERIMENTAL uint32_t doca_verbs_cq_get_cqn(const struct doca_verbs_cq* cq);
DOCA_EXPERIMENTAL void doca_verbs_cq_get_wq(struct doca_verbs_cq* cq, void** ring,
                                            uint32_t* entries, uint8_t* entry_bytes);
DOCA_EXPERIMENTAL void doca_verbs_cq_get_dbr_addr(struct doca_verbs_cq* cq, uint64_t** doorbell,
                                                  uint32_t** consumed, uint32_t** armed);

/* ---- The way to a peer ---- */

DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_create(struct doca_verbs_context* context,
                                                         struct doca_verbs_ah_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_destroy(struct doca_verbs_ah_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_set_addr_type(
    struct doca_verbs_ah_attr* attributes, enum doca_verbs_addr_type type);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_set_gid(struct doca_verbs_ah_attr* attributes,
                                                          struct doca_verbs_gid gid);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_ah_attr_set_sgid_index(struct doca_verbs_ah_attr* attributes, uint8_t index);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_ah_attr_set_hop_limit(struct doca_verbs_ah_attr* attributes, uint8_t limit);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_ah_attr_set_traffic_class(struct doca_verbs_ah_attr* attributes, uint8_t value);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_set_dlid(struct doca_verbs_ah_attr* attributes,
                                                           uint32_t lid);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_ah_attr_set_sl(struct doca_verbs_ah_attr* attributes,
                                                         uint8_t level);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_ah_attr_set_static_rate(struct doca_verbs_ah_attr* attributes, uint8_t rate);

/* ---- What a queue pair is made with. One of its two queues may have the size 0 ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_create(struct doca_verbs_qp_init_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_destroy(struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_pd(
    struct doca_verbs_qp_init_attr* attributes, struct doca_verbs_pd* pd);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_send_cq(
    struct doca_verbs_qp_init_attr* attributes, struct doca_verbs_cq* cq);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_receive_cq(
    struct doca_verbs_qp_init_attr* attributes, struct doca_verbs_cq* cq);
/** The receives come first, then the sends, and then the record unless it has its own memory. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_external_umem(
    struct doca_verbs_qp_init_attr* attributes, struct doca_umem* umem, uint64_t offset);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_external_dbr_umem(
    struct doca_verbs_qp_init_attr* attributes, struct doca_umem* umem, uint64_t offset);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_external_uar(
    struct doca_verbs_qp_init_attr* attributes, struct doca_uar* uar);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_core_direct_master(
    struct doca_verbs_qp_init_attr* attributes, uint8_t master);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_sq_wr(struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_sq_wr(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_rq_wr(struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_rq_wr(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_send_max_sges(
    struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_send_max_sges(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_receive_max_sges(
    struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_receive_max_sges(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_max_inline_data(
    struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_max_inline_data(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_sq_sig_all(struct doca_verbs_qp_init_attr* attributes, int value);
DOCA_EXPERIMENTAL int doca_verbs_qp_init_attr_get_sq_sig_all(
    const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_user_index(struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_user_index(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_qp_type(struct doca_verbs_qp_init_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_init_attr_get_qp_type(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_qp_context(struct doca_verbs_qp_init_attr* attributes, void* value);
DOCA_EXPERIMENTAL void* doca_verbs_qp_init_attr_get_qp_context(
    const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_external_datapath_en(
    struct doca_verbs_qp_init_attr* attributes, uint8_t value);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_qp_init_attr_get_external_datapath_en(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_init_attr_set_cqe_inline(struct doca_verbs_qp_init_attr* attributes, uint8_t value);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_qp_init_attr_get_cqe_inline(const struct doca_verbs_qp_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_send_dbr_mode(
    struct doca_verbs_qp_init_attr* attributes, enum doca_verbs_qp_send_dbr_mode value);
DOCA_EXPERIMENTAL enum doca_verbs_qp_send_dbr_mode doca_verbs_qp_init_attr_get_send_dbr_mode(
    const struct doca_verbs_qp_init_attr* attributes);

/* ---- What a queue pair is given as it changes state ---- */

DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_create(struct doca_verbs_qp_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_destroy(struct doca_verbs_qp_attr* attributes);
/** It is read by doca_verbs_qp_modify, and must last until then. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_ah_attr(struct doca_verbs_qp_attr* attributes,
                                                              struct doca_verbs_ah_attr* path);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_next_state(
    struct doca_verbs_qp_attr* attributes, enum doca_verbs_qp_state value);
DOCA_EXPERIMENTAL enum doca_verbs_qp_state doca_verbs_qp_attr_get_next_state(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_current_state(
    struct doca_verbs_qp_attr* attributes, enum doca_verbs_qp_state value);
DOCA_EXPERIMENTAL enum doca_verbs_qp_state doca_verbs_qp_attr_get_current_state(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_path_mtu(struct doca_verbs_qp_attr* attributes, enum doca_mtu_size value);
DOCA_EXPERIMENTAL enum doca_mtu_size doca_verbs_qp_attr_get_path_mtu(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_rq_psn(struct doca_verbs_qp_attr* attributes,
                                                             uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_attr_get_rq_psn(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_sq_psn(struct doca_verbs_qp_attr* attributes,
                                                             uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_attr_get_sq_psn(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_dest_qp_num(struct doca_verbs_qp_attr* attributes, uint32_t value);
DOCA_EXPERIMENTAL uint32_t
doca_verbs_qp_attr_get_dest_qp_num(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_allow_remote_write(struct doca_verbs_qp_attr* attributes, int value);
DOCA_EXPERIMENTAL int doca_verbs_qp_attr_get_allow_remote_write(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_allow_remote_read(struct doca_verbs_qp_attr* attributes, int value);
DOCA_EXPERIMENTAL int doca_verbs_qp_attr_get_allow_remote_read(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_attr_set_atomic_mode(
    struct doca_verbs_qp_attr* attributes, enum doca_verbs_qp_atomic_type value);
DOCA_EXPERIMENTAL enum doca_verbs_qp_atomic_type doca_verbs_qp_attr_get_atomic_mode(
    const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_pkey_index(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_pkey_index(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_port_num(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_port_num(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_ack_timeout(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_ack_timeout(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_retry_cnt(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_retry_cnt(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_rnr_retry(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_rnr_retry(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_min_rnr_timer(struct doca_verbs_qp_attr* attributes, uint16_t value);
DOCA_EXPERIMENTAL uint16_t
doca_verbs_qp_attr_get_min_rnr_timer(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_max_rd_atomic(struct doca_verbs_qp_attr* attributes, uint8_t value);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_qp_attr_get_max_rd_atomic(const struct doca_verbs_qp_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_attr_set_max_dest_rd_atomic(struct doca_verbs_qp_attr* attributes, uint8_t value);
DOCA_EXPERIMENTAL uint8_t
doca_verbs_qp_attr_get_max_dest_rd_atomic(const struct doca_verbs_qp_attr* attributes);

/* ---- Queue pairs ---- */

DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_create(struct doca_verbs_context* context,
                                                    struct doca_verbs_qp_init_attr* attributes,
                                                    struct doca_verbs_qp** qp);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_destroy(struct doca_verbs_qp* qp);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_modify(struct doca_verbs_qp* qp,
                                                    struct doca_verbs_qp_attr* attributes,
                                                    int mask);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_qp_query(struct doca_verbs_qp* qp, struct doca_verbs_qp_attr* attributes,
                    struct doca_verbs_qp_init_attr* first_attributes);
DOCA_EXPERIMENTAL uint32_t doca_verbs_qp_get_qpn(const struct doca_verbs_qp* qp);
DOCA_EXPERIMENTAL void doca_verbs_qp_get_wq(const struct doca_verbs_qp* qp, void** sends,
                                            uint32_t* send_blocks, void** receives,
                                            uint32_t* receive_entries, uint32_t* receive_bytes);
DOCA_EXPERIMENTAL void* doca_verbs_qp_get_dbr_addr(const struct doca_verbs_qp* qp);
DOCA_EXPERIMENTAL void* doca_verbs_qp_get_uar_addr(const struct doca_verbs_qp* qp);

#ifdef __cplusplus
}
#endif

#endif
