// The calls that take a public structure, or whose meaning depends on the release. This is compiled
// once for each form of them, and doca_flow.h gives each form its own symbols.
#include <doca_flow_ct.h>

#include "doca/common/object/entry.hpp"
#include "doca/flow/ct/matches.hpp"
#include "doca/flow/flow.hpp"
#include "doca/flow/per_release/decode.hpp"

#undef doca_flow_pipe_update_entry
#undef doca_flow_pipe_lpm_update_entry

using namespace softdpu;
using namespace softdpu::doca;

// ---- The library and its ports ----

doca_error_t doca_flow_cfg_set_default_rss(doca_flow_cfg* cfg,
                                           const doca_flow_resource_rss_cfg* rss) {
    return entry(__func__, [&] {
        live<FlowConfig>(cfg).settings.default_rss =
            rss_of(decode(*non_null(rss, "the configuration")));
    });
}

doca_error_t doca_flow_port_cfg_set_rss_cfg(doca_flow_port_cfg* cfg,
                                            const doca_flow_resource_rss_cfg* rss) {
    return entry(__func__, [&] {
        live<FlowPortConfig>(cfg).rss = rss_of(decode(*non_null(rss, "the configuration")));
    });
}

doca_error_t doca_flow_port_start(const doca_flow_port_cfg* cfg, doca_flow_port** port) {
    return entry(__func__, [&] {
        doca_flow_port*& result = out(port);
        result = Flow::get().start_port(live<FlowPortConfig>(cfg), release).handle.get();
    });
}

doca_error_t doca_flow_port_calc_entropy(doca_flow_port* port, doca_flow_entropy_format* header,
                                         uint16_t* entropy) {
    return entry(__func__, [&] {
        live<FlowPort>(port);
        out(entropy) = entropy_of(decode(*non_null(header, "the header")));
    });
}

doca_error_t doca_flow_parser_geneve_opt_create(const doca_flow_port* port,
                                                const doca_flow_parser_geneve_opt_cfg* options,
                                                uint8_t count, doca_flow_parser** parser) {
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        non_null(options, "the list of options");
        check_range(count, 1, DOCA_FLOW_GENEVE_NUM_OF_OPTIONS_MAX, "the number of options");
        doca_flow_parser*& result = out(parser);
        std::vector<neutral::GeneveOption> decoded(count);
        for (size_t i = 0; i < count; ++i) decoded[i] = decode(options[i]);
        result = Flow::get().parsers.create(own, decoded).handle.get();
    });
}

#if SOFTDPU_API >= 302
doca_error_t doca_flow_port_query_default_miss(doca_flow_port* port,
                                               doca_flow_resource_query* result) {
    return entry(__func__, [&] { out(result) = encode(live<FlowPort>(port).default_misses()); });
}
#endif

// ---- Shared resources ----

doca_error_t doca_flow_shared_resource_set_cfg(doca_flow_shared_resource_type type, uint32_t id,
                                               doca_flow_shared_resource_cfg* cfg) {
    LACKS("encapsulation in this type of tunnel");
    return entry(__func__, [&] {
        Flow::get().shared.configure({type, id}, decode(type, *non_null(cfg, "the configuration")));
    });
}

doca_error_t doca_flow_shared_resources_query(doca_flow_shared_resource_type type, uint32_t* ids,
                                              doca_flow_resource_query* results, uint32_t count) {
    return entry(__func__, [&] {
        SharedResources& shared = Flow::get().shared;
        for (const uint32_t id : std::span(non_null(ids, "the array of ids"), count))
            out(results++) = encode(shared.query({type, id}));
    });
}

#if SOFTDPU_API >= 302
doca_error_t doca_flow_port_shared_resource_set_cfg(doca_flow_port* port,
                                                    doca_flow_shared_resource_type type,
                                                    uint32_t id,
                                                    doca_flow_shared_resource_cfg* cfg) {
    LACKS("encapsulation in this type of tunnel");
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        SharedResources& shared = Flow::get().shared;
        shared.configure(shared.issued(type, id, own),
                         decode(type, *non_null(cfg, "the configuration")));
    });
}

