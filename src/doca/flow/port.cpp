#include "doca/flow/port.hpp"

#include <charconv>
#include <set>

#include "base/fork.hpp"
#include "base/text.hpp"
#include "diag/rules/net.hpp"
#include "doca/flow/inspection.hpp"

namespace softdpu::doca {
namespace {

constexpr Duration flow_patience = 1s;

/// Entries that are checked for age between two looks at the clock, and so in each call at least.
constexpr unsigned aging_stride = 32;

PerProcess<std::shared_ptr<Flow>> current_flow;
PerProcess<SpinLock> lock_of_flow;

std::shared_ptr<net::Port> wire_for(const FlowPortConfig& config) {
    if (config.represented) {
        const Represented& host = config.represented->represented;
        return net::Port::open_representor(lab::settings().topology.dpu.at(host.port),
                                           host.interface);
    }
    std::shared_ptr<net::Port> port = net::Datapath::get().dpdk_port(config.id);
    if (config.function != nullptr && (!port || port->identity.function != config.function))
        return net::Port::open(*config.function);
    if (port) return port;
    throw Violation(diag::device_not_found, DOCA_ERROR_NOT_FOUND,
                    fmt::format("the port has no device, and DPDK has no port {}", config.id));
}

void erase_if_unused(FlowEntry& entry) {
    if (entry.finished && entry.uses == 0) entry.pipe.entries.erase(entry.place);
}

}  // namespace

SpinLock& flow_lock() {
    return lock_of_flow.get();
}

void FlowConfig::set_mode(std::string_view mode) {
    const std::vector<std::string> words = split(mode, ", ");
    const auto has = [&](const char* word) {
        return std::find(words.begin(), words.end(), word) != words.end();
    };
    if (has("vnf") == has("switch"))
        refuse_argument(fmt::format("the mode is '{}', and must name either vnf or switch", mode));
    settings.in_switch = has("switch");
    settings.isolated = has("isolated");
    settings.expert = has("expert");
}

void FlowPortConfig::set_arguments(std::string_view arguments) {
    std::from_chars(arguments.begin(), arguments.end(), id);
}

bool stands_by(doca_flow_port_operation_state state) {
    return in_range(state, 0, DOCA_FLOW_PORT_OPERATION_STATE_UNCONNECTED, "the state") >=
           DOCA_FLOW_PORT_OPERATION_STATE_STANDBY;
}

FlowPort::FlowPort(const FlowSettings& settings, const FlowPortConfig& config)
    : wire(wire_for(config)),
      manager(settings.in_switch && wire->identity.representor
                  ? net::Port::open(*wire->identity.function)
                  : nullptr),
      private_data(config.private_bytes),
      shared_counts(settings.counts_by_port ? config.shared_counts : settings.shared_counts),
      queues_(settings.queues) {
    std::optional<net::Rss> rss = config.rss ? config.rss : settings.default_rss;
    if (rss) rss->key = settings.rss_key;
    const std::lock_guard lock(flow_lock());
    if (wire->steering.started)
        refuse_argument(fmt::format("{} is already started", wire->identity.name),
                        DOCA_ERROR_ALREADY_EXIST);
    const net::TableChange change;
    wire->steering = {.started = true,
                      .id = config.id,
                      .isolated = settings.isolated,
                      .in_switch = settings.in_switch,
                      .expert = settings.expert,
                      .standing_by = config.standing_by,
                      .manager = manager.get(),
                      .default_rss = rss ? std::make_shared<net::Rss>(*rss) : nullptr};
}

FlowPipe& FlowPort::create_pipe(const PipeSettings& settings, const doca_flow_fwd* forward,
                                const doca_flow_fwd* miss) {
    std::list<FlowPipe> fresh;
    FlowPipe& pipe = fresh.emplace_back(*this, settings, forward, miss);
    const std::lock_guard lock(flow_lock());
    std::shared_ptr<net::Pipe>& root =
        pipe.table->egress ? wire->steering.egress : wire->steering.ingress;
    if (settings.root && root)
        refuse_state(handle.subject(),
                     fmt::format("the port already has the root pipe '{}'", root->name),
                     DOCA_ERROR_ALREADY_EXIST);
    if (settings.root) {
        const net::TableChange change;
        root = pipe.table;
    }
    pipes.splice(pipes.end(), fresh);
    Flow::get().changed();
    return pipe;
}

void FlowPort::destroy_pipe(FlowPipe& pipe) {
    const Flow& flow = Flow::get();
    doca_flow_pipe* name = pipe.handle.get();
    if (flow.settings.on_pipe != nullptr)
        flow.settings.on_pipe(name, DOCA_FLOW_PIPE_STATUS_SUCCESS, DOCA_FLOW_PIPE_OP_DESTROYED,
                              pipe.settings.context);
    if (find<FlowPipe>(name) == nullptr) return;  // The callback has flushed or stopped the port.
    const std::lock_guard lock(flow_lock());
    for (Queue& queue : queues_)
        std::erase_if(queue.waiting,
                      [&](const Operation& operation) { return &operation.entry->pipe == &pipe; });
    const net::TableChange change;
    if (pipe.settings.root)
        (pipe.table->egress ? wire->steering.egress : wire->steering.ingress).reset();
    pipe.clear();
    pipes.remove_if([&](const FlowPipe& other) { return &other == &pipe; });
}

// Without callbacks, because their contexts may be gone.
void FlowPort::destroy_pipes() {
    const std::lock_guard lock(flow_lock());
    for (Queue& queue : queues_) queue.waiting.clear();
    const net::TableChange change;
    wire->steering.ingress = wire->steering.egress = nullptr;
    for (FlowPipe& pipe : pipes) pipe.clear();
    pipes.clear();
}

void FlowPort::stand_by(bool standing_by) const {
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    wire->steering.standing_by = standing_by;
}

void FlowPort::enqueue(uint16_t queue, FlowEntry& entry, doca_flow_entry_op op) {
    entry.status = DOCA_FLOW_ENTRY_STATUS_IN_PROCESS;
    ++entry.uses;
    Queue& own = queues_[queue];
    own.waiting.push_back({&entry, op, diag::current_call.site});
    if (op != DOCA_FLOW_ENTRY_OP_ADD || own.neglected_since != never) return;
    own.neglected_since = Clock::now();
    Flow::get().schedule(own.neglected_since + flow_patience);
}

// Queues are processed in any order. What is left on others when an entry's removal has been
// reported gets no callback, because the program has probably freed the entry's context by then.
bool FlowPort::call_back(std::unique_lock<SpinLock>& lock, FlowEntry& entry, uint16_t queue,
                         doca_flow_entry_op op) {
    if (!entry.finished) {
        const doca_flow_entry_process_cb callback = Flow::get().settings.on_entry;
        const doca_flow_port* port_name = handle.get();
        doca_flow_pipe_entry* name = entry.handle.get();
        void* context = entry.context;
        entry.finished = op == DOCA_FLOW_ENTRY_OP_DEL;
        entry.status = DOCA_FLOW_ENTRY_STATUS_SUCCESS;
        ++entry.uses;
        lock.unlock();
        if (callback != nullptr) callback(name, queue, DOCA_FLOW_ENTRY_STATUS_SUCCESS, op, context);
        lock.lock();
        if (find<FlowEntry>(name) != &entry) return find<FlowPort>(port_name) == this;
        --entry.uses;
    }
    erase_if_unused(entry);
    return true;
}

void FlowPort::process(uint16_t queue, uint32_t most) {
    check_queue(queue);
    Queue& own = queues_[queue];
    std::unique_lock lock(flow_lock());
    own.neglected_since = never;
    own.neglect.wait_ended();
    for (uint32_t count = 0; !own.waiting.empty() && (most == 0 || count < most);) {
        const Operation operation = own.waiting.front();
        own.waiting.pop_front();
        --operation.entry->uses;
        if (!operation.entry->finished) ++count;
        if (!call_back(lock, *operation.entry, queue, operation.op)) return;
    }
}

Time FlowPort::check_processing(Time now) {
    Time next = never;
    for (Queue& queue : queues_) {
        // The removal that overtook these has settled them.
        while (!queue.waiting.empty() && queue.waiting.front().entry->finished) {
            FlowEntry& entry = *queue.waiting.front().entry;
            queue.waiting.pop_front();
            --entry.uses;
            erase_if_unused(entry);
        }
        if (queue.neglected_since == never || queue.waiting.empty()) continue;
        if (now < queue.neglected_since + flow_patience) {
            next = std::min(next, queue.neglected_since + flow_patience);
            continue;
        }
        queue.neglected_since = never;
        const Operation& first = queue.waiting.front();
        queue.neglect.report(
            {diag::flow_entry_unprocessed,
             fmt::format("{} operations have waited a second on queue {} of port {}",
                         queue.waiting.size(), &queue - queues_.data(), wire->steering.id),
             first.site, first.entry->pipe.handle.subject()});
    }
    return next;
}

void FlowPort::set_aging(FlowEntry& entry, bool ages) {
    AgingCycle& cycle = queues_[entry.queue].aging;
    if (ages && !entry.aging_place) entry.aging_place = cycle.add(entry);
    if (ages || !entry.aging_place) return;
    cycle.remove(*entry.aging_place);
    entry.aging_place.reset();
}

int FlowPort::report_aged(uint16_t queue, uint64_t quota_us, uint64_t most) {
    check_queue(queue);
    AgingCycle& cycle = queues_[queue].aging;
    const Time start = Clock::now();
    const auto out_of_time = [&] {
        return quota_us != 0 && static_cast<uint64_t>((Clock::now() - start) / 1us) >= quota_us;
    };
    std::unique_lock lock(flow_lock());
    if (cycle.over()) cycle.restart();
    int reported = 0;
    for (size_t seen = 1; !cycle.over(); ++seen) {
        FlowEntry& entry = cycle.next();
        const bool idle = start - Time(entry.rule.last_hit) >=
                          std::chrono::seconds(entry.monitoring.aging_seconds);
        if (!std::exchange(entry.aged, idle) && idle) {
            ++reported;
            if (!call_back(lock, entry, queue, DOCA_FLOW_ENTRY_OP_AGED) ||
                static_cast<uint64_t>(reported) == most)
                return reported;
        }
        if (seen % aging_stride == 0 && out_of_time()) break;
    }
    return reported == 0 && cycle.over() ? -1 : reported;
}

void Flow::begin(const FlowSettings& settings) {
    if (current_flow.get()) refuse_state({}, "Flow is already initialised");
    net::Datapath::get();
    auto flow = std::make_shared<Flow>(settings);
    flow->inspection_ = Inspection::open(flow);
    current_flow.get() = std::move(flow);
}

void Flow::end() {
    const std::shared_ptr<Flow> flow = current_flow.get();
    if (!flow) return;
    while (!flow->ports.empty()) flow->stop_port(flow->ports.back());
    flow->inspection_->close();
    current_flow.get().reset();
}

Flow& Flow::get() {
    if (!current_flow.get()) refuse_state({}, "doca_flow_init has not been called");
    return *current_flow.get();
}

FlowPort& Flow::start_port(const FlowPortConfig& config) {
    std::list<FlowPort> fresh;
    FlowPort& port = fresh.emplace_back(settings, config);
    port.wire->listen();
    const std::lock_guard lock(flow_lock());
    ports.splice(ports.end(), fresh);
    return port;
}

void Flow::stop_port(FlowPort& port) {
    port.destroy_pipes();
    shared.unbind(port.handle.get(), settings.on_unbind);
    std::list<FlowPort> stopped;  // Destroyed after the lock is released.
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    port.wire->steering = {};
    stopped.splice(stopped.end(), ports,
                   std::find_if(ports.begin(), ports.end(),
                                [&](const FlowPort& other) { return &other == &port; }));
}

doca_flow_port* Flow::switch_of(const FlowPort* port) const {
    for (const FlowPort& other : ports) {
        const bool manages =
            !other.manager && (port == nullptr || other.wire == port->manager || &other == port);
        if (settings.in_switch && manages) return other.handle.get();
    }
    return nullptr;
}

void Flow::changed() {
    changed_at_ = Clock::now();
    schedule(changed_at_ + flow_patience);
    net::Datapath::get().pipelines_changed();
}

Time Flow::run(Time now) {
    const std::unique_lock lock(flow_lock(), std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    if (changed_at_ != never && now >= changed_at_ + flow_patience) check_reachability();
    Time next = changed_at_ != never ? changed_at_ + flow_patience : dismissed;
    for (FlowPort& port : ports) next = std::min(next, port.check_processing(now));
    return next;
}

void Flow::check_reachability() {
    changed_at_ = never;
    std::map<const net::Pipe*, FlowPipe*> unreached;
    std::vector<const net::Pipe*> frontier;
    for (FlowPort& port : ports) {
        for (FlowPipe& pipe : port.pipes) {
            unreached[pipe.table.get()] = &pipe;
            if (pipe.settings.root) frontier.push_back(pipe.table.get());
        }
    }
    while (!frontier.empty()) {
        const auto reached = unreached.extract(frontier.back());
        frontier.pop_back();
        if (!reached) continue;
        reached.mapped()->reachability_settled = true;
        std::ranges::copy(reached.mapped()->successors(), std::back_inserter(frontier));
    }
    for (const auto& [table, pipe] : unreached) {
        if (table->size == 0 || std::exchange(pipe->reachability_settled, true)) continue;
        diag::report({diag::flow_pipe_unreachable,
                      fmt::format("no path leads from a root pipe to '{}', which has {} entries",
                                  table->name, table->size),
                      pipe->handle.subject().created, pipe->handle.subject()});
    }
}

}  // namespace softdpu::doca
