#include "doca/flow/fields.hpp"

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/flow/definitions.hpp"

namespace softdpu::doca {
namespace {

using net::Layer;

struct Selectors {
    std::array<uint32_t, 2> l3{};
    std::array<uint32_t, 2> l4{};
    uint32_t tunnel = 0;
    uint32_t variant = 0;
};

/// Which selector a field depends on, and the value that chooses it.
struct Choice {
    enum By : uint8_t { always, l3, l4, tunnel };

    By by = always;
    uint32_t value = 0;
    bool inner = false;
    uint32_t variants = UINT32_MAX;

    bool made_by(const Selectors& chosen) const {
        if (by == tunnel) return chosen.tunnel == value && (variants >> chosen.variant & 1U) != 0;
        return by == always || (by == l3 ? chosen.l3 : chosen.l4)[inner] == value;
    }
};

class Catalogue {
public:
    Catalogue() {
        add_meta();
        add_headers(sample_.outer, false);
        add_tunnels();
        add_headers(sample_.inner, true);
    }

    std::vector<std::pair<FlowField, Choice>> all;

private:
    template <class Member>
    void add(const std::string& name, const Member& member, net::Field field,
             bool host_order = false) {
        field.name = names_.emplace_back(prefix_ + name).c_str();
        if (field.layer < Layer::inner) field.layer = inside(field.layer, choice_.inner);
        const auto offset = static_cast<uint16_t>(address_of(&member) - address_of(&sample_));
        constexpr uint8_t halves = (sizeof member + 7) / 8;
        for (uint8_t half = 0; half < halves; ++half, field.offset += 8)
            all.push_back({{field, offset, sizeof member, half, host_order}, choice_});
    }

    void add_meta() {
        const neutral::ParserMeta& parser = sample_.parser;
        add("meta.pkt_meta", sample_.meta.pkt_meta, {Layer::meta, 0, 4});
        for (uint8_t i = 0; i < DOCA_FLOW_META_SCRATCH_PAD_MAX; ++i)
            add(fmt::format("meta.u32[{}]", i), sample_.meta.scratch[i],
                {Layer::meta, static_cast<uint8_t>(4 + 4 * i), 4});
        add("meta.mark", sample_.meta.mark, {Layer::meta, offsetof(net::Meta, mark), 4});
        prefix_ = "parser_meta.";
        add("port.id", parser.port, {Layer::meta, offsetof(net::Meta, port), 2}, true);
        add("random.value", parser.random, {Layer::meta, offsetof(net::Meta, random), 2});
        add("meter.color", parser.colour, {Layer::meta, offsetof(net::Meta, colour), 1, 0, 2});
        add("ipsec.syndrome", parser.ipsec_syndrome, {Layer::meta, offsetof(net::Meta, ipsec)});
        add("ipsec.ar_syndrome", parser.ipsec_ar_syndrome,
            {Layer::meta, offsetof(net::Meta, replay)});
        add("psp.syndrome", parser.psp_syndrome, {Layer::meta, offsetof(net::Meta, psp)});
        add("utc.time", parser.time, {Layer::clock, 0, 8});
        add_facts(parser.outer, false);
        add_facts(parser.inner, true);
    }

    void add_facts(const neutral::Facts& of, bool inner) {
        choice_.inner = inner;
        prefix_ = inner ? "parser_meta.inner_" : "parser_meta.outer_";
        const auto fact = [&](const char* name, const auto& member, uint8_t offset) {
            add(name, member,
                {Layer::facts, offset, 1, 0, static_cast<uint8_t>(sizeof member == 1 ? 1 : 8)},
                true);
        };
        fact("l2_type", of.l2_type, offsetof(net::Facts, l2));
        fact("l3_type", of.l3_type, offsetof(net::Facts, l3));
        fact("l4_type", of.l4_type, offsetof(net::Facts, l4));
        fact("ip_fragmented", of.fragmented, offsetof(net::Facts, fragmented));
        fact("l3_ok", of.l3_ok, offsetof(net::Facts, l3_ok));
        fact("l4_ok", of.l4_ok, offsetof(net::Facts, l4_ok));
        fact("ip4_checksum_ok", of.ip4_checksum_ok, offsetof(net::Facts, ip4_checksum_ok));
        fact("l4_checksum_ok", of.l4_checksum_ok, offsetof(net::Facts, l4_checksum_ok));
    }

