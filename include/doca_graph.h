/* Graphs of tasks and callbacks. A node's task does not run its own callbacks. */
#ifndef SOFTDPU_DOCA_GRAPH_H
#define SOFTDPU_DOCA_GRAPH_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_ctx;
struct doca_graph;
struct doca_graph_instance;
struct doca_graph_node;
struct doca_pe;
struct doca_task;

typedef void (*doca_graph_completion_cb_t)(struct doca_graph_instance* instance,
                                           union doca_data instance_user_data,
                                           union doca_data graph_user_data);

/** An error skips the nodes that depend on this one, and fails the instance. */
typedef doca_error_t (*doca_graph_user_node_cb_t)(void* cookie);

DOCA_EXPERIMENTAL doca_error_t doca_graph_create(struct doca_pe* pe, struct doca_graph** graph);
DOCA_EXPERIMENTAL doca_error_t doca_graph_destroy(struct doca_graph* graph);
DOCA_EXPERIMENTAL doca_error_t doca_graph_set_conf(struct doca_graph* graph,
                                                   doca_graph_completion_cb_t succeeded,
                                                   doca_graph_completion_cb_t failed,
                                                   uint32_t instances);
DOCA_EXPERIMENTAL doca_error_t doca_graph_set_user_data(struct doca_graph* graph,
                                                        union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t doca_graph_get_user_data(const struct doca_graph* graph,
                                                        union doca_data* user_data);
DOCA_EXPERIMENTAL doca_error_t doca_graph_node_create_from_ctx(struct doca_graph* graph,
                                                               const struct doca_ctx* ctx,
                                                               struct doca_graph_node** node);
DOCA_EXPERIMENTAL doca_error_t doca_graph_node_create_from_user(struct doca_graph* graph,
                                                                doca_graph_user_node_cb_t callback,
                                                                struct doca_graph_node** node);
DOCA_EXPERIMENTAL doca_error_t doca_graph_node_create_from_graph(struct doca_graph* graph,
                                                                 struct doca_graph* sub_graph,
                                                                 struct doca_graph_node** node);

/** `to` runs after `from`. A cycle is NOT_PERMITTED. */
DOCA_EXPERIMENTAL doca_error_t doca_graph_add_dependency(struct doca_graph* graph,
                                                         struct doca_graph_node* from,
                                                         struct doca_graph_node* to);

/** Needs a context node, and running contexts. */
DOCA_EXPERIMENTAL doca_error_t doca_graph_start(struct doca_graph* graph);
DOCA_EXPERIMENTAL doca_error_t doca_graph_stop(struct doca_graph* graph);

/* ---- Instances ---- */

DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_create(const struct doca_graph* graph,
                                                          struct doca_graph_instance** instance);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_destroy(struct doca_graph_instance* instance);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_set_ctx_node_data(
    struct doca_graph_instance* instance, struct doca_graph_node* node, struct doca_task* task);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_set_user_node_data(
    struct doca_graph_instance* instance, struct doca_graph_node* node, void* cookie);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_set_sub_graph_node_data(
    struct doca_graph_instance* instance, struct doca_graph_node* node,
    struct doca_graph_instance* sub_instance);
DOCA_EXPERIMENTAL doca_error_t
doca_graph_instance_set_user_data(struct doca_graph_instance* instance, union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_get_user_data(
    const struct doca_graph_instance* instance, union doca_data* user_data);
DOCA_EXPERIMENTAL doca_error_t doca_graph_instance_submit(struct doca_graph_instance* instance);

#ifdef __cplusplus
}
#endif

#endif
