/* The server for the Flow Tune tool, which is not supported: use `softdpu flow`. */
#ifndef SOFTDPU_DOCA_FLOW_TUNE_SERVER_H
#define SOFTDPU_DOCA_FLOW_TUNE_SERVER_H

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_tune_server_cfg;

DOCA_EXPERIMENTAL doca_error_t
doca_flow_tune_server_cfg_create(struct doca_flow_tune_server_cfg** cfg);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_tune_server_cfg_destroy(struct doca_flow_tune_server_cfg* cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_tune_server_cfg_set_cfg_file_path(
    struct doca_flow_tune_server_cfg* cfg, const char* path);
DOCA_EXPERIMENTAL doca_error_t doca_flow_tune_server_init(struct doca_flow_tune_server_cfg* cfg);
DOCA_EXPERIMENTAL void doca_flow_tune_server_destroy(void);

#ifdef __cplusplus
}
#endif

#endif
