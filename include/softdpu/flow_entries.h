/* The calls on entries, for doca_flow.h, which includes this. An entry's callback runs in
 * doca_flow_entries_process, but a control entry's at once. Until 3.2, `action_idx` in the actions
 * chooses among the pipe's; from then on an argument does. */
#ifndef SOFTDPU_FLOW_ENTRIES_H
#define SOFTDPU_FLOW_ENTRIES_H

#include <doca_flow.h>

#ifdef __cplusplus
extern "C" {
#endif

#if SOFTDPU_API <= 302
enum doca_flow_flags_type {
    DOCA_FLOW_NO_WAIT,
    DOCA_FLOW_WAIT_FOR_BATCH,
};
#else
/** No flag at all also means not to wait. */
enum doca_flow_entry_flags {
    DOCA_FLOW_ENTRY_FLAGS_NO_WAIT = 1 << 0,
    DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH = 1 << 1,
#if SOFTDPU_API == 303
    DOCA_FLOW_NO_WAIT = 0,
    DOCA_FLOW_WAIT_FOR_BATCH = DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH,
#define doca_flow_flags_type doca_flow_entry_flags
#endif
};
#define DOCA_FLOW_FLAGS_IS_SET(flags, flag) (((flags) & (flag)) != 0)
#define DOCA_FLOW_FLAGS_SET(flags, flag) ((flags) |= (flag))
#endif

#if SOFTDPU_API >= 302
typedef uint32_t softdpu_flow_flags;
#else
typedef enum doca_flow_flags_type softdpu_flow_flags;
#endif

/* clang-format off */
#if SOFTDPU_API <= 302
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_match* match,
    SOFTDPU_FROM_3_2(uint8_t action_index,) const struct doca_flow_actions* actions,
    const struct doca_flow_monitor* monitor, const struct doca_flow_fwd* fwd, uint32_t flags,
    void* context, struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_update_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const struct doca_flow_actions* actions, const struct doca_flow_monitor* monitor,
    const struct doca_flow_fwd* fwd, softdpu_flow_flags flags,
    struct doca_flow_pipe_entry* changed) SOFTDPU_FLOW_SYMBOL(pipe_update_entry);
#else
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_basic_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_match* match,
    uint8_t action_index, const struct doca_flow_actions* actions,
    const struct doca_flow_monitor* monitor, const struct doca_flow_fwd* fwd, uint32_t flags,
    void* context, struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_basic_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_basic_update_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint8_t action_index,
    const struct doca_flow_actions* actions, const struct doca_flow_monitor* monitor,
    const struct doca_flow_fwd* fwd, uint32_t flags,
    struct doca_flow_pipe_entry* changed) SOFTDPU_FLOW_SYMBOL(pipe_basic_update_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_acl_update_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint8_t action_index,
    const struct doca_flow_actions* actions, const struct doca_flow_fwd* fwd, uint32_t flags,
    struct doca_flow_pipe_entry* changed) SOFTDPU_FLOW_SYMBOL(pipe_acl_update_entry);
#endif