doca_error_t doca_flow_port_shared_resources_query(doca_flow_port* port,
                                                   doca_flow_shared_resource_type type,
                                                   uint32_t* ids, doca_flow_resource_query* results,
                                                   uint32_t count) {
    return entry(__func__, [&] {
        const FlowPort& own = live<FlowPort>(port);
        SharedResources& shared = Flow::get().shared;
        for (const uint32_t id : std::span(non_null(ids, "the array of ids"), count))
            out(results++) = encode(shared.query(shared.issued(type, id, own)));
    });
}
#endif

// ---- Pipes ----

doca_error_t doca_flow_pipe_cfg_set_match(doca_flow_pipe_cfg* cfg, const doca_flow_match* match,
                                          const doca_flow_match* mask) {
    return entry(__func__, [&] {
        PipeSettings& settings = live<PipeConfig>(cfg).settings;
        settings.match = Decoded(match).value.value_or(neutral::Match{});
        settings.mask = Decoded(mask).value;
    });
}

doca_error_t doca_flow_pipe_cfg_set_actions(doca_flow_pipe_cfg* cfg,
                                            doca_flow_actions* const* actions,
                                            doca_flow_actions* const* masks,
                                            doca_flow_action_descs* const* descriptors,
                                            size_t count) {
    return entry(__func__, [&] {
        PipeSettings& settings = live<PipeConfig>(cfg).settings;
        // The reference asks for the actions, but NVIDIA's samples give descriptors alone.
        if (descriptors == nullptr) non_null(actions, "the array of actions");
        std::vector<ActionTemplate> templates;
        for (size_t i = 0; i < in_range(count, 1, UINT8_MAX, "the number of actions"); ++i) {
            const auto element = [i](auto* const* array) {
                return Decoded(array != nullptr ? array[i] : nullptr);
            };
            templates.emplace_back(element(actions), element(masks), element(descriptors));
        }
        settings.actions = std::move(templates);
    });
}

doca_error_t doca_flow_pipe_cfg_set_monitor(doca_flow_pipe_cfg* cfg,
                                            const doca_flow_monitor* monitor) {
    return entry(__func__, [&] {
        live<PipeConfig>(cfg).settings.monitor = decode(*non_null(monitor, "the monitor"));
    });
}

doca_error_t doca_flow_pipe_cfg_set_ordered_lists(doca_flow_pipe_cfg* cfg,
                                                  doca_flow_ordered_list* const* lists,
                                                  size_t count) {
    return entry(__func__, [&] {
        PipeConfig& config = live<PipeConfig>(cfg);
        std::vector<neutral::OrderedList> decoded;
        for (const auto* list : std::span(non_null(lists, "the array of lists"), count))
            decoded.push_back(decode_list(list, true));
        config.set_lists(decoded);
    });
}

doca_error_t doca_flow_pipe_create(const doca_flow_pipe_cfg* cfg, const doca_flow_fwd* fwd,
                                   const doca_flow_fwd* miss, doca_flow_pipe** pipe) {
    LACKS(missing_pipes);
    return entry(__func__, [&] {
        const PipeConfig& config = live<PipeConfig>(cfg);
        doca_flow_pipe*& result = out(pipe);
        result = live<FlowPort>(config.port)
                     .create_pipe(config.settings, Decoded(fwd), Decoded(miss))
                     .handle.get();
    });
}

doca_error_t doca_flow_pipe_update_miss(doca_flow_pipe* pipe, const doca_flow_fwd* miss) {
    return entry(__func__,
                 [&] { live<FlowPipe>(pipe).set_miss(Decoded(non_null(miss, "the forward"))); });
}

doca_error_t doca_flow_pipe_calc_hash(doca_flow_pipe* pipe, const doca_flow_match* match,
                                      uint32_t* hash) {
    return entry(__func__, [&] {
        out(hash) = live<FlowPipe>(pipe).index_for(decode(*non_null(match, "the match")));
    });
}

doca_error_t doca_flow_resource_query_pipe_miss(doca_flow_pipe* pipe,
                                                doca_flow_resource_query* result) {
    return entry(__func__, [&] { out(result) = encode(live<FlowPipe>(pipe).misses()); });
}

// ---- Entries. Until 3.2 the index of the actions is inside them ----

