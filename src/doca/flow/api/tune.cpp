// DOCA's ordinary runtime has no Tune server either, and programs expect it to say so only at init.
#include <doca_flow_tune_server.h>

#include "doca/common/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

struct TuneConfig {
    using CType = doca_flow_tune_server_cfg;
    Handle<CType> handle{this};
};

}  // namespace

doca_error_t doca_flow_tune_server_cfg_create(doca_flow_tune_server_cfg** cfg) {
    return entry(__func__, [&] { create<TuneConfig>(cfg); });
}

doca_error_t doca_flow_tune_server_cfg_destroy(doca_flow_tune_server_cfg* cfg) {
    return entry(__func__, [&] { destroy<TuneConfig>(cfg); });
}

doca_error_t doca_flow_tune_server_cfg_set_cfg_file_path(doca_flow_tune_server_cfg* cfg,
                                                         const char* path) {
    return entry(__func__, [&] {
        live<TuneConfig>(cfg);
        non_null(path, "the path");
    });
}

doca_error_t doca_flow_tune_server_init(doca_flow_tune_server_cfg* cfg) {
    return entry(__func__, [&] {
        live<TuneConfig>(cfg);
        return DOCA_ERROR_NOT_SUPPORTED;
    });
}

void doca_flow_tune_server_destroy() {}
