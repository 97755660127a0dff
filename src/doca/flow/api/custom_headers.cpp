#include "doca/flow/custom_headers.hpp"

#include "doca/common/dev/dev.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

uint32_t whole_bytes(uint32_t bits) {
    if (bits % 8 != 0)
        refuse_argument(fmt::format("{} bits are not a whole number of bytes", bits));
    return bits;
}

uint32_t field_width(uint32_t bits) {
    return in_range(bits, 0, 32, "the field's length");
}

uint32_t unit(uint32_t factor) {
    return in_range(factor, 1, net::max_frame, "the multiplier");
}

}  // namespace

doca_error_t doca_flow_custom_header_create(doca_flow_custom_header** header) {
    return entry(__func__, [&] { create<CustomHeader>(header); });
}

doca_error_t doca_flow_custom_header_destroy(doca_flow_custom_header* header) {
    return entry(__func__, [&] { destroy<CustomHeader>(header); });
}

doca_error_t doca_flow_custom_header_length_field_set_fixed_length(doca_flow_custom_header* header,
                                                                   uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().length.fixed_bits = whole_bytes(bits);
    });
}

doca_error_t doca_flow_custom_header_length_field_set_offset(doca_flow_custom_header* header,
                                                             uint32_t bits) {
    return entry(__func__,
                 [&] { live<CustomHeader>(header).configure().length.field.offset = bits; });
}

doca_error_t doca_flow_custom_header_length_field_set_length(doca_flow_custom_header* header,
                                                             uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().length.field.width = field_width(bits);
    });
}

doca_error_t doca_flow_custom_header_length_field_set_multiplier(doca_flow_custom_header* header,
                                                                 uint32_t factor) {
    return entry(__func__,
                 [&] { live<CustomHeader>(header).configure().length.unit_bytes = unit(factor); });
}

doca_error_t doca_flow_custom_header_tlv_options_set_offset(doca_flow_custom_header* header,
                                                            uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().options_offset_bits = whole_bytes(bits);
    });
}

doca_error_t doca_flow_custom_header_tlv_options_set_fixed_length(doca_flow_custom_header* header,
                                                                  uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().option_length.fixed_bits = whole_bytes(bits);
    });
}

doca_error_t doca_flow_custom_header_tlv_options_type_set_offset(doca_flow_custom_header* header,
                                                                 uint32_t bits) {
    return entry(__func__,
                 [&] { live<CustomHeader>(header).configure().option_type.offset = bits; });
}

doca_error_t doca_flow_custom_header_tlv_options_type_set_length(doca_flow_custom_header* header,
                                                                 uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().option_type.width = field_width(bits);
    });
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_offset(doca_flow_custom_header* header,
                                                                   uint32_t bits) {
    return entry(__func__,
                 [&] { live<CustomHeader>(header).configure().option_length.field.offset = bits; });
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_length(doca_flow_custom_header* header,
                                                                   uint32_t bits) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().option_length.field.width = field_width(bits);
    });
}

doca_error_t doca_flow_custom_header_tlv_options_length_set_multiplier(
    doca_flow_custom_header* header, uint32_t factor) {
    return entry(__func__, [&] {
        live<CustomHeader>(header).configure().option_length.unit_bytes = unit(factor);
    });
}

doca_error_t doca_flow_custom_header_sampler_create(doca_flow_custom_header* header,
                                                    doca_flow_custom_header_sampler** sampler) {
    return entry(__func__, [&] {
        CustomHeader& own = live<CustomHeader>(header);
        own.check_unbound();
        create<HeaderSampler>(sampler, own);
    });
}

doca_error_t doca_flow_custom_header_sampler_destroy(doca_flow_custom_header_sampler* sampler) {
    return entry(__func__, [&] { destroy<HeaderSampler>(sampler); });
}

doca_error_t doca_flow_custom_header_sampler_set_offset(doca_flow_custom_header_sampler* sampler,
                                                        uint32_t bits) {
    return entry(__func__, [&] { live<HeaderSampler>(sampler).configure().bits.offset = bits; });
}

