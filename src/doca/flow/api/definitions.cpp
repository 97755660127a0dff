#include "doca/common/object/entry.hpp"
#include "doca/flow/flow.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_definitions_cfg_create(doca_flow_definitions_cfg** cfg) {
    return entry(__func__, [&] { create<DefinitionsConfig>(cfg); });
}

doca_error_t doca_flow_definitions_cfg_destroy(doca_flow_definitions_cfg* cfg) {
    return entry(__func__, [&] { destroy<DefinitionsConfig>(cfg); });
}

doca_error_t doca_flow_definitions_create(doca_flow_definitions_cfg* cfg,
                                          doca_flow_definitions** definitions) {
    return entry(__func__, [&] {
        live<DefinitionsConfig>(cfg);
        create<FlowDefinitions>(definitions);
    });
}

doca_error_t doca_flow_definitions_add_field(doca_flow_definitions* definitions, const char* name,
                                             uint32_t offset, uint32_t length) {
    LACKS(other_definitions);
    return entry(__func__, [&] {
        live<FlowDefinitions>(definitions)
            .definitions.add(non_null(name, "the name"), offset, length);
    });
}

void doca_flow_definitions_destroy(doca_flow_definitions* definitions) {
    entry(__func__, [&] { destroy<FlowDefinitions>(definitions); });
}