    void add_headers(const neutral::Headers& of, bool inner) {
        prefix_ = inner ? "inner." : "outer.";
        choice_ = {.inner = inner};
        add("eth.dst_mac", of.eth.dst_mac, {Layer::ethernet, 0, 6});
        add("eth.src_mac", of.eth.src_mac, {Layer::ethernet, 6, 6});
        add("eth.type", of.eth.type, {Layer::ether_type, 0, 2});
        add("eth_vlan0.tci", of.eth.tags[0], {Layer::vlan0, 0, 2});
        add("eth_vlan1.tci", of.eth.tags[1], {Layer::vlan1, 0, 2});

        choice_ = {Choice::l3, DOCA_FLOW_L3_TYPE_IP4, inner};
        add("ipv4.version_ihl", of.ip4.version_ihl, {Layer::ip4, 0});
        add("ipv4.dscp_ecn", of.ip4.dscp_ecn, {Layer::ip4, 1});
        add("ipv4.total_len", of.ip4.total_len, {Layer::ip4, 2, 2});
        add("ipv4.identification", of.ip4.identification, {Layer::ip4, 4, 2});
        add("ipv4.flags_fragment_offset", of.ip4.flags_fragment_offset, {Layer::ip4, 6, 2});
        add("ipv4.ttl", of.ip4.ttl, {Layer::ip4, 8});
        add("ipv4.next_proto", of.ip4.next_proto, {Layer::ip4, 9});
        add("ipv4.src_ip", of.ip4.src_ip, {Layer::ip4, 12, 4});
        add("ipv4.dst_ip", of.ip4.dst_ip, {Layer::ip4, 16, 4});

        choice_.value = DOCA_FLOW_L3_TYPE_IP6;
        add("ipv6.traffic_class", of.ip6.traffic_class, {Layer::ip6, 0, 2, 4, 8});
        add("ipv6.flow_label", of.ip6.flow_label, {Layer::ip6, 1, 3, 0, 20});
        add("ipv6.payload_len", of.ip6.payload_len, {Layer::ip6, 4, 2});
        add("ipv6.next_proto", of.ip6.next_proto, {Layer::ip6, 6});
        add("ipv6.hop_limit", of.ip6.hop_limit, {Layer::ip6, 7});
        add("ipv6.src_ip", of.ip6.src_ip, {Layer::ip6, 8, 8});
        add("ipv6.dst_ip", of.ip6.dst_ip, {Layer::ip6, 24, 8});

        const auto add_ports = [&](const std::string& name, uint32_t type, Layer layer) {
            choice_ = {Choice::l4, type, inner};
            add(name + ".src_port", of.src_port, {layer, 0, 2});
            add(name + ".dst_port", of.dst_port, {layer, 2, 2});
        };
        add_ports("transport", DOCA_FLOW_L4_TYPE_EXT_TRANSPORT, Layer::ports);
        add_ports("udp", DOCA_FLOW_L4_TYPE_EXT_UDP, Layer::udp);
        add_ports("tcp", DOCA_FLOW_L4_TYPE_EXT_TCP, Layer::tcp);
        add("tcp.seq_num", of.tcp.seq_num, {Layer::tcp, 4, 4});
        add("tcp.ack_num", of.tcp.ack_num, {Layer::tcp, 8, 4});
        add("tcp.data_offset", of.tcp.data_offset, {Layer::tcp, 12, 1, 4, 4});
        add("tcp.flags", of.tcp.flags, {Layer::tcp, 13});
        add_ports("roce_v2", DOCA_FLOW_L4_TYPE_EXT_ROCE_V2, Layer::udp);
        add("roce_v2.bth.opcode", of.bth.opcode, {Layer::roce, 0});
        add("roce_v2.bth.pkey", of.bth.pkey, {Layer::roce, 2, 2});
        add("roce_v2.bth.dest_qp", of.bth.dest_qp, {Layer::roce, 5, 3});
        add("roce_v2.bth.flags1", of.bth.flags1, {Layer::roce, 8});
        for (const std::string name : {"icmp4", "icmp6"}) {
            choice_.value =
                name == "icmp4" ? DOCA_FLOW_L4_TYPE_EXT_ICMP : DOCA_FLOW_L4_TYPE_EXT_ICMP6;
            add(name + ".type", of.icmp.type, {Layer::icmp, 0});
            add(name + ".code", of.icmp.code, {Layer::icmp, 1});
            add(name + ".ident", of.icmp.ident, {Layer::icmp, 4, 2});
        }
    }