doca_error_t doca_flow_custom_header_sampler_set_length(doca_flow_custom_header_sampler* sampler,
                                                        uint32_t bits) {
    return entry(__func__, [&] {
        live<HeaderSampler>(sampler).configure().bits.width = in_range(bits, 1, 64, "the length");
    });
}

doca_error_t doca_flow_custom_header_sampler_enable_is_options(
    doca_flow_custom_header_sampler* sampler, uint32_t option) {
    return entry(__func__, [&] { live<HeaderSampler>(sampler).configure().option = option; });
}

doca_error_t doca_flow_custom_header_sampler_set_tunnel_mode(
    doca_flow_custom_header_sampler* sampler, doca_flow_custom_header_sampler_tunnel_mode mode) {
    return entry(__func__, [&] {
        live<HeaderSampler>(sampler).configure();
        check_range(mode, 0, DOCA_FLOW_CUSTOM_HEADER_SAMPLER_TUNNEL_MODE_OUTER, "the mode");
    });
}

doca_error_t doca_flow_custom_header_sampler_get_match_definition(
    doca_flow_custom_header_sampler* sampler, const char** name) {
    return entry(__func__, [&] { out(name) = live<HeaderSampler>(sampler).names.match.c_str(); });
}

doca_error_t doca_flow_custom_header_sampler_get_valid_bit_definition(
    doca_flow_custom_header_sampler* sampler, const char** name) {
    return entry(__func__, [&] { out(name) = live<HeaderSampler>(sampler).names.present.c_str(); });
}

doca_error_t doca_flow_custom_header_sampler_get_action_definition(
    doca_flow_custom_header_sampler* sampler, const char** name) {
    return entry(__func__, [&] { out(name) = live<HeaderSampler>(sampler).names.action.c_str(); });
}

doca_error_t doca_flow_custom_header_graph_create(doca_flow_custom_header_graph** graph) {
    return entry(__func__, [&] { create<HeaderGraph>(graph); });
}

doca_error_t doca_flow_custom_header_graph_destroy(doca_flow_custom_header_graph* graph) {
    return entry(__func__, [&] { destroy<HeaderGraph>(graph); });
}

doca_error_t doca_flow_custom_header_graph_bind(doca_flow_custom_header_graph* graph,
                                                doca_dev* dev) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        live<HeaderGraph>(graph).bind();
    });
}

doca_error_t doca_flow_custom_header_graph_unbind(doca_flow_custom_header_graph* graph) {
    return entry(__func__, [&] { live<HeaderGraph>(graph).unbind(); });
}

doca_error_t doca_flow_custom_header_graph_arc_create(doca_flow_custom_header_graph* graph,
                                                      doca_flow_custom_header_graph_arc** arc) {
    return entry(__func__, [&] { create<HeaderArc>(arc, live<HeaderGraph>(graph)); });
}

doca_error_t doca_flow_custom_header_graph_arc_destroy(doca_flow_custom_header_graph_arc* arc) {
    return entry(__func__, [&] { destroy<HeaderArc>(arc); });
}

doca_error_t doca_flow_custom_header_graph_arc_set_src(doca_flow_custom_header_graph_arc* arc,
                                                       doca_flow_custom_header_graph_node node,
                                                       uint32_t value,
                                                       doca_flow_custom_header* /*header*/) {
    LACKS("arcs from other headers than UDP");
    return entry(__func__, [&] {
        HeaderArc& own = live<HeaderArc>(arc);
        own.graph.check_unbound();
        if (node != DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_UDP)
            refuse_unsupported("arcs from other headers than UDP");
        own.udp_port = in_range(value, 0, UINT16_MAX, "the port");
    });
}

doca_error_t doca_flow_custom_header_graph_arc_set_dst(doca_flow_custom_header_graph_arc* arc,
                                                       doca_flow_custom_header_graph_node node,
                                                       doca_flow_custom_header* header) {
    LACKS("arcs to other headers than custom ones");
    return entry(__func__, [&] {
        HeaderArc& own = live<HeaderArc>(arc);
        own.graph.check_unbound();
        if (node != DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_FLEX)
            refuse_unsupported("arcs to other headers than custom ones");
        own.lead_to(&live<CustomHeader>(header));
    });
}