// clang-format off
#if SOFTDPU_API >= 303
doca_error_t doca_flow_pipe_basic_add_entry(
#else
doca_error_t doca_flow_pipe_add_entry(
#endif
    uint16_t queue, doca_flow_pipe* pipe, const doca_flow_match* match,
    SOFTDPU_FROM_3_2(uint8_t action_index,) const doca_flow_actions* actions,
    const doca_flow_monitor* monitor, const doca_flow_fwd* fwd, uint32_t flags, void* context,
    doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).add(DOCA_FLOW_PIPE_BASIC, {
            .release = release, .queue = queue, .flags = flags, .match = Decoded(match),
            SOFTDPU_FROM_3_2(.action_index = action_index,) .actions = Decoded(actions),
            .monitor = Decoded(monitor), .forward = Decoded(fwd), .context = context}, added);
    });
}

doca_error_t doca_flow_pipe_control_add_entry(
    uint16_t queue, SOFTDPU_BEFORE_3_3(uint32_t priority,) doca_flow_pipe* pipe,
    const doca_flow_match* match, const doca_flow_match* mask,
    const doca_flow_match_condition* condition, const doca_flow_actions* actions,
    const doca_flow_actions* actions_mask, const doca_flow_action_descs* descriptors,
    const doca_flow_monitor* monitor, SOFTDPU_FROM_3_3(uint32_t priority,)
    const doca_flow_fwd* fwd, void* context, doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).add(DOCA_FLOW_PIPE_CONTROL, {
            .release = release, .queue = queue, .rank = priority, .match = Decoded(match),
            .mask = Decoded(mask), .condition = Decoded(condition), .actions = Decoded(actions),
            .actions_mask = Decoded(actions_mask), .descriptors = Decoded(descriptors),
            .monitor = Decoded(monitor), .forward = Decoded(fwd), .context = context}, added);
    });
}

doca_error_t doca_flow_pipe_lpm_add_entry(
    uint16_t queue, doca_flow_pipe* pipe, const doca_flow_match* match, const doca_flow_match* mask,
    SOFTDPU_FROM_3_2(uint8_t action_index,) const doca_flow_actions* actions,
    const doca_flow_monitor* monitor, const doca_flow_fwd* fwd, softdpu_flow_flags flags,
    void* context, doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).add(DOCA_FLOW_PIPE_LPM, {
            .release = release, .queue = queue, .flags = flags, .match = Decoded(match),
            .mask = Decoded(mask), SOFTDPU_FROM_3_2(.action_index = action_index,)
            .actions = Decoded(actions), .monitor = Decoded(monitor), .forward = Decoded(fwd),
            .context = context}, added);
    });
}

doca_error_t doca_flow_pipe_acl_add_entry(
    uint16_t queue, doca_flow_pipe* pipe, const doca_flow_match* match, const doca_flow_match* mask,
    SOFTDPU_FROM_3_2(uint8_t action_index, const doca_flow_actions* actions,) uint32_t priority,
    const doca_flow_fwd* fwd, softdpu_flow_flags flags, void* context,
    doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).add(DOCA_FLOW_PIPE_ACL, {
            .release = release, .queue = queue, .flags = flags, .rank = priority,
            .match = Decoded(match), .mask = Decoded(mask),
            SOFTDPU_FROM_3_2(.action_index = action_index, .actions = Decoded(actions),)
            .forward = Decoded(fwd), .context = context}, added);
    });
}

doca_error_t doca_flow_pipe_hash_add_entry(
    uint16_t queue, doca_flow_pipe* pipe, uint32_t index, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const doca_flow_actions* actions, const doca_flow_monitor* monitor, const doca_flow_fwd* fwd,
    softdpu_flow_flags flags, void* context, doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).add(DOCA_FLOW_PIPE_HASH, {
            .release = release, .queue = queue, .flags = flags, .rank = index,
            SOFTDPU_FROM_3_2(.action_index = action_index,) .actions = Decoded(actions),
            .monitor = Decoded(monitor), .forward = Decoded(fwd), .context = context}, added);
    });
}

doca_error_t doca_flow_pipe_ordered_list_add_entry(
    uint16_t queue, doca_flow_pipe* pipe, uint32_t index, const doca_flow_ordered_list* list,
    const doca_flow_fwd* fwd, softdpu_flow_flags flags, void* context,
    doca_flow_pipe_entry** added) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        FlowPipe& own = live<FlowPipe>(pipe);
        const neutral::OrderedList decoded = decode_list(list, false);
        own.add(DOCA_FLOW_PIPE_ORDERED_LIST, {
            .release = release, .queue = queue, .flags = flags, .rank = index, .list = &decoded,
            .forward = Decoded(fwd), .context = context}, added);
    });
}

