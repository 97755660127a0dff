#include "doca/common/task/graph.hpp"

#include <set>

#include "doca/common/object/entry.hpp"

namespace softdpu::doca {
namespace {

bool reaches(const GraphNode& from, const GraphNode& to) {
    std::set<const GraphNode*> seen;
    for (std::vector pending{&from}; !pending.empty();) {
        const GraphNode* node = pending.back();
        pending.pop_back();
        if (node == &to) return true;
        if (seen.insert(node).second)
            pending.insert(pending.end(), node->dependants.begin(), node->dependants.end());
    }
    return false;
}

}  // namespace

Graph::Graph(ProgressEngine& engine) : engine_(engine) {
    engine_.count_graphs(1);
}

Graph::~Graph() {
    engine_.count_graphs(-1);
}

void Graph::check_destroyable() const {
    if (started_) refuse_state(handle.subject(), "the graph is started");
}

Graph::Config& Graph::configure() {
    check_destroyable();
    return config_;
}

GraphNode& Graph::add_node(GraphNode::Action action) {
    configure();
    if (action.context != nullptr && live<Context>(action.context).engine() != &engine_) {
        refuse_argument("the context is not connected to the graph's progress engine");
    }
    if (action.sub_graph != nullptr) {
        const Graph& sub_graph = live<Graph>(action.sub_graph);
        if (sub_graph.includes(*this))
            refuse_argument("a graph cannot contain itself", DOCA_ERROR_NOT_PERMITTED);
        if (!sub_graph.started_)
            refuse_state(sub_graph.handle.subject(), "the sub-graph is not started");
        if (&sub_graph.engine_ != &engine_)
            refuse_argument("the sub-graph has another progress engine");
    }
    return nodes_.emplace_back(*this, nodes_.size(), action);
}

bool Graph::includes(const Graph& other) const {
    return this == &other || std::any_of(nodes_.begin(), nodes_.end(), [&](const GraphNode& node) {
               const Graph* sub_graph = find<Graph>(node.action.sub_graph);
               return sub_graph != nullptr && sub_graph->includes(other);
           });
}

void Graph::add_dependency(GraphNode& from, GraphNode& to) {
    configure();
    if (&from.graph != this || &to.graph != this)
        refuse_argument("a node belongs to another graph");
    if (reaches(to, from))
        refuse_argument("the dependency would form a cycle", DOCA_ERROR_NOT_PERMITTED);
    from.dependants.push_back(&to);
    ++to.dependencies;
}

void Graph::start() {
    configure();
    bool does_work = false;
    for (const GraphNode& node : nodes_) {
        does_work = does_work || node.action.callback == nullptr;
        if (node.action.context != nullptr) live<Context>(node.action.context).require_running();
    }
    if (!does_work) refuse_state(handle.subject(), "the graph has no context node");
    if (config_.instances == 0)
        refuse_state(handle.subject(), "doca_graph_set_conf has not been called");
    started_ = true;
}

void Graph::stop() {
    if (instances_ != 0) {
        refuse_state(handle.subject(),
                     fmt::format("{} instances have not been destroyed", instances_),
                     DOCA_ERROR_IN_USE);
    }
    started_ = false;
}

GraphInstance::GraphInstance(Graph& graph)
    : CompletionTarget(this), graph_(graph), steps_(graph.nodes_.size()) {
    if (!graph.started_) refuse_state(graph.handle.subject(), "the graph is not started");
    if (graph.instances_ == graph.config_.instances) {
        refuse_limit(graph.handle.subject(),
                     fmt::format("the graph was configured for {} instances", graph.instances_),
                     DOCA_ERROR_NO_MEMORY);
    }
    ++graph.instances_;
}

GraphInstance::~GraphInstance() {
    --graph_.instances_;
}

void GraphInstance::require_at_rest(doca_error_t error) const {
    if (running_) refuse_state(handle.subject(), "the instance is running", error);
}

GraphInstance::Step& GraphInstance::step_for(const GraphNode& node, bool right_kind) {
    require_at_rest(DOCA_ERROR_BAD_STATE);
    if (&node.graph != &graph_)
        refuse_argument("the node belongs to another graph", DOCA_ERROR_NOT_PERMITTED);
    if (!right_kind) refuse_argument("the data does not suit this node", DOCA_ERROR_NOT_PERMITTED);
    return steps_[node.index];
}

void GraphInstance::set_task(const GraphNode& node, Task& task) {
    step_for(node, node.action.context == task.context().as_ctx.get()).task = task.as_task.get();
}

void GraphInstance::set_cookie(const GraphNode& node, void* cookie) {
    step_for(node, node.action.callback != nullptr).cookie = cookie;
}

void GraphInstance::set_sub_instance(const GraphNode& node, GraphInstance& instance) {
    step_for(node, node.action.sub_graph == instance.graph_.handle.get()).sub_instance =
        instance.handle.get();
}

void GraphInstance::check_runnable() const {
    require_at_rest(DOCA_ERROR_IN_USE);
    for (const GraphNode& node : graph_.nodes_) {
        const Step& step = steps_[node.index];
        if (node.action.callback != nullptr) continue;
        if (step.task == nullptr && step.sub_instance == nullptr) {
            refuse_state(node.handle.subject(), "the instance has no data for this node");
        }
        if (step.task != nullptr) live<Task>(step.task).check_submittable();
        if (step.sub_instance != nullptr) live<GraphInstance>(step.sub_instance).check_runnable();
    }
}

void GraphInstance::submit() {
    check_runnable();
    begin(nullptr, 0);
}

void GraphInstance::begin(GraphInstance* parent, size_t parent_node) {
    parent_ = parent;
    parent_node_ = parent_node;
    running_ = true;
    failed_ = false;
    for (const GraphNode& node : graph_.nodes_) steps_[node.index].waiting_for = node.dependencies;
    for (const GraphNode& node : graph_.nodes_) {
        if (node.dependencies == 0) start_node(node);
    }
}

// Callbacks, the instance's own included, each get a progress call to themselves.
void GraphInstance::schedule(size_t index, device::Status status) {
    graph_.engine_.queue->complete({.cookie = cookie(), .value = index, .status = status});
}

void GraphInstance::start_node(const GraphNode& node) {
    ++active_;
    const Step& step = steps_[node.index];
    if (node.action.callback != nullptr) return schedule(node.index, device::Status::ok);
    doca_error_t result = DOCA_SUCCESS;
    try {
        if (step.task != nullptr) {
            result = live<Task>(step.task).submit({.listener = this});
        } else {
            auto& sub_instance = live<GraphInstance>(step.sub_instance);
            sub_instance.check_runnable();
            sub_instance.begin(this, node.index);
        }
    } catch (const diag::Failure&) {
        result = report_exception(diag::current_call);
    }
    if (result != DOCA_SUCCESS) schedule(node.index, device::Status::refused);
}

void GraphInstance::node_ended(const GraphNode& node, bool succeeded) {
    failed_ = failed_ || !succeeded;
    for (const GraphNode* dependant : node.dependants) {
        if (succeeded && --steps_[dependant->index].waiting_for == 0) start_node(*dependant);
    }
    if (--active_ == 0) schedule(steps_.size(), device::Status::ok);
}

bool GraphInstance::task_ended(Task& task) {
    // One task may serve several nodes in turn; the one that ended is the first not yet marked.
    for (const GraphNode& node : graph_.nodes_) {
        Step& step = steps_[node.index];
        if (step.task != task.as_task.get() || step.waiting_for != 0) continue;
        step.waiting_for = SIZE_MAX;
        node_ended(node, task.status() == DOCA_SUCCESS);
        break;
    }
    return false;
}

bool GraphInstance::report(const device::Completion& completion) {
    if (completion.value < steps_.size()) {
        const GraphNode& node = graph_.nodes_[completion.value];
        const bool calls = completion.status == device::Status::ok;
        node_ended(node, calls && node.action.callback(steps_[node.index].cookie) == DOCA_SUCCESS);
        return calls;
    }
    running_ = false;
    if (parent_ != nullptr) {
        parent_->node_ended(parent_->graph_.nodes_[parent_node_], !failed_);
        return false;
    }
    const Graph::Config& config = graph_.config_;
    (failed_ ? config.failed : config.succeeded)(handle.get(), user_data, config.user_data);
    return true;
}

}  // namespace softdpu::doca
