#include <doca_graph.h>

#include "doca/common/object/entry.hpp"
#include "doca/common/task/graph.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_graph_create(doca_pe* pe, doca_graph** graph) {
    return entry(__func__, [&] { create<Graph>(graph, live<ProgressEngine>(pe)); });
}

doca_error_t doca_graph_destroy(doca_graph* graph) {
    return entry(__func__, [&] { destroy<Graph>(graph); });
}

doca_error_t doca_graph_set_conf(doca_graph* graph, doca_graph_completion_cb_t succeeded,
                                 doca_graph_completion_cb_t failed, uint32_t instances) {
    return entry(__func__, [&] {
        Graph::Config& config = live<Graph>(graph).configure();
        config = {non_null(succeeded, "the completion callback"),
                  non_null(failed, "the error callback"),
                  in_range(instances, 1, UINT32_MAX, "the number of instances"), config.user_data};
    });
}

doca_error_t doca_graph_set_user_data(doca_graph* graph, doca_data user_data) {
    return entry(__func__, [&] { live<Graph>(graph).configure().user_data = user_data; });
}

doca_error_t doca_graph_get_user_data(const doca_graph* graph, doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<Graph>(graph).config().user_data; });
}

doca_error_t doca_graph_node_create_from_ctx(doca_graph* graph, const doca_ctx* ctx,
                                             doca_graph_node** node) {
    return entry(__func__, [&] {
        doca_graph_node*& result = out(node);
        result =
            live<Graph>(graph).add_node({.context = live<Context>(ctx).as_ctx.get()}).handle.get();
    });
}

doca_error_t doca_graph_node_create_from_user(doca_graph* graph, doca_graph_user_node_cb_t callback,
                                              doca_graph_node** node) {
    return entry(__func__, [&] {
        doca_graph_node*& result = out(node);
        result = live<Graph>(graph)
                     .add_node({.callback = non_null(callback, "the callback")})
                     .handle.get();
    });
}

doca_error_t doca_graph_node_create_from_graph(doca_graph* graph, doca_graph* sub_graph,
                                               doca_graph_node** node) {
    return entry(__func__, [&] {
        doca_graph_node*& result = out(node);
        result = live<Graph>(graph)
                     .add_node({.sub_graph = live<Graph>(sub_graph).handle.get()})
                     .handle.get();
    });
}

doca_error_t doca_graph_add_dependency(doca_graph* graph, doca_graph_node* from,
                                       doca_graph_node* to) {
    return entry(__func__, [&] {
        live<Graph>(graph).add_dependency(live<GraphNode>(from), live<GraphNode>(to));
    });
}

doca_error_t doca_graph_start(doca_graph* graph) {
    return entry(__func__, [&] { live<Graph>(graph).start(); });
}

doca_error_t doca_graph_stop(doca_graph* graph) {
    return entry(__func__, [&] { live<Graph>(graph).stop(); });
}

doca_error_t doca_graph_instance_create(const doca_graph* graph, doca_graph_instance** instance) {
    return entry(__func__, [&] { create<GraphInstance>(instance, live<Graph>(graph)); });
}

doca_error_t doca_graph_instance_destroy(doca_graph_instance* instance) {
    return entry(__func__, [&] { destroy<GraphInstance>(instance); });
}

doca_error_t doca_graph_instance_set_ctx_node_data(doca_graph_instance* instance,
                                                   doca_graph_node* node, doca_task* task) {
    return entry(__func__, [&] {
        live<GraphInstance>(instance).set_task(live<GraphNode>(node), live<Task>(task));
    });
}

doca_error_t doca_graph_instance_set_user_node_data(doca_graph_instance* instance,
                                                    doca_graph_node* node, void* cookie) {
    return entry(__func__,
                 [&] { live<GraphInstance>(instance).set_cookie(live<GraphNode>(node), cookie); });
}

doca_error_t doca_graph_instance_set_sub_graph_node_data(doca_graph_instance* instance,
                                                         doca_graph_node* node,
                                                         doca_graph_instance* sub_instance) {
    return entry(__func__, [&] {
        live<GraphInstance>(instance).set_sub_instance(live<GraphNode>(node),
                                                       live<GraphInstance>(sub_instance));
    });
}

doca_error_t doca_graph_instance_set_user_data(doca_graph_instance* instance, doca_data user_data) {
    return entry(__func__, [&] {
        auto& run = live<GraphInstance>(instance);
        run.require_at_rest(DOCA_ERROR_IN_USE);
        run.user_data = user_data;
    });
}

doca_error_t doca_graph_instance_get_user_data(const doca_graph_instance* instance,
                                               doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<GraphInstance>(instance).user_data; });
}

doca_error_t doca_graph_instance_submit(doca_graph_instance* instance) {
    return entry(__func__, [&] { live<GraphInstance>(instance).submit(); });
}