#if SOFTDPU_API >= 303
doca_error_t doca_flow_pipe_basic_update_entry(
#else
doca_error_t doca_flow_pipe_update_entry(
#endif
    uint16_t queue, doca_flow_pipe* pipe, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const doca_flow_actions* actions, const doca_flow_monitor* monitor, const doca_flow_fwd* fwd,
    softdpu_flow_flags flags, doca_flow_pipe_entry* changed) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).update(live<FlowEntry>(changed), {
            .release = release, .queue = queue, .flags = flags,
            SOFTDPU_FROM_3_2(.action_index = action_index,) .actions = Decoded(actions),
            .monitor = Decoded(monitor), .forward = Decoded(fwd)});
    });
}

doca_error_t doca_flow_pipe_lpm_update_entry(
    uint16_t queue, doca_flow_pipe* pipe, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const doca_flow_actions* actions, const doca_flow_monitor* monitor, const doca_flow_fwd* fwd,
    softdpu_flow_flags flags, doca_flow_pipe_entry* changed) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).require_type(DOCA_FLOW_PIPE_LPM);
        live<FlowPipe>(pipe).update(live<FlowEntry>(changed), {
            .release = release, .queue = queue, .flags = flags,
            SOFTDPU_FROM_3_2(.action_index = action_index,) .actions = Decoded(actions),
            .monitor = Decoded(monitor), .forward = Decoded(fwd)});
    });
}

#if SOFTDPU_API >= 303
doca_error_t doca_flow_pipe_acl_update_entry(
    uint16_t queue, doca_flow_pipe* pipe, uint8_t action_index, const doca_flow_actions* actions,
    const doca_flow_fwd* fwd, uint32_t flags, doca_flow_pipe_entry* changed) {
    LACKS(missing_actions);
    return entry(__func__, [&] {
        live<FlowPipe>(pipe).require_type(DOCA_FLOW_PIPE_ACL);
        live<FlowPipe>(pipe).update(live<FlowEntry>(changed), {
            .release = release, .queue = queue, .flags = flags, .action_index = action_index,
            .actions = Decoded(actions), .forward = Decoded(fwd)});
    });
}
#endif
// clang-format on

doca_error_t doca_flow_pipe_remove_entry(uint16_t queue, uint32_t flags,
                                         doca_flow_pipe_entry* removed) {
    return entry(__func__, [&] {
        FlowEntry& own = live<FlowEntry>(removed);
        own.pipe.remove(own, {.release = release, .queue = queue, .flags = flags});
    });
}

doca_error_t doca_flow_resource_query_entry(doca_flow_pipe_entry* asked,
                                            doca_flow_resource_query* result) {
    return entry(__func__, [&] {
        for (const neutral::Counts& counts : live<FlowEntry>(asked).query())
            out(result++) = encode(counts);
    });
}

// ---- Connection tracking ----

namespace {

CtForm ct_form(bool wide_meta) {
    return {wide_meta, SOFTDPU_API >= 304,
            [](const doca_flow_fwd* array, size_t index) { return decode(array[index]); }};
}

void start_tracking(const doca_flow_ct_cfg* cfg, bool wide_meta) {
#if SOFTDPU_API <= 210
    const doca_flow_ct_cfg& given = *non_null(cfg, "the configuration");
    CtSettings settings{.flags = given.flags,
                        .queues = given.nb_arm_queues,
                        .control_queues = given.nb_ctrl_queues,
                        .user_actions = given.nb_user_actions};
    const auto [ip4, ip6, total] = given.nb_arm_sessions;
    settings.limits.set(ip4, ip6, total);
#if SOFTDPU_API == 209
    settings.on_finalize = given.flow_log_cb;
#else
    settings.on_finalize = given.entry_finalize_cb;
#endif
    for (const bool reply : {false, true}) {
        const auto& [inner, zone_mask, modify_mask] = given.direction[reply];
        settings.set_direction(reply, inner, zone_mask, modify_mask);
    }
#else
    CtSettings settings = live<CtConfig>(cfg).settings;
#endif
    settings.form = ct_form(wide_meta);
    Flow::get().start_tracking(settings);
}

CtDirection direction(const doca_flow_ct_match* match, const doca_flow_ct_actions* actions,
                      softdpu_flow_ct_forward forward) {
#if SOFTDPU_API >= 304
    return {.match = match, .actions = actions, .forward = Decoded(forward).value};
#else
    return {.match = match, .actions = actions, .forward_handle = forward};
#endif
}

}  // namespace

