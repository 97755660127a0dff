#include "doca/flow/flow.hpp"

#include "base/fork.hpp"
#include "diag/rules/net.hpp"
#include "doca/flow/inspection.hpp"

namespace softdpu::doca {
namespace {

PerProcess<std::shared_ptr<Flow>> current_flow;

}  // namespace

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
    flow->shared.look(end_of_life);
    if (const net::Replay* replay = net::Datapath::get().replay()) replay->report_if_unused();
    while (!flow->ports.empty()) flow->stop_port(flow->ports.back());
    flow->inspection_->close();
    current_flow.get().reset();
}

Flow& Flow::get() {
    if (!current_flow.get()) refuse_state({}, "doca_flow_init has not been called");
    return *current_flow.get();
}

Flow* Flow::find() {
    return current_flow.get().get();
}

void Flow::start_tracking(const CtSettings& given) {
    if (tracking_) refuse_state({}, "connection tracking is already initialised");
    if (!ports.empty())
        refuse_state({}, "connection tracking must be initialised before any port starts");
    check_range(given.queues, 1, UINT16_MAX, "the number of CT queues");
    check_range(uint64_t{given.queues} + given.control_queues + settings.queues, 1, UINT16_MAX,
                "the number of all queues");
    tracking_ = given;
    tracking_->first_queue = settings.queues;
}

const CtSettings& Flow::tracking() const {
    if (!tracking_) refuse_state({}, "doca_flow_ct_init has not been called");
    return *tracking_;
}

FlowPort& Flow::start_port(const FlowPortConfig& config, const FlowRelease& release) {
    std::list<FlowPort> fresh;
    FlowPort& port = fresh.emplace_back(settings, config, release);
    port.wire->listen();
    if (release.needs_port_id && config.id_from != FlowPortConfig::IdFrom::setter)
        diag::report({.rule = diag::flow_port_id,
                      .message = "the port is started, and its id has not been set",
                      .subject = config.handle.subject()});
    const std::lock_guard lock(flow_lock());
    ports.splice(ports.end(), fresh);
    return port;
}

void Flow::check_stop(const FlowPort& port) const {
    const std::lock_guard lock(flow_lock());
    const auto child = std::ranges::find(ports, port.wire, &FlowPort::manager);
    if (child == ports.end()) return;
    diag::report({.rule = diag::flow_port_order,
                  .message = fmt::format("port {} manages a switch, and stops before its "
                                         "representor, port {}",
                                         port.id(), child->id()),
                  .subject = port.handle.subject()});
}

void Flow::stop_port(FlowPort& port) {
    if (!port.manager) port.handover->take(net::Role::unconnected, true);  // Before its pipes go.
    port.destroy_pipes();
    shared.unbind(port.handle.get(), settings.on_unbind);
    std::list<FlowPort> stopped;  // Destroyed after the lock is released.
    const std::lock_guard lock(flow_lock());
    parsers.port_stops(port);
    port.unpair();
    port.handover->leave(*port.wire);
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
    if (diag::checking()) {
        changed_at_ = Clock::now();
        survey_by(changed_at_ + flow_patience);
    }
    net::Datapath::get().pipelines_changed();
}

FlowPipe* Flow::owner_of(const net::Pipe* table) const {
    const auto found = owners.find(table);
    return found != owners.end() ? found->second : nullptr;
}

void Flow::survey_by(Time when) {
    for (Time due = survey_due_; when < due;) {
        if (survey_due_.compare_exchange_weak(due, when)) return schedule(when);
    }
}

Time Flow::run(Time now) {
    if (const Time due = survey_due_; now < due) return due;
    const std::unique_lock lock(flow_lock(), std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    survey_due_ = never;  // First, so that news during the survey asks for another.
    survey_by(survey(now));
    return survey_due_;
}

Time Flow::survey(Time now) {
    if (changed_at_ != never && now >= changed_at_ + flow_patience) check_reachability();
    Time next =
        std::min(changed_at_ != never ? changed_at_ + flow_patience : never, shared.look(now));
    for (FlowPort& port : ports) {
        next = std::min(next, port.check_processing(now));
        for (FlowPipe& pipe : port.pipes) next = std::min(next, pipe.watch.look(now));
    }
    return next;
}

void Flow::check_reachability() {
    changed_at_ = never;
    const bool may_change = std::ranges::any_of(owners, [](const auto& owned) {
        return owned.second->watch.reached() && !owned.second->fixed_forward();
    });
    for (FlowPort& port : ports) {
        for (FlowPipe& pipe : port.pipes) pipe.watch.judge_reach(may_change);
    }
}

}  // namespace softdpu::doca
