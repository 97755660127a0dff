#include "doca/flexio/steering.hpp"

#include "base/fork.hpp"
#include "net/wire/datapath.hpp"

namespace softdpu::doca::flexio {
namespace {

constexpr uint32_t wire_vport = 0xffff;

struct SteeringState {
    std::mutex mutex;
    std::map<const lab::Function*, std::weak_ptr<SteeredPort>> ports;
    uint32_t entries_made = 0;
};
PerProcess<SteeringState> steering_state;

}  // namespace

/// A frame that the program sends passes the transmit root, then the switch's, and then leaves.
class SteeredPort {
public:
    explicit SteeredPort(const lab::Function& function) : port(net::Port::open(function)) {
        const net::TableChange change;
        if (port->steering.started)
            refuse_unsupported("mlx5dv_dr steering on a port that DOCA Flow has started");
        // A capture is replayed into port 0.
        uint16_t id = 0;
        while (net::Datapath::get().started_port(id) != nullptr) ++id;
        port->steering = {.started = true, .id = id, .by_default = net::DefaultMiss::kernel};
        for (const Direction direction :
             {Direction::through_switch, Direction::transmit, Direction::receive})
            root(direction) = make_pipe(direction, 0);
        port->steering.ingress = root(Direction::receive);
    }
    SteeredPort(const SteeredPort&) = delete;
    SteeredPort& operator=(const SteeredPort&) = delete;

    ~SteeredPort() {
        const net::TableChange change;
        port->steering = {};
    }

    std::shared_ptr<net::Pipe>& root(Direction direction) {
        return roots_.at(static_cast<size_t>(direction));
    }

    net::Forward miss(Direction direction) {
        if (direction != Direction::transmit) return {};
        return {.to = net::Forward::To::pipe, .pipe = root(Direction::through_switch)};
    }

    std::shared_ptr<net::Pipe> make_pipe(Direction direction, uint32_t level) {
        auto pipe = std::make_shared<net::Pipe>();
        pipe->name = fmt::format(
            "{} table {}", std::array{"NIC_RX", "NIC_TX", "FDB"}.at(static_cast<size_t>(direction)),
            level);
        pipe->lookup = net::Pipe::Lookup::listed;
        pipe->egress = direction != Direction::receive;
        pipe->port = port->steering.id;
        pipe->miss = miss(direction);
        return pipe;
    }

    const std::shared_ptr<net::Port> port;

private:
    std::array<std::shared_ptr<net::Pipe>, 3> roots_;
};

std::mutex& steering_lock() {
    return steering_state.get().mutex;
}

void Used::require_unused(diag::Subject subject, const char* users) const {
    if (users_ == 0) return;
    throw Violation(diag::object_state, DOCA_ERROR_IN_USE,
                    fmt::format("it is still in use, by {} of its {}", users_, users), subject,
                    "destroy rules first, and then actions, matchers, tables and the domain");
}

SteeringDomain::SteeringDomain(const lab::Function& function, Direction direction)
    : direction(direction), steered_(steering_state.get().ports[&function].lock()) {
    if (!steered_)
        steering_state.get().ports[&function] = steered_ = std::make_shared<SteeredPort>(function);
    if (direction == Direction::receive) {
        port().listen();
    } else {
        const net::TableChange change;
        port().steering.egress = steered_->root(Direction::transmit);
    }
}

std::shared_ptr<net::Pipe> SteeringDomain::pipe_at(uint32_t level) const {
    return level == 0 ? steered_->root(direction) : steered_->make_pipe(direction, level);
}

net::Forward SteeringDomain::miss() const {
    return steered_->miss(direction);
}

net::Port& SteeringDomain::port() const {
    return *steered_->port;
}

SteeringAction::SteeringAction(bool drops)
    : forward_{.to = drops ? net::Forward::To::drop : net::Forward::To::unset} {}

SteeringAction::SteeringAction(Queue queue)
    : forward_{.to = net::Forward::To::queues,
               .rss = std::make_shared<net::Rss>(
                   net::Rss{.queues = {queue.id}, .origin = diag::current_call.site})},
      port_(queue.port) {}

SteeringAction::SteeringAction(SteeringTable& table)
    : forward_{.to = net::Forward::To::pipe, .pipe = table.pipe},
      table_(std::in_place, table),
      port_(&table.domain->port()),
      direction_(table.domain->direction) {
    if (table.level == 0) refuse_argument("no action can lead to a table of level 0");
}

SteeringAction::SteeringAction(SteeringDomain& domain, uint32_t vport)
    : forward_{.to = net::Forward::To::port, .port = domain.port().steering.id},
      domain_(std::in_place, domain),
      port_(&domain.port()),
      direction_(Direction::through_switch) {
    if (domain.direction != direction_) refuse_argument("only an FDB domain has vports");
    if (vport != wire_vport) refuse_unsupported("steering to a vport other than the wire, 0xffff");
}

net::Forward SteeringAction::forward_in(const SteeringDomain& domain) const {
    if (port_ != nullptr && port_ != &domain.port())
        refuse_argument("the action belongs to another device than the matcher");
    if (port_ != nullptr && direction_ != domain.direction)
        refuse_argument("the action belongs to another type of domain than the matcher");
    return forward_.to == net::Forward::To::unset ? domain.miss() : forward_;
}

SteeringRule::SteeringRule(Matcher& matcher, const MatchBytes& value, SteeringAction& action)
    : matcher_(matcher), action_(action) {
    const net::Forward forward = action.forward_in(*matcher.table->domain);
    for (std::vector<net::Test>& tests : tests_for(matcher.mask, value)) {
        net::Entry& entry = entries_.emplace_back();
        entry.forward = forward;
        entry.tests = std::move(tests);
        entry.rank = matcher.priority;
        entry.serial = ++steering_state.get().entries_made;
        entry.origin = diag::current_call.site;
    }
    net::Datapath& datapath = net::Datapath::get();
    if (forward.rss) datapath.queue_watch.named(forward.rss->queues);
    {
        const net::TableChange change;
        for (net::Entry& entry : entries_) matcher.table->pipe->insert_listed(entry);
    }
    datapath.pipelines_changed();
}

SteeringRule::~SteeringRule() {
    const net::TableChange change;
    for (net::Entry& entry : entries_) matcher_->table->pipe->erase(entry);
}

}  // namespace softdpu::doca::flexio
