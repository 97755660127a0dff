// Stands in for libmlx5's steering calls. Those that we lack are here too,
// since libmlx5's own would take ours for its structures.
#include <dlfcn.h>
#include <fmt/format.h>

#pragma GCC visibility push(default)
#include <infiniband/mlx5dv.h>
#pragma GCC visibility pop

#include "base/bytes.hpp"
#include "device/transport/steering_bridge.hpp"
#include "diag/finding.hpp"

namespace {

using softdpu::device::SteeringBridge;

/// Null unless the program has loaded libflexio.
const SteeringBridge* find_steering() {
    static std::atomic<const SteeringBridge*> found{nullptr};
    if (found != nullptr) return found;
    void* library = dlopen("libflexio.so.3", RTLD_NOW | RTLD_NOLOAD);
    void* offer = library != nullptr ? dlsym(library, "softdpu_steering_bridge") : nullptr;
    if (offer != nullptr) found = reinterpret_cast<decltype(&softdpu_steering_bridge)>(offer)();
    return found;
}

template <class Result>
[[gnu::always_inline]] inline Result lack_steering(const char* function, const char* feature) {
    softdpu::diag::report({softdpu::diag::unsupported, fmt::format("{}: {}", function, feature),
                           softdpu::address_of(__builtin_return_address(0))});
    errno = EOPNOTSUPP;
    if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
    } else {
        return EOPNOTSUPP;
    }
}

template <class Call>
[[gnu::always_inline]] inline auto steer(const char* function, Call call) {
    softdpu::diag::current_call = {function, softdpu::address_of(__builtin_return_address(0))};
    if (const SteeringBridge* bridge = find_steering()) return call(*bridge);
    return lack_steering<std::invoke_result_t<Call, const SteeringBridge&>>(
        function, "steering is only for programs that use FlexIO");
}

[[gnu::always_inline]] inline mlx5dv_dr_action* lack_action(const char* function) {
    return lack_steering<mlx5dv_dr_action*>(
        function, "a rule can only drop a frame, or lead it to a queue, a table or the wire");
}

[[gnu::always_inline]] inline int lack_dump(const char* function) {
    return lack_steering<int>(function, "there are no steering entries of the card's to dump");
}

SteeringBridge::Match match_of(const mlx5dv_flow_match_parameters* given) {
    return given != nullptr ? SteeringBridge::Match{given->match_buf, given->match_sz}
                            : SteeringBridge::Match{};
}

}  // namespace

mlx5dv_dr_domain* mlx5dv_dr_domain_create(ibv_context* ctx, mlx5dv_dr_domain_type type) {
    return steer(__func__, [&](auto& bridge) { return bridge.make_domain(ctx, type); });
}

int mlx5dv_dr_domain_destroy(mlx5dv_dr_domain* domain) {
    return steer(__func__, [&](auto& bridge) { return bridge.destroy(domain); });
}

// A rule works as soon as it is made, costs no device memory, and may always repeat another.
int mlx5dv_dr_domain_sync(mlx5dv_dr_domain* domain, uint32_t /*flags*/) {
    return steer(__func__, [&](auto& bridge) { return bridge.check(domain); });
}

void mlx5dv_dr_domain_set_reclaim_device_memory(mlx5dv_dr_domain* dmn, bool /*enable*/) {
    steer(__func__, [&](auto& bridge) { return bridge.check(dmn); });
}

void mlx5dv_dr_domain_allow_duplicate_rules(mlx5dv_dr_domain* domain, bool allow) {
    steer(__func__, [&](auto& bridge) { return bridge.check(domain); });
    if (!allow) lack_steering<int>(__func__, "refusing rules that repeat another");
}

mlx5dv_dr_table* mlx5dv_dr_table_create(mlx5dv_dr_domain* domain, uint32_t level) {
    return steer(__func__, [&](auto& bridge) { return bridge.make_table(domain, level); });
}

int mlx5dv_dr_table_destroy(mlx5dv_dr_table* table) {
    return steer(__func__, [&](auto& bridge) { return bridge.destroy(table); });
}