    void add_tunnels() {
        const neutral::Tunnel& of = sample_.tun;
        prefix_ = "tunnel.";
        choice_ = {Choice::tunnel, DOCA_FLOW_TUN_VXLAN};
        add("vxlan.vni", of.vxlan.vni, {Layer::vxlan, 4, 3});
        add("vxlan.rsvd1", of.vxlan.rsvd1, {Layer::vxlan, 7});
        choice_.variants = 1U << DOCA_FLOW_TUN_EXT_VXLAN_GPE;
        add("vxlan_gpe.flags", of.vxlan.gpe_flags, {Layer::vxlan, 0});
        add("vxlan_gpe.next_proto", of.vxlan.gpe_next_proto, {Layer::vxlan, 3});
        choice_.variants = 1U << DOCA_FLOW_TUN_EXT_VXLAN_GBP;
        add("vxlan_gbp.policy_id", of.vxlan.gbp_policy, {Layer::vxlan, 2, 2});

        choice_ = {Choice::tunnel, DOCA_FLOW_TUN_GRE};
        add("gre.protocol", of.gre.protocol, {Layer::gre, 2, 2});
        choice_.variants = 1U << DOCA_FLOW_TUN_EXT_GRE_STANDARD;
        add("gre_key.value", of.gre.key, {Layer::gre_key, 0, 4});
        choice_.variants = 1U << DOCA_FLOW_TUN_EXT_GRE_NVGRE;
        add("nvgre.nvgre_vs_id", of.gre.subnet, {Layer::gre_key, 0, 3});
        add("nvgre.nvgre_flow_id", of.gre.flow_id, {Layer::gre_key, 3});

        choice_ = {Choice::tunnel, DOCA_FLOW_TUN_GTPU};
        add("gtp.teid", of.gtp.teid, {Layer::gtp, 4, 4});
        add("gtp.next_ext_hdr_type", of.gtp.next_extension, {Layer::gtp_extension, 0});
        add("gtp.ext_psc_qfi", of.gtp.qfi, {Layer::gtp_extension, 3, 1, 0, 6});
        choice_.value = DOCA_FLOW_TUN_ESP;
        add("esp.spi", of.esp.spi, {Layer::esp, 0, 4});
        add("esp.sn", of.esp.sn, {Layer::esp, 4, 4});
        choice_.value = DOCA_FLOW_TUN_MPLS_O_UDP;
        for (uint8_t i = 0; i < DOCA_FLOW_MPLS_LABELS_MAX; ++i)
            add(fmt::format("mpls[{}].label", i), of.mpls[i],
                {Layer::mpls, static_cast<uint8_t>(4 * i), 4});
        choice_.value = DOCA_FLOW_TUN_GENEVE;
        add("geneve.ver_opt_len", of.geneve.ver_opt_len, {Layer::geneve, 0});
        add("geneve.o_c", of.geneve.o_c, {Layer::geneve, 1});
        add("geneve.next_proto", of.geneve.next_proto, {Layer::geneve, 2, 2});
        add("geneve.vni", of.geneve.vni, {Layer::geneve, 4, 4});
        choice_.value = DOCA_FLOW_TUN_PSP;
        add("psp.nexthdr", of.psp.nexthdr, {Layer::psp, 0});
        add("psp.hdrextlen", of.psp.hdrextlen, {Layer::psp, 1});
        add("psp.res_cryptofst", of.psp.res_cryptofst, {Layer::psp, 2});
        add("psp.s_d_ver_v", of.psp.s_d_ver_v, {Layer::psp, 3});
        add("psp.spi", of.psp.spi, {Layer::psp, 4, 4});
        add("psp.iv", of.psp.iv, {Layer::psp, 8, 8});
        add("psp.vc", of.psp.vc, {Layer::psp, 16, 8});
    }

