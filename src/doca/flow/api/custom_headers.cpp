#include <doca_flow_custom_header_graph.h>

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_flow_custom_header_create(doca_flow_custom_header** /*header*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_destroy(doca_flow_custom_header* /*header*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_length_field_set_fixed_length(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_length_field_set_offset(doca_flow_custom_header* /*header*/,
                                                             uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_length_field_set_length(doca_flow_custom_header* /*header*/,
                                                             uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_length_field_set_multiplier(
    doca_flow_custom_header* /*header*/, uint32_t /*factor*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_set_offset(doca_flow_custom_header* /*header*/,
                                                            uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_set_fixed_length(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_type_set_offset(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_type_set_length(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_offset(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_length(
    doca_flow_custom_header* /*header*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_multiplier(
    doca_flow_custom_header* /*header*/, uint32_t /*factor*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_create(doca_flow_custom_header* /*header*/,
                                                    doca_flow_custom_header_sampler** /*sampler*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_destroy(doca_flow_custom_header_sampler* /*sampler*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_set_offset(
    doca_flow_custom_header_sampler* /*sampler*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_set_length(
    doca_flow_custom_header_sampler* /*sampler*/, uint32_t /*bits*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_enable_is_options(
    doca_flow_custom_header_sampler* /*sampler*/, uint32_t /*option*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_set_tunnel_mode(
    doca_flow_custom_header_sampler* /*sampler*/,
    doca_flow_custom_header_sampler_tunnel_mode /*mode*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_get_match_definition(
    doca_flow_custom_header_sampler* /*sampler*/, const char** /*name*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_get_valid_bit_definition(
    doca_flow_custom_header_sampler* /*sampler*/, const char** /*name*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_sampler_get_action_definition(
    doca_flow_custom_header_sampler* /*sampler*/, const char** /*name*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_create(doca_flow_custom_header_graph** /*graph*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_destroy(doca_flow_custom_header_graph* /*graph*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_bind(doca_flow_custom_header_graph* /*graph*/,
                                                doca_dev* /*dev*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_unbind(doca_flow_custom_header_graph* /*graph*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_arc_create(doca_flow_custom_header_graph* /*graph*/,
                                                      doca_flow_custom_header_graph_arc** /*arc*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_arc_destroy(doca_flow_custom_header_graph_arc* /*arc*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_arc_set_src(doca_flow_custom_header_graph_arc* /*arc*/,
                                                       doca_flow_custom_header_graph_node /*node*/,
                                                       uint32_t /*value*/,
                                                       doca_flow_custom_header* /*header*/) {
    return UNSUPPORTED("custom headers");
}

doca_error_t doca_flow_custom_header_graph_arc_set_dst(doca_flow_custom_header_graph_arc* /*arc*/,
                                                       doca_flow_custom_header_graph_node /*node*/,
                                                       doca_flow_custom_header* /*header*/) {
    return UNSUPPORTED("custom headers");
}
