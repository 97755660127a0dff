/* Pipes that match, change and steer packets. In a pipe, a field that is 0 is ignored, one that is
 * all ones comes from each entry, and any other is a constant. */
#ifndef SOFTDPU_DOCA_FLOW_H
#define SOFTDPU_DOCA_FLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <doca_bitfield.h>
#include <doca_compat.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_flow_crypto.h>
#include <doca_flow_net.h>
#include <doca_types.h>
#include <softdpu/flow_forms.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_FLOW_META_SCRATCH_PAD_MAX 10
#define DOCA_FLOW_META_MAX 44
#define DOCA_FLOW_VLAN_MAX 2
#define DOCA_FLOW_MAX_ENTRY_ACTIONS_MEM_SIZE 128
#define DOCA_FLOW_PSP_DECRYPTION_ID UINT32_MAX

struct doca_flow_cfg;
struct doca_flow_definitions;
struct doca_flow_parser;
struct doca_flow_pipe;
struct doca_flow_pipe_cfg;
struct doca_flow_pipe_entry;
struct doca_flow_port;
struct doca_flow_port_cfg;
struct doca_flow_target;

enum doca_flow_action_type {
    DOCA_FLOW_ACTION_AUTO,
    DOCA_FLOW_ACTION_ADD,
    DOCA_FLOW_ACTION_COPY,
};

enum doca_flow_compare_op {
    DOCA_FLOW_COMPARE_EQ,
    DOCA_FLOW_COMPARE_NE,
    DOCA_FLOW_COMPARE_LT,
    DOCA_FLOW_COMPARE_LE,
    DOCA_FLOW_COMPARE_GT,
    DOCA_FLOW_COMPARE_GE,
};

enum doca_flow_crypto_syndrome {
    DOCA_FLOW_CRYPTO_SYNDROME_OK,
    DOCA_FLOW_CRYPTO_SYNDROME_ICV_FAIL,
    DOCA_FLOW_CRYPTO_SYNDROME_BAD_TRAILER,
};

enum doca_flow_direction_info {
    DOCA_FLOW_DIRECTION_BIDIRECTIONAL,
    DOCA_FLOW_DIRECTION_NETWORK_TO_HOST,
    DOCA_FLOW_DIRECTION_HOST_TO_NETWORK,
};

enum doca_flow_entry_op {
    DOCA_FLOW_ENTRY_OP_ADD,
    DOCA_FLOW_ENTRY_OP_DEL,
    DOCA_FLOW_ENTRY_OP_UPD,
    DOCA_FLOW_ENTRY_OP_AGED,
};

enum doca_flow_entry_status {
    DOCA_FLOW_ENTRY_STATUS_IN_PROCESS,
    DOCA_FLOW_ENTRY_STATUS_SUCCESS,
    DOCA_FLOW_ENTRY_STATUS_ERROR,
};

enum doca_flow_fwd_type {
    DOCA_FLOW_FWD_NONE,
    DOCA_FLOW_FWD_RSS,
    DOCA_FLOW_FWD_PORT,
    DOCA_FLOW_FWD_PIPE,
    DOCA_FLOW_FWD_DROP,
    DOCA_FLOW_FWD_TARGET,
    DOCA_FLOW_FWD_ORDERED_LIST_PIPE,
    DOCA_FLOW_FWD_HASH_PIPE,
    DOCA_FLOW_FWD_CHANGEABLE = 100,
};

enum doca_flow_l2_meta {
    DOCA_FLOW_L2_META_NO_VLAN,
    DOCA_FLOW_L2_META_MULTI_VLAN,
    DOCA_FLOW_L2_META_SINGLE_VLAN,
    DOCA_FLOW_L2_META_CUSTOM_VLAN,
};

enum doca_flow_l3_meta {
    DOCA_FLOW_L3_META_NONE,
    DOCA_FLOW_L3_META_IPV4,
    DOCA_FLOW_L3_META_IPV6,
};

enum doca_flow_l4_meta {
    DOCA_FLOW_L4_META_NONE,
    DOCA_FLOW_L4_META_TCP,
    DOCA_FLOW_L4_META_UDP,
    DOCA_FLOW_L4_META_ICMP,
    DOCA_FLOW_L4_META_ESP,
};

enum doca_flow_meter_algorithm_type {
    DOCA_FLOW_METER_ALGORITHM_TYPE_RFC2697,
    DOCA_FLOW_METER_ALGORITHM_TYPE_RFC2698,
    DOCA_FLOW_METER_ALGORITHM_TYPE_RFC4115,
};

enum doca_flow_meter_color_mode {
    DOCA_FLOW_METER_COLOR_MODE_BLIND,
    DOCA_FLOW_METER_COLOR_MODE_AWARE,
};

