// The headers that encapsulation and decapsulation put in front of a packet.
#pragma once

#include "doca/flow/fields.hpp"

namespace softdpu::doca {

/// Members of `of_pipe` that are all ones come from `of_entry`.
doca_flow_resource_encap_cfg merged(const doca_flow_resource_encap_cfg& of_pipe,
                                    const doca_flow_resource_encap_cfg& of_entry);
doca_flow_resource_decap_cfg merged(const doca_flow_resource_decap_cfg& of_pipe,
                                    const doca_flow_resource_decap_cfg& of_entry);

net::Wrapping wrapping_for(const doca_flow_resource_encap_cfg& config);
std::vector<uint8_t> ethernet_for(const doca_flow_resource_decap_cfg& config);

/// The source port that encapsulation would give such a packet, big-endian.
uint16_t entropy_of(const doca_flow_entropy_format& header);

}  // namespace softdpu::doca
