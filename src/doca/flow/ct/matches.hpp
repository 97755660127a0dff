// A direction's match is the same in every release.
#pragma once

#include <doca_flow_ct.h>

#include "net/pipeline/connections.hpp"

namespace softdpu::doca {

inline net::Tuple tuple_of(const doca_flow_ct_match& match, bool ip6) {
    if (!ip6) {
        const doca_flow_ct_match4& given = match.ipv4;
        return {{given.src_ip}, {given.dst_ip},   {given.l4_port.src_port, given.l4_port.dst_port},
                given.metadata, given.next_proto, 0};
    }
    const doca_flow_ct_match6& given = match.ipv6;
    return {std::to_array(given.src_ip),
            std::to_array(given.dst_ip),
            {given.l4_port.src_port, given.l4_port.dst_port},
            given.metadata,
            given.next_proto,
            1};
}

inline doca_flow_ct_match match_of(const net::Tuple& tuple) {
    doca_flow_ct_match match;
    std::memset(&match, 0, sizeof match);
    const auto fill = [&](auto& into) {
        into.l4_port = {tuple.ports[0], tuple.ports[1]};
        std::memcpy(&into.src_ip, tuple.source.data(), sizeof into.src_ip);
        std::memcpy(&into.dst_ip, tuple.destination.data(), sizeof into.dst_ip);
        into.metadata = tuple.zone;
        into.next_proto = static_cast<uint8_t>(tuple.protocol);
    };
    tuple.ip6 != 0 ? fill(match.ipv6) : fill(match.ipv4);
    return match;
}

}  // namespace softdpu::doca