enum doca_flow_meter_limit_type {
    DOCA_FLOW_METER_LIMIT_TYPE_BYTES,
    DOCA_FLOW_METER_LIMIT_TYPE_PACKETS,
};

enum doca_flow_ordered_list_element_type {
    DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS,
    DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR,
#if SOFTDPU_DECLARE_SINCE(303)
    DOCA_FLOW_ORDERED_LIST_ELEMENT_NAT64,
#endif
#if SOFTDPU_DECLARE_SINCE(302)
    DOCA_FLOW_ORDERED_LIST_ELEMENT_CRYPTO = 3,
#endif
#if SOFTDPU_DECLARE_UNTIL(210)
    /* These belong to the actions before them. */
    DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS_MASK = 16,
    DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTION_DESCS,
#endif
};

enum doca_flow_parser_geneve_opt_mode {
    DOCA_FLOW_PARSER_GENEVE_OPT_MODE_IGNORE,
    DOCA_FLOW_PARSER_GENEVE_OPT_MODE_FIXED,
    DOCA_FLOW_PARSER_GENEVE_OPT_MODE_MATCHABLE,
};

enum doca_flow_pipe_domain {
    DOCA_FLOW_PIPE_DOMAIN_DEFAULT,
    DOCA_FLOW_PIPE_DOMAIN_SECURE_INGRESS,
    DOCA_FLOW_PIPE_DOMAIN_EGRESS,
    DOCA_FLOW_PIPE_DOMAIN_SECURE_EGRESS,
};

enum doca_flow_pipe_op {
    DOCA_FLOW_PIPE_OP_CONGESTION_REACHED,
    DOCA_FLOW_PIPE_OP_RESIZED,
    DOCA_FLOW_PIPE_OP_DESTROYED,
};

enum doca_flow_pipe_status {
    DOCA_FLOW_PIPE_STATUS_SUCCESS = 1,
    DOCA_FLOW_PIPE_STATUS_ERROR,
};

enum doca_flow_pipe_type {
    DOCA_FLOW_PIPE_BASIC,
    DOCA_FLOW_PIPE_CONTROL,
    DOCA_FLOW_PIPE_LPM,
    DOCA_FLOW_PIPE_CT,
    DOCA_FLOW_PIPE_ACL,
    DOCA_FLOW_PIPE_ORDERED_LIST,
    DOCA_FLOW_PIPE_HASH,
};

enum doca_flow_port_operation_state {
    DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE,
    DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE_READY_TO_SWAP,
    DOCA_FLOW_PORT_OPERATION_STATE_STANDBY,
    DOCA_FLOW_PORT_OPERATION_STATE_UNCONNECTED,
};

enum doca_flow_push_action_type {
    DOCA_FLOW_PUSH_ACTION_VLAN,
};

enum doca_flow_resource_type {
    DOCA_FLOW_RESOURCE_TYPE_NONE,
    DOCA_FLOW_RESOURCE_TYPE_SHARED,
    DOCA_FLOW_RESOURCE_TYPE_NON_SHARED,
};

enum doca_flow_rss_hash_function {
    DOCA_FLOW_RSS_HASH_FUNCTION_TOEPLITZ,
    DOCA_FLOW_RSS_HASH_FUNCTION_SYMMETRIC_TOEPLITZ,
};

enum doca_flow_shared_resource_type {
    DOCA_FLOW_SHARED_RESOURCE_METER,
    DOCA_FLOW_SHARED_RESOURCE_COUNTER,
    DOCA_FLOW_SHARED_RESOURCE_RSS,
    DOCA_FLOW_SHARED_RESOURCE_PSP,
    DOCA_FLOW_SHARED_RESOURCE_ENCAP,
    DOCA_FLOW_SHARED_RESOURCE_DECAP,
    DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA,
    /* Last, because release 3.2 drops it, and its programs have arrays of the other seven. */
    DOCA_FLOW_SHARED_RESOURCE_MIRROR,
};

enum doca_flow_target_type {
    DOCA_FLOW_TARGET_KERNEL,
};

enum doca_flow_l2_valid_header {
    DOCA_FLOW_L2_VALID_HEADER_VLAN_0 = 1 << 0,
    DOCA_FLOW_L2_VALID_HEADER_VLAN_1 = 1 << 1,
};

