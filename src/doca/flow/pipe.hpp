#pragma once

#include <list>

#include "doca/common/object/handle.hpp"
#include "doca/flow/actions.hpp"
#include "doca/flow/aging.hpp"
#include "doca/flow/matching.hpp"

namespace softdpu::doca {

class FlowPipe;
class FlowPort;

struct PipeSettings {
    using ListTemplate = std::vector<std::variant<ActionTemplate, doca_flow_monitor>>;

    std::string name;
    std::string label;
    doca_flow_pipe_type type = DOCA_FLOW_PIPE_BASIC;
    doca_flow_pipe_domain domain = DOCA_FLOW_PIPE_DOMAIN_DEFAULT;
    bool root = false;
    bool counts_misses = false;
    uint32_t capacity = 0;
    uint32_t hashing = DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH;
    void* context = nullptr;
    std::vector<uint16_t> excluded_queues;
    doca_flow_match match{};
    std::optional<doca_flow_match> mask;
    std::vector<ActionTemplate> actions;
    doca_flow_monitor monitor{};
    std::map<uint32_t, ListTemplate> lists;
};

class PipeConfig {
public:
    using CType = doca_flow_pipe_cfg;

    explicit PipeConfig(doca_flow_port* port) : port(port) {}
    void set_match(const doca_flow_match* match, const doca_flow_match* mask);
    void set_actions(doca_flow_actions* const* actions, doca_flow_actions* const* masks,
                     doca_flow_action_descs* const* descriptors, size_t count);
    void set_lists(std::span<doca_flow_ordered_list* const> lists);

    doca_flow_port* const port;
    PipeSettings settings;
    Handle<CType> handle{this};
};

struct FlowEntry {
    using CType = doca_flow_pipe_entry;

    explicit FlowEntry(FlowPipe& pipe) : pipe(pipe) {}
    doca_flow_resource_query query() const;

    net::Entry rule;
    FlowPipe& pipe;
    std::list<FlowEntry>::iterator place;
    void* context = nullptr;
    Monitoring monitoring;
    std::optional<AgingCycle::Place> aging_place;
    /// Operations that wait on any queue, and callbacks that are running. The entry outlives them.
    uint32_t uses = 0;
    uint16_t queue = 0;  ///< On which it was added, and ages.
    bool removed = false;
    bool finished = false;  ///< It has had the callback of its removal, which is its last.
    bool aged = false;
    std::atomic<doca_flow_entry_status> status{DOCA_FLOW_ENTRY_STATUS_IN_PROCESS};
    Handle<CType> handle{this};
};

/// The arguments of every call that adds or changes an entry.
struct EntryRequest {
    uint16_t queue = 0;
    uint32_t rank = 0;
    const doca_flow_match* match = nullptr;
    const doca_flow_match* mask = nullptr;
    const doca_flow_match_condition* condition = nullptr;
    std::optional<uint8_t> action_index{};  ///< Until release 3.2 it is in `actions`.
    const doca_flow_actions* actions = nullptr;
    const doca_flow_actions* actions_mask = nullptr;
    const doca_flow_action_descs* descriptors = nullptr;
    const doca_flow_monitor* monitor = nullptr;
    const doca_flow_ordered_list* list = nullptr;
    const doca_flow_fwd* forward = nullptr;
    void* context = nullptr;
};

class FlowPipe {
public:
    using CType = doca_flow_pipe;

    FlowPipe(FlowPort& port, const PipeSettings& settings, const doca_flow_fwd* forward,
             const doca_flow_fwd* miss);

    // These take Flow's lock.
    void add(doca_flow_pipe_type type, const EntryRequest& request, doca_flow_pipe_entry** added);
    void update(FlowEntry& entry, const EntryRequest& request);
    void remove(FlowEntry& entry, uint16_t queue);
    void set_miss(const doca_flow_fwd* miss);
    doca_flow_resource_query misses() const;

    uint32_t index_for(const doca_flow_match& match) const;

    // The rest needs the lock.
    /// It must be part of a change to the tables.
    void clear();
    std::vector<const net::Pipe*> successors() const;

    FlowPort& port;
    const PipeSettings settings;
    const std::shared_ptr<net::Pipe> table = std::make_shared<net::Pipe>();
    std::list<FlowEntry> entries;  ///< A removed one stays while it has `uses`.
    bool reachability_settled =
        false;  ///< Reported, or once reached: programs bypass a pipe on purpose.
    Handle<CType> handle{this};

private:
    struct Behaviour {
        std::vector<net::Action> steps;
        net::Forward forward;
        Monitoring monitoring;
    };

    void check_queue(uint16_t queue) const;
    Behaviour behaviour_for(const EntryRequest& request) const;
    void install(FlowEntry& entry, Behaviour behaviour);
    void count_target(const net::Forward& forward, int change);

    std::optional<MatchTemplate> match_;
    std::optional<net::Forward> forward_;  ///< Unless each entry has its own.
    std::map<const net::Pipe*, size_t> targets_;
    uint32_t next_serial_ = 0;
};

}  // namespace softdpu::doca
