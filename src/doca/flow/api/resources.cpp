#include "doca/common/object/entry.hpp"
#include "doca/flow/flow.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_shared_resources_bind(doca_flow_shared_resource_type type, uint32_t* ids,
                                             uint32_t count, void* object) {
    return entry(__func__, [&] {
        Flow::get().shared.bind(type, {non_null(ids, "the array of ids"), count}, object);
    });
}

doca_error_t doca_flow_cfg_set_resource_mode(doca_flow_cfg* cfg, doca_flow_resource_mode mode) {
    return entry(__func__, [&] {
        live<FlowConfig>(cfg).settings.counts_by_port =
            in_range(mode, 0, DOCA_FLOW_RESOURCE_MODE_PORT, "the mode") ==
            DOCA_FLOW_RESOURCE_MODE_PORT;
    });
}

doca_error_t doca_flow_port_cfg_set_nr_resources(doca_flow_port_cfg* cfg, doca_flow_resource type,
                                                 uint32_t count) {
    return entry(__func__, [&] {
        SharedCounts& counts = live<FlowPortConfig>(cfg).shared_counts;
        check_range(type, 0, DOCA_FLOW_RESOURCE_COUNTER_CT, "the type of resource");
        if (type != DOCA_FLOW_RESOURCE_COUNTER_CT) counts[type] = count;
    });
}

doca_error_t doca_flow_port_shared_resource_get(doca_flow_port* port,
                                                doca_flow_shared_resource_type type, uint32_t* id) {
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        uint32_t& result = out(id);
        result = Flow::get().shared.issue(type, own);
    });
}

doca_error_t doca_flow_port_shared_resource_put(doca_flow_port* port,
                                                doca_flow_shared_resource_type type, uint32_t id) {
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        SharedResources& shared = Flow::get().shared;
        shared.take_back(shared.issued(type, id, own));
    });
}