enum doca_flow_match_tcp_flags {
    DOCA_FLOW_MATCH_TCP_FLAG_FIN = 1 << 0,
    DOCA_FLOW_MATCH_TCP_FLAG_SYN = 1 << 1,
    DOCA_FLOW_MATCH_TCP_FLAG_RST = 1 << 2,
    DOCA_FLOW_MATCH_TCP_FLAG_PSH = 1 << 3,
    DOCA_FLOW_MATCH_TCP_FLAG_ACK = 1 << 4,
    DOCA_FLOW_MATCH_TCP_FLAG_URG = 1 << 5,
    DOCA_FLOW_MATCH_TCP_FLAG_ECE = 1 << 6,
    DOCA_FLOW_MATCH_TCP_FLAG_CWR = 1 << 7,
};

enum doca_flow_pipe_hash_map_algorithm {
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH = 1 << 0,
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_RANDOM = 1 << 1,
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_IDENTITY = 1 << 2,
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN = 1 << 3,
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING = 1 << 4,
    DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_SELECT_ENABLED = 1 << 5,
};

enum doca_rss_type {
    DOCA_FLOW_RSS_IPV4 = 1 << 0,
    DOCA_FLOW_RSS_IPV6 = 1 << 1,
    DOCA_FLOW_RSS_UDP = 1 << 2,
    DOCA_FLOW_RSS_TCP = 1 << 3,
    DOCA_FLOW_RSS_ESP = 1 << 4,
#if SOFTDPU_DECLARE_SINCE(301)
    DOCA_FLOW_RSS_IPV4_SRC = 1 << 5,
    DOCA_FLOW_RSS_IPV4_DST = 1 << 6,
    DOCA_FLOW_RSS_IPV6_SRC = 1 << 7,
    DOCA_FLOW_RSS_IPV6_DST = 1 << 8,
    DOCA_FLOW_RSS_UDP_SRC = 1 << 9,
    DOCA_FLOW_RSS_UDP_DST = 1 << 10,
    DOCA_FLOW_RSS_TCP_SRC = 1 << 11,
    DOCA_FLOW_RSS_TCP_DST = 1 << 12,
#endif
#if SOFTDPU_DECLARE_SINCE(302)
    DOCA_FLOW_RSS_AUTO = 1 << 30, /* The addresses and ports that a packet has. */
#endif
};

enum __attribute__((__packed__)) doca_flow_meter_color {
    DOCA_FLOW_METER_COLOR_RED,
    DOCA_FLOW_METER_COLOR_YELLOW,
    DOCA_FLOW_METER_COLOR_GREEN,
};

/* ---- Matching ---- */

struct doca_flow_meta {
    doca_be32_t pkt_meta;
    doca_be32_t u32[DOCA_FLOW_META_SCRATCH_PAD_MAX];
    doca_be32_t mark;
};

/** What the card knows of a packet. All is in host order, but for `random` from 2.10 on. */
struct doca_flow_parser_meta {
#if SOFTDPU_API <= 210
    uint32_t port_meta;
#endif
#if SOFTDPU_API != 210
    uint16_t port_id;
#endif
    doca_be16_t random;
    uint8_t ipsec_syndrome;
    uint8_t ipsec_ar_syndrome;
    uint8_t psp_syndrome;
    enum doca_flow_meter_color meter_color;
    enum doca_flow_l2_meta outer_l2_type;
    enum doca_flow_l3_meta outer_l3_type;
    enum doca_flow_l4_meta outer_l4_type;
    enum doca_flow_l2_meta inner_l2_type;
    enum doca_flow_l3_meta inner_l3_type;
    enum doca_flow_l4_meta inner_l4_type;
    uint8_t outer_ip_fragmented;
    uint8_t inner_ip_fragmented;
    uint8_t outer_l3_ok;
    uint8_t outer_ip4_checksum_ok;
    uint8_t outer_l4_ok;
    uint8_t outer_l4_checksum_ok;
    uint8_t inner_l3_ok;
    uint8_t inner_ip4_checksum_ok;
    uint8_t inner_l4_ok;
    uint8_t inner_l4_checksum_ok;
};

/** The two types choose members of the unions. `parser_meta` is what tests for a protocol. */
struct doca_flow_header_format {
    struct doca_flow_header_eth eth;
    uint16_t l2_valid_headers;
    struct doca_flow_header_eth_vlan eth_vlan[DOCA_FLOW_VLAN_MAX];
    enum doca_flow_l3_type l3_type;
    __extension__ union {
        struct doca_flow_header_ip4 ip4;
        struct doca_flow_header_ip6 ip6;
    };
    enum doca_flow_l4_type_ext l4_type_ext;
    __extension__ union {
        struct doca_flow_header_icmp icmp;
        struct doca_flow_header_udp udp;
        struct doca_flow_header_tcp tcp;
        struct doca_flow_header_l4_port transport;
        struct doca_flow_header_roce_v2 roce_v2;
    };
};

struct doca_flow_match {
    uint32_t flags;
    struct doca_flow_meta meta;
    struct doca_flow_parser_meta parser_meta;
    struct doca_flow_header_format outer;
    struct doca_flow_tun tun;
    struct doca_flow_header_format inner;
};