doca_error_t doca_flow_ct_init(const doca_flow_ct_cfg* cfg) {
#if SOFTDPU_API <= 210
    LACKS(zones_in_several_words);
#endif
    return entry(__func__, [&] { start_tracking(cfg, SOFTDPU_API >= 301); });
}

#if SOFTDPU_API == 300
extern "C" doca_error_t softdpu_flow_ct_init_301(const doca_flow_ct_cfg* cfg) {
    return entry("doca_flow_ct_init", [&] { start_tracking(cfg, true); });
}
#endif

doca_error_t doca_flow_ct_add_entry(uint16_t queue, doca_flow_pipe* pipe, uint32_t flags,
                                    doca_flow_ct_match* origin, doca_flow_ct_match* reply,
                                    const doca_flow_ct_actions* origin_actions,
                                    const doca_flow_ct_actions* reply_actions,
                                    softdpu_flow_ct_forward origin_forward,
                                    softdpu_flow_ct_forward reply_forward, uint32_t timeout_s,
                                    void* context, doca_flow_pipe_entry* connection) {
    return entry(__func__, [&] {
        Tracker::of(pipe, queue)
            .add(connection,
                 {queue,
                  flags,
                  {direction(origin, origin_actions, origin_forward),
                   direction(reply, reply_actions, reply_forward)},
                  timeout_s},
                 context);
    });
}

doca_error_t doca_flow_ct_entry_add_dir(uint16_t queue, doca_flow_pipe* pipe, uint32_t flags,
                                        doca_flow_ct_match* match,
                                        const doca_flow_ct_actions* actions,
                                        softdpu_flow_ct_forward forward,
                                        doca_flow_pipe_entry* connection) {
    return entry(__func__, [&] {
        const CtDirection given = direction(non_null(match, "the match"), actions, forward);
        Tracker::of(pipe, queue).add_direction(connection, {queue, flags, {given, given}});
    });
}

doca_error_t doca_flow_ct_update_entry(uint16_t queue, doca_flow_pipe* pipe, uint32_t flags,
                                       doca_flow_pipe_entry* connection,
                                       const doca_flow_ct_actions* origin_actions,
                                       const doca_flow_ct_actions* reply_actions,
                                       softdpu_flow_ct_forward origin_forward,
                                       softdpu_flow_ct_forward reply_forward, uint32_t timeout_s) {
    return entry(__func__, [&] {
        Tracker::of(pipe, queue)
            .update(connection, {queue,
                                 flags,
                                 {direction(nullptr, origin_actions, origin_forward),
                                  direction(nullptr, reply_actions, reply_forward)},
                                 timeout_s});
    });
}

// clang-format off
doca_error_t doca_flow_ct_get_entry(
    uint16_t queue, doca_flow_pipe* pipe, uint32_t /*flags*/, doca_flow_pipe_entry* connection,
    doca_flow_ct_match* origin, doca_flow_ct_match* reply,
    uint64_t* entry_flags SOFTDPU_FROM_3_2(, uint32_t* origin_hash, uint32_t* reply_hash)) {
    // clang-format on
    return entry(__func__, [&] {
        const Tracker::State state = Tracker::of(pipe, queue).state_of(connection);
        if (origin != nullptr) *origin = match_of(state.tuples[0]);
        if (reply != nullptr) *reply = match_of(state.tuples[1]);
        if (entry_flags != nullptr) *entry_flags = state.flags;
#if SOFTDPU_API >= 302
        if (origin_hash != nullptr) *origin_hash = state.hashes[0];
        if (reply_hash != nullptr) *reply_hash = state.hashes[1];
#endif
    });
}

// ---- Symbols that programs from earlier versions of SoftDPU use ----

#if SOFTDPU_API == 302
#define SOFTDPU_ALSO_AS(symbol, name)             \
    extern "C" [[gnu::alias("softdpu_flow_" #name \
                            "_302")]] decltype(doca_flow_##name) also_##name __asm__(symbol)

SOFTDPU_ALSO_AS("doca_flow_pipe_basic_add_entry", pipe_add_entry);
SOFTDPU_ALSO_AS("doca_flow_port_shared_resource_set_cfg", port_shared_resource_set_cfg);
SOFTDPU_ALSO_AS("doca_flow_port_shared_resources_query", port_shared_resources_query);
#endif
