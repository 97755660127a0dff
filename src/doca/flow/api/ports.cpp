#include "doca/common/object/entry.hpp"
#include "doca/flow/flow.hpp"
#include "doca/flow/inspection.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_cfg_create(doca_flow_cfg** cfg) {
    return entry(__func__, [&] { create<FlowConfig>(cfg); });
}

doca_error_t doca_flow_cfg_destroy(doca_flow_cfg* cfg) {
    return entry(__func__, [&] { destroy<FlowConfig>(cfg); });
}

doca_error_t doca_flow_cfg_set_mode_args(doca_flow_cfg* cfg, const char* mode) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).set_mode(non_null(mode, "the mode")); });
}

doca_error_t doca_flow_cfg_set_pipe_queues(doca_flow_cfg* cfg, uint16_t count) {
    return entry(__func__, [&] {
        live<FlowConfig>(cfg).settings.queues =
            in_range(count, 1, UINT16_MAX, "the number of queues");
    });
}

doca_error_t doca_flow_cfg_set_queue_depth(doca_flow_cfg* cfg, uint32_t depth) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.queue_depth = depth; });
}

doca_error_t doca_flow_cfg_set_nr_counters(doca_flow_cfg* cfg, uint32_t count) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.counters = count; });
}

doca_error_t doca_flow_cfg_set_nr_meters(doca_flow_cfg* cfg, uint32_t count) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.meters = count; });
}

doca_error_t doca_flow_cfg_set_nr_acl_collisions(doca_flow_cfg* cfg, uint8_t /*count*/) {
    IGNORE_SETTING("the number of collisions");
    return entry(__func__, [&] { live<FlowConfig>(cfg); });
}

doca_error_t doca_flow_cfg_set_nr_shared_resource(doca_flow_cfg* cfg, uint32_t count,
                                                  doca_flow_shared_resource_type type) {
    return entry(__func__,
                 [&] { live<FlowConfig>(cfg).settings.shared_counts[shared_index(type)] = count; });
}

doca_error_t doca_flow_cfg_set_cb_entry_process(doca_flow_cfg* cfg,
                                                doca_flow_entry_process_cb callback) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.on_entry = callback; });
}

doca_error_t doca_flow_cfg_set_cb_pipe_process(doca_flow_cfg* cfg,
                                               doca_flow_pipe_process_cb callback) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.on_pipe = callback; });
}

doca_error_t doca_flow_cfg_set_cb_shared_resource_unbind(
    doca_flow_cfg* cfg, doca_flow_shared_resource_unbind_cb callback) {
    return entry(__func__, [&] { live<FlowConfig>(cfg).settings.on_unbind = callback; });
}

doca_error_t doca_flow_cfg_set_rss_key(doca_flow_cfg* cfg, const uint8_t* key, uint32_t length) {
    return entry(__func__, [&] {
        net::Rss::Key& own = live<FlowConfig>(cfg).settings.rss_key;
        std::copy_n(non_null(key, "the key"),
                    in_range(length, own.size(), own.size(), "the length"), own.begin());
    });
}

doca_error_t doca_flow_cfg_set_definitions(doca_flow_cfg* cfg,
                                           const doca_flow_definitions* definitions) {
    return entry(__func__, [&] {
        const FlowDefinitions* given = live_or_null<FlowDefinitions>(definitions);
        live<FlowConfig>(cfg).settings.definitions =
            given != nullptr ? given->definitions : Definitions();
    });
}

doca_error_t doca_flow_init(doca_flow_cfg* cfg) {
    return entry(__func__, [&] { Flow::begin(live<FlowConfig>(cfg).settings); });
}

void doca_flow_destroy() {
    entry(__func__, [&] { Flow::end(); });
}

doca_error_t doca_flow_port_cfg_create(doca_flow_port_cfg** cfg) {
    return entry(__func__, [&] { create<FlowPortConfig>(cfg); });
}

doca_error_t doca_flow_port_cfg_destroy(doca_flow_port_cfg* cfg) {
    return entry(__func__, [&] { destroy<FlowPortConfig>(cfg); });
}

doca_error_t doca_flow_port_cfg_set_port_id(doca_flow_port_cfg* cfg, uint16_t id) {
    return entry(__func__, [&] {
        FlowPortConfig& config = live<FlowPortConfig>(cfg);
        config.id = id;
        config.id_from = FlowPortConfig::IdFrom::setter;
    });
}

doca_error_t doca_flow_port_cfg_set_devargs(doca_flow_port_cfg* cfg, const char* arguments) {
    return entry(__func__,
                 [&] { live<FlowPortConfig>(cfg).set_arguments(non_null(arguments, "the text")); });
}

doca_error_t doca_flow_port_cfg_set_dev(doca_flow_port_cfg* cfg, doca_dev* dev) {
    return entry(__func__, [&] {
        live<FlowPortConfig>(cfg).function = dev != nullptr ? &live<Dev>(dev).function() : nullptr;
    });
}

doca_error_t doca_flow_port_cfg_set_dev_rep(doca_flow_port_cfg* cfg, doca_dev_rep* representor) {
    return entry(__func__, [&] {
        live<FlowPortConfig>(cfg).represented =
            representor != nullptr ? live<DevRep>(representor).info : nullptr;
    });
}

doca_error_t doca_flow_port_cfg_set_priv_data_size(doca_flow_port_cfg* cfg, uint16_t size) {
    return entry(__func__, [&] { live<FlowPortConfig>(cfg).private_bytes = size; });
}

