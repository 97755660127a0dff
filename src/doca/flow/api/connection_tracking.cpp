#include "doca/common/object/entry.hpp"
#include "doca/flow/flow.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_ct_cap_is_dev_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_flow_ct_cfg_create(doca_flow_ct_cfg** cfg) {
    return entry(__func__, [&] { create<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_destroy(doca_flow_ct_cfg* cfg) {
    return entry(__func__, [&] { destroy<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_flags(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.flags = value; });
}

doca_error_t doca_flow_ct_cfg_set_queues(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.queues = value; });
}

doca_error_t doca_flow_ct_cfg_set_ctrl_queues(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.control_queues = value; });
}

doca_error_t doca_flow_ct_cfg_set_user_actions(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.user_actions = value; });
}

doca_error_t doca_flow_ct_cfg_set_queue_depth(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] {
        live<CtConfig>(cfg).settings.queue_depth = in_range(value, 1, UINT32_MAX, "the depth");
    });
}

doca_error_t doca_flow_ct_cfg_set_entry_private_data_size(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] {
        live<CtConfig>(cfg).settings.private_bytes = in_range(value, 0, UINT16_MAX, "the size");
    });
}

doca_error_t doca_flow_ct_cfg_set_max_connections_per_zone(doca_flow_ct_cfg* cfg, uint32_t value) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.limits.in_one_zone = value; });
}

