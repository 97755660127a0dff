// Reads the public structures of the release that this is compiled for, and writes its results.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "doca/common/object/violation.hpp"
#include "doca/flow/definitions.hpp"
#include "doca/flow/release.hpp"

namespace softdpu::doca {
// Each release's structures have the same names, so nothing here may be shared between objects.
namespace {  // NOLINT(google-build-namespaces,cert-dcl59-cpp)

constexpr FlowRelease release = flow_release(SOFTDPU_FLOW_FORM);

/// C programs leave any bits in an enumeration or in a union's bool, which C++ may not load as one.
template <class Member>
uint32_t number(const Member& member) {
    static_assert(std::endian::native == std::endian::little && sizeof member <= sizeof(uint32_t));
    uint32_t bits = 0;
    std::memcpy(&bits, &member, sizeof member);
    return bits;
}

/// The first bytes of a member, as they are.
template <class Element, size_t Count, class Member>
std::array<Element, Count> first(const Member& member) {
    std::array<Element, Count> elements;
    static_assert(sizeof elements <= sizeof member);
    std::memcpy(elements.data(), &member, sizeof elements);
    return elements;
}

// ---- Matching ----

neutral::Ethernet decode(const doca_flow_header_eth& eth, uint16_t valid_tags,
                         const doca_flow_header_eth_vlan* tags) {
    return {std::to_array(eth.src_mac),
            std::to_array(eth.dst_mac),
            eth.type,
            valid_tags,
            {tags[0].tci, tags[1].tci}};
}

neutral::Ip4 decode(const doca_flow_header_ip4& ip) {
    return {ip.src_ip,    ip.dst_ip,         ip.version_ihl,           ip.dscp_ecn,
            ip.total_len, ip.identification, ip.flags_fragment_offset, ip.next_proto,
            ip.ttl};
}

neutral::Ip6 decode(const doca_flow_header_ip6& ip) {
    return {std::to_array(ip.src_ip),
            std::to_array(ip.dst_ip),
            ip.flow_label,
            ip.payload_len,
            ip.traffic_class,
            ip.next_proto,
            ip.hop_limit};
}

neutral::Headers decode(const doca_flow_header_format& given) {
    const doca_flow_header_ib_bth& bth = given.roce_v2.bth;
    return {.eth = decode(given.eth, given.l2_valid_headers, given.eth_vlan),
            .l3_type = number(given.l3_type),
            .ip4 = decode(given.ip4),
            .ip6 = decode(given.ip6),
            .l4_type = number(given.l4_type_ext),
            .src_port = given.transport.src_port,
            .dst_port = given.transport.dst_port,
            .tcp = {given.tcp.data_offset, given.tcp.flags, given.tcp.seq_num, given.tcp.ack_num},
            .icmp = {given.icmp.type, given.icmp.code, given.icmp.ident},
            .bth = {bth.opcode, bth.flags1, bth.pkey, std::to_array(bth.dest_qp)}};
}

neutral::Headers decode(const doca_flow_entropy_format& given) {
    return {.l3_type = number(given.l3_type),
            .ip4 = decode(given.ip4),
            .ip6 = decode(given.ip6),
            .l4_type = number(given.l4_type_ext),
            .src_port = given.transport.src_port,
            .dst_port = given.transport.dst_port};
}

neutral::Tunnel decode(const doca_flow_tun& given) {
    static_assert(offsetof(doca_flow_tun, vxlan_type) == offsetof(doca_flow_tun, gre_type));
    return {.type = number(given.type),
            .variant = number(given.vxlan_type),
            .vxlan = {given.vxlan_tun_id, given.vxlan_gbp_group_policy_id, given.vxlan_gpe_flags,
                      given.vxlan_gpe_next_protocol, given.vxlan_tun_rsvd1},
            .gre = {given.gre_key, given.protocol, number(given.key_present) != 0,
                    first<uint8_t, 3>(given.nvgre_vs_id), given.nvgre_flow_id},
            .gtp = {given.gtp_teid, given.gtp_next_ext_hdr_type, given.gtp_ext_psc_qfi},
            .esp = {given.esp_spi, given.esp_sn},
            .mpls = first<uint32_t, DOCA_FLOW_MPLS_LABELS_MAX>(given.mpls),
            .geneve = {given.geneve.ver_opt_len, given.geneve.o_c, given.geneve.next_proto,
                       given.geneve.vni,
                       first<uint32_t, DOCA_FLOW_GENEVE_OPT_LEN_MAX>(given.geneve_options)},
            .psp = {given.psp.nexthdr, given.psp.hdrextlen, given.psp.res_cryptofst,
                    given.psp.s_d_ver_v, given.psp.spi, given.psp.iv, given.psp.vc}};
}

neutral::Meta decode(const doca_flow_meta& given) {
    return {given.pkt_meta, std::to_array(given.u32), given.mark};
}

uint32_t source_port_in(const doca_flow_parser_meta& given) {
#if SOFTDPU_API == 210
    return given.port_meta;
#else
#if SOFTDPU_API == 209
    if (given.port_meta != 0) return given.port_meta;
#endif
    return given.port_id == UINT16_MAX ? UINT32_MAX : given.port_id;
#endif
}

neutral::ParserMeta decode(const doca_flow_parser_meta& given) {
    return {.port = source_port_in(given),
            .random = release.random_in_host_order ? DOCA_HTOBE16(given.random) : given.random,
            .ipsec_syndrome = given.ipsec_syndrome,
            .ipsec_ar_syndrome = given.ipsec_ar_syndrome,
            .psp_syndrome = given.psp_syndrome,
            .colour = static_cast<uint8_t>(number(given.meter_color)),
            .outer = {number(given.outer_l2_type), number(given.outer_l3_type),
                      number(given.outer_l4_type), given.outer_ip_fragmented, given.outer_l3_ok,
                      given.outer_ip4_checksum_ok, given.outer_l4_ok, given.outer_l4_checksum_ok},
            .inner = {number(given.inner_l2_type), number(given.inner_l3_type),
                      number(given.inner_l4_type), given.inner_ip_fragmented, given.inner_l3_ok,
                      given.inner_ip4_checksum_ok, given.inner_l4_ok, given.inner_l4_checksum_ok}};
}

neutral::Match decode(const doca_flow_match& given) {
    neutral::Match match{decode(given.meta), decode(given.parser_meta), decode(given.outer),
                         decode(given.tun), decode(given.inner)};
    read_defined(Definitions::In::match, &given, match);
    return match;
}

neutral::FieldName decode(const doca_flow_desc_field& given) {
    return {given.field_string, given.bit_offset};
}

neutral::Condition decode(const doca_flow_match_condition& given) {
    return {number(given.operation), decode(given.field_op.a), decode(given.field_op.b),
            given.field_op.width};
}

neutral::GeneveOption decode(const doca_flow_parser_geneve_opt_cfg& given) {
    const size_t words =
        in_range(given.option_len, 0, DOCA_FLOW_GENEVE_DATA_OPTION_LEN_MAX, "an option's length");
    return {given.match_on_class_mode == DOCA_FLOW_PARSER_GENEVE_OPT_MODE_MATCHABLE,
            {given.data_mask, given.data_mask + words}};
}

// ---- Actions and monitors ----

neutral::Encap decode(const doca_flow_resource_encap_cfg& given) {
    return {number(given.is_l2) != 0, decode(given.encap.outer), decode(given.encap.tun)};
}

neutral::Decap decode(const doca_flow_resource_decap_cfg& given) {
    return {number(given.is_l2) != 0, decode(given.eth, given.l2_valid_headers, given.eth_vlan)};
}

/// Both the actions and a list's element have these three members.
template <class Holder>
neutral::Crypto decode_crypto(const Holder& given) {
    const doca_flow_crypto_encap_action& encap = given.crypto_encap;
    return {.action = number(given.crypto.action_type),
            .resource = number(given.crypto.resource_type),
            .id = given.crypto.crypto_id,
            .id_is_dummy = release.dummy_keys,
            .numbers = number(given.crypto.ipsec_sa.sn_en) != 0,
            .reformat = number(given.has_crypto_encap) != 0 ? number(encap.action_type) : 0,
            .header_type = number(encap.net_type),
            .icv_size = encap.icv_size,
            .data_size = encap.data_size,
            .data = std::to_array(encap.encap_data)};
}

neutral::Actions decode(const doca_flow_actions& given) {
    neutral::Actions actions{.index = given.action_idx,
                             .flags = given.flags,
                             .decap_type = given.decap_type,
                             .encap_type = given.encap_type,
                             .decap_id = given.shared_decap_id,
                             .encap_id = given.shared_encap_id,
                             .decap = decode(given.decap_cfg),
                             .encap = decode(given.encap_cfg),
                             .writes = {decode(given.meta), decode(given.parser_meta),
                                        decode(given.outer), decode(given.tun)},
                             .pops_vlan = number(given.pop_vlan) != 0,
                             .pushes_vlan = number(given.has_push) != 0,
                             .pushed_type = given.push.vlan.eth_type,
                             .pushed_tci = given.push.vlan.vlan_hdr.tci,
                             .nat64_from = number(given.nat64.original_l3_type),
                             .crypto = decode_crypto(given)};
    read_defined(Definitions::In::actions, &given, actions.writes);
    return actions;
}

neutral::Descriptors decode(const doca_flow_action_descs& given) {
    neutral::Descriptors all;
    for (size_t i = 0; i < given.nb_action_desc; ++i) {
        const doca_flow_action_desc& one =
            non_null(given.desc_array, "the array of descriptors")[i];
        all.push_back({number(one.type), decode(one.field_op.src), decode(one.field_op.dst),
                       one.field_op.width});
    }
    return all;
}

neutral::Monitor decode(const doca_flow_monitor& given) {
    return {.meter_type = given.meter_type,
            .counter_type = given.counter_type,
            .meter_id = given.shared_meter.shared_meter_id,
            .counter_id = given.shared_counter.shared_counter_id,
            .mirror_id = given.shared_mirror_id,
            .counts_packets =
                number(given.non_shared_meter.limit_type) == DOCA_FLOW_METER_LIMIT_TYPE_PACKETS,
            .rate = given.non_shared_meter.cir,
            .burst = given.non_shared_meter.cbs,
            .aging_seconds = given.aging_sec};
}

// ---- Forwards and shared resources ----

neutral::Rss decode(const doca_flow_resource_rss_cfg& given) {
    return {given.outer_flags, given.inner_flags, given.queues_array, given.nr_queues,
            number(given.rss_hash_func) == DOCA_FLOW_RSS_HASH_FUNCTION_SYMMETRIC_TOEPLITZ};
}

bool shares_queues(const doca_flow_fwd& given) {
#if SOFTDPU_API == 209
    static_assert(offsetof(doca_flow_fwd, num_of_queues) == offsetof(doca_flow_fwd, rss.nr_queues));
    if (given.rss_type != DOCA_FLOW_RESOURCE_TYPE_NON_SHARED && given.num_of_queues == 0)
        return given.rss_queues == nullptr || given.rss_type == DOCA_FLOW_RESOURCE_TYPE_SHARED;
#endif
    return given.rss_type == DOCA_FLOW_RESOURCE_TYPE_SHARED;
}

neutral::Forward decode(const doca_flow_fwd& given) {
    neutral::Forward result{.type = given.type};
    switch (given.type) {
        case DOCA_FLOW_FWD_NONE:
        case DOCA_FLOW_FWD_CHANGEABLE: result.left_to_entries = true; break;
        case DOCA_FLOW_FWD_PORT:
            result.port = given.port_id;
            result.left_to_entries = result.port == UINT16_MAX;
            break;
        case DOCA_FLOW_FWD_PIPE:
            result.pipe = given.next_pipe;
            result.left_to_entries = result.pipe == nullptr;
            break;
        case DOCA_FLOW_FWD_HASH_PIPE:
            result.pipe = given.hash_pipe.pipe;
            result.algorithm = number(given.hash_pipe.algorithm);
            result.left_to_entries = result.pipe == nullptr;
            break;
        case DOCA_FLOW_FWD_ORDERED_LIST_PIPE:
            result.pipe = given.ordered_list_pipe.pipe;
            result.index = given.ordered_list_pipe.idx;
            result.left_to_entries = result.index == UINT32_MAX;
            break;
        case DOCA_FLOW_FWD_TARGET: result.target = given.target; break;
        case DOCA_FLOW_FWD_RSS:
            if (shares_queues(given)) {
                result.shared_rss = given.shared_rss_id;
            } else {
                result.rss = decode(given.rss);
            }
            result.left_to_entries =
                result.shared_rss == UINT32_MAX || result.rss.queue_count == -1;
            break;
        default: break;
    }
    return result;
}

net::Meter::Settings decode(const doca_flow_resource_meter_cfg& given) {
    const bool single = given.alg == DOCA_FLOW_METER_ALGORITHM_TYPE_RFC2697;
    return {.kind = static_cast<net::Meter::Kind>(
                in_range(given.alg, 0, DOCA_FLOW_METER_ALGORITHM_TYPE_RFC4115, "the algorithm")),
            .counts_packets = given.limit_type == DOCA_FLOW_METER_LIMIT_TYPE_PACKETS,
            .colour_aware = given.color_mode == DOCA_FLOW_METER_COLOR_MODE_AWARE,
            .rate = static_cast<double>(given.cir),
            .burst = static_cast<double>(given.cbs),
            .second_rate = single ? 0 : static_cast<double>(given.rfc2698.pir),
            .second_burst = static_cast<double>(single ? given.rfc2697.ebs : given.rfc2698.pbs)};
}

neutral::Mirror decode(const doca_flow_resource_mirror_cfg& given) {
    constexpr int most_targets = 254;
    neutral::Mirror mirror{.original = decode(given.fwd)};
    for (int i = 0; i < in_range(given.nr_targets, 1, most_targets, "the number of targets"); ++i) {
        const doca_flow_mirror_target& target = non_null(given.target, "the array of targets")[i];
        mirror.targets.push_back({.forward = decode(target.fwd)});
        if (number(target.has_encap) != 0)
            mirror.targets.back().encap = {true, decode(target.encap.outer),
                                           decode(target.encap.tun)};
    }
    return mirror;
}

neutral::Key decode(const doca_flow_crypto_key_cfg& given) {
    return {{reinterpret_cast<const uint8_t*>(non_null(given.key, "the key")),
             size_t{16} << in_range(number(given.key_type), 0, DOCA_FLOW_CRYPTO_KEY_256,
                                    "the key's type")}};
}

neutral::Association decode(const doca_flow_resource_ipsec_sa_cfg& given) {
    return {.key = decode(given.key_cfg),
            .salt = given.salt,
            .implicit_iv = given.implicit_iv,
            .icv_bytes = 8 + 4 * in_range(number(given.icv_len), 0, DOCA_FLOW_CRYPTO_ICV_LENGTH_16,
                                          "icv_len"),
            .window = 32U << in_range(number(given.win_size), 0,
                                      DOCA_FLOW_CRYPTO_REPLAY_WIN_SIZE_256, "win_size"),
            .checks_replays = number(given.sn_offload_type) == DOCA_FLOW_CRYPTO_SN_OFFLOAD_AR,
            .extended = number(given.esn_en) != 0,
            .first_number = given.sn_initial,
            .lifetime = given.lifetime_threshold};
}

neutral::SharedSettings decode(doca_flow_shared_resource_type type,
                               const doca_flow_shared_resource_cfg& given) {
    switch (type) {
        case DOCA_FLOW_SHARED_RESOURCE_METER: return decode(given.meter_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_RSS: return decode(given.rss_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_ENCAP: return decode(given.encap_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_DECAP: return decode(given.decap_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_MIRROR: return decode(given.mirror_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_PSP: return decode(given.psp_cfg.key_cfg);
        case DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA: return decode(given.ipsec_sa_cfg);
        default: return {};
    }
}

doca_flow_resource_query encode(const neutral::SharedState& state) {
    if (const auto* counts = std::get_if<neutral::Counts>(&state)) return encode_counts(*counts);
    doca_flow_resource_query result{};
    result.ipsec_sa.current_sn = std::get<uint64_t>(state);
    return result;
}

// ---- Structures that may be left out ----

/// As an argument it stands for a pointer to the neutral form, or for null.
template <class Public>
struct Decoded {
    using Neutral = decltype(decode(std::declval<Public>()));

    explicit Decoded(const Public* given) {
        if (given != nullptr) value = decode(*given);
    }
    operator const Neutral*() const { return neutral::or_null(value); }  // NOLINT(*-explicit-*)

    std::optional<Neutral> value;
};

// ---- Ordered lists. Programs may leave an entry's masks and descriptors unset ----

using ListElements = std::vector<neutral::OrderedList::Element>;

#if SOFTDPU_API <= 210
ListElements decode_arrays(const doca_flow_ordered_list& given, bool of_pipe) {
    ListElements all;
    for (size_t i = 0; i < given.size; ++i) {
        const void* element = static_cast<const void* const*>(given.elements)[i];
        const uint32_t type = number(given.types[i]);
        const bool follows_actions = !all.empty() && !all.back().is_monitor;
        if (type == DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR) {
            auto monitor = Decoded(static_cast<const doca_flow_monitor*>(element)).value;
            if (release.lists_defer_meters && of_pipe && monitor && monitor->rate == 0 &&
                monitor->meter_type == DOCA_FLOW_RESOURCE_TYPE_NON_SHARED)
                monitor->rate = UINT64_MAX;
            all.push_back({true, monitor});
        } else if (type == DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS) {
            all.push_back(
                {.actions = Decoded(static_cast<const doca_flow_actions*>(element)).value});
        } else if (type == DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTION_DESCS) {
            if (!follows_actions) all.emplace_back();
            if (of_pipe)
                all.back().descriptors =
                    Decoded(static_cast<const doca_flow_action_descs*>(element)).value;
        } else if (type != DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS_MASK) {
            refuse_argument(fmt::format("{} is not a type of element", type));
        } else if (!follows_actions) {
            refuse_argument(fmt::format("element {} is a mask, and no actions come before it", i));
        } else if (of_pipe) {
            all.back().mask = Decoded(static_cast<const doca_flow_actions*>(element)).value;
        }
    }
    return all;
}
#endif

#if SOFTDPU_API != 210
ListElements decode_elements(const doca_flow_ordered_list& given, bool of_pipe) {
    ListElements all;
    for (size_t i = 0; i < given.size; ++i) {
        const auto& element = static_cast<const doca_flow_ordered_list_element*>(given.elements)[i];
        if (element.type == DOCA_FLOW_ORDERED_LIST_ELEMENT_NAT64) {
            const auto* nat64 = of_pipe ? non_null(element.nat64, "a list's NAT64") : nullptr;
            all.push_back({.actions = neutral::Actions{
                               .nat64_from = of_pipe ? number(nat64->original_l3_type) : 0}});
        } else if (element.type == DOCA_FLOW_ORDERED_LIST_ELEMENT_CRYPTO) {
            all.push_back({.actions = neutral::Actions{.crypto = decode_crypto(*non_null(
                                                           element.crypto, "a list's crypto")),
                                                       .crypto_element = true}});
        } else if (element.type == DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR) {
            all.push_back({true, Decoded(element.monitor).value});
        } else {
            all.push_back({.actions = Decoded(element.actions).value,
                           .mask = Decoded(of_pipe ? element.actions_mask : nullptr).value,
                           .descriptors = Decoded(of_pipe ? element.action_descs : nullptr).value});
        }
    }
    return all;
}
#endif

neutral::OrderedList decode_list(const doca_flow_ordered_list* list, bool of_pipe) {
    const doca_flow_ordered_list& given = *non_null(list, "the list");
    non_null(given.elements, "the list's array");
#if SOFTDPU_API == 209
    return {given.idx, (given.types != nullptr ? decode_arrays : decode_elements)(given, of_pipe)};
#elif SOFTDPU_API == 210
    non_null(given.types, "the list's array of types");
    return {given.idx, decode_arrays(given, of_pipe)};
#else
    return {given.idx, decode_elements(given, of_pipe)};
#endif
}

}  // namespace
}  // namespace softdpu::doca
