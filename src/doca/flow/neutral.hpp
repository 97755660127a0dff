// What Flow's public structures say, in a form that is the same for every release. Nothing here is
// a union: a program's match need not say which member it filled in, so each is decoded. Fields of
// a packet are big-endian, and in a pipe, all ones leaves a value to each entry.
#pragma once

#include <doca_flow.h>

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "net/pipeline/actions.hpp"

namespace softdpu::doca::neutral {

// ---- Matching ----

struct Ethernet {
    std::array<uint8_t, DOCA_FLOW_ETHER_ADDR_LEN> src_mac, dst_mac;
    uint16_t type;
    uint16_t valid_tags;  ///< A bit for each.
    std::array<uint16_t, DOCA_FLOW_VLAN_MAX> tags;
};

struct Ip4 {
    uint32_t src_ip, dst_ip;
    uint8_t version_ihl, dscp_ecn;
    uint16_t total_len, identification, flags_fragment_offset;
    uint8_t next_proto, ttl;
};

struct Ip6 {
    std::array<uint32_t, 4> src_ip, dst_ip;
    uint32_t flow_label;
    uint16_t payload_len;
    uint8_t traffic_class, next_proto, hop_limit;
};

struct Headers {
    Ethernet eth;
    uint32_t l3_type;  ///< A doca_flow_l3_type, or all ones.
    Ip4 ip4;
    Ip6 ip6;
    uint32_t l4_type;  ///< A doca_flow_l4_type_ext, or all ones.
    uint16_t src_port, dst_port;
    struct {
        uint8_t data_offset, flags;
        uint32_t seq_num, ack_num;
    } tcp;
    struct {
        uint8_t type, code;
        uint16_t ident;
    } icmp;
    struct {
        uint8_t opcode, flags1;
        uint16_t pkey;
        std::array<uint8_t, DOCA_FLOW_IB_BTH_DST_QP_LEN> dest_qp;
    } bth;
};

struct Tunnel {
    uint32_t type;     ///< A doca_flow_tun_type, or all ones.
    uint32_t variant;  ///< Of VXLAN or GRE.
    struct {
        uint32_t vni;  ///< In the low 24 bits.
        uint16_t gbp_policy;
        uint8_t gpe_flags, gpe_next_proto, rsvd1;
    } vxlan;
    struct {
        uint32_t key;
        uint16_t protocol;
        bool has_key;
        std::array<uint8_t, 3> subnet;
        uint8_t flow_id;
    } gre;
    struct {
        uint32_t teid;
        uint8_t next_extension, qfi;
    } gtp;
    struct {
        uint32_t spi, sn;
    } esp;
    std::array<uint32_t, DOCA_FLOW_MPLS_LABELS_MAX> mpls;
    struct {
        uint8_t ver_opt_len, o_c;
        uint16_t next_proto;
        uint32_t vni;
        std::array<uint32_t, DOCA_FLOW_GENEVE_OPT_LEN_MAX> options;  ///< As in a packet.
    } geneve;
    struct {
        uint8_t nexthdr, hdrextlen, res_cryptofst, s_d_ver_v;
        uint32_t spi;
        uint64_t iv, vc;
    } psp;
};

struct Meta {
    uint32_t pkt_meta;
    std::array<uint32_t, DOCA_FLOW_META_SCRATCH_PAD_MAX> scratch;
    uint32_t mark;
};

/// What the parser finds in the outer or the inner headers, in host order.
struct Facts {
    uint32_t l2_type, l3_type, l4_type;
    uint8_t fragmented, l3_ok, ip4_checksum_ok, l4_ok, l4_checksum_ok;
};

struct ParserMeta {
    uint32_t port;  ///< In host order.
    uint16_t random;
    uint8_t ipsec_syndrome, ipsec_ar_syndrome, psp_syndrome, colour;
    Facts outer, inner;
    uint64_t time;  ///< Only descriptors name it.
};

inline constexpr size_t most_defined_fields = 32;

struct Match {
    Meta meta;
    ParserMeta parser;
    Headers outer;
    Tunnel tun;
    Headers inner;
    std::array<uint64_t, most_defined_fields>
        defined;  ///< Each from its first byte; see definitions.hpp.
};

/// The offset counts from the field's least significant bit.
struct FieldName {
    const char* text;
    uint32_t bit_offset;
};

/// If `b` has no name, `a` is compared with its value in the entry's match.
struct Condition {
    uint32_t operation;
    FieldName a, b;
    uint32_t width;
};

struct GeneveOption {
    bool matches_class;
    std::vector<uint32_t> masks;
};

// ---- Actions and monitors ----

struct Encap {
    bool is_l2;
    Headers outer;
    Tunnel tun;
};

struct Decap {
    bool is_l2;
    Ethernet eth;
};

struct Crypto {
    uint32_t action, resource;  ///< A doca_flow_crypto_action_type and _resource_type.
    uint32_t id;
    bool id_is_dummy;  ///< The pipe's id only stands in for each entry's.
    bool numbers;      ///< The card numbers packets, or checks for replays.

