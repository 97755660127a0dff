// What a program says of connection tracking before it starts.
#pragma once

#include <doca_flow_ct.h>

#include "doca/common/object/handle.hpp"
#include "doca/flow/neutral.hpp"
#include "net/pipeline/connections.hpp"

namespace softdpu::doca {

inline constexpr std::string_view zones_in_several_words = "zones in several words of metadata";

/// The calls that read these structures are the same for every release, so they learn the
/// program's from doca_flow_ct_init.
struct CtForm {
    bool wide_meta = false;         ///< From 3.1 on, the actions have a mark after their metadata.
    bool actions_in_bytes = false;  ///< From 3.4 on, they are not reserved by number.
    neutral::Forward (*forward_at)(const doca_flow_fwd* array, size_t index) = nullptr;
};

struct CtLimits {
    /// A total of 0 is the sum of the other two.
    void set(uint32_t ip4, uint32_t ip6, uint32_t total);

    uint32_t connections = 0;
    uint32_t in_one_zone = 0;  ///< 0 is no limit.
};

struct CtSettings {
    /// The masks may be null.
    void set_direction(bool reply, bool inner, const doca_flow_meta* zone_mask,
                       const doca_flow_meta* modify_mask);
    void check_queue(uint16_t queue) const;

    /// The word of `meta` that holds the direction's zone, and where the zone begins there.
    uint32_t& zone_word(doca_flow_meta& meta, bool reply) const;
    uint32_t zone_offset(bool reply) const;
    void set_zone(doca_flow_meta& meta, uint32_t zone, bool reply) const;

    uint32_t flags = 0;
    uint32_t queues = 1;
    uint32_t control_queues = 0;
    uint32_t user_actions = 0;
    uint32_t queue_depth = 512;
    uint32_t private_bytes = 0;
    CtLimits limits{};
    doca_flow_ct_entry_finalize_cb on_finalize = nullptr;
    doca_flow_ct_stats_update_cb on_counts = nullptr;
    std::array<net::TupleSource, 2> sources{};
    std::array<neutral::Meta, 2> modify_masks{};  ///< For a pipe that has no actions of its own.

    // Flow fills these in.
    CtForm form{};
    uint16_t first_queue = 0;
};

struct CtConfig {
    using CType = doca_flow_ct_cfg;

    CtSettings settings;
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