    neutral::Match sample_{};
    std::deque<std::string> names_;
    std::string prefix_;
    Choice choice_;
};

const auto& catalogue() {
    static const auto* const made =
        new Catalogue;  // The device thread may use its names during exit.
    return made->all;
}

const uint8_t* member_of(const FlowField& field, const neutral::Match& match) {
    return reinterpret_cast<const uint8_t*>(&match) + field.member;
}

// An option's header in the array says how many words of data follow it.
void add_geneve_options(const neutral::Match& match, std::vector<FlowField>& fields) {
    const auto& options = match.tun.geneve.options;
    const auto length = [&](size_t i) { return DOCA_BETOH32(options[i]) & 0xff; };
    for (size_t i = 0; i < options.size() && options[i] != 0; i += 1 + length(i)) {
        const uint32_t id = DOCA_BETOH32(options[i]) >> 8;
        for (size_t word = 0; word <= length(i) && i + word < options.size(); ++word) {
            const auto member =
                static_cast<uint16_t>(address_of(&options[i + word]) - address_of(&match));
            fields.push_back({{Layer::geneve_option, static_cast<uint8_t>(4 * word), 4, 0, 32, id,
                               "tunnel.geneve.option"},
                              member,
                              4});
        }
    }
}

net::Bits bits_of(const net::Field& field, uint32_t offset, uint32_t width) {
    if (width == 0 && offset < field.bits) width = field.bits - offset;
    if (width == 0 || !Range{0, field.bits}.contains(offset, width)) {
        refuse_argument(fmt::format("{} bits at offset {} do not fit in {} bits of {}", width,
                                    offset, field.bits, field.name));
    }
    return {field, static_cast<uint8_t>(offset), static_cast<uint8_t>(width)};
}

}  // namespace

uint64_t FlowField::in(const neutral::Match& match) const {
    const uint8_t* bytes = member_of(*this, match) + 8 * half;
    uint64_t value = 0;
    if (host_order) std::memcpy(&value, bytes, member_size);
    return (host_order ? value : net::load(bytes, std::min<unsigned>(member_size, 8))) &
           field.all_ones();
}

bool FlowField::all_ones(const neutral::Match& match) const {
    return std::all_of(member_of(*this, match), member_of(*this, match) + member_size,
                       [](uint8_t byte) { return byte == 0xff; });
}

bool FlowField::zero(const neutral::Match& match) const {
    return std::all_of(member_of(*this, match), member_of(*this, match) + member_size,
                       [](uint8_t byte) { return byte == 0; });
}

void FlowField::copy(neutral::Match& to, const neutral::Match& from) const {
    std::memcpy(reinterpret_cast<uint8_t*>(&to) + member, member_of(*this, from), member_size);
}

std::vector<FlowField> fields_of(std::initializer_list<const neutral::Match*> matches) {
    Selectors chosen;
    const auto choose = [](uint32_t& selector, uint32_t value, uint32_t last) {
        if (selector == 0 && value <= last) selector = value;
    };
    for (const neutral::Match* match : matches) {
        if (match == nullptr) continue;
        for (const bool inner : {false, true}) {
            const neutral::Headers& headers = inner ? match->inner : match->outer;
            choose(chosen.l3[inner], headers.l3_type, DOCA_FLOW_L3_TYPE_IP6);
            choose(chosen.l4[inner], headers.l4_type, DOCA_FLOW_L4_TYPE_EXT_ROCE_V2);
        }
        choose(chosen.tunnel, match->tun.type, DOCA_FLOW_TUN_IP_IN_IP);
        if (chosen.tunnel == DOCA_FLOW_TUN_VXLAN || chosen.tunnel == DOCA_FLOW_TUN_GRE)
            choose(chosen.variant, match->tun.variant, DOCA_FLOW_TUN_EXT_VXLAN_GBP);
    }
    std::vector<FlowField> fields;
    for (const auto& [field, choice] : catalogue()) {
        if (choice.made_by(chosen)) fields.push_back(field);
    }
    if (chosen.tunnel == DOCA_FLOW_TUN_GENEVE && *matches.begin() != nullptr)
        add_geneve_options(**matches.begin(), fields);
    std::ranges::copy(defined_fields(), std::back_inserter(fields));
    return fields;
}

// Only members that real programs give are looked at, since the rest of a union may be garbage.
const char* missing_selector(const neutral::Match& given,
                             std::initializer_list<const neutral::Match*> matches) {
    const auto unset = [&](auto selector) {
        return std::ranges::none_of(matches, [&](const neutral::Match* match) {
            return match != nullptr && selector(*match) != 0;
        });
    };
    for (const bool inner : {false, true}) {
        const auto part = inner ? &neutral::Match::inner : &neutral::Match::outer;
        const neutral::Headers& headers = given.*part;
        const neutral::Ip4& ip = headers.ip4;
        if ((ip.src_ip | ip.dst_ip | ip.dscp_ecn | ip.next_proto | ip.ttl) != 0 &&
            unset([&](const neutral::Match& match) { return (match.*part).l3_type; }))
            return inner ? "inner.l3_type" : "outer.l3_type";
        if ((headers.src_port | headers.dst_port | headers.tcp.flags) != 0 &&
            unset([&](const neutral::Match& match) { return (match.*part).l4_type; }))
            return inner ? "inner.l4_type_ext" : "outer.l4_type_ext";
    }
    const bool tunnelled = (given.tun.gtp.teid | given.tun.vxlan.vni | given.tun.geneve.vni) != 0;
    return tunnelled && unset([](const neutral::Match& match) { return match.tun.type; })
               ? "tun.type"
               : nullptr;
}

bool is_address_or_port(const FlowField& source) {
    const std::string_view name = source.field.name;
    return name.ends_with("_mac") || name.ends_with("_ip") || name.ends_with("_port");
}

std::pair<FlowField, net::Bits> field_named(const neutral::FieldName& name, uint32_t width) {
    const std::string_view text = non_null(name.text, "a field's name");
    uint32_t offset = name.bit_offset;
    const auto& all = catalogue();
    auto found = std::find_if(all.begin(), all.end(),
                              [&](const auto& entry) { return text == entry.first.field.name; });
    const std::span<const FlowField> defined = defined_fields();
    const auto own = std::ranges::find_if(
        defined, [&](const FlowField& other) { return text == other.field.name; });
    if (own != defined.end()) return {*own, bits_of(own->field, offset, width)};
    if (text == "meta.data") {
        found = all.begin() +
                in_range(offset, 0, 8 * DOCA_FLOW_META_MAX - 1, "the offset in meta.data") / 32;
        offset %= 32;
    } else if (found == all.end()) {
        std::vector<std::string> names{"meta.data"};
        for (const auto& entry : all) names.emplace_back(entry.first.field.name);
        refuse_argument(
            fmt::format("there is no field '{}'; the nearest is '{}'", text, nearest(text, names)));
    } else if (found->first.member_size == 16 && offset < 128) {
        found += offset < 64 ? 1 : 0;
        offset %= 64;
    }
    return {found->first, bits_of(found->first.field, offset, width)};
}

neutral::Match as_match(const neutral::Encap& encap) {
    return {.outer = encap.outer, .tun = encap.tun};
}

}  // namespace softdpu::doca