doca_error_t doca_flow_ct_cfg_set_aging_core(doca_flow_ct_cfg* cfg, uint32_t /*value*/) {
    IGNORE_SETTING("the aging thread's core");
    return entry(__func__, [&] { live<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_aging_query_delay(doca_flow_ct_cfg* cfg, uint32_t /*value*/) {
    IGNORE_SETTING("the delay of counters");
    return entry(__func__, [&] { live<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_counter_asymmetric(doca_flow_ct_cfg* cfg, uint32_t /*value*/) {
    IGNORE_SETTING("the number of connections with two counters");
    return entry(__func__, [&] { live<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_dup_filter_size(doca_flow_ct_cfg* cfg, uint32_t /*value*/) {
    IGNORE_SETTING("the size of the filter for duplicates");
    return entry(__func__, [&] { live<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_actions_mem_size(doca_flow_ct_cfg* cfg, uint32_t /*value*/) {
    IGNORE_SETTING("the memory for actions");
    return entry(__func__, [&] { live<CtConfig>(cfg); });
}

doca_error_t doca_flow_ct_cfg_set_connections(doca_flow_ct_cfg* cfg, uint32_t ipv4, uint32_t ipv6,
                                              uint32_t total) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.limits.set(ipv4, ipv6, total); });
}

doca_error_t doca_flow_ct_cfg_set_direction(doca_flow_ct_cfg* cfg, bool reply, bool inner,
                                            doca_flow_meta* zone_mask,
                                            softdpu_flow_ct_meta* modify_mask) {
    LACKS(zones_in_several_words);
    return entry(__func__, [&] {
        live<CtConfig>(cfg).settings.set_direction(reply, inner, zone_mask, modify_mask);
    });
}

doca_error_t doca_flow_ct_cfg_set_entry_finalize_cb(doca_flow_ct_cfg* cfg,
                                                    doca_flow_ct_entry_finalize_cb callback) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.on_finalize = callback; });
}

doca_error_t doca_flow_ct_cfg_set_status_update_cb(doca_flow_ct_cfg* cfg,
                                                   doca_flow_ct_stats_update_cb callback) {
    return entry(__func__, [&] { live<CtConfig>(cfg).settings.on_counts = callback; });
}

doca_error_t doca_flow_pipe_cfg_set_ct_connections(doca_flow_pipe_cfg* cfg, uint32_t ipv4,
                                                   uint32_t ipv6, uint32_t total) {
    return entry(__func__,
                 [&] { live<PipeConfig>(cfg).settings.connections.set(ipv4, ipv6, total); });
}

doca_error_t doca_flow_pipe_cfg_set_ct_max_connections_per_zone(doca_flow_pipe_cfg* cfg,
                                                                uint32_t count) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.connections.in_one_zone = count; });
}

doca_error_t doca_flow_pipe_cfg_set_ct_dup_filter_size(doca_flow_pipe_cfg* cfg,
                                                       uint32_t /*count*/) {
    IGNORE_SETTING("the size of the filter for duplicates");
    return entry(__func__, [&] { live<PipeConfig>(cfg); });
}

void doca_flow_ct_destroy() {
    entry(__func__, [] {
        if (Flow* flow = Flow::find()) flow->stop_tracking();
    });
}

doca_error_t doca_flow_ct_actions_add_shared(uint16_t queue, doca_flow_pipe* pipe,
                                             const doca_flow_ct_actions* actions, uint32_t count,
                                             uint32_t* handles) {
    return entry(__func__, [&] {
        if (!Tracker::of(pipe, queue)
                 .treatments.add_shared(actions,
                                        {non_null(handles, "the array of handles"), count}))
            refuse_limit({}, "too few actions were reserved; see doca_flow_ct_cfg_set_user_actions",
                         DOCA_ERROR_EMPTY);
    });
}

doca_error_t doca_flow_ct_actions_update_shared(uint16_t queue, doca_flow_pipe* pipe,
                                                const doca_flow_ct_actions* actions, uint32_t count,
                                                uint32_t* handles) {
    return entry(__func__, [&] {
        Tracker::of(pipe, queue)
            .treatments.update_shared(actions, {non_null(handles, "the array of handles"), count});
    });
}

doca_error_t doca_flow_ct_actions_rm_shared(uint16_t queue, doca_flow_pipe* pipe, uint32_t* handles,
                                            uint32_t count) {
    return entry(__func__, [&] {
        Tracker::of(pipe, queue)
            .treatments.remove_shared({non_null(handles, "the array of handles"), count});
    });
}

doca_error_t doca_flow_ct_fwd_register(doca_flow_port* port, uint32_t count,
                                       doca_flow_fwd* forwards, uint32_t* handles) {
    return entry(__func__, [&] {
        register_forwards(live<FlowPort>(port), non_null(forwards, "the array of forwards"),
                          {non_null(handles, "the array of handles"), count});
    });
}

doca_error_t doca_flow_ct_entry_prepare(uint16_t queue, doca_flow_pipe* pipe, uint32_t flags,
                                        doca_flow_ct_match* origin, uint32_t origin_hash,
                                        doca_flow_ct_match* reply, uint32_t reply_hash,
                                        doca_flow_pipe_entry** connection, bool* found) {
    return entry(__func__, [&] {
        return Tracker::of(pipe, queue)
            .prepare({queue, flags, {CtDirection{origin}, CtDirection{reply}}},
                     {origin_hash, reply_hash}, connection, found);
    });
}

doca_error_t doca_flow_ct_entry_prepare_rollback(uint16_t queue, doca_flow_pipe* pipe,
                                                 doca_flow_pipe_entry* connection) {
    return entry(__func__, [&] { Tracker::of(pipe, queue).roll_back(connection); });
}

doca_error_t doca_flow_ct_rm_entry(uint16_t queue, doca_flow_pipe* pipe, uint32_t /*flags*/,
                                   doca_flow_pipe_entry* connection) {
    return entry(__func__, [&] { Tracker::of(pipe, queue).remove(connection, queue); });
}

doca_error_t doca_flow_ct_query_entry(uint16_t queue, doca_flow_pipe* pipe, uint32_t /*flags*/,
                                      doca_flow_pipe_entry* connection,
                                      doca_flow_resource_query* origin,
                                      doca_flow_resource_query* reply, uint64_t* last_hit_s) {
    return entry(__func__, [&] {
        const Tracker::Traffic traffic = Tracker::of(pipe, queue).query(connection);
        if (origin != nullptr) *origin = encode_counts(traffic.counts[0]);
        if (reply != nullptr) *reply = encode_counts(traffic.counts[1]);
        if (last_hit_s != nullptr) *last_hit_s = traffic.last_hit_s;
    });
}

doca_error_t doca_flow_ct_entry_get_by_id(uint16_t queue, doca_flow_pipe* pipe, uint32_t id,
                                          doca_flow_pipe_entry** connection, void** data) {
    return entry(__func__, [&] {
        const Tracker& tracker = Tracker::of(pipe, queue);
        doca_flow_pipe_entry* found = tracker.by_id(id);
        if (connection != nullptr) *connection = found;
        if (data != nullptr) *data = tracker.state_of(found).private_data;
    });
}

uint32_t doca_flow_ct_entry_get_conn_id(uint16_t queue, doca_flow_pipe* pipe,
                                        doca_flow_pipe_entry* connection) {
    uint32_t id = UINT32_MAX;
    entry(__func__, [&] { id = Tracker::of(pipe, queue).state_of(connection).id; });
    return id;
}

uint32_t doca_flow_ct_entry_get_aging_conn_id(uint16_t queue, doca_flow_pipe* pipe,
                                              doca_flow_pipe_entry* connection) {
    uint32_t id = UINT32_MAX;
    entry(__func__, [&] { id = Tracker::of(pipe, queue).state_of(connection).id; });
    return id;
}

void* doca_flow_ct_entry_get_priv_data(uint16_t queue, doca_flow_pipe* pipe,
                                       doca_flow_pipe_entry* connection) {
    return entry_value(__func__,
                       [&] { return Tracker::of(pipe, queue).state_of(connection).private_data; });
}

doca_error_t doca_flow_ct_entries_process(doca_flow_port* port, uint16_t queue, uint32_t least_room,
                                          uint32_t most, uint32_t* room) {
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        if (own.tracker() == nullptr) refuse_state(own.handle.subject(), "the port has no CT pipe");
        const uint32_t left = own.tracker()->process(queue, least_room, most);
        if (room != nullptr) *room = left;
    });
}

doca_error_t doca_flow_ct_pipe_iterate(doca_flow_pipe* pipe, doca_flow_ct_iterate_cb callback,
                                       void* context) {
    return entry(__func__, [&] {
        live<FlowPipe>(pipe);
        Tracker::of(pipe, Flow::get().tracking().first_queue).iterate(callback, context);
    });
}

uint32_t doca_flow_ct_meta_get_zone_offset(bool reply) {
    return entry_value(__func__, [&] { return Flow::get().tracking().zone_offset(reply); });
}

void doca_flow_ct_meta_mask_prepare(doca_flow_meta* meta, bool reply) {
    entry(__func__, [&] { Flow::get().tracking().set_zone(out(meta), UINT32_MAX, reply); });
}

void doca_flow_ct_meta_prepare(doca_flow_meta* meta, uint32_t zone, bool reply) {
    entry(__func__, [&] { Flow::get().tracking().set_zone(out(meta), zone, reply); });
}

void doca_flow_ct_meta_set_match_zone(doca_flow_meta* meta, uint32_t zone, bool reply) {
    entry(__func__, [&] { Flow::get().tracking().set_zone(out(meta), zone, reply); });
}

doca_error_t doca_flow_ct_cfg_set_aging_plugin_ops(doca_flow_ct_cfg* /*cfg*/,
                                                   doca_flow_ct_aging_ops* /*operations*/) {
    return UNSUPPORTED("aging plugins");
}

doca_error_t doca_flow_ct_aging_counter_state_get(doca_flow_ct_aging_ctx* /*context*/,
                                                  doca_flow_ct_aging_counter_state* /*counters*/,
                                                  uint32_t /*count*/) {
    return UNSUPPORTED("aging plugins");
}

doca_error_t doca_flow_ct_aging_counter_state_set(doca_flow_ct_aging_ctx* /*context*/,
                                                  doca_flow_ct_aging_counter_state* /*counters*/,
                                                  uint32_t /*count*/) {
    return UNSUPPORTED("aging plugins");
}

doca_error_t doca_flow_ct_aging_counter_query(doca_flow_ct_aging_ctx* /*context*/,
                                              doca_flow_ct_aging_counter* /*counters*/,
                                              uint32_t /*count*/) {
    return UNSUPPORTED("aging plugins");
}

void doca_flow_ct_aging_conn_update(doca_flow_ct_aging_ctx* /*context*/,
                                    doca_flow_ct_aging_conn_update_info* /*updates*/,
                                    uint32_t /*count*/) {
    UNSUPPORTED("aging plugins");
}

void doca_flow_ct_aging_conn_timeout(doca_flow_ct_aging_ctx* /*context*/, uint32_t* /*ids*/,
                                     uint32_t /*count*/) {
    UNSUPPORTED("aging plugins");
}