mlx5dv_dr_matcher* mlx5dv_dr_matcher_create(mlx5dv_dr_table* table, uint16_t priority,
                                            uint8_t match_criteria_enable,
                                            mlx5dv_flow_match_parameters* mask) {
    return steer(__func__, [&](auto& bridge) {
        return bridge.make_matcher(table, priority, match_criteria_enable, match_of(mask));
    });
}

int mlx5dv_dr_matcher_destroy(mlx5dv_dr_matcher* matcher) {
    return steer(__func__, [&](auto& bridge) { return bridge.destroy(matcher); });
}

int mlx5dv_dr_matcher_set_layout(mlx5dv_dr_matcher* /*matcher*/,
                                 mlx5dv_dr_matcher_layout* /*layout*/) {
    return lack_steering<int>(__func__, "a matcher's layout in the card's memory");
}

mlx5dv_dr_rule* mlx5dv_dr_rule_create(mlx5dv_dr_matcher* matcher,
                                      mlx5dv_flow_match_parameters* value, size_t num_actions,
                                      mlx5dv_dr_action* actions[]) {
    return steer(__func__, [&](auto& bridge) {
        return bridge.make_rule(matcher, match_of(value), num_actions, actions);
    });
}

int mlx5dv_dr_rule_destroy(mlx5dv_dr_rule* rule) {
    return steer(__func__, [&](auto& bridge) { return bridge.destroy(rule); });
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_devx_tir(mlx5dv_devx_obj* devx_obj) {
    return steer(__func__, [&](auto& bridge) { return bridge.to_queue(devx_obj); });
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_table(mlx5dv_dr_table* table) {
    return steer(__func__, [&](auto& bridge) { return bridge.to_table(table); });
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_vport(mlx5dv_dr_domain* domain, uint32_t vport) {
    return steer(__func__, [&](auto& bridge) { return bridge.to_vport(domain, vport); });
}

mlx5dv_dr_action* mlx5dv_dr_action_create_drop() {
    return steer(__func__, [](auto& bridge) { return bridge.to_nowhere(true); });
}

mlx5dv_dr_action* mlx5dv_dr_action_create_default_miss() {
    return steer(__func__, [](auto& bridge) { return bridge.to_nowhere(false); });
}

int mlx5dv_dr_action_destroy(mlx5dv_dr_action* action) {
    return steer(__func__, [&](auto& bridge) { return bridge.destroy(action); });
}

// NOLINTBEGIN(readability-named-parameter): none of these looks at its arguments.
mlx5dv_dr_action* mlx5dv_dr_action_create_dest_ibv_qp(ibv_qp*) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_ib_port(mlx5dv_dr_domain*, uint32_t) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_array(mlx5dv_dr_domain*, size_t,
                                                     mlx5dv_dr_action_dest_attr*[]) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_dest_root_table(mlx5dv_dr_table*, uint16_t) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_tag(uint32_t) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_flow_counter(mlx5dv_devx_obj*, uint32_t) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_aso(mlx5dv_dr_domain*, mlx5dv_devx_obj*, uint32_t,
                                              uint32_t, uint8_t) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_packet_reformat(mlx5dv_dr_domain*, uint32_t,
                                                          mlx5dv_flow_action_packet_reformat_type,
                                                          size_t, void*) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_modify_header(mlx5dv_dr_domain*, uint32_t, size_t,
                                                        __be64[]) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_flow_meter(mlx5dv_dr_flow_meter_attr*) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_flow_sampler(mlx5dv_dr_flow_sampler_attr*) {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_pop_vlan() {
    return lack_action(__func__);
}

mlx5dv_dr_action* mlx5dv_dr_action_create_push_vlan(mlx5dv_dr_domain*, __be32) {
    return lack_action(__func__);
}

int mlx5dv_dump_dr_domain(FILE*, mlx5dv_dr_domain*) {
    return lack_dump(__func__);
}

int mlx5dv_dump_dr_table(FILE*, mlx5dv_dr_table*) {
    return lack_dump(__func__);
}

int mlx5dv_dump_dr_matcher(FILE*, mlx5dv_dr_matcher*) {
    return lack_dump(__func__);
}

int mlx5dv_dump_dr_rule(FILE*, mlx5dv_dr_rule*) {
    return lack_dump(__func__);
}

// NOLINTEND(readability-named-parameter)
