// Short spellings of UROM's API, for the tests and the benchmark.
#pragma once

#include <doca_urom.h>

#include <cstring>
#include <optional>

#include "support/api.hpp"
#include "urom/plugin.h"

namespace softdpu::test {

/// A running service, with the plugins in `path`.
class Service : public Context {
public:
    explicit Service(const Card& card, const std::string& path = PLUGINS "/good",
                     const std::function<void(doca_urom_service*)>& configure = nullptr)
        : Context(card), service(query(doca_urom_service_create), doca_urom_service_destroy) {
        setenv("UROM_PLUGIN_PATH", path.c_str(), 1);
        OK(doca_urom_service_set_dev(service, card.dev));
        if (configure) configure(service);
        start(doca_urom_service_as_ctx(service));
    }
    ~Service() { stop(); }

    Own<doca_urom_service> service;
};

struct Reply {
    doca_error_t status = DOCA_ERROR_IN_PROGRESS;
    std::optional<std::string> text;
};

/// A worker with the first plugin, which has got as far as it will: running, or idle again.
class Worker : public Context {
public:
    explicit Worker(const Service& service,
                    const std::function<void(doca_urom_worker*)>& configure = nullptr)
        : Context(service.card), worker(query(doca_urom_worker_create), doca_urom_worker_destroy) {
        OK(doca_urom_worker_set_service(worker, service.service));
        OK(doca_urom_worker_set_plugins(worker, 1));
        if (configure) configure(worker);
        ctx = doca_urom_worker_as_ctx(worker);
        OK(doca_pe_connect_ctx(card.pe, ctx));
        started = doca_ctx_start(ctx);
        card.progress_until([&] { return state() != DOCA_CTX_STATE_STARTING; });
    }
    ~Worker() { stop(); }

    void post(Reply& reply, puppet_order order, std::string_view argument = {},
              uint64_t plugin = 1) const {
        auto* task = query(doca_urom_worker_cmd_task_allocate_init, worker, plugin);
        doca_buf* payload = doca_urom_worker_cmd_task_get_payload(task);
        auto* data = static_cast<char*>(query(doca_buf_get_data, payload));
        OK(doca_buf_set_data(payload, data, argument.size() + 1));
        *data = static_cast<char>(order);
        argument.copy(data + 1, argument.size());
        *static_cast<Reply**>(doca_urom_worker_cmd_task_get_user_data(task)) = &reply;
        doca_urom_worker_cmd_task_set_cb(task, finish);
        OK(doca_task_submit(doca_urom_worker_cmd_task_as_task(task)));
    }

    Reply ask(puppet_order order, std::string_view argument = {}, uint64_t plugin = 1) const {
        Reply reply;
        post(reply, order, argument, plugin);
        card.progress_until([&] { return reply.status != DOCA_ERROR_IN_PROGRESS; });
        return reply;
    }

    std::string pid() const { return ask(puppet_pid).text.value(); }

    Own<doca_urom_worker> worker;
    doca_error_t started = DOCA_SUCCESS;

private:
    static void finish(doca_urom_worker_cmd_task* task, doca_data /*task*/, doca_data /*context*/) {
        Reply& reply = **static_cast<Reply**>(doca_urom_worker_cmd_task_get_user_data(task));
        reply.status = doca_task_get_status(doca_urom_worker_cmd_task_as_task(task));
        if (const doca_buf* response = doca_urom_worker_cmd_task_get_response(task)) {
            reply.text =
                as_text(query(doca_buf_get_data, response), query(doca_buf_get_data_len, response));
        }
        OK(doca_urom_worker_cmd_task_release(task));
    }
};

inline auto with_id(uint64_t id, uint32_t group = 0) {
    return [=](doca_urom_worker* worker) {
        OK(doca_urom_worker_set_id(worker, id));
        OK(doca_urom_worker_set_gid(worker, group));
    };
}

inline auto with_variable(const std::string& variable) {
    return [=](doca_urom_worker* worker) {
        char* entry = const_cast<char*>(variable.c_str());
        OK(doca_urom_worker_set_env(worker, &entry, 1));
    };
}

}  // namespace softdpu::test
