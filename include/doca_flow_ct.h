/* Connection tracking in Flow: a table of connections, which the program fills. Its queues are
 * numbered on from the pipes', and a null pipe means the only CT pipe. */
#ifndef SOFTDPU_DOCA_FLOW_CT_H
#define SOFTDPU_DOCA_FLOW_CT_H

#include <stdbool.h>
#include <stdint.h>

#include <doca_flow.h>
#include <softdpu/flow_ct_aging.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_FLOW_CT_ACTION_HANDLE_INVALID UINT32_MAX
#define DOCA_FLOW_CT_MARK_FROM_DPDK(mark) ((uint32_t)(mark)&0xffffff)

struct doca_flow_ct_cfg;

enum doca_flow_ct_flags {
    DOCA_FLOW_CT_FLAG_STATS = 1 << 0,
    DOCA_FLOW_CT_FLAG_WORKER_STATS = 1 << 1,
    DOCA_FLOW_CT_FLAG_NO_AGING = 1 << 2,
    DOCA_FLOW_CT_FLAG_ASYMMETRIC_TUNNEL = 1 << 3,
    DOCA_FLOW_CT_FLAG_NO_COUNTER = 1 << 4,
    DOCA_FLOW_CT_FLAG_WIRE_TO_WIRE = 1 << 5,
    DOCA_FLOW_CT_FLAG_DUP_FILTER_UDP_ONLY = 1 << 6,
#if SOFTDPU_DECLARE_SINCE(302)
    DOCA_FLOW_CT_FLAG_ITERATOR = 1 << 7,
#endif
#if SOFTDPU_DECLARE_SINCE(303)
    DOCA_FLOW_CT_FLAG_ORIGIN_WIRE = 1 << 8,
    DOCA_FLOW_CT_FLAG_REPLY_WIRE = 1 << 9,
#endif
#if SOFTDPU_DECLARE_UNTIL(210)
    DOCA_FLOW_CT_FLAG_MANAGED = 1 << 16,
#endif
};

enum doca_flow_ct_entry_flags {
    DOCA_FLOW_CT_ENTRY_FLAGS_NO_WAIT = 1 << 0,
    DOCA_FLOW_CT_ENTRY_FLAGS_DIR_ORIGIN = 1 << 1,
    DOCA_FLOW_CT_ENTRY_FLAGS_DIR_REPLY = 1 << 2,
    DOCA_FLOW_CT_ENTRY_FLAGS_IPV6_ORIGIN = 1 << 3,
    DOCA_FLOW_CT_ENTRY_FLAGS_IPV6_REPLY = 1 << 4,
    DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_ORIGIN = 1 << 5,
    DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_REPLY = 1 << 6,
    DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_SHARED = 1 << 7,
    DOCA_FLOW_CT_ENTRY_FLAGS_ENTRY_FINALIZE = 1 << 8,
    DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS = 1 << 9,
    DOCA_FLOW_CT_ENTRY_FLAGS_DUP_FILTER_ORIGIN = 1 << 10,
    DOCA_FLOW_CT_ENTRY_FLAGS_DUP_FILTER_REPLY = 1 << 11,
    DOCA_FLOW_CT_ENTRY_FLAGS_STATS_UPDATES = 1 << 12,
#if SOFTDPU_DECLARE_UNTIL(209)
    DOCA_FLOW_CT_ENTRY_FLAGS_FLOW_LOG = DOCA_FLOW_CT_ENTRY_FLAGS_ENTRY_FINALIZE,
#endif
};

struct doca_flow_ct_match4 {
    struct doca_flow_header_l4_port l4_port;
    doca_be32_t src_ip;
    doca_be32_t dst_ip;
    doca_be32_t metadata;
    uint8_t next_proto;
};

struct doca_flow_ct_match6 {
    struct doca_flow_header_l4_port l4_port;
    doca_be32_t src_ip[4];
    doca_be32_t dst_ip[4];
    doca_be32_t metadata;
    uint8_t next_proto;
};

struct doca_flow_ct_match {
    __extension__ union {
        struct doca_flow_ct_match4 ipv4;
        struct doca_flow_ct_match6 ipv6;
    };
};

struct doca_flow_ct_ip4 {
    doca_be32_t src_ip;
    doca_be32_t dst_ip;
};

struct doca_flow_ct_ip6 {
    doca_be32_t src_ip[4];
    doca_be32_t dst_ip[4];
};

/* The symbol of doca_flow_ct_init tells the library which of the two layouts a program has. */
#if SOFTDPU_API >= 301
struct doca_flow_ct_meta {
    struct doca_flow_meta flow;
    doca_be32_t mark;
};
typedef struct doca_flow_ct_meta softdpu_flow_ct_meta;
#else
typedef struct doca_flow_meta softdpu_flow_ct_meta;
#endif

