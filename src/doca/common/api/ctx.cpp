#include <doca_ctx.h>

#include "doca/common/dev/dev.hpp"
#include "doca/common/dev/gpu_context.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/common/task/context.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_ctx_start(doca_ctx* ctx) {
    return entry(__func__, [&] { return live<Context>(ctx).start(); });
}

doca_error_t doca_ctx_stop(doca_ctx* ctx) {
    return entry(__func__, [&] { return live<Context>(ctx).stop(); });
}

void doca_ctx_flush_tasks(doca_ctx* ctx) {
    entry(__func__, [&] { live<Context>(ctx).flush(); });
}

doca_error_t doca_ctx_get_state(const doca_ctx* ctx, doca_ctx_states* state) {
    return entry(__func__, [&] { out(state) = live<Context>(ctx).state(); });
}

doca_error_t doca_ctx_get_num_inflight_tasks(const doca_ctx* ctx, size_t* count) {
    return entry(__func__, [&] { out(count) = live<Context>(ctx).inflight_tasks(); });
}

doca_error_t doca_ctx_set_state_changed_cb(doca_ctx* ctx,
                                           doca_ctx_state_changed_callback_t callback) {
    return entry(__func__, [&] { live<Context>(ctx).state_callback = callback; });
}

doca_error_t doca_ctx_set_user_data(doca_ctx* ctx, doca_data user_data) {
    return entry(__func__, [&] { live<Context>(ctx).user_data = user_data; });
}

doca_error_t doca_ctx_get_user_data(const doca_ctx* ctx, doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<Context>(ctx).user_data; });
}

doca_error_t doca_ctx_set_datapath_on_dpa(doca_ctx* ctx, doca_dpa* dpa) {
    return entry(__func__, [&] { live<Context>(ctx).set_datapath_on_dpa(live<DpaContext>(dpa)); });
}

doca_error_t doca_ctx_set_datapath_on_gpu(doca_ctx* ctx, doca_gpu* gpu) {
    return entry(__func__, [&] { live<Context>(ctx).set_datapath_on_gpu(live<GpuContext>(gpu)); });
}

doca_error_t doca_ctx_cap_get_num_completion_vectors(const doca_devinfo* devinfo, uint32_t* count) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(count) = 1;
    });
}

doca_error_t doca_ctx_set_completion_vector(doca_ctx* ctx, uint32_t vector) {
    return entry(__func__, [&] {
        live<Context>(ctx).require_idle();
        check_range(vector, 0, 0, "the completion vector");
    });
}