    uint32_t reformat, header_type;  ///< A _crypto_encap_action_type and _net_type.
    uint16_t icv_size, data_size;
    std::array<uint8_t, DOCA_FLOW_CRYPTO_HEADER_LEN_MAX> data;
};

struct Actions {
    uint8_t index;  ///< Of the pipe's template.
    uint32_t flags;
    doca_flow_resource_type decap_type, encap_type;
    uint32_t decap_id, encap_id;  ///< If they are shared.
    Decap decap;
    Encap encap;
    Match writes;
    bool pops_vlan, pushes_vlan;
    uint16_t pushed_type, pushed_tci;
    uint32_t nat64_from;  ///< A doca_flow_l3_type.
    Crypto crypto;
    bool crypto_element;  ///< It stands for an ordered list's element of that type.
};

struct Descriptor {
    uint32_t type;
    FieldName from, to;
    uint32_t width;
};

using Descriptors = std::vector<Descriptor>;

struct Monitor {
    doca_flow_resource_type meter_type, counter_type;
    uint32_t meter_id, counter_id, mirror_id;  ///< If they are shared.
    bool counts_packets;
    uint64_t rate, burst;
    uint32_t aging_seconds;
};

struct OrderedList {
    /// An entry's list has no masks or descriptors.
    struct Element {
        bool is_monitor = false;
        std::optional<Monitor> monitor{};
        std::optional<Actions> actions{}, mask{};
        std::optional<Descriptors> descriptors{};
    };

    uint32_t index;
    std::vector<Element> elements;
};

// ---- Forwards and shared resources ----

/// It points into the program's memory, so it lasts only as long as the call.
struct Rss {
    uint32_t outer_flags, inner_flags;
    const uint16_t* queues;
    int queue_count;
    bool symmetric;
};

struct Forward {
    doca_flow_fwd_type type;
    bool left_to_entries;
    uint16_t port;
    doca_flow_pipe* pipe;  ///< Null unless it leads to one.
    uint32_t index;        ///< Of an ordered list.
    uint32_t algorithm;    ///< Of a hash pipe.
    doca_flow_target* target;
    std::optional<uint32_t> shared_rss;
    Rss rss;
};

struct Mirror {
    struct Target {
        std::optional<Encap> encap;
        Forward forward;
    };

    std::vector<Target> targets;
    Forward original;
};

/// Like `Rss`, it points into the program's memory.
struct Key {
    net::Bytes bytes;
};

struct Association {
    Key key;
    uint32_t salt;
    uint64_t implicit_iv;
    uint32_t icv_bytes, window;
    bool checks_replays, extended;
    uint64_t first_number;
    uint32_t lifetime;
};

using SharedSettings =
    std::variant<std::monostate, net::Meter::Settings, Rss, Encap, Decap, Mirror, Key, Association>;

struct Counts {
    uint64_t packets, bytes;
};

/// The result of a query is the same in every release.
inline doca_flow_resource_query encode_counts(const Counts& counts) {
    doca_flow_resource_query result{};
    result.counter.total_pkts = counts.packets;
    result.counter.total_bytes = counts.bytes;
    return result;
}

/// A counter's, or a security association's sequence number.
using SharedState = std::variant<Counts, uint64_t>;

template <class T>
const T* or_null(const std::optional<T>& value) {
    return value ? &*value : nullptr;
}

}  // namespace softdpu::doca::neutral
