// Flow's ports, and the settings that they start with.
#pragma once

#include "doca/common/dev/dev.hpp"
#include "doca/flow/definitions.hpp"
#include "doca/flow/operation_queue.hpp"
#include "net/wire/datapath.hpp"
#include "net/wire/handover.hpp"

namespace softdpu::doca {

/// Covers Flow's lists of ports, pipes, entries and operations. Frames never need it, and it is
/// taken before a `net::TableChange`.
SpinLock& flow_lock();

struct FlowSettings {
    bool in_switch = false;
    bool isolated = false;
    bool expert = false;
    uint16_t queues = 1;
    uint32_t queue_depth = 0;
    uint32_t counters = 0;
    uint32_t meters = 0;
    SharedCounts shared_counts{};
    bool counts_by_port = false;
    doca_flow_entry_process_cb on_entry = nullptr;
    doca_flow_pipe_process_cb on_pipe = nullptr;
    doca_flow_shared_resource_unbind_cb on_unbind = nullptr;
    std::optional<net::Rss> default_rss;
    net::Rss::Key rss_key = net::Rss::usual_key;
    Definitions definitions;
};

struct FlowConfig {
    using CType = doca_flow_cfg;

    void set_mode(std::string_view mode);

    FlowSettings settings;
    Handle<CType> handle{this};
};

struct FlowPortConfig {
    using CType = doca_flow_port_cfg;

    /// Older programs give the port's id this way.
    void set_arguments(std::string_view arguments);
    void set_action_memory(uint32_t bytes);

    uint16_t id = 0;
    enum class IdFrom { nowhere, arguments, setter } id_from = IdFrom::nowhere;
    uint32_t action_bytes = 0;
    const lab::Function* function = nullptr;
    std::shared_ptr<DevInfoRep> represented;
    uint16_t private_bytes = 0;
    net::Role role = net::Role::active;
    bool numbers_packets = true;
    std::optional<net::Rss> rss;
    SharedCounts shared_counts{};
    Handle<CType> handle{this};
};

net::Role role_for(doca_flow_port_operation_state state);

struct FlowTarget {
    using CType = doca_flow_target;
    Handle<CType> handle{this};
};

class FlowPort {
public:
    using CType = doca_flow_port;

    FlowPort(const FlowSettings& settings, const FlowPortConfig& config,
             const FlowRelease& started_at);

    void check_queue(uint16_t queue) const {
        check_range(queue, 0, queues_.size() - 1, "the queue");
    }

    uint16_t id() const { return id_; }
    /// The port whose pipes and queues serve this one: in a switch, the manager.
    const net::Port& owner() const { return manager ? *manager : *wire; }

    /// A shared resource for one of its pipes or entries, which will need it to be set up.
    std::shared_ptr<SharedResources::Resource> use_shared(doca_flow_shared_resource_type type,
                                                          uint32_t id) const;

    /// False if another process has it. A representor follows its manager. It takes no lock.
    bool take_role(net::Role role) const { return manager || handover->take(role, false); }

    // These take Flow's lock.
    std::shared_ptr<PspReceiver> psp_receiver() const;
    void pair_with(FlowPort& other);
    FlowPipe& create_pipe(const PipeSettings& settings, const neutral::Forward* forward,
                          const neutral::Forward* miss);
    void destroy_pipe(FlowPipe& pipe);
    void destroy_pipes();
    void set_default_miss(doca_flow_port_default_miss_type type, bool counted);
    neutral::Counts default_misses() const;
    void process(uint16_t queue, uint32_t most);
    /// Goes on with the queue's aging cycle. Returns how many entries it reported, or -1 if the
    /// cycle ended with none. A limit of 0 is no limit.
    int report_aged(uint16_t queue, uint64_t quota_us, uint64_t most);

    // These need it.
    OperationQueue& queue(uint16_t index) { return queues_[index]; }
    bool paired_with(const FlowPort& other) const;
    void unpair();
    /// Null unless the port has a CT pipe.
    Tracker* tracker() const { return tracked_ != nullptr ? tracked_->tracker.get() : nullptr; }
    /// Runs the program's callback with the lock released. It may destroy the entry, and false
    /// means that it has stopped this port.
    bool call_back(std::unique_lock<SpinLock>& lock, FlowEntry& entry, uint16_t queue,
                   doca_flow_entry_op op, bool failed = false);
    void set_aging(FlowEntry& entry, bool ages);
    Time check_processing(Time now);

    const FlowRelease release;
    const std::shared_ptr<net::Port> wire;
    const std::shared_ptr<net::Port> manager;  ///< Of its switch, unless that is itself.
    std::shared_ptr<net::Handover> handover;   ///< In a switch, the manager's.
    const bool numbers_packets;                ///< For IPsec.
    std::vector<net::Forward> ct_forwards;     ///< Registered for a CT pipe that is yet to come.
    std::vector<uint8_t> private_data;
    const SharedCounts shared_counts;  ///< How many ids it may give out.
    Budget budget;
    std::list<FlowPipe> pipes;
    Handle<CType> handle{this};

private:
    void retire(FlowPipe& pipe);
    void relocate(std::unique_lock<SpinLock>& lock, uint16_t queue);
    /// Refuses a queue that is neither the pipes' nor connection tracking's.
    bool is_for_connections(uint16_t queue) const;

    const uint16_t id_;
    bool has_default_miss_ = false;
    std::vector<OperationQueue> queues_;
    std::vector<FlowPort*> pairs_;
    FlowPipe* tracked_ = nullptr;
    mutable std::shared_ptr<PspReceiver> psp_receiver_;  ///< Made when it is first needed.
};

}  // namespace softdpu::doca
