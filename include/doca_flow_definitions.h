/* Further fields, in a program's own structures that begin with a match or with actions. */
#ifndef SOFTDPU_DOCA_FLOW_DEFINITIONS_H
#define SOFTDPU_DOCA_FLOW_DEFINITIONS_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_definitions;
struct doca_flow_definitions_cfg;

DOCA_EXPERIMENTAL doca_error_t
doca_flow_definitions_cfg_create(struct doca_flow_definitions_cfg** cfg);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_definitions_cfg_destroy(struct doca_flow_definitions_cfg* cfg);
DOCA_EXPERIMENTAL doca_error_t doca_flow_definitions_create(
    struct doca_flow_definitions_cfg* cfg, struct doca_flow_definitions** definitions);
DOCA_EXPERIMENTAL doca_error_t doca_flow_definitions_add_field(
    struct doca_flow_definitions* definitions, const char* name, uint32_t offset, uint32_t length);
DOCA_EXPERIMENTAL void doca_flow_definitions_destroy(struct doca_flow_definitions* definitions);

#ifdef __cplusplus
}
#endif

#endif
