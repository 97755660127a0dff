/* RDMA: connections, and the tasks that run on them in order. */
#ifndef SOFTDPU_DOCA_RDMA_H
#define SOFTDPU_DOCA_RDMA_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_mmap.h>
#include <doca_pe.h>
#include <doca_sync_event.h>
#include <doca_types.h>

/* Programs rely on this header to bring in rdma-core's, or at least the kernel's constants. */
#if !defined(SOFTDPU_EITHER_SIDE) && !defined(__DPA__)
#if __has_include(<rdma/rdma_cma.h>)
#include <rdma/rdma_cma.h>
#elif __has_include(<rdma/ib_user_verbs.h>)
#include <rdma/ib_user_verbs.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dpa_completion;
struct doca_gpu_dev_rdma;
struct doca_rdma;
struct doca_rdma_addr;
struct doca_rdma_connection;
struct doca_rdma_task_receive;
struct doca_rdma_task_send;
struct doca_rdma_task_send_imm;
struct doca_rdma_task_read;
struct doca_rdma_task_write;
struct doca_rdma_task_write_imm;
struct doca_rdma_task_atomic_cmp_swp;
struct doca_rdma_task_atomic_fetch_add;
struct doca_rdma_task_remote_net_sync_event_get;
struct doca_rdma_task_remote_net_sync_event_notify_set;
struct doca_rdma_task_remote_net_sync_event_notify_add;
struct rdma_cm_id;

struct doca_rdma_gid {
    uint8_t raw[DOCA_GID_BYTE_LENGTH];
};

enum doca_rdma_transport_type { DOCA_RDMA_TRANSPORT_TYPE_RC, DOCA_RDMA_TRANSPORT_TYPE_DC };

enum doca_rdma_addr_type {
    DOCA_RDMA_ADDR_TYPE_IPv4,
    DOCA_RDMA_ADDR_TYPE_IPv6,
    DOCA_RDMA_ADDR_TYPE_GID
};

enum doca_rdma_opcode {
    DOCA_RDMA_OPCODE_RECV_SEND,
    DOCA_RDMA_OPCODE_RECV_SEND_WITH_IMM,
    DOCA_RDMA_OPCODE_RECV_WRITE_WITH_IMM
};

typedef void (*doca_rdma_connection_request_cb_t)(struct doca_rdma_connection* connection,
                                                  union doca_data ctx_user_data);
typedef void (*doca_rdma_connection_established_cb_t)(struct doca_rdma_connection* connection,
                                                      union doca_data connection_user_data,
                                                      union doca_data ctx_user_data);
typedef void (*doca_rdma_connection_failure_cb_t)(struct doca_rdma_connection* connection,
                                                  union doca_data connection_user_data,
                                                  union doca_data ctx_user_data);
