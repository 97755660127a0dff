// The connections of one CT pipe, from being prepared to their last callback.
#pragma once

#include <unordered_map>

#include "doca/flow/aging.hpp"
#include "doca/flow/ct/treatments.hpp"

/// Programs hold it as a doca_flow_pipe_entry. A type of its own keeps the calls for other entries
/// from taking it for one.
struct doca_flow_connection;

namespace softdpu::doca {

class Tracker;

struct Connection {
    using CType = doca_flow_connection;
    enum class Stage : uint8_t { prepared, added, failed, removed };

    Connection(const Tracker& tracker, uint32_t id) : tracker(tracker), id(id) {}
    doca_flow_pipe_entry* name() const {
        return reinterpret_cast<doca_flow_pipe_entry*>(handle.get());
    }
    /// It takes Flow's lock.
    doca_flow_entry_status status() const;

    const Tracker& tracker;
    Handle<CType> handle{this};
    void* context = nullptr;
    const uint32_t id;
    uint32_t flags = 0;  ///< Its DIR flags say which sides are open.
    uint32_t timeout_s = 0;
    uint32_t updated = 0;              ///< When that was last changed, in the table's ticks.
    uint32_t zone = 0;                 ///< That it counts against.
    std::array<uint32_t, 2> hashes{};  ///< The program's.
    uint32_t uses = 0;     ///< Operations that wait, and callbacks that run. It outlives them.
    uint32_t waiting = 0;  ///< The operations among those.
    uint16_t queue = 0;    ///< On which it was added, and ages.
    Stage stage = Stage::prepared;
    bool adding : 1 = false;  ///< Its first callback is yet to come.
    bool last_failed : 1 = false;
    bool aged : 1 = false;
    bool finished : 1 = false;  ///< It has had the callback of its removal.
};

struct CtRequest {
    uint16_t queue;
    uint32_t flags;
    std::array<CtDirection, 2> directions{};
    uint32_t timeout_s = 0;
};

/// Callbacks run without Flow's lock, and may destroy the tracker.
class Tracker {
public:
    Tracker(FlowPipe& pipe, const CtSettings& settings);
    /// It must be part of a change to the tables.
    ~Tracker();

    /// A null pipe is the only CT pipe. It checks the queue.
    static Tracker& of(const doca_flow_pipe* pipe, uint16_t queue);

    // These take Flow's lock.
    /// NOT_FOUND if there is none and the flags ask for none.
    doca_error_t prepare(const CtRequest& request, std::array<uint32_t, 2> hashes,
                         doca_flow_pipe_entry** connection, bool* found);
    void roll_back(doca_flow_pipe_entry* name);
    void add(doca_flow_pipe_entry* name, const CtRequest& request, void* context);
    void add_direction(doca_flow_pipe_entry* name, const CtRequest& request);
    void update(doca_flow_pipe_entry* name, const CtRequest& request);
    void remove(doca_flow_pipe_entry* name, uint16_t queue);

    struct State {
        uint32_t id;
        uint32_t flags;
        std::array<net::Tuple, 2> tuples;
        std::array<uint32_t, 2> hashes;
        void* private_data;
    };
    State state_of(doca_flow_pipe_entry* name) const;
    /// Refuses an id that no connection has.
    doca_flow_pipe_entry* by_id(uint32_t id) const;

    struct Traffic {
        std::array<neutral::Counts, 2> counts;
        uint64_t last_hit_s;  ///< Since 1970.
    };
    Traffic query(doca_flow_pipe_entry* name) const;

    /// Runs up to `most` callbacks, or all for 0, and more if that leaves too little room. Returns
    /// the room that is left.
    uint32_t process(uint16_t queue, uint32_t least_room, uint32_t most);
    int report_aged(uint16_t queue, AgingQuota& quota, uint64_t most);
    /// Starts a walk, which `process` then takes further.
    void iterate(doca_flow_ct_iterate_cb callback, void* context);

    // These need it.
    std::string describe(size_t most_shown) const;
    std::vector<std::pair<net::Forward, uint64_t>> packets_by_forward() const;
    /// Reports adds that have been left unprocessed. Returns when to look again.
    Time look(Time now);

    const CtSettings settings;

private:
    using Lock = std::unique_lock<SpinLock>;
    using Stage = Connection::Stage;
    using Treatment = net::ConnectionTable::Treatment;

    struct Operation {
        uint32_t id;
        doca_flow_entry_op op;
        bool failed;
    };

    struct Queue {
        std::deque<Operation> waiting;
        uint32_t next_to_age = 0;
        uint32_t next_to_visit = UINT32_MAX;
        Time neglected_since = never;
        diag::Site first_site = 0;
        diag::WaitFinding neglect;
    };

    Queue& queue_at(uint16_t number) { return queues_[number - settings.first_queue]; }
    Connection& connection_named(doca_flow_pipe_entry* name) const;
    Connection& in_stage(doca_flow_pipe_entry* name, Stage stage) const;
    net::Tuple tuple_for(const CtRequest& request, bool reply) const;
    uint32_t last_hit_of(const Connection& connection) const;
    void* private_data_of(uint32_t id) const;
    std::array<neutral::Counts, 2> counts_of(const Connection& connection) const;

    void check_features(const CtRequest& request) const;
    void check_idle(const Connection& connection, const char* change) const;
    void open(Connection& connection, bool reply, const net::Tuple& tuple, Treatment treatment);
    void close(const Connection& connection);
    void discard(const Connection& connection);
    void push(Connection& connection, uint16_t queue, doca_flow_entry_op op, bool failed = false);

    // Each of these gives false if the tracker has been destroyed.
    template <class Callback>
    bool call_back(Lock& lock, Connection& connection, Callback callback);
    bool complete(Lock& lock, Connection& connection, uint16_t queue, doca_flow_entry_op op,
                  bool failed);
    bool visit(Lock& lock, uint16_t queue, uint32_t most);
    bool report_counts(Lock& lock, uint16_t queue);

    FlowPipe& pipe_;
    const CtLimits limits_;
    const std::shared_ptr<net::ConnectionTable> table_;
    std::deque<std::optional<Connection>> connections_;  ///< By id.
    std::vector<uint32_t> free_ids_;
    Mapping private_data_;
    std::vector<Queue> queues_;
    std::unordered_map<uint32_t, uint32_t> in_zone_;  ///< Only if that is limited.
    std::map<uint32_t, uint64_t> reported_packets_;   ///< By id, for those with STATS_UPDATES.
    doca_flow_ct_iterate_cb visitor_ = nullptr;
    void* visitor_context_ = nullptr;

public:
    Treatments treatments;
};

}  // namespace softdpu::doca
