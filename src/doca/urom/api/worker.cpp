
#include "doca/urom/worker.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_urom_worker_create(doca_urom_worker** worker) {
    return entry(__func__, [&] { create<UromWorker>(worker); });
}

doca_error_t doca_urom_worker_destroy(doca_urom_worker* worker) {
    return entry(__func__, [&] { destroy<UromWorker>(worker); });
}

doca_ctx* doca_urom_worker_as_ctx(doca_urom_worker* worker) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<UromWorker>(worker).as_ctx.get(); });
}

doca_error_t doca_urom_worker_set_service(doca_urom_worker* worker, doca_urom_service* service) {
    return entry(__func__, [&] {
        live<UromWorker>(worker).configure().service = live<UromService>(service).handle.get();
    });
}

doca_error_t doca_urom_worker_set_id(doca_urom_worker* worker, uint64_t id) {
    return entry(__func__, [&] { live<UromWorker>(worker).configure().wish.id = id; });
}

doca_error_t doca_urom_worker_get_id(doca_urom_worker* worker, uint64_t* id) {
    return entry(__func__, [&] { out(id) = live<UromWorker>(worker).id(); });
}

doca_error_t doca_urom_worker_set_gid(doca_urom_worker* worker, uint32_t gid) {
    return entry(__func__, [&] { live<UromWorker>(worker).configure().wish.group = gid; });
}

doca_error_t doca_urom_worker_get_gid(doca_urom_worker* worker, uint32_t* gid) {
    return entry(__func__, [&] { out(gid) = live<UromWorker>(worker).config().wish.group; });
}

doca_error_t doca_urom_worker_set_plugins(doca_urom_worker* worker, uint64_t plugins) {
    return entry(__func__, [&] {
        live<UromWorker>(worker).configure().wish.plugins =
            in_range(plugins, 1, UINT64_MAX, "the plugin mask");
    });
}

doca_error_t doca_urom_worker_set_cpuset(doca_urom_worker* worker, doca_cpu_set_t cpus) {
    return entry(__func__, [&] { live<UromWorker>(worker).set_cpus(cpus); });
}

doca_error_t doca_urom_worker_set_env(doca_urom_worker* worker, char* const* variables,
                                      size_t count) {
    return entry(__func__, [&] {
        live<UromWorker>(worker).set_variables(
            {non_null(variables, "the array of variables"), count});
    });
}

doca_error_t doca_urom_worker_set_max_inflight_tasks(doca_urom_worker* worker, uint32_t count) {
    return entry(__func__, [&] {
        live<UromWorker>(worker).configure().tasks = power_of_two(count, "the number of tasks");
    });
}

doca_error_t doca_urom_worker_cmd_task_allocate(doca_urom_worker* worker,
                                                doca_urom_worker_cmd_task** task) {
    return entry(__func__, [&] { return live<UromWorker>(worker).allocate(0, out(task)); });
}

doca_error_t doca_urom_worker_cmd_task_allocate_init(doca_urom_worker* worker, uint64_t plugin,
                                                     doca_urom_worker_cmd_task** task) {
    return entry(__func__, [&] { return live<UromWorker>(worker).allocate(plugin, out(task)); });
}

doca_error_t doca_urom_worker_cmd_task_release(doca_urom_worker_cmd_task* task) {
    return entry(__func__, [&] { release_idle(live<CommandTask>(task)); });
}

doca_task* doca_urom_worker_cmd_task_as_task(doca_urom_worker_cmd_task* task) {
    return entry_value(__func__,
                       [&]() -> doca_task* { return live<CommandTask>(task).as_task.get(); });
}

void doca_urom_worker_cmd_task_set_plugin(doca_urom_worker_cmd_task* task, uint64_t plugin) {
    entry(__func__, [&] { live<CommandTask>(task).arguments.plugin = plugin; });
}

void doca_urom_worker_cmd_task_set_cb(doca_urom_worker_cmd_task* task,
                                      doca_urom_worker_cmd_task_completion_cb_t callback) {
    entry(__func__, [&] { live<CommandTask>(task).arguments.callback = callback; });
}

doca_buf* doca_urom_worker_cmd_task_get_payload(doca_urom_worker_cmd_task* task) {
    return entry_value(__func__, [&]() -> doca_buf* { return live<CommandTask>(task).payload(); });
}

doca_buf* doca_urom_worker_cmd_task_get_response(doca_urom_worker_cmd_task* task) {
    return entry_value(__func__, [&]() -> doca_buf* { return live<CommandTask>(task).response(); });
}

void* doca_urom_worker_cmd_task_get_user_data(doca_urom_worker_cmd_task* task) {
    return entry_value(
        __func__, [&]() -> void* { return live<CommandTask>(task).arguments.user_area.data(); });
}
