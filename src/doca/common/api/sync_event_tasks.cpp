#include <doca_sync_event.h>

#include "doca/common/event/sync_event.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

// Programs pass 0 here when their user names no number, and then allocate tasks.
uint32_t or_default(uint32_t task_count) {
    return task_count != 0 ? task_count : 32;
}

}  // namespace

doca_error_t doca_sync_event_task_get_set_conf(doca_sync_event* event,
                                               doca_sync_event_task_get_completion_cb_t succeeded,
                                               doca_sync_event_task_get_completion_cb_t failed,
                                               uint32_t count) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).get_tasks.configure(succeeded, failed, or_default(count));
    });
}

doca_error_t doca_sync_event_task_get_alloc_init(doca_sync_event* event, uint64_t* value,
                                                 doca_data user_data,
                                                 doca_sync_event_task_get** task) {
    return entry(__func__, [&] {
        return live<SyncEvent>(event).get_tasks.allocate({.old_value = value}, user_data,
                                                         out(task));
    });
}

doca_task* doca_sync_event_task_get_as_doca_task(doca_sync_event_task_get* task) {
    return entry_value(__func__,
                       [&]() -> doca_task* { return live<EventGetTask>(task).as_task.get(); });
}

void doca_sync_event_task_get_set_ret_val_ptr(doca_sync_event_task_get* task, uint64_t* old_value) {
    entry(__func__, [&] { live<EventGetTask>(task).arguments.old_value = old_value; });
}

uint64_t* doca_sync_event_task_get_get_ret_val_ptr(const doca_sync_event_task_get* task) {
    return entry_value(__func__,
                       [&]() -> uint64_t* { return live<EventGetTask>(task).arguments.old_value; });
}

doca_error_t doca_sync_event_task_notify_set_set_conf(
    doca_sync_event* event, doca_sync_event_task_notify_set_completion_cb_t succeeded,
    doca_sync_event_task_notify_set_completion_cb_t failed, uint32_t count) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).set_tasks.configure(succeeded, failed, or_default(count));
    });
}

doca_error_t doca_sync_event_task_notify_set_alloc_init(doca_sync_event* event, uint64_t value,
                                                        doca_data user_data,
                                                        doca_sync_event_task_notify_set** task) {
    return entry(__func__, [&] {
        return live<SyncEvent>(event).set_tasks.allocate(
            {.op = device::Op::store, .operand = value}, user_data, out(task));
    });
}

doca_task* doca_sync_event_task_notify_set_as_doca_task(doca_sync_event_task_notify_set* task) {
    return entry_value(__func__,
                       [&]() -> doca_task* { return live<EventSetTask>(task).as_task.get(); });
}

void doca_sync_event_task_notify_set_set_set_val(doca_sync_event_task_notify_set* task,
                                                 uint64_t operand) {
    entry(__func__, [&] { live<EventSetTask>(task).arguments.operand = operand; });
}

uint64_t doca_sync_event_task_notify_set_get_set_val(const doca_sync_event_task_notify_set* task) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return live<EventSetTask>(task).arguments.operand; });
}

doca_error_t doca_sync_event_task_notify_add_set_conf(
    doca_sync_event* event, doca_sync_event_task_notify_add_completion_cb_t succeeded,
    doca_sync_event_task_notify_add_completion_cb_t failed, uint32_t count) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).add_tasks.configure(succeeded, failed, or_default(count));
    });
}

doca_error_t doca_sync_event_task_notify_add_alloc_init(doca_sync_event* event, uint64_t value,
                                                        uint64_t* before, doca_data user_data,
                                                        doca_sync_event_task_notify_add** task) {
    return entry(__func__, [&] {
        return live<SyncEvent>(event).add_tasks.allocate({.operand = value, .old_value = before},
                                                         user_data, out(task));
    });
}

doca_task* doca_sync_event_task_notify_add_as_doca_task(doca_sync_event_task_notify_add* task) {
    return entry_value(__func__,
                       [&]() -> doca_task* { return live<EventAddTask>(task).as_task.get(); });
}

void doca_sync_event_task_notify_add_set_inc_val(doca_sync_event_task_notify_add* task,
                                                 uint64_t operand) {
    entry(__func__, [&] { live<EventAddTask>(task).arguments.operand = operand; });
}

uint64_t doca_sync_event_task_notify_add_get_inc_val(const doca_sync_event_task_notify_add* task) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return live<EventAddTask>(task).arguments.operand; });
}

