/* Where a program's own headers come among the known ones. An arc leads from UDP to one. */
#ifndef SOFTDPU_DOCA_FLOW_CUSTOM_HEADER_GRAPH_H
#define SOFTDPU_DOCA_FLOW_CUSTOM_HEADER_GRAPH_H

#include <doca_dev.h>
#include <doca_flow_custom_header.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_custom_header_graph;
struct doca_flow_custom_header_graph_arc;

enum doca_flow_custom_header_graph_node {
    DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_UDP,
    DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_FLEX,
};

DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_graph_create(struct doca_flow_custom_header_graph** graph);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_graph_destroy(struct doca_flow_custom_header_graph* graph);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_graph_bind(
    struct doca_flow_custom_header_graph* graph, struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_graph_unbind(struct doca_flow_custom_header_graph* graph);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_graph_arc_create(
    struct doca_flow_custom_header_graph* graph, struct doca_flow_custom_header_graph_arc** arc);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_graph_arc_destroy(struct doca_flow_custom_header_graph_arc* arc);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_graph_arc_set_src(
    struct doca_flow_custom_header_graph_arc* arc, enum doca_flow_custom_header_graph_node node,
    uint32_t value, struct doca_flow_custom_header* header);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_graph_arc_set_dst(
    struct doca_flow_custom_header_graph_arc* arc, enum doca_flow_custom_header_graph_node node,
    struct doca_flow_custom_header* header);

#ifdef __cplusplus
}
#endif

#endif