struct doca_flow_ct_actions {
    enum doca_flow_resource_type resource_type;
    __extension__ union {
        uint32_t action_handle;
        __extension__ struct {
            uint8_t action_idx;
            softdpu_flow_ct_meta meta;
            struct doca_flow_header_l4_port l4_port;
            __extension__ union {
                struct doca_flow_ct_ip4 ip4;
                struct doca_flow_ct_ip6 ip6;
            };
        } data;
    };
};

typedef void (*doca_flow_ct_entry_finalize_cb)(struct doca_flow_pipe* pipe, void* entry,
                                               uint16_t queue, void* context);
typedef void (*doca_flow_ct_stats_update_cb)(struct doca_flow_pipe* pipe, void* data,
                                             struct doca_flow_resource_query* origin,
                                             struct doca_flow_resource_query* reply);

#if SOFTDPU_API <= 210
enum doca_flow_ct_session_type {
    DOCA_FLOW_CT_SESSION_IPV4,
    DOCA_FLOW_CT_SESSION_IPV6,
    DOCA_FLOW_CT_SESSION_BOTH,
    DOCA_FLOW_CT_SESSION_MAX,
};

#if SOFTDPU_API == 209
typedef doca_flow_ct_entry_finalize_cb doca_flow_ct_flow_log_cb;
#endif

struct doca_flow_ct_cfg {
    uint32_t flags;
    uint32_t nb_arm_queues;
    uint32_t nb_ctrl_queues;
    uint32_t nb_user_actions;
    uint32_t nb_arm_sessions[DOCA_FLOW_CT_SESSION_MAX];
    uint32_t aging_core;
#if SOFTDPU_API == 209
    doca_flow_ct_flow_log_cb flow_log_cb;
#else
    doca_flow_ct_entry_finalize_cb entry_finalize_cb;
#endif
    uint32_t dup_filter_sz;
    struct {
        bool match_inner;
        struct doca_flow_meta* zone_match_mask;
        struct doca_flow_meta* meta_modify_mask;
    } direction[2];
};
#endif

/* A direction's own forward. Null, or before 3.4 the handle 0, means the pipe's. */
#if SOFTDPU_API >= 304
typedef const struct doca_flow_fwd* softdpu_flow_ct_forward;
#else
typedef uint32_t softdpu_flow_ct_forward;
#endif

DOCA_EXPERIMENTAL doca_error_t
doca_flow_ct_cap_is_dev_supported(const struct doca_devinfo* devinfo);
#if SOFTDPU_DECLARE_SINCE(304)
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_actions_mem_size(struct doca_flow_ct_cfg* cfg,
                                                                     uint32_t bytes);