/** The lowest priority wins. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_control_add_entry(
    uint16_t queue, SOFTDPU_BEFORE_3_3(uint32_t priority,) struct doca_flow_pipe* pipe,
    const struct doca_flow_match* match, const struct doca_flow_match* mask,
    const struct doca_flow_match_condition* condition, const struct doca_flow_actions* actions,
    const struct doca_flow_actions* actions_mask, const struct doca_flow_action_descs* descriptors,
    const struct doca_flow_monitor* monitor, SOFTDPU_FROM_3_3(uint32_t priority,)
    const struct doca_flow_fwd* fwd, void* context,
    struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_control_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_lpm_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_match* match,
    const struct doca_flow_match* mask, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const struct doca_flow_actions* actions, const struct doca_flow_monitor* monitor,
    const struct doca_flow_fwd* fwd, softdpu_flow_flags flags, void* context,
    struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_lpm_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_lpm_update_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, SOFTDPU_FROM_3_2(uint8_t action_index,)
    const struct doca_flow_actions* actions, const struct doca_flow_monitor* monitor,
    const struct doca_flow_fwd* fwd, softdpu_flow_flags flags,
    struct doca_flow_pipe_entry* changed) SOFTDPU_FLOW_SYMBOL(pipe_lpm_update_entry);
/** A port's mask is the end of a range, or 0 for any port. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_acl_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_match* match,
    const struct doca_flow_match* mask,
    SOFTDPU_FROM_3_2(uint8_t action_index, const struct doca_flow_actions* actions,)
    uint32_t priority, const struct doca_flow_fwd* fwd, softdpu_flow_flags flags, void* context,
    struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_acl_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_hash_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t index,
    SOFTDPU_FROM_3_2(uint8_t action_index,) const struct doca_flow_actions* actions,
    const struct doca_flow_monitor* monitor, const struct doca_flow_fwd* fwd,
    softdpu_flow_flags flags, void* context,
    struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_hash_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_ordered_list_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t index,
    const struct doca_flow_ordered_list* list, const struct doca_flow_fwd* fwd,
    softdpu_flow_flags flags, void* context,
    struct doca_flow_pipe_entry** added) SOFTDPU_FLOW_SYMBOL(pipe_ordered_list_add_entry);
DOCA_EXPERIMENTAL doca_error_t doca_flow_pipe_remove_entry(
    uint16_t queue, uint32_t flags,
    struct doca_flow_pipe_entry* removed) SOFTDPU_FLOW_SYMBOL(pipe_remove_entry);
DOCA_EXPERIMENTAL enum doca_flow_entry_status doca_flow_pipe_entry_get_status(
    struct doca_flow_pipe_entry* asked);
/** From 3.3 on, an ordered list's entry has a result for each counter that is not shared. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_resource_query_entry(
    struct doca_flow_pipe_entry* asked,
    struct doca_flow_resource_query* result) SOFTDPU_FLOW_SYMBOL(resource_query_entry);
/* clang-format on */

/* NVIDIA's 3.2 and 3.3 lack what follows, but programs that were built here may use it: the older
 * names of a basic pipe's calls, and updates with the index inside the actions. */
#if SOFTDPU_API == 302 || SOFTDPU_API == 303
#if SOFTDPU_API == 303
extern __typeof__(doca_flow_pipe_basic_add_entry) doca_flow_pipe_add_entry
    SOFTDPU_FLOW_SYMBOL(pipe_basic_add_entry);
extern __typeof__(doca_flow_pipe_basic_update_entry) doca_flow_pipe_update_entry
    SOFTDPU_FLOW_SYMBOL(pipe_basic_update_entry);
#endif

#define SOFTDPU_FLOW_INDEX_GIVEN(call, ...) (call)(__VA_ARGS__)
#define SOFTDPU_FLOW_INDEX_INSIDE(call, queue, pipe, actions, ...)                        \
    __extension__({                                                                       \
        const struct doca_flow_actions* softdpu_actions = (actions);                      \
        (call)(queue, pipe, (uint8_t)(softdpu_actions ? softdpu_actions->action_idx : 0), \
               softdpu_actions, __VA_ARGS__);                                             \
    })
#define SOFTDPU_FLOW_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define SOFTDPU_FLOW_UPDATE(call, ...)                                                      \
    SOFTDPU_FLOW_NINTH(__VA_ARGS__, SOFTDPU_FLOW_INDEX_GIVEN, SOFTDPU_FLOW_INDEX_INSIDE, ~) \
    (call, __VA_ARGS__)
#define doca_flow_pipe_update_entry(...) \
    SOFTDPU_FLOW_UPDATE(doca_flow_pipe_update_entry, __VA_ARGS__)
#define doca_flow_pipe_lpm_update_entry(...) \
    SOFTDPU_FLOW_UPDATE(doca_flow_pipe_lpm_update_entry, __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
