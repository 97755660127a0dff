#include "doca/common/object/entry.hpp"
#include "doca/flow/flow.hpp"
#include "doca/flow/inspection.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_pipe_cfg_create(doca_flow_pipe_cfg** cfg, doca_flow_port* port) {
    return entry(__func__, [&] { create<PipeConfig>(cfg, live<FlowPort>(port).handle.get()); });
}

doca_error_t doca_flow_pipe_cfg_destroy(doca_flow_pipe_cfg* cfg) {
    return entry(__func__, [&] { destroy<PipeConfig>(cfg); });
}

doca_error_t doca_flow_pipe_cfg_set_name(doca_flow_pipe_cfg* cfg, const char* name) {
    return entry(__func__,
                 [&] { live<PipeConfig>(cfg).settings.name = non_null(name, "the name"); });
}

doca_error_t doca_flow_pipe_cfg_set_label(doca_flow_pipe_cfg* cfg, const char* label) {
    return entry(__func__,
                 [&] { live<PipeConfig>(cfg).settings.label = non_null(label, "the label"); });
}

doca_error_t doca_flow_pipe_cfg_set_type(doca_flow_pipe_cfg* cfg, doca_flow_pipe_type type) {
    return entry(__func__, [&] {
        live<PipeConfig>(cfg).settings.type = in_range(type, 0, DOCA_FLOW_PIPE_HASH, "the type");
    });
}

doca_error_t doca_flow_pipe_cfg_set_domain(doca_flow_pipe_cfg* cfg, doca_flow_pipe_domain domain) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).set_domain(domain); });
}

doca_error_t doca_flow_pipe_cfg_set_is_root(doca_flow_pipe_cfg* cfg, bool root) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.root = root; });
}

doca_error_t doca_flow_pipe_cfg_set_nr_entries(doca_flow_pipe_cfg* cfg, uint32_t count) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.capacity = count; });
}

doca_error_t doca_flow_pipe_cfg_set_miss_counter(doca_flow_pipe_cfg* cfg, bool enabled) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.counts_misses = enabled; });
}

doca_error_t doca_flow_pipe_cfg_set_enable_strict_matching(doca_flow_pipe_cfg* cfg, bool strict) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.strict = strict; });
}

doca_error_t doca_flow_pipe_cfg_set_user_ctx(doca_flow_pipe_cfg* cfg, void* context) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.context = context; });
}

doca_error_t doca_flow_pipe_cfg_set_dir_info(doca_flow_pipe_cfg* cfg,
                                             doca_flow_direction_info direction) {
    IGNORE_SETTING("the hint about the direction");
    return entry(__func__, [&] {
        live<PipeConfig>(cfg);
        check_range(direction, 0, DOCA_FLOW_DIRECTION_HOST_TO_NETWORK, "the direction");
    });
}

doca_error_t doca_flow_pipe_cfg_set_excluded_queue(doca_flow_pipe_cfg* cfg, uint16_t queue) {
    return entry(__func__,
                 [&] { live<PipeConfig>(cfg).settings.excluded_queues.push_back(queue); });
}

doca_error_t doca_flow_pipe_cfg_set_hash_map_algorithm(doca_flow_pipe_cfg* cfg,
                                                       uint32_t algorithms) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.hashing = algorithms; });
}

doca_error_t doca_flow_pipe_cfg_set_ordered_list_fwd_mode(doca_flow_pipe_cfg* cfg,
                                                          doca_flow_ordered_list_fwd_mode mode) {
    LACKS("ordered lists that metadata chooses among");
    return entry(__func__, [&] {
        live<PipeConfig>(cfg);
        if (in_range(mode, 0, DOCA_FLOW_ORDERED_LIST_FWD_MODE_META, "the mode") ==
            DOCA_FLOW_ORDERED_LIST_FWD_MODE_META)
            refuse_unsupported("ordered lists that metadata chooses among");
    });
}

doca_error_t doca_flow_pipe_cfg_set_is_resizable(doca_flow_pipe_cfg* cfg, bool resizable) {
    return entry(__func__, [&] { live<PipeConfig>(cfg).settings.resizable = resizable; });
}

doca_error_t doca_flow_pipe_cfg_set_congestion_level_threshold(doca_flow_pipe_cfg* cfg,
                                                               uint8_t percent) {
    return entry(__func__, [&] {
        live<PipeConfig>(cfg).settings.congestion_percent =
            in_range(percent, 0, 100, "the threshold");
    });
}

void doca_flow_pipe_destroy(doca_flow_pipe* pipe) {
    entry(__func__, [&] {
        FlowPipe& own = live<FlowPipe>(pipe);
        own.port.destroy_pipe(own);
    });
}

void doca_flow_pipe_dump(doca_flow_pipe* pipe, FILE* file) {
    entry(__func__, [&] {
        FlowPipe& own = live<FlowPipe>(pipe);
        std::fputs(describe_pipe(own).c_str(), non_null(file, "the file"));
    });
}

doca_error_t doca_flow_pipe_resize(doca_flow_pipe* pipe, uint8_t congestion,
                                   doca_flow_pipe_resize_nr_entries_changed_cb resized,
                                   doca_flow_pipe_resize_entry_relocate_cb relocated) {
    return entry(__func__, [&] {
        return live<FlowPipe>(pipe).resizing.begin(congestion, resized, relocated);
    });
}

doca_flow_entry_status doca_flow_pipe_entry_get_status(doca_flow_pipe_entry* asked) {
    doca_flow_entry_status status = DOCA_FLOW_ENTRY_STATUS_ERROR;
    entry(__func__, [&] {
        const auto* connection = find<Connection>(address_of(asked));
        status =
            connection != nullptr ? connection->status() : live<FlowEntry>(asked).status.load();
    });
    return status;
}
