#pragma once

#include <list>

#include "doca/flow/aging.hpp"
#include "doca/flow/ct/tracker.hpp"
#include "doca/flow/matching.hpp"
#include "doca/flow/pipe_config.hpp"
#include "doca/flow/pipe_watch.hpp"
#include "doca/flow/release.hpp"
#include "doca/flow/resizing.hpp"

namespace softdpu::doca {

class FlowPipe;
class FlowPort;

inline constexpr std::array<std::string_view, 2> missing_pipes{
    "the hash algorithm SELECT_ENABLED", "other actions than writes in a CT pipe"};

struct FlowEntry {
    using CType = doca_flow_pipe_entry;

    explicit FlowEntry(FlowPipe& pipe) : pipe(pipe) {}
    /// One for each counter that the program can see.
    std::vector<neutral::Counts> query() const;
    /// Needs Flow's lock.
    void erase_if_unused();

    net::Entry rule;
    FlowPipe& pipe;
    std::list<FlowEntry>::iterator place;
    void* context = nullptr;
    Monitoring monitoring;
    std::optional<AgingCycle::Place> aging_place;
    /// Operations that wait on any queue, and callbacks that are running. The entry outlives them.
    uint32_t uses = 0;
    uint32_t waiting = 0;  ///< The operations among those.
    uint16_t queue = 0;    ///< On which it was added, and ages.
    bool removed = false;
    bool failed = false;    ///< `--fault` has kept it out of the table.
    bool finished = false;  ///< It has had the callback of its removal, which is its last.
    bool aged = false;
    std::atomic<doca_flow_entry_status> status{DOCA_FLOW_ENTRY_STATUS_IN_PROCESS};
    Handle<CType> handle{this};
};

/// The arguments of every call that adds, changes or removes an entry.
struct EntryRequest {
    bool batched() const { return (flags & release.batch_flag) != 0; }

    const FlowRelease& release;
    uint16_t queue = 0;
    uint32_t flags = 0;
    uint32_t rank = 0;
    const neutral::Match* match = nullptr;
    const neutral::Match* mask = nullptr;
    const neutral::Condition* condition = nullptr;
    std::optional<uint8_t> action_index{};  ///< Until release 3.2 it is in `actions`.
    const neutral::Actions* actions = nullptr;
    const neutral::Actions* actions_mask = nullptr;
    const neutral::Descriptors* descriptors = nullptr;
    const neutral::Monitor* monitor = nullptr;
    const neutral::OrderedList* list = nullptr;
    const neutral::Forward* forward = nullptr;
    void* context = nullptr;
};

class FlowPipe {
public:
    using CType = doca_flow_pipe;

    FlowPipe(FlowPort& port, const PipeSettings& settings, const neutral::Forward* forward,
             const neutral::Forward* miss);

    // These take Flow's lock.
    void add(doca_flow_pipe_type type, const EntryRequest& request, doca_flow_pipe_entry** added);
    void update(FlowEntry& entry, const EntryRequest& request);
    void remove(FlowEntry& entry, const EntryRequest& request);
    void set_miss(const neutral::Forward* miss);
    neutral::Counts misses() const;

    /// Runs the program's callback for pipes, which may destroy this one. The lock must be free.
    void tell(doca_flow_pipe_op op, bool failed = false) const;

    uint32_t index_for(const neutral::Match& match) const;
    void require_type(doca_flow_pipe_type type) const;
    /// Whether its entries give values to match.
    bool has_key() const { return match_ && !match_->key.empty(); }
    /// Nothing if each entry has its own.
    const std::optional<net::Forward>& fixed_forward() const { return forward_; }
    /// Whether the pipe was given a forward that says so.
    bool asks_for_forward() const { return asks_for_forward_; }

    // The rest needs the lock.
    /// Takes what the pipe itself needs from its port's budget.
    void reserve();
    /// It must be part of a change to the tables.
    void clear();
    std::vector<const net::Pipe*> successors() const;
    /// Counts the entries that forward to another pipe.
    void count_target(const net::Forward& forward, int change);

    FlowPort& port;
    const PipeSettings settings;
    const std::shared_ptr<net::Pipe> table = std::make_shared<net::Pipe>();
    std::list<FlowEntry> entries;  ///< A removed one stays while it has `uses`.
    size_t waiting = 0;            ///< Operations on its entries.
    bool uses_parser = false;
    PipeWatch watch{*this};
    Resizing resizing{*this};
    std::unique_ptr<Tracker> tracker;  ///< In a CT pipe, which has no entries.
    Handle<CType> handle{this};

private:
    struct Behaviour {
        std::vector<net::Action> steps;
        net::Forward forward;
        Monitoring monitoring;
        std::shared_ptr<const net::Mirror> mirror;
    };

    void check_queue(uint16_t queue) const;
    void check_templates();
    void check_idle(const FlowEntry& entry, const char* change) const;
    void check_capacity() const;
    void check_original(const Behaviour& behaviour) const;
    bool deserves_close_look();
    Behaviour behaviour_for(const EntryRequest& request, bool close_look) const;
    void append_actions(Behaviour& behaviour, const ActionTemplate& actions,
                        const neutral::Actions* given, bool close_look) const;
    void append_list(Behaviour& behaviour, const EntryRequest& request, bool close_look) const;
    void append_monitoring(Behaviour& behaviour, const neutral::Monitor& monitor,
                           const neutral::Monitor* given, bool close_look) const;
    void insert(FlowEntry& entry, const std::vector<net::MaskedField>& prefixed, unsigned prefix);
    void install(FlowEntry& entry, Behaviour behaviour);
    void lead_to(const net::Forward& forward) const;

    std::optional<MatchTemplate> match_;
    std::optional<net::Forward> forward_;
    bool asks_for_forward_ = false;
    Usage usage_;  ///< Besides that of its entries.
    std::map<const net::Pipe*, size_t> targets_;
    uint32_t next_serial_ = 0;

    // Threads may lose each other's changes to these, which only means another close look.
    Relaxed<uint32_t> close_looks_;
    std::array<Relaxed<diag::Site>, 16> known_sites_;
};

}  // namespace softdpu::doca