#endif
#if SOFTDPU_DECLARE_SINCE(300)
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_aging_core(struct doca_flow_ct_cfg* cfg,
                                                               uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_aging_query_delay(struct doca_flow_ct_cfg* cfg,
                                                                      uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_counter_asymmetric(struct doca_flow_ct_cfg* cfg,
                                                                       uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_ctrl_queues(struct doca_flow_ct_cfg* cfg,
                                                                uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_dup_filter_size(struct doca_flow_ct_cfg* cfg,
                                                                    uint32_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_ct_cfg_set_entry_private_data_size(struct doca_flow_ct_cfg* cfg, uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_flags(struct doca_flow_ct_cfg* cfg,
                                                          uint32_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_ct_cfg_set_max_connections_per_zone(struct doca_flow_ct_cfg* cfg, uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_queue_depth(struct doca_flow_ct_cfg* cfg,
                                                                uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_queues(struct doca_flow_ct_cfg* cfg,
                                                           uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_user_actions(struct doca_flow_ct_cfg* cfg,
                                                                 uint32_t value);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_create(struct doca_flow_ct_cfg** cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_destroy(struct doca_flow_ct_cfg* cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_aging_plugin_ops(
    struct doca_flow_ct_cfg* cfg, struct doca_flow_ct_aging_ops* operations);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_connections(struct doca_flow_ct_cfg* cfg,
                                                                uint32_t ipv4, uint32_t ipv6,
                                                                uint32_t total);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_direction(struct doca_flow_ct_cfg* cfg,
                                                              bool reply, bool inner,
                                                              struct doca_flow_meta* zone_mask,
                                                              softdpu_flow_ct_meta* modify_mask);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_entry_finalize_cb(
    struct doca_flow_ct_cfg* cfg, doca_flow_ct_entry_finalize_cb callback);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_cfg_set_status_update_cb(
    struct doca_flow_ct_cfg* cfg, doca_flow_ct_stats_update_cb callback);
#endif
/** After doca_flow_init, and before any port starts. */
#if SOFTDPU_API == 301
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_init(const struct doca_flow_ct_cfg* cfg)
    SOFTDPU_FLOW_LABEL(ct_init, 301);
#else
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_init(const struct doca_flow_ct_cfg* cfg)
    SOFTDPU_FLOW_SYMBOL(ct_init);
#endif
DOCA_EXPERIMENTAL void doca_flow_ct_destroy(void);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_actions_add_shared(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_ct_actions* actions,
    uint32_t count, uint32_t* handles);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_actions_update_shared(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_ct_actions* actions,
    uint32_t count, uint32_t* handles);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_actions_rm_shared(uint16_t queue,
                                                              struct doca_flow_pipe* pipe,
                                                              uint32_t* handles, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_fwd_register(struct doca_flow_port* port,
                                                         uint32_t count,
                                                         struct doca_flow_fwd* forwards,
                                                         uint32_t* handles);
/** Finds the connection that has `origin` in either direction. The hashes are only kept. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_entry_prepare(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t flags, struct doca_flow_ct_match* origin,
    uint32_t origin_hash, struct doca_flow_ct_match* reply, uint32_t reply_hash,
    struct doca_flow_pipe_entry** connection, bool* found);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_entry_prepare_rollback(
    uint16_t queue, struct doca_flow_pipe* pipe, struct doca_flow_pipe_entry* connection);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t flags, struct doca_flow_ct_match* origin,
    struct doca_flow_ct_match* reply, const struct doca_flow_ct_actions* origin_actions,
    const struct doca_flow_ct_actions* reply_actions, softdpu_flow_ct_forward origin_forward,
    softdpu_flow_ct_forward reply_forward, uint32_t timeout_s, void* context,
    struct doca_flow_pipe_entry* connection) SOFTDPU_FLOW_SYMBOL(ct_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_entry_add_dir(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t flags, struct doca_flow_ct_match* match,
    const struct doca_flow_ct_actions* actions, softdpu_flow_ct_forward forward,
    struct doca_flow_pipe_entry* connection) SOFTDPU_FLOW_SYMBOL(ct_entry_add_dir);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_update_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t flags,
    struct doca_flow_pipe_entry* connection, const struct doca_flow_ct_actions* origin_actions,
    const struct doca_flow_ct_actions* reply_actions, softdpu_flow_ct_forward origin_forward,
    softdpu_flow_ct_forward reply_forward, uint32_t timeout_s) SOFTDPU_FLOW_SYMBOL(ct_update_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_rm_entry(uint16_t queue, struct doca_flow_pipe* pipe,
                                                     uint32_t flags,
                                                     struct doca_flow_pipe_entry* connection);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_get_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t flags,
    struct doca_flow_pipe_entry* connection, struct doca_flow_ct_match* origin,
    struct doca_flow_ct_match* reply,
    uint64_t* entry_flags SOFTDPU_FROM_3_2(, uint32_t* origin_hash, uint32_t* reply_hash))
    SOFTDPU_FLOW_SYMBOL(ct_get_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_query_entry(uint16_t queue, struct doca_flow_pipe* pipe,
                                                        uint32_t flags,
                                                        struct doca_flow_pipe_entry* connection,
                                                        struct doca_flow_resource_query* origin,
                                                        struct doca_flow_resource_query* reply,
                                                        uint64_t* last_hit_s);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_ct_entry_get_by_id(uint16_t queue, struct doca_flow_pipe* pipe, uint32_t id,
                             struct doca_flow_pipe_entry** connection, void** data);
DOCA_EXPERIMENTAL uint32_t doca_flow_ct_entry_get_conn_id(uint16_t queue,
                                                          struct doca_flow_pipe* pipe,
                                                          struct doca_flow_pipe_entry* connection);
DOCA_EXPERIMENTAL uint32_t doca_flow_ct_entry_get_aging_conn_id(
    uint16_t queue, struct doca_flow_pipe* pipe, struct doca_flow_pipe_entry* connection);
DOCA_EXPERIMENTAL void* doca_flow_ct_entry_get_priv_data(uint16_t queue,
                                                         struct doca_flow_pipe* pipe,
                                                         struct doca_flow_pipe_entry* connection);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_entries_process(struct doca_flow_port* port,
                                                            uint16_t queue, uint32_t least_room,
                                                            uint32_t most, uint32_t* room);
DOCA_EXPERIMENTAL uint32_t doca_flow_ct_meta_get_zone_offset(bool reply);
DOCA_EXPERIMENTAL void doca_flow_ct_meta_mask_prepare(struct doca_flow_meta* meta, bool reply);
DOCA_EXPERIMENTAL void doca_flow_ct_meta_prepare(struct doca_flow_meta* meta, uint32_t zone,
                                                 bool reply);
DOCA_EXPERIMENTAL void doca_flow_ct_meta_set_match_zone(struct doca_flow_meta* meta, uint32_t zone,
                                                        bool reply);

#if SOFTDPU_DECLARE_SINCE(302)
typedef void (*doca_flow_ct_iterate_cb)(uint16_t queue, struct doca_flow_pipe* pipe,
                                        struct doca_flow_pipe_entry* connection, void* context);

DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_pipe_iterate(struct doca_flow_pipe* pipe,
                                                         doca_flow_ct_iterate_cb callback,
                                                         void* context);
#endif

#ifdef __cplusplus
}
#endif

#endif
