/* A program's own aging of connections, which is not supported. doca_flow_ct.h includes this. */
#ifndef SOFTDPU_FLOW_CT_AGING_H
#define SOFTDPU_FLOW_CT_AGING_H

#include <doca_flow.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_ct_aging_ctx {
    uint32_t n_total_conns;
    uint32_t n_total_counters;
    void* user_ctx;
};

union doca_flow_ct_aging_conn {
    uint32_t v;
    __extension__ struct {
        uint32_t valid : 1, ctr_origin : 1, ctr_reply : 1, ctr_shared : 1, is_tcp : 1;
        uint32_t conn_version : 11, timeout : 16;
    };
};

struct doca_flow_ct_aging_conn_event {
    enum doca_flow_entry_op op;
    uint32_t aging_conn_id;
    union doca_flow_ct_aging_conn conn;
};

struct doca_flow_ct_aging_ops {
    doca_error_t (*aging_init_cb)(struct doca_flow_ct_aging_ctx* context);
    void (*aging_shutdown_cb)(struct doca_flow_ct_aging_ctx* context);
    void (*conn_sync_cb)(struct doca_flow_ct_aging_ctx* context,
                         struct doca_flow_ct_aging_conn_event* events, uint32_t count);
    void (*aging_timer_cb)(struct doca_flow_ct_aging_ctx* context, uint64_t now_s);
};

struct doca_flow_ct_aging_counter_state {
    uint32_t ctr_id;
    bool inuse;
};

struct doca_flow_ct_aging_counter {
    uint32_t ctr_id;
    uint16_t last_hit_s;
    uint64_t total_bytes;
    uint64_t total_pkts;
};

struct doca_flow_ct_aging_conn_update_info {
    uint32_t aging_conn_id;
    union doca_flow_ct_aging_conn conn_info;
    uint32_t ctr_origin_id;
    uint32_t ctr_reply_id;
};

DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_aging_counter_state_get(
    struct doca_flow_ct_aging_ctx* context, struct doca_flow_ct_aging_counter_state* counters,
    uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_ct_aging_counter_state_set(
    struct doca_flow_ct_aging_ctx* context, struct doca_flow_ct_aging_counter_state* counters,
    uint32_t count);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_ct_aging_counter_query(struct doca_flow_ct_aging_ctx* context,
                                 struct doca_flow_ct_aging_counter* counters, uint32_t count);
DOCA_EXPERIMENTAL void doca_flow_ct_aging_conn_update(
    struct doca_flow_ct_aging_ctx* context, struct doca_flow_ct_aging_conn_update_info* updates,
    uint32_t count);
DOCA_EXPERIMENTAL void doca_flow_ct_aging_conn_timeout(struct doca_flow_ct_aging_ctx* context,
                                                       uint32_t* ids, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