/** A field by name, such as "outer.ipv4.ttl". The offset counts from its least significant bit. */
struct doca_flow_desc_field {
    const char* field_string;
    uint32_t bit_offset;
};

/** If `b` has no name, `a` is compared with its value in the entry's match. */
struct doca_flow_match_condition {
    enum doca_flow_compare_op operation;
    __extension__ union {
        __extension__ struct {
            struct doca_flow_desc_field a;
            struct doca_flow_desc_field b;
            uint32_t width;
        } field_op;
    };
};

struct doca_flow_parser_geneve_opt_cfg {
    enum doca_flow_parser_geneve_opt_mode match_on_class_mode;
    doca_be16_t option_class;
    uint8_t option_type;
    uint8_t option_len;
    doca_be32_t data_mask[DOCA_FLOW_GENEVE_DATA_OPTION_LEN_MAX];
};

struct doca_flow_entropy_format {
    enum doca_flow_l3_type l3_type;
    __extension__ union {
        struct doca_flow_header_ip4 ip4;
        struct doca_flow_header_ip6 ip6;
    };
    __extension__ union {
        enum doca_flow_l4_type_ext l4_type_ext;
#if SOFTDPU_DECLARE_SINCE(302)
        uint32_t is_transport; /* As wide as the type, of which only "none" matters. */
#endif
    };
    struct doca_flow_header_l4_port transport;
};

/* ---- Actions, monitors and forwards ---- */

struct doca_flow_encap_action {
    struct doca_flow_header_format outer;
    struct doca_flow_tun tun;
};

struct doca_flow_resource_encap_cfg {
    bool is_l2;
    struct doca_flow_encap_action encap;
};

struct doca_flow_resource_decap_cfg {
    bool is_l2;
    struct doca_flow_header_eth eth;
    uint16_t l2_valid_headers;
    struct doca_flow_header_eth_vlan eth_vlan[DOCA_FLOW_VLAN_MAX];
};

struct doca_flow_push_vlan_action {
    doca_be16_t eth_type;
    struct doca_flow_header_eth_vlan vlan_hdr;
};

struct doca_flow_push_action {
    enum doca_flow_push_action_type type;
    __extension__ union { struct doca_flow_push_vlan_action vlan; };
};

struct doca_flow_nat64_action {
    enum doca_flow_l3_type original_l3_type;
};

struct doca_flow_crypto_action {
    enum doca_flow_crypto_action_type action_type;
    enum doca_flow_crypto_resource_type resource_type;
    __extension__ union {
        __extension__ struct { bool sn_en; } ipsec_sa;
    };
    uint32_t crypto_id;
};

struct doca_flow_crypto_encap_action {
    enum doca_flow_crypto_encap_action_type action_type;
    enum doca_flow_crypto_encap_net_type net_type;
    uint16_t icv_size;
    uint16_t data_size;
    uint8_t encap_data[DOCA_FLOW_CRYPTO_HEADER_LEN_MAX];
};

/**
 * They apply in this order: decryption, decap, pop, writes, descriptors, NAT64, push, encap,
 * encryption.
 */
struct doca_flow_actions {
    uint8_t action_idx;
    uint32_t flags;
    enum doca_flow_resource_type decap_type;
    __extension__ union {
        struct doca_flow_resource_decap_cfg decap_cfg;
        uint32_t shared_decap_id;
    };
    bool pop_vlan;
    struct doca_flow_meta meta;
    struct doca_flow_parser_meta parser_meta;
    struct doca_flow_header_format outer;
    struct doca_flow_tun tun;
    enum doca_flow_resource_type encap_type;
    __extension__ union {
        struct doca_flow_resource_encap_cfg encap_cfg;
        uint32_t shared_encap_id;
    };
    bool has_push;
    struct doca_flow_push_action push;
    struct doca_flow_nat64_action nat64;
    bool has_crypto_encap;
    struct doca_flow_crypto_encap_action crypto_encap;
    struct doca_flow_crypto_action crypto;
};

#if SOFTDPU_DECLARE_SINCE(302)
struct doca_flow_crypto {
    bool has_crypto_encap;
    struct doca_flow_crypto_encap_action crypto_encap;
    struct doca_flow_crypto_action crypto;
};
#endif

struct doca_flow_action_desc {
    enum doca_flow_action_type type;
    __extension__ union {
        __extension__ struct {
            struct doca_flow_desc_field src;
            struct doca_flow_desc_field dst;
            uint32_t width;
        } field_op;
    };
};

struct doca_flow_action_descs {
    uint8_t nb_action_desc;
    struct doca_flow_action_desc* desc_array;
};