typedef void (*doca_rdma_connection_disconnection_cb_t)(struct doca_rdma_connection* connection,
                                                        union doca_data connection_user_data,
                                                        union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_create(struct doca_dev* dev, struct doca_rdma** rdma);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_destroy(struct doca_rdma* rdma);
DOCA_EXPERIMENTAL struct doca_ctx* doca_rdma_as_ctx(struct doca_rdma* rdma);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_dpa_completion_attach(struct doca_rdma* rdma, struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_dpa_handle(struct doca_rdma* rdma,
                                                        doca_dpa_dev_rdma_t* handle);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_gpu_handle(struct doca_rdma* rdma,
                                                        struct doca_gpu_dev_rdma** handle);

/* ---- Settings, before the start ---- */

/** What peers may do through this context. The mmap must allow it too. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_permissions(struct doca_rdma* rdma,
                                                         uint32_t access_flags);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_permissions(struct doca_rdma* rdma,
                                                         uint32_t* access_flags);

/** Queue sizes are rounded up to a power of two. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_send_queue_size(struct doca_rdma* rdma, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_send_queue_size(const struct doca_rdma* rdma,
                                                             uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_recv_queue_size(struct doca_rdma* rdma, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_recv_queue_size(const struct doca_rdma* rdma,
                                                             uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_max_send_buf_list_len(struct doca_rdma* rdma,
                                                                   uint32_t length);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_max_send_buf_list_len(const struct doca_rdma* rdma,
                                                                   uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_receive_set_dst_buf_list_len(struct doca_rdma* rdma,
                                                                           uint32_t length);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_task_receive_get_dst_buf_list_len(const struct doca_rdma* rdma, uint32_t* length);

/** The default is 1. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_max_num_connections(struct doca_rdma* rdma,
                                                                 uint16_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_max_num_connections(struct doca_rdma* rdma,
                                                                 uint16_t* count);

/** How often a send that finds no receive tries again. The default, 7, means for ever. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_rnr_retry_count(struct doca_rdma* rdma, uint8_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_rnr_retry_count(const struct doca_rdma* rdma,
                                                             uint8_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_transport_type(struct doca_rdma* rdma,
                                                            enum doca_rdma_transport_type type);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_transport_type(const struct doca_rdma* rdma,
                                                            enum doca_rdma_transport_type* type);

/** These are kept, but change nothing on our wire. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_mtu(struct doca_rdma* rdma, enum doca_mtu_size mtu);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_mtu(const struct doca_rdma* rdma,
                                                 enum doca_mtu_size* mtu);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_gid_index(struct doca_rdma* rdma, uint32_t index);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_gid_index(const struct doca_rdma* rdma,
                                                       uint32_t* index);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_sl(struct doca_rdma* rdma, uint32_t level);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_sl(const struct doca_rdma* rdma, uint32_t* level);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_grh_enabled(struct doca_rdma* rdma, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_get_grh_enabled(const struct doca_rdma* rdma,
                                                         uint8_t* enabled);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_connection_request_timeout(struct doca_rdma* rdma,
                                                                        uint16_t milliseconds);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_get_connection_request_timeout(const struct doca_rdma* rdma, uint16_t* milliseconds);

/* ---- Connecting with descriptors, while running ---- */

/** Takes one of the connection slots. Pass the descriptor to the peer. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_export(struct doca_rdma* rdma, const void** descriptor,
                                                size_t* length,
                                                struct doca_rdma_connection** connection);

/** Does not wait for the peer to do the same. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connect(struct doca_rdma* rdma, const void* descriptor,
                                                 size_t length,
                                                 struct doca_rdma_connection* connection);

/* ---- Connecting by address, while running ---- */

/** Before the start. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_set_connection_state_callbacks(
    struct doca_rdma* rdma, doca_rdma_connection_request_cb_t request,
    doca_rdma_connection_established_cb_t established, doca_rdma_connection_failure_cb_t failure,
    doca_rdma_connection_disconnection_cb_t disconnection);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_addr_create(enum doca_rdma_addr_type type,
                                                     const char* text, uint16_t port,
                                                     struct doca_rdma_addr** address);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_addr_destroy(struct doca_rdma_addr* address);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_addr_get_params(struct doca_rdma_addr* address,
                                                         enum doca_rdma_addr_type* type,
                                                         const char** text, uint16_t* port);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_start_listen_to_port(struct doca_rdma* rdma,
                                                              uint16_t port);

/** Connections that exist are kept. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_stop_listen_to_port(struct doca_rdma* rdma, uint16_t port);

/** Ends in the established or the failure callback. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connect_to_addr(struct doca_rdma* rdma,
                                                         struct doca_rdma_addr* address,
                                                         union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connection_accept(struct doca_rdma_connection* connection,
                                                           void* private_data, uint8_t length);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connection_reject(struct doca_rdma_connection* connection);

/* ---- Connections ---- */

/** Flushes its tasks and frees its slot. Calling it again does no harm. */
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_connection_disconnect(struct doca_rdma_connection* connection);

/** Kernels name a connection by this. The first is 0. */
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_connection_get_id(const struct doca_rdma_connection* connection, uint32_t* id);

/** The peer's address, which the connection owns; null if it was made from descriptors. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connection_get_addr(
    const struct doca_rdma_connection* connection, struct doca_rdma_addr** address);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connection_set_user_data(
    struct doca_rdma_connection* connection, union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_connection_get_user_data(
    const struct doca_rdma_connection* connection, union doca_data* user_data);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_transport_type_is_supported(
    const struct doca_devinfo* devinfo, enum doca_rdma_transport_type type);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_get_gid_table_size(const struct doca_devinfo* devinfo,
                                                                uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_get_gid(const struct doca_devinfo* devinfo,
                                                     uint32_t first, uint32_t count,
                                                     struct doca_rdma_gid* gids);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_get_max_message_size(const struct doca_devinfo* devinfo, uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_get_max_send_queue_size(const struct doca_devinfo* devinfo, uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_get_max_recv_queue_size(const struct doca_devinfo* devinfo, uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_get_max_send_buf_list_len(const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_task_receive_get_max_dst_buf_list_len(
    const struct doca_devinfo* devinfo, enum doca_rdma_transport_type type, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_receive_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_send_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_send_imm_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_read_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_write_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_write_imm_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_atomic_cmp_swp_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_atomic_fetch_add_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_cap_task_remote_net_sync_event_get_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_task_remote_net_sync_event_notify_set_is_supported(
    const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_cap_task_remote_net_sync_event_notify_add_is_supported(
    const struct doca_devinfo* devinfo);

/* ---- The bridge to librdmacm, for programs that run with --verbs ---- */

DOCA_EXPERIMENTAL doca_error_t doca_rdma_bridge_prepare_connection(
    struct doca_rdma* rdma, struct rdma_cm_id* id, struct doca_rdma_connection** connection);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_bridge_accept(struct doca_rdma* rdma, void* private_data,
                                                       uint8_t length,
                                                       struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL doca_error_t
doca_rdma_bridge_established(struct doca_rdma* rdma, struct doca_rdma_connection* connection);

/* ---- The receive task ---- */

typedef void (*doca_rdma_task_receive_completion_cb_t)(struct doca_rdma_task_receive* task,
                                                       union doca_data task_user_data,
                                                       union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_receive_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_receive_completion_cb_t succeeded,
    doca_rdma_task_receive_completion_cb_t failed, uint32_t count);

/** Takes one send, or one write with immediate. The buffer may be null. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_receive_allocate_init(
    struct doca_rdma* rdma, struct doca_buf* destination, union doca_data user_data,
    struct doca_rdma_task_receive** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_receive_as_task(
    struct doca_rdma_task_receive* task);
DOCA_EXPERIMENTAL void doca_rdma_task_receive_set_dst_buf(struct doca_rdma_task_receive* task,
                                                          struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_receive_get_dst_buf(
    const struct doca_rdma_task_receive* task);
DOCA_EXPERIMENTAL uint32_t
doca_rdma_task_receive_get_result_len(const struct doca_rdma_task_receive* task);
DOCA_EXPERIMENTAL enum doca_rdma_opcode doca_rdma_task_receive_get_result_opcode(
    const struct doca_rdma_task_receive* task);
DOCA_EXPERIMENTAL doca_be32_t
doca_rdma_task_receive_get_result_immediate_data(const struct doca_rdma_task_receive* task);

/** Receives are shared; this is the connection that the message came by. */
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_receive_get_result_rdma_connection(const struct doca_rdma_task_receive* task);

/* ---- The send task ---- */

typedef void (*doca_rdma_task_send_completion_cb_t)(struct doca_rdma_task_send* task,
                                                    union doca_data task_user_data,
                                                    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_rdma_task_send_set_conf(struct doca_rdma* rdma, doca_rdma_task_send_completion_cb_t succeeded,
                             doca_rdma_task_send_completion_cb_t failed, uint32_t count);

/** Waits until the peer has a receive. The buffer may be null. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_send_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, const struct doca_buf* source,
    union doca_data user_data, struct doca_rdma_task_send** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_send_as_task(struct doca_rdma_task_send* task);
DOCA_EXPERIMENTAL void doca_rdma_task_send_set_rdma_connection(
    struct doca_rdma_task_send* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection* doca_rdma_task_send_get_rdma_connection(
    const struct doca_rdma_task_send* task);
DOCA_EXPERIMENTAL void doca_rdma_task_send_set_src_buf(struct doca_rdma_task_send* task,
                                                       const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_rdma_task_send_get_src_buf(
    const struct doca_rdma_task_send* task);

/* ---- The send imm task ---- */

typedef void (*doca_rdma_task_send_imm_completion_cb_t)(struct doca_rdma_task_send_imm* task,
                                                        union doca_data task_user_data,
                                                        union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_send_imm_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_send_imm_completion_cb_t succeeded,
    doca_rdma_task_send_imm_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_send_imm_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, const struct doca_buf* source,
    doca_be32_t immediate, union doca_data user_data, struct doca_rdma_task_send_imm** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_send_imm_as_task(
    struct doca_rdma_task_send_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_send_imm_set_rdma_connection(
    struct doca_rdma_task_send_imm* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection* doca_rdma_task_send_imm_get_rdma_connection(
    const struct doca_rdma_task_send_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_send_imm_set_src_buf(struct doca_rdma_task_send_imm* task,
                                                           const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_rdma_task_send_imm_get_src_buf(
    const struct doca_rdma_task_send_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_send_imm_set_immediate_data(
    struct doca_rdma_task_send_imm* task, doca_be32_t immediate);
DOCA_EXPERIMENTAL doca_be32_t
doca_rdma_task_send_imm_get_immediate_data(const struct doca_rdma_task_send_imm* task);

/* ---- The read task ---- */

typedef void (*doca_rdma_task_read_completion_cb_t)(struct doca_rdma_task_read* task,
                                                    union doca_data task_user_data,
                                                    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_rdma_task_read_set_conf(struct doca_rdma* rdma, doca_rdma_task_read_completion_cb_t succeeded,
                             doca_rdma_task_read_completion_cb_t failed, uint32_t count);

/** Appends the remote source's data to the destination. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_read_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_rdma_task_read** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_read_as_task(struct doca_rdma_task_read* task);
DOCA_EXPERIMENTAL void doca_rdma_task_read_set_rdma_connection(
    struct doca_rdma_task_read* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection* doca_rdma_task_read_get_rdma_connection(
    const struct doca_rdma_task_read* task);
DOCA_EXPERIMENTAL void doca_rdma_task_read_set_src_buf(struct doca_rdma_task_read* task,
                                                       const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_rdma_task_read_get_src_buf(
    const struct doca_rdma_task_read* task);
DOCA_EXPERIMENTAL void doca_rdma_task_read_set_dst_buf(struct doca_rdma_task_read* task,
                                                       struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_read_get_dst_buf(
    const struct doca_rdma_task_read* task);
DOCA_EXPERIMENTAL uint32_t
doca_rdma_task_read_get_result_len(const struct doca_rdma_task_read* task);

/* ---- The write task ---- */

typedef void (*doca_rdma_task_write_completion_cb_t)(struct doca_rdma_task_write* task,
                                                     union doca_data task_user_data,
                                                     union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_write_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_write_completion_cb_t succeeded,
    doca_rdma_task_write_completion_cb_t failed, uint32_t count);

/** Appends the source's data to the remote destination. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_write_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_rdma_task_write** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_write_as_task(struct doca_rdma_task_write* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_set_rdma_connection(
    struct doca_rdma_task_write* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection* doca_rdma_task_write_get_rdma_connection(
    const struct doca_rdma_task_write* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_set_src_buf(struct doca_rdma_task_write* task,
                                                        const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_rdma_task_write_get_src_buf(
    const struct doca_rdma_task_write* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_set_dst_buf(struct doca_rdma_task_write* task,
                                                        struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_write_get_dst_buf(
    const struct doca_rdma_task_write* task);

/* ---- The write imm task ---- */

typedef void (*doca_rdma_task_write_imm_completion_cb_t)(struct doca_rdma_task_write_imm* task,
                                                         union doca_data task_user_data,
                                                         union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_write_imm_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_write_imm_completion_cb_t succeeded,
    doca_rdma_task_write_imm_completion_cb_t failed, uint32_t count);

/** A write that also takes one of the peer's receives. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_write_imm_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, const struct doca_buf* source,
    struct doca_buf* destination, doca_be32_t immediate, union doca_data user_data,
    struct doca_rdma_task_write_imm** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_write_imm_as_task(
    struct doca_rdma_task_write_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_imm_set_rdma_connection(
    struct doca_rdma_task_write_imm* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection* doca_rdma_task_write_imm_get_rdma_connection(
    const struct doca_rdma_task_write_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_imm_set_src_buf(struct doca_rdma_task_write_imm* task,
                                                            const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_rdma_task_write_imm_get_src_buf(
    const struct doca_rdma_task_write_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_imm_set_dst_buf(struct doca_rdma_task_write_imm* task,
                                                            struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_write_imm_get_dst_buf(
    const struct doca_rdma_task_write_imm* task);
DOCA_EXPERIMENTAL void doca_rdma_task_write_imm_set_immediate_data(
    struct doca_rdma_task_write_imm* task, doca_be32_t immediate);
DOCA_EXPERIMENTAL doca_be32_t
doca_rdma_task_write_imm_get_immediate_data(const struct doca_rdma_task_write_imm* task);

/* ---- The atomic cmp swp task ---- */

typedef void (*doca_rdma_task_atomic_cmp_swp_completion_cb_t)(
    struct doca_rdma_task_atomic_cmp_swp* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_atomic_cmp_swp_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_atomic_cmp_swp_completion_cb_t succeeded,
    doca_rdma_task_atomic_cmp_swp_completion_cb_t failed, uint32_t count);

/** Atomics act on the first 8 bytes of the data, and give the old value. */
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_atomic_cmp_swp_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, struct doca_buf* destination,
    struct doca_buf* result, uint64_t compare, uint64_t operand, union doca_data user_data,
    struct doca_rdma_task_atomic_cmp_swp** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_atomic_cmp_swp_as_task(
    struct doca_rdma_task_atomic_cmp_swp* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_cmp_swp_set_rdma_connection(
    struct doca_rdma_task_atomic_cmp_swp* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_atomic_cmp_swp_get_rdma_connection(const struct doca_rdma_task_atomic_cmp_swp* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_cmp_swp_set_dst_buf(
    struct doca_rdma_task_atomic_cmp_swp* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_atomic_cmp_swp_get_dst_buf(
    const struct doca_rdma_task_atomic_cmp_swp* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_cmp_swp_set_result_buf(
    struct doca_rdma_task_atomic_cmp_swp* task, struct doca_buf* result);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_atomic_cmp_swp_get_result_buf(
    const struct doca_rdma_task_atomic_cmp_swp* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_cmp_swp_set_cmp_data(
    struct doca_rdma_task_atomic_cmp_swp* task, uint64_t compare);
DOCA_EXPERIMENTAL uint64_t
doca_rdma_task_atomic_cmp_swp_get_cmp_data(const struct doca_rdma_task_atomic_cmp_swp* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_cmp_swp_set_swap_data(
    struct doca_rdma_task_atomic_cmp_swp* task, uint64_t operand);
DOCA_EXPERIMENTAL uint64_t
doca_rdma_task_atomic_cmp_swp_get_swap_data(const struct doca_rdma_task_atomic_cmp_swp* task);

/* ---- The atomic fetch add task ---- */

typedef void (*doca_rdma_task_atomic_fetch_add_completion_cb_t)(
    struct doca_rdma_task_atomic_fetch_add* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_atomic_fetch_add_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_atomic_fetch_add_completion_cb_t succeeded,
    doca_rdma_task_atomic_fetch_add_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_atomic_fetch_add_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection, struct doca_buf* destination,
    struct doca_buf* result, uint64_t operand, union doca_data user_data,
    struct doca_rdma_task_atomic_fetch_add** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_atomic_fetch_add_as_task(
    struct doca_rdma_task_atomic_fetch_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_fetch_add_set_rdma_connection(
    struct doca_rdma_task_atomic_fetch_add* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_atomic_fetch_add_get_rdma_connection(
    const struct doca_rdma_task_atomic_fetch_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_fetch_add_set_dst_buf(
    struct doca_rdma_task_atomic_fetch_add* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_atomic_fetch_add_get_dst_buf(
    const struct doca_rdma_task_atomic_fetch_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_fetch_add_set_result_buf(
    struct doca_rdma_task_atomic_fetch_add* task, struct doca_buf* result);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_atomic_fetch_add_get_result_buf(
    const struct doca_rdma_task_atomic_fetch_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_atomic_fetch_add_set_add_data(
    struct doca_rdma_task_atomic_fetch_add* task, uint64_t operand);
DOCA_EXPERIMENTAL uint64_t
doca_rdma_task_atomic_fetch_add_get_add_data(const struct doca_rdma_task_atomic_fetch_add* task);

/* ---- The remote net sync event get task ---- */

typedef void (*doca_rdma_task_remote_net_sync_event_get_completion_cb_t)(
    struct doca_rdma_task_remote_net_sync_event_get* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_get_set_conf(
    struct doca_rdma* rdma, doca_rdma_task_remote_net_sync_event_get_completion_cb_t succeeded,
    doca_rdma_task_remote_net_sync_event_get_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_get_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection,
    const struct doca_sync_event_remote_net* event, struct doca_buf* destination,
    union doca_data user_data, struct doca_rdma_task_remote_net_sync_event_get** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_remote_net_sync_event_get_as_task(
    struct doca_rdma_task_remote_net_sync_event_get* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_get_set_rdma_connection(
    struct doca_rdma_task_remote_net_sync_event_get* task, struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_remote_net_sync_event_get_get_rdma_connection(
    const struct doca_rdma_task_remote_net_sync_event_get* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_get_set_sync_event(
    struct doca_rdma_task_remote_net_sync_event_get* task,
    const struct doca_sync_event_remote_net* event);
DOCA_EXPERIMENTAL const struct doca_sync_event_remote_net*
doca_rdma_task_remote_net_sync_event_get_get_sync_event(
    const struct doca_rdma_task_remote_net_sync_event_get* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_get_set_dst_buf(
    struct doca_rdma_task_remote_net_sync_event_get* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_remote_net_sync_event_get_get_dst_buf(
    const struct doca_rdma_task_remote_net_sync_event_get* task);
DOCA_EXPERIMENTAL uint32_t doca_rdma_task_remote_net_sync_event_get_get_result_len(
    const struct doca_rdma_task_remote_net_sync_event_get* task);

/* ---- The remote net sync event notify set task ---- */

typedef void (*doca_rdma_task_remote_net_sync_event_notify_set_completion_cb_t)(
    struct doca_rdma_task_remote_net_sync_event_notify_set* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_notify_set_set_conf(
    struct doca_rdma* rdma,
    doca_rdma_task_remote_net_sync_event_notify_set_completion_cb_t succeeded,
    doca_rdma_task_remote_net_sync_event_notify_set_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_notify_set_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection,
    struct doca_sync_event_remote_net* event, const struct doca_buf* source,
    union doca_data user_data, struct doca_rdma_task_remote_net_sync_event_notify_set** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_remote_net_sync_event_notify_set_as_task(
    struct doca_rdma_task_remote_net_sync_event_notify_set* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_set_set_rdma_connection(
    struct doca_rdma_task_remote_net_sync_event_notify_set* task,
    struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_remote_net_sync_event_notify_set_get_rdma_connection(
    const struct doca_rdma_task_remote_net_sync_event_notify_set* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_set_set_sync_event(
    struct doca_rdma_task_remote_net_sync_event_notify_set* task,
    struct doca_sync_event_remote_net* event);
DOCA_EXPERIMENTAL struct doca_sync_event_remote_net*
doca_rdma_task_remote_net_sync_event_notify_set_get_sync_event(
    const struct doca_rdma_task_remote_net_sync_event_notify_set* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_set_set_src_buf(
    struct doca_rdma_task_remote_net_sync_event_notify_set* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf*
doca_rdma_task_remote_net_sync_event_notify_set_get_src_buf(
    const struct doca_rdma_task_remote_net_sync_event_notify_set* task);

/* ---- The remote net sync event notify add task ---- */

typedef void (*doca_rdma_task_remote_net_sync_event_notify_add_completion_cb_t)(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_notify_add_set_conf(
    struct doca_rdma* rdma,
    doca_rdma_task_remote_net_sync_event_notify_add_completion_cb_t succeeded,
    doca_rdma_task_remote_net_sync_event_notify_add_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_task_remote_net_sync_event_notify_add_allocate_init(
    struct doca_rdma* rdma, struct doca_rdma_connection* connection,
    struct doca_sync_event_remote_net* event, struct doca_buf* result, uint64_t operand,
    union doca_data user_data, struct doca_rdma_task_remote_net_sync_event_notify_add** task);
DOCA_EXPERIMENTAL struct doca_task* doca_rdma_task_remote_net_sync_event_notify_add_as_task(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_add_set_rdma_connection(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task,
    struct doca_rdma_connection* connection);
DOCA_EXPERIMENTAL const struct doca_rdma_connection*
doca_rdma_task_remote_net_sync_event_notify_add_get_rdma_connection(
    const struct doca_rdma_task_remote_net_sync_event_notify_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_add_set_sync_event(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task,
    struct doca_sync_event_remote_net* event);
DOCA_EXPERIMENTAL struct doca_sync_event_remote_net*
doca_rdma_task_remote_net_sync_event_notify_add_get_sync_event(
    const struct doca_rdma_task_remote_net_sync_event_notify_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_add_set_result_buf(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task, struct doca_buf* result);
DOCA_EXPERIMENTAL struct doca_buf* doca_rdma_task_remote_net_sync_event_notify_add_get_result_buf(
    const struct doca_rdma_task_remote_net_sync_event_notify_add* task);
DOCA_EXPERIMENTAL void doca_rdma_task_remote_net_sync_event_notify_add_set_add_data(
    struct doca_rdma_task_remote_net_sync_event_notify_add* task, uint64_t operand);
DOCA_EXPERIMENTAL uint64_t doca_rdma_task_remote_net_sync_event_notify_add_get_add_data(
    const struct doca_rdma_task_remote_net_sync_event_notify_add* task);

#ifdef __cplusplus
}
#endif

#endif
