// Graphs: tasks, callbacks and other graphs, run in dependency order.
#pragma once

#include <doca_graph.h>

#include "doca/common/task/task.hpp"

namespace softdpu::doca {

class Graph;

class GraphNode {
public:
    using CType = doca_graph_node;

    /// Exactly one of these is set.
    struct Action {
        const doca_ctx* context = nullptr;
        doca_graph_user_node_cb_t callback = nullptr;
        doca_graph* sub_graph = nullptr;
    };

    GraphNode(const Graph& graph, size_t index, Action action)
        : graph(graph), index(index), action(action) {}

    const Graph& graph;
    const size_t index;
    const Action action;
    std::vector<const GraphNode*> dependants;
    size_t dependencies = 0;
    Handle<CType> handle{this};
};

class Graph {
public:
    using CType = doca_graph;

    struct Config {
        doca_graph_completion_cb_t succeeded = nullptr;
        doca_graph_completion_cb_t failed = nullptr;
        uint32_t instances = 0;
        doca_data user_data{};
    };

    explicit Graph(ProgressEngine& engine);
    ~Graph();
    void check_destroyable() const;

    Config& configure();
    const Config& config() const { return config_; }
    GraphNode& add_node(GraphNode::Action action);
    void add_dependency(GraphNode& from, GraphNode& to);
    void start();
    void stop();

    Handle<CType> handle{this};

private:
    friend class GraphInstance;
    bool includes(const Graph& other) const;

    ProgressEngine& engine_;
    Config config_;
    std::deque<GraphNode> nodes_;
    bool started_ = false;
    uint32_t instances_ = 0;
};

class GraphInstance final : public CompletionTarget, public TaskListener {
public:
    using CType = doca_graph_instance;

    explicit GraphInstance(Graph& graph);
    ~GraphInstance() override;
    void check_destroyable() const { require_at_rest(DOCA_ERROR_IN_USE); }
    void require_at_rest(doca_error_t error) const;

    void set_task(const GraphNode& node, Task& task);
    void set_cookie(const GraphNode& node, void* cookie);
    void set_sub_instance(const GraphNode& node, GraphInstance& instance);
    void submit();

    doca_data user_data{};
    Handle<CType> handle{this};

private:
    struct Step {
        doca_task* task = nullptr;
        void* cookie = nullptr;
        doca_graph_instance* sub_instance = nullptr;
        size_t waiting_for = 0;
    };

    Step& step_for(const GraphNode& node, bool right_kind);
    void check_runnable() const;
    void begin(GraphInstance* parent, size_t parent_node);
    void start_node(const GraphNode& node);
    void node_ended(const GraphNode& node, bool succeeded);
    void schedule(size_t index, device::Status status);
    bool task_ended(Task& task) override;
    bool report(const device::Completion& completion) override;

    Graph& graph_;
    std::vector<Step> steps_;
    bool running_ = false;
    bool failed_ = false;
    size_t active_ = 0;
    GraphInstance* parent_ = nullptr;
    size_t parent_node_ = 0;
};

}  // namespace softdpu::doca