struct doca_flow_monitor {
    enum doca_flow_resource_type meter_type;
    __extension__ union {
        __extension__ struct {
            enum doca_flow_meter_limit_type limit_type;
            uint64_t cir;
            uint64_t cbs;
        } non_shared_meter;
        __extension__ struct {
            uint32_t shared_meter_id;
            enum doca_flow_meter_color meter_init_color;
        } shared_meter;
    };
    enum doca_flow_resource_type counter_type;
    __extension__ union {
        __extension__ struct { uint32_t shared_counter_id; } shared_counter;
    };
    uint32_t shared_mirror_id;
    uint32_t aging_sec;
};

#if SOFTDPU_API != 210
struct doca_flow_ordered_list_element {
    enum doca_flow_ordered_list_element_type type;
    __extension__ union {
        __extension__ struct {
            struct doca_flow_actions* actions;
            struct doca_flow_actions* actions_mask;
            struct doca_flow_action_descs* action_descs;
        };
        struct doca_flow_monitor* monitor;
#if SOFTDPU_DECLARE_SINCE(303)
        struct doca_flow_nat64_action* nat64;
#endif
#if SOFTDPU_DECLARE_SINCE(302)
        struct doca_flow_crypto* crypto;
#endif
    };
};
#endif

struct doca_flow_ordered_list {
    uint32_t idx;
    uint32_t size;
#if SOFTDPU_API == 209
    const void* elements; /* As in 2.10, or without `types` as in 3.0. */
#elif SOFTDPU_API == 210
    const void** elements;
#else
    struct doca_flow_ordered_list_element* elements;
#endif
#if SOFTDPU_API <= 210
    enum doca_flow_ordered_list_element_type* types;
#endif
};

struct doca_flow_resource_rss_cfg {
    uint32_t outer_flags;
    uint32_t inner_flags;
    uint16_t* queues_array;
    int nr_queues;
    enum doca_flow_rss_hash_function rss_hash_func;
};

struct doca_flow_fwd {
    enum doca_flow_fwd_type type;
#if SOFTDPU_API == 209
    enum doca_flow_resource_type rss_type; /* If it is unset, having no queues means shared. */
#endif
    __extension__ union {
#if SOFTDPU_API == 209
        __extension__ struct {
            uint32_t rss_outer_flags;
            uint32_t rss_inner_flags;
            uint16_t* rss_queues;
            int num_of_queues;
            enum doca_flow_rss_hash_function rss_hash_func;
            uint32_t shared_rss_id;
        };
        struct doca_flow_resource_rss_cfg rss;
#else
        __extension__ struct {
            enum doca_flow_resource_type rss_type;
            __extension__ union {
                struct doca_flow_resource_rss_cfg rss;
                uint32_t shared_rss_id;
            };
        };
#endif
        uint16_t port_id;
        struct doca_flow_pipe* next_pipe;
        __extension__ struct {
            struct doca_flow_pipe* pipe;
            uint32_t idx;
        } ordered_list_pipe;
        struct doca_flow_target* target;
        __extension__ struct {
            struct doca_flow_pipe* pipe;
            enum doca_flow_pipe_hash_map_algorithm algorithm;
        } hash_pipe;
    };
};

/* ---- Shared resources ---- */

struct doca_flow_resource_meter_cfg {
    enum doca_flow_meter_limit_type limit_type;
    enum doca_flow_meter_color_mode color_mode;
    enum doca_flow_meter_algorithm_type alg;
    uint64_t cir;
    uint64_t cbs;
    __extension__ union {
        __extension__ struct { uint64_t ebs; } rfc2697;
        __extension__ struct {
            uint64_t pir;
            uint64_t pbs;
        } rfc2698;
        __extension__ struct {
            uint64_t eir;
            uint64_t ebs;
        } rfc4115;
    };
};

struct doca_flow_mirror_target {
    bool has_encap;
    struct doca_flow_encap_action encap;
    struct doca_flow_fwd fwd;
};

struct doca_flow_resource_mirror_cfg {
    int nr_targets;
    struct doca_flow_mirror_target* target;
    struct doca_flow_fwd fwd;
};

struct doca_flow_crypto_key_cfg {
    enum doca_flow_crypto_key_type key_type;
    uint32_t* key;
};

struct doca_flow_resource_psp_cfg {
    struct doca_flow_crypto_key_cfg key_cfg;
};

struct doca_flow_resource_ipsec_sa_cfg {
    struct doca_flow_crypto_key_cfg key_cfg;
    uint32_t salt;
    uint64_t implicit_iv;
    enum doca_flow_crypto_icv_len icv_len;
    enum doca_flow_crypto_sn_offload_type sn_offload_type;
    enum doca_flow_crypto_replay_win_size win_size;
    bool esn_en;
    uint64_t sn_initial;
    uint32_t lifetime_threshold;
};