void doca_sync_event_task_notify_add_set_fetched_val_ptr(doca_sync_event_task_notify_add* task,
                                                         uint64_t* old_value) {
    entry(__func__, [&] { live<EventAddTask>(task).arguments.old_value = old_value; });
}

uint64_t* doca_sync_event_task_notify_add_get_fetched_val_ptr(
    const doca_sync_event_task_notify_add* task) {
    return entry_value(__func__,
                       [&]() -> uint64_t* { return live<EventAddTask>(task).arguments.old_value; });
}

doca_error_t doca_sync_event_task_wait_eq_set_conf(
    doca_sync_event* event, doca_sync_event_task_wait_eq_completion_cb_t succeeded,
    doca_sync_event_task_wait_eq_completion_cb_t failed, uint32_t count) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait_equal_tasks.configure(succeeded, failed, or_default(count));
    });
}

doca_error_t doca_sync_event_task_wait_eq_alloc_init(doca_sync_event* event, uint64_t value,
                                                     uint64_t mask, doca_data user_data,
                                                     doca_sync_event_task_wait_eq** task) {
    return entry(__func__, [&] {
        return live<SyncEvent>(event).wait_equal_tasks.allocate(
            {device::Condition::Test::equal, value, mask}, user_data, out(task));
    });
}

doca_task* doca_sync_event_task_wait_eq_as_doca_task(doca_sync_event_task_wait_eq* task) {
    return entry_value(
        __func__, [&]() -> doca_task* { return live<EventWaitEqualTask>(task).as_task.get(); });
}

void doca_sync_event_task_wait_eq_set_wait_val(doca_sync_event_task_wait_eq* task, uint64_t value) {
    entry(__func__, [&] { live<EventWaitEqualTask>(task).arguments.value = value; });
}

uint64_t doca_sync_event_task_wait_eq_get_wait_val(const doca_sync_event_task_wait_eq* task) {
    return entry_value(
        __func__, [&]() -> uint64_t { return live<EventWaitEqualTask>(task).arguments.value; });
}

void doca_sync_event_task_wait_eq_set_mask(doca_sync_event_task_wait_eq* task, uint64_t mask) {
    entry(__func__, [&] { live<EventWaitEqualTask>(task).arguments.mask = mask; });
}

uint64_t doca_sync_event_task_wait_eq_get_mask(const doca_sync_event_task_wait_eq* task) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return live<EventWaitEqualTask>(task).arguments.mask; });
}

doca_error_t doca_sync_event_task_wait_neq_set_conf(
    doca_sync_event* event, doca_sync_event_task_wait_neq_completion_cb_t succeeded,
    doca_sync_event_task_wait_neq_completion_cb_t failed, uint32_t count) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait_unequal_tasks.configure(succeeded, failed, or_default(count));
    });
}

doca_error_t doca_sync_event_task_wait_neq_alloc_init(doca_sync_event* event, uint64_t value,
                                                      uint64_t mask, doca_data user_data,
                                                      doca_sync_event_task_wait_neq** task) {
    return entry(__func__, [&] {
        return live<SyncEvent>(event).wait_unequal_tasks.allocate(
            {device::Condition::Test::unequal, value, mask}, user_data, out(task));
    });
}

doca_task* doca_sync_event_task_wait_neq_as_doca_task(doca_sync_event_task_wait_neq* task) {
    return entry_value(
        __func__, [&]() -> doca_task* { return live<EventWaitUnequalTask>(task).as_task.get(); });
}

void doca_sync_event_task_wait_neq_set_wait_val(doca_sync_event_task_wait_neq* task,
                                                uint64_t value) {
    entry(__func__, [&] { live<EventWaitUnequalTask>(task).arguments.value = value; });
}

uint64_t doca_sync_event_task_wait_neq_get_wait_val(const doca_sync_event_task_wait_neq* task) {
    return entry_value(
        __func__, [&]() -> uint64_t { return live<EventWaitUnequalTask>(task).arguments.value; });
}

void doca_sync_event_task_wait_neq_set_mask(doca_sync_event_task_wait_neq* task, uint64_t mask) {
    entry(__func__, [&] { live<EventWaitUnequalTask>(task).arguments.mask = mask; });
}

uint64_t doca_sync_event_task_wait_neq_get_mask(const doca_sync_event_task_wait_neq* task) {
    return entry_value(
        __func__, [&]() -> uint64_t { return live<EventWaitUnequalTask>(task).arguments.mask; });
}