doca_error_t doca_flow_port_cfg_set_operation_state(doca_flow_port_cfg* cfg,
                                                    doca_flow_port_operation_state state) {
    return entry(__func__, [&] { live<FlowPortConfig>(cfg).role = role_for(state); });
}

doca_error_t doca_flow_port_cfg_set_actions_mem_size(doca_flow_port_cfg* cfg, uint32_t size) {
    return entry(__func__, [&] { live<FlowPortConfig>(cfg).set_action_memory(size); });
}

doca_error_t doca_flow_port_cfg_set_service_threads_core(doca_flow_port_cfg* cfg,
                                                         uint32_t /*core*/) {
    IGNORE_SETTING("the service threads' core");
    return entry(__func__, [&] { live<FlowPortConfig>(cfg); });
}

doca_error_t doca_flow_port_cfg_set_service_threads_cycle(doca_flow_port_cfg* cfg,
                                                          uint32_t /*milliseconds*/) {
    IGNORE_SETTING("the service threads' cycle");
    return entry(__func__, [&] { live<FlowPortConfig>(cfg); });
}

doca_error_t doca_flow_port_cfg_set_ipsec_sn_offload_disable(doca_flow_port_cfg* cfg) {
    return entry(__func__, [&] { live<FlowPortConfig>(cfg).numbers_packets = false; });
}

doca_error_t doca_flow_port_stop(doca_flow_port* port) {
    return entry(__func__, [&] {
        FlowPort& own = live<FlowPort>(port);
        Flow::get().check_stop(own);
        Flow::get().stop_port(own);
    });
}

doca_error_t doca_flow_port_pair(doca_flow_port* port, doca_flow_port* other) {
    return entry(__func__, [&] {
        FlowPort& own = live<FlowPort>(port);
        own.pair_with(live<FlowPort>(other));
    });
}

doca_error_t doca_flow_port_operation_state_modify(doca_flow_port* port,
                                                   doca_flow_port_operation_state state) {
    return entry(__func__, [&] {
        return live<FlowPort>(port).take_role(role_for(state)) ? DOCA_SUCCESS
                                                               : DOCA_ERROR_ALREADY_EXIST;
    });
}

doca_error_t doca_flow_port_update_default_miss(doca_flow_port* port,
                                                doca_flow_port_default_miss_type type,
                                                bool counted) {
    return entry(__func__, [&] {
        live<FlowPort>(port).set_default_miss(
            in_range(type, 0, DOCA_FLOW_PORT_DEFAULT_MISS_DROP, "the type"), counted);
    });
}

uint8_t* doca_flow_port_priv_data(doca_flow_port* port) {
    return entry_value(__func__,
                       [&]() -> uint8_t* { return live<FlowPort>(port).private_data.data(); });
}

doca_flow_port* doca_flow_port_switch_get(const doca_flow_port* port) {
    return entry_value(__func__, [&]() -> doca_flow_port* {
        return Flow::get().switch_of(live_or_null<FlowPort>(port));
    });
}

void doca_flow_port_pipes_flush(doca_flow_port* port) {
    entry(__func__, [&] { live<FlowPort>(port).destroy_pipes(); });
}

void doca_flow_port_pipes_dump(doca_flow_port* port, FILE* file) {
    entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        std::fputs(describe_port(own).c_str(), non_null(file, "the file"));
    });
}

doca_error_t doca_flow_entries_process(doca_flow_port* port, uint16_t queue,
                                       uint64_t /*timeout_us*/, uint32_t most) {
    return entry(__func__, [&] { live<FlowPort>(port).process(queue, most); });
}

int doca_flow_aging_handle(doca_flow_port* port, uint16_t queue, uint64_t quota_us, uint64_t most) {
    int aged = -1;
    entry(__func__, [&] { aged = live<FlowPort>(port).report_aged(queue, quota_us, most); });
    return aged;
}

doca_error_t doca_flow_get_target(doca_flow_target_type type, doca_flow_target** target) {
    return entry(__func__, [&] {
        check_range(type, 0, DOCA_FLOW_TARGET_KERNEL, "the type");
        out(target) = Flow::get().kernel.handle.get();
    });
}

doca_error_t doca_flow_parser_geneve_opt_destroy(doca_flow_parser* parser) {
    return entry(__func__, [&] {
        const FlowParser& own = live<FlowParser>(parser);
        Flow::get().parsers.destroy(own);
    });
}

doca_error_t doca_flow_mpls_label_encode(uint32_t label, uint8_t traffic_class, uint8_t ttl,
                                         bool bottom, doca_flow_header_mpls* mpls) {
    return entry(__func__, [&] {
        out(mpls).label =
            DOCA_HTOBE32(in_range(label, 0, 0xfffff, "the label") << 12 |
                         uint32_t{in_range(traffic_class, 0, 7, "the traffic class")} << 9 |
                         uint32_t{bottom} << 8 | ttl);
    });
}

doca_error_t doca_flow_mpls_label_decode(const doca_flow_header_mpls* mpls, uint32_t* label,
                                         uint8_t* traffic_class, uint8_t* ttl, bool* bottom) {
    return entry(__func__, [&] {
        const uint32_t word = DOCA_BETOH32(non_null(mpls, "the header")->label);
        if (label != nullptr) *label = word >> 12;
        if (traffic_class != nullptr) *traffic_class = word >> 9 & 7;
        if (ttl != nullptr) *ttl = word & 0xff;
        if (bottom != nullptr) *bottom = (word & 0x100) != 0;
    });
}