struct doca_flow_shared_resource_cfg {
#if SOFTDPU_API <= 210
    enum doca_flow_pipe_domain domain; /* A resource serves every domain here. */
#endif
    __extension__ union {
        struct doca_flow_resource_meter_cfg meter_cfg;
        struct doca_flow_resource_rss_cfg rss_cfg;
        struct doca_flow_resource_psp_cfg psp_cfg;
        struct doca_flow_resource_mirror_cfg mirror_cfg;
        struct doca_flow_resource_encap_cfg encap_cfg;
        struct doca_flow_resource_decap_cfg decap_cfg;
        struct doca_flow_resource_ipsec_sa_cfg ipsec_sa_cfg;
    };
};

struct doca_flow_resource_query {
    __extension__ union {
        __extension__ struct {
            uint64_t total_bytes;
            uint64_t total_pkts;
        } counter;
        __extension__ struct { uint64_t current_sn; } ipsec_sa;
    };
};

typedef void (*doca_flow_entry_process_cb)(struct doca_flow_pipe_entry* entry, uint16_t queue,
                                           enum doca_flow_entry_status status,
                                           enum doca_flow_entry_op op, void* context);
typedef void (*doca_flow_pipe_process_cb)(struct doca_flow_pipe* pipe,
                                          enum doca_flow_pipe_status status,
                                          enum doca_flow_pipe_op op, void* context);
typedef void (*doca_flow_shared_resource_unbind_cb)(enum doca_flow_shared_resource_type type,
                                                    uint32_t id, void* object);
typedef doca_error_t (*doca_flow_pipe_resize_nr_entries_changed_cb)(void* pipe_context,
                                                                    uint32_t count);
typedef doca_error_t (*doca_flow_pipe_resize_entry_relocate_cb)(void* pipe_context, uint16_t queue,
                                                                void* entry_context,
                                                                void** new_context);

/* ---- The library ---- */

DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_create(struct doca_flow_cfg** cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_destroy(struct doca_flow_cfg* cfg);
/** "vnf" or "switch", and then options such as ",isolated". */
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_mode_args(struct doca_flow_cfg* cfg,
                                                           const char* mode);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_pipe_queues(struct doca_flow_cfg* cfg,
                                                             uint16_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_queue_depth(struct doca_flow_cfg* cfg,
                                                             uint32_t depth);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_nr_counters(struct doca_flow_cfg* cfg,
                                                             uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_nr_meters(struct doca_flow_cfg* cfg,
                                                           uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_nr_acl_collisions(struct doca_flow_cfg* cfg,
                                                                   uint8_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_nr_shared_resource(
    struct doca_flow_cfg* cfg, uint32_t count, enum doca_flow_shared_resource_type type);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_cfg_set_cb_entry_process(struct doca_flow_cfg* cfg, doca_flow_entry_process_cb callback);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_cfg_set_cb_pipe_process(struct doca_flow_cfg* cfg, doca_flow_pipe_process_cb callback);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_cb_shared_resource_unbind(
    struct doca_flow_cfg* cfg, doca_flow_shared_resource_unbind_cb callback);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_default_rss(
    struct doca_flow_cfg* cfg, const struct doca_flow_resource_rss_cfg* rss)
    SOFTDPU_FLOW_SYMBOL(cfg_set_default_rss);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_rss_key(struct doca_flow_cfg* cfg,
                                                         const uint8_t* key, uint32_t length);
DOCA_EXPERIMENTAL doca_error_t doca_flow_cfg_set_definitions(
    struct doca_flow_cfg* cfg, const struct doca_flow_definitions* definitions);
DOCA_EXPERIMENTAL doca_error_t doca_flow_init(struct doca_flow_cfg* cfg);
DOCA_EXPERIMENTAL void doca_flow_destroy(void);

/* ---- Ports ---- */

DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_create(struct doca_flow_port_cfg** cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_destroy(struct doca_flow_port_cfg* cfg);
#if SOFTDPU_DECLARE_SINCE(300)
/** Without a device, this names the DPDK port. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_port_id(struct doca_flow_port_cfg* cfg,
                                                              uint16_t id);
#endif
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_devargs(struct doca_flow_port_cfg* cfg,
                                                              const char* arguments);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_dev(struct doca_flow_port_cfg* cfg,
                                                          struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_dev_rep(struct doca_flow_port_cfg* cfg,
                                                              struct doca_dev_rep* representor);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_priv_data_size(struct doca_flow_port_cfg* cfg,
                                                                     uint16_t size);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_rss_cfg(
    struct doca_flow_port_cfg* cfg, const struct doca_flow_resource_rss_cfg* rss)
    SOFTDPU_FLOW_SYMBOL(port_cfg_set_rss_cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_cfg_set_operation_state(
    struct doca_flow_port_cfg* cfg, enum doca_flow_port_operation_state state);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_port_cfg_set_actions_mem_size(struct doca_flow_port_cfg* cfg, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_port_cfg_set_service_threads_core(struct doca_flow_port_cfg* cfg, uint32_t core);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_port_cfg_set_service_threads_cycle(struct doca_flow_port_cfg* cfg, uint32_t milliseconds);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_port_cfg_set_ipsec_sn_offload_disable(struct doca_flow_port_cfg* cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_start(const struct doca_flow_port_cfg* cfg,
                                                    struct doca_flow_port** port)
    SOFTDPU_FLOW_SYMBOL(port_start);
/** Also destroys its pipes. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_stop(struct doca_flow_port* port);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_pair(struct doca_flow_port* port,
                                                   struct doca_flow_port* other);
/** ALREADY_EXIST if another process has the port in that state. A signal handler may call it. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_operation_state_modify(
    struct doca_flow_port* port, enum doca_flow_port_operation_state state);
DOCA_EXPERIMENTAL uint8_t* doca_flow_port_priv_data(struct doca_flow_port* port);
/** The port that manages the switch of `port`, which may be null. */
DOCA_EXPERIMENTAL struct doca_flow_port* doca_flow_port_switch_get(
    const struct doca_flow_port* port);
DOCA_EXPERIMENTAL void doca_flow_port_pipes_flush(struct doca_flow_port* port);
DOCA_EXPERIMENTAL void doca_flow_port_pipes_dump(struct doca_flow_port* port, FILE* file);
DOCA_EXPERIMENTAL doca_error_t doca_flow_port_calc_entropy(struct doca_flow_port* port,
                                                           struct doca_flow_entropy_format* header,
                                                           uint16_t* entropy)
    SOFTDPU_FLOW_SYMBOL(port_calc_entropy);
/** Runs the callbacks of up to `most` operations; 0 is no limit. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_entries_process(struct doca_flow_port* port,
                                                         uint16_t queue, uint64_t timeout_us,
                                                         uint32_t most);
/**
 * Runs the callbacks of entries that have aged, going on from where the last call stopped. Returns
 * their number, or -1 if it reached the queue's last entry and found none. A limit of 0 is no
 * limit.
 */
DOCA_EXPERIMENTAL int doca_flow_aging_handle(struct doca_flow_port* port, uint16_t queue,
                                             uint64_t quota_us, uint64_t most);
DOCA_EXPERIMENTAL doca_error_t doca_flow_get_target(enum doca_flow_target_type type,
                                                    struct doca_flow_target** target);
DOCA_EXPERIMENTAL doca_error_t doca_flow_parser_geneve_opt_create(
    const struct doca_flow_port* port, const struct doca_flow_parser_geneve_opt_cfg* options,
    uint8_t count, struct doca_flow_parser** parser) SOFTDPU_FLOW_SYMBOL(parser_geneve_opt_create);
DOCA_EXPERIMENTAL doca_error_t doca_flow_parser_geneve_opt_destroy(struct doca_flow_parser* parser);
DOCA_EXPERIMENTAL doca_error_t doca_flow_mpls_label_encode(uint32_t label, uint8_t traffic_class,
                                                           uint8_t ttl, bool bottom,
                                                           struct doca_flow_header_mpls* mpls);
DOCA_EXPERIMENTAL doca_error_t doca_flow_mpls_label_decode(const struct doca_flow_header_mpls* mpls,
                                                           uint32_t* label, uint8_t* traffic_class,
                                                           uint8_t* ttl, bool* bottom);

/* ---- Shared resources ---- */

DOCA_EXPERIMENTAL doca_error_t doca_flow_shared_resource_set_cfg(
    enum doca_flow_shared_resource_type type, uint32_t id,
    struct doca_flow_shared_resource_cfg* cfg) SOFTDPU_FLOW_SYMBOL(shared_resource_set_cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_shared_resources_bind(
    enum doca_flow_shared_resource_type type, uint32_t* ids, uint32_t count, void* object);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_shared_resources_query(enum doca_flow_shared_resource_type type, uint32_t* ids,
                                 struct doca_flow_resource_query* results, uint32_t count)
    SOFTDPU_FLOW_SYMBOL(shared_resources_query);

/* ---- Pipes. Every structure is copied during the call ---- */

DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_create(struct doca_flow_pipe_cfg** cfg,
                                                         struct doca_flow_port* port);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_destroy(struct doca_flow_pipe_cfg* cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_name(struct doca_flow_pipe_cfg* cfg,
                                                           const char* name);
#if SOFTDPU_DECLARE_SINCE(300)
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_label(struct doca_flow_pipe_cfg* cfg,
                                                            const char* label);
#endif
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_type(struct doca_flow_pipe_cfg* cfg,
                                                           enum doca_flow_pipe_type type);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_domain(struct doca_flow_pipe_cfg* cfg,
                                                             enum doca_flow_pipe_domain domain);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_is_root(struct doca_flow_pipe_cfg* cfg,
                                                              bool root);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_nr_entries(struct doca_flow_pipe_cfg* cfg,
                                                                 uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_miss_counter(struct doca_flow_pipe_cfg* cfg,
                                                                   bool enabled);
#if SOFTDPU_DECLARE_UNTIL(209)
/** Whether naming a protocol in `l3_type` or `l4_type_ext` also requires it of a packet. */
DOCA_EXPERIMENTAL doca_error_t
doca_flow_pipe_cfg_set_enable_strict_matching(struct doca_flow_pipe_cfg* cfg, bool strict);
#endif
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_user_ctx(struct doca_flow_pipe_cfg* cfg,
                                                               void* context);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_dir_info(
    struct doca_flow_pipe_cfg* cfg, enum doca_flow_direction_info direction);
#if SOFTDPU_DECLARE_SINCE(300)
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_excluded_queue(struct doca_flow_pipe_cfg* cfg,
                                                                     uint16_t queue);
#endif
DOCA_EXPERIMENTAL doca_error_t
doca_flow_pipe_cfg_set_hash_map_algorithm(struct doca_flow_pipe_cfg* cfg, uint32_t algorithms);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_is_resizable(struct doca_flow_pipe_cfg* cfg,
                                                                   bool resizable);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_pipe_cfg_set_congestion_level_threshold(struct doca_flow_pipe_cfg* cfg, uint8_t percent);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_match(struct doca_flow_pipe_cfg* cfg,
                                                            const struct doca_flow_match* match,
                                                            const struct doca_flow_match* mask)
    SOFTDPU_FLOW_SYMBOL(pipe_cfg_set_match);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_actions(
    struct doca_flow_pipe_cfg* cfg, struct doca_flow_actions* const* actions,
    struct doca_flow_actions* const* masks, struct doca_flow_action_descs* const* descriptors,
    size_t count) SOFTDPU_FLOW_SYMBOL(pipe_cfg_set_actions);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_monitor(
    struct doca_flow_pipe_cfg* cfg, const struct doca_flow_monitor* monitor)
    SOFTDPU_FLOW_SYMBOL(pipe_cfg_set_monitor);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_cfg_set_ordered_lists(
    struct doca_flow_pipe_cfg* cfg, struct doca_flow_ordered_list* const* lists, size_t count)
    SOFTDPU_FLOW_SYMBOL(pipe_cfg_set_ordered_lists);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_create(const struct doca_flow_pipe_cfg* cfg,
                                                     const struct doca_flow_fwd* fwd,
                                                     const struct doca_flow_fwd* miss,
                                                     struct doca_flow_pipe** pipe)
    SOFTDPU_FLOW_SYMBOL(pipe_create);
DOCA_EXPERIMENTAL void doca_flow_pipe_destroy(struct doca_flow_pipe* pipe);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_update_miss(struct doca_flow_pipe* pipe,
                                                          const struct doca_flow_fwd* miss)
    SOFTDPU_FLOW_SYMBOL(pipe_update_miss);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_calc_hash(struct doca_flow_pipe* pipe,
                                                        const struct doca_flow_match* match,
                                                        uint32_t* hash)
    SOFTDPU_FLOW_SYMBOL(pipe_calc_hash);
DOCA_EXPERIMENTAL void doca_flow_pipe_dump(struct doca_flow_pipe* pipe, FILE* file);
/** Grows the pipe until at most `congestion` percent is in use. Processing each queue ends it. */
DOCA_EXPERIMENTAL doca_error_t
doca_flow_pipe_resize(struct doca_flow_pipe* pipe, uint8_t congestion,
                      doca_flow_pipe_resize_nr_entries_changed_cb resized,
                      doca_flow_pipe_resize_entry_relocate_cb relocated);
DOCA_EXPERIMENTAL doca_error_t doca_flow_resource_query_pipe_miss(
    struct doca_flow_pipe* pipe, struct doca_flow_resource_query* result)
    SOFTDPU_FLOW_SYMBOL(resource_query_pipe_miss);

#ifdef __cplusplus
}
#endif

#include <softdpu/flow_entries.h>
#include <softdpu/flow_releases.h>

#endif
