#include "doca/flow/forwards.hpp"

#include <bit>

#include "diag/rules/net.hpp"
#include "doca/flow/flow.hpp"

namespace softdpu::doca {
namespace {

using To = net::Forward::To;

constexpr const char* miss_fix =
    "send the miss to a pipe with an empty match and one entry, and give that pipe this forward";

net::Forward to_queues(const net::Port* owner, const neutral::Forward& forward) {
    if (forward.shared_rss) {
        const auto resource =
            Flow::get().shared.use({DOCA_FLOW_SHARED_RESOURCE_RSS, *forward.shared_rss, owner});
        return {.to = To::queues, .rss = {resource, &resource->rss}};
    }
    return {
        .to = To::queues,
        .rss = std::make_shared<net::Rss>(forwarding_rss(forward.rss, Flow::get().shared.rss_key))};
}

bool has_algorithm(const FlowPipe& pipe, uint32_t algorithm) {
    return pipe.settings.type == DOCA_FLOW_PIPE_HASH && std::has_single_bit(algorithm) &&
           (pipe.settings.hashing & algorithm) != 0;
}

net::Forward to_pipe(const neutral::Forward& forward) {
    const FlowPipe& next = live<FlowPipe>(forward.pipe);
    uint32_t index = next.settings.type == DOCA_FLOW_PIPE_HASH ? 0 : forward.index;
    if (has_algorithm(next, forward.algorithm))
        index = static_cast<uint32_t>(hash_lookup(forward.algorithm));
    return {.to = To::pipe, .index = index, .pipe = next.table};
}

net::Forward translate(const net::Port* owner, const neutral::Forward& forward) {
    switch (forward.type) {
        case DOCA_FLOW_FWD_NONE: return {};
        case DOCA_FLOW_FWD_DROP: return {To::drop};
        case DOCA_FLOW_FWD_PORT: return {To::port, forward.port};
        case DOCA_FLOW_FWD_PIPE:
        case DOCA_FLOW_FWD_HASH_PIPE:
        case DOCA_FLOW_FWD_ORDERED_LIST_PIPE: return to_pipe(forward);
        case DOCA_FLOW_FWD_TARGET: live<FlowTarget>(forward.target); return {To::kernel};
        case DOCA_FLOW_FWD_RSS: return to_queues(owner, forward);
        default:
            refuse_argument(fmt::format("{} is not a type of forward that can be followed",
                                        static_cast<int>(forward.type)));
    }
}

/// Gives one finding at most. It needs Flow's lock.
class RouteCheck {
public:
    explicit RouteCheck(const FlowPipe& from)
        : from_(from), vnf_(!Flow::get().settings.in_switch) {}

    void to_port(uint16_t id) const {
        if (id == from_.port.id()) return;
        const std::list<FlowPort>& ports = Flow::get().ports;
        const auto port = std::ranges::find(ports, id, &FlowPort::id);
        if (port != ports.end()) return require_pair(*port);
        if (from_.port.wire->steering.reaches_unstarted_ports && net::Datapath::get().dpdk_port(id))
            return;
        invalid(fmt::format("port {}, which is not started", id),
                "start every port before creating the pipes that forward to it");
    }

    void to_pipe(const neutral::Forward& forward) const {
        const doca_flow_fwd_type type = forward.type;
        const FlowPipe& next = live<FlowPipe>(forward.pipe);
        const auto refuse = [&](const char* which, const char* fix) {
            invalid(fmt::format("'{}', which {}", next.table->name, which), fix);
        };
        const bool egress_root = next.table->egress && next.settings.root;
        const bool crosses = &next.port.owner() != &from_.port.owner();
        if ((type == DOCA_FLOW_FWD_ORDERED_LIST_PIPE) !=
                (next.settings.type == DOCA_FLOW_PIPE_ORDERED_LIST) ||
            (type == DOCA_FLOW_FWD_HASH_PIPE && next.settings.type != DOCA_FLOW_PIPE_HASH)) {
            refuse("is of another type than the forward says",
                   "use DOCA_FLOW_FWD_ORDERED_LIST_PIPE for ordered lists and for nothing else, "
                   "and DOCA_FLOW_FWD_HASH_PIPE only for hash pipes");
        } else if (forward.algorithm != 0 && !has_algorithm(next, forward.algorithm)) {
            refuse(
                "lacks the forward's algorithm",
                "name one of those that doca_flow_pipe_cfg_set_hash_map_algorithm gave the pipe");
        } else if (crosses && !egress_root) {
            refuse("belongs to another port and is not its egress root",
                   "forward to that port or to its egress root, or create the pipe on this port");
        } else if (!crosses && next.settings.root &&
                   next.settings.domain == from_.settings.domain) {
            refuse("is the root of the same domain",
                   "move the entries to a pipe that is no root, and forward to that");
        } else if (vnf_ && from_.table->egress && !next.table->egress) {
            refuse("is an ingress pipe", "from an egress pipe, forward to another or to the port");
        } else if (vnf_ && !from_.table->egress && next.table->egress && !egress_root) {
            refuse("is an egress pipe but not the root", "enter the egress domain by its root");
        } else if (crosses) {
            require_pair(next.port);
        }
    }

    void to_queues(const net::Rss& rss) const {
        if (vnf_ && from_.table->egress)
            return invalid("a receive queue, although it is an egress pipe in vnf mode",
                           "from an egress pipe, forward to another or to the port");
        const net::Port& own = from_.port.owner();
        const net::TableReading reading;
        for (const uint16_t id : rss.queues) {
            const net::Receiver* queue = net::Datapath::get().receiver(id);
            if (queue == nullptr || queue->home == &own || own.chosen_receivers.contains(id))
                continue;
            return invalid(fmt::format("queue {}, which belongs to {} and not to {}", id,
                                       queue->home->identity.name, own.identity.name),
                           "create the queue on the device of the pipe's port");
        }
    }

private:
    void require_pair(const FlowPort& other) const {
        if (!vnf_ || from_.port.paired_with(other)) return;
        diag::report({.rule = diag::flow_ports_not_paired,
                      .message = fmt::format("'{}' forwards from port {} to port {}, and the two "
                                             "are not paired",
                                             from_.table->name, from_.port.id(), other.id()),
                      .subject = from_.handle.subject()});
    }

    void invalid(const std::string& where, const char* fix) const {
        diag::report({.rule = diag::flow_forward_invalid,
                      .message = fmt::format("'{}' forwards to {}", from_.table->name, where),
                      .subject = from_.handle.subject(),
                      .fix = fix});
    }

    const FlowPipe& from_;
    bool vnf_;
};

bool leads_the_same_way(const net::Forward& fixed, const neutral::Forward& forward) {
    if (const FlowPipe* pipe = find<FlowPipe>(forward.pipe)) return fixed.pipe == pipe->table;
    if (forward.type == DOCA_FLOW_FWD_PORT)
        return fixed.to == To::port && fixed.port == forward.port;
    if (forward.type == DOCA_FLOW_FWD_RSS) return fixed.to == To::queues;
    return fixed.to == (forward.type == DOCA_FLOW_FWD_DROP ? To::drop : To::kernel);
}

}  // namespace

bool left_to_entries(const neutral::Forward* forward) {
    return forward == nullptr || forward->left_to_entries;
}

net::Forward forward_of(const FlowPipe& from, const neutral::Forward* forward, bool close_look) {
    if (forward == nullptr) return {};
    net::Forward result = translate(&from.port.owner(), *forward);
    if (!diag::checking() || result.to == To::drop || (result.to == To::queues && !close_look))
        return result;
    const std::lock_guard lock(flow_lock());
    const RouteCheck check(from);
    if (result.to == To::port) check.to_port(result.port);
    if (result.to == To::pipe) check.to_pipe(*forward);
    if (result.to == To::queues) check.to_queues(*result.rss);
    return result;
}

net::Forward miss_of(const FlowPipe& from, const neutral::Forward* forward, doca_error_t refusal) {
    if (forward != nullptr && forward->type == DOCA_FLOW_FWD_PORT) {
        throw Violation(diag::flow_forward_invalid, refusal,
                        fmt::format("the miss of '{}' leads to a port", from.table->name), {},
                        miss_fix, "the call fails, as a user has reported");
    }
    if (forward == nullptr || forward->type != DOCA_FLOW_FWD_RSS) return forward_of(from, forward);
    net::Forward result = translate(&from.port.owner(), *forward);
    diag::report({.rule = diag::flow_forward_invalid,
                  .message = fmt::format("the miss of '{}' leads to queues", from.table->name),
                  .subject = from.handle.subject(),
                  .fix = miss_fix,
                  .hardware = "a user reports that a miss may only drop or lead to a pipe; we "
                              "believe that the call fails"});
    return result;
}

net::Forward early_forward(const neutral::Forward& forward, const net::Port* owner) {
    net::Forward result = translate(owner, forward);
    const std::lock_guard lock(flow_lock());
    if (result.pipe) live<FlowPipe>(forward.pipe).watch.reach();
    return result;
}

net::Mirror mirror_for(uint32_t id, const neutral::Mirror& config) {
    if (id == 0) refuse_argument("mirrors are numbered from 1, as 0 means none");
    net::Mirror mirror{.id = id};
    for (const neutral::Mirror::Target& target : config.targets) {
        if (target.forward.type == DOCA_FLOW_FWD_RSS || target.forward.left_to_entries) {
            throw Violation(
                diag::flow_forward_invalid, DOCA_ERROR_INVALID_VALUE,
                fmt::format("a target of mirror {} leads {}", id,
                            target.forward.type == DOCA_FLOW_FWD_RSS ? "to queues" : "nowhere"),
                {},
                "send the copy to a port, or to a pipe with an empty match and one entry that "
                "forwards to the queues",
                "the mirror is refused, as a user has reported");
        }
        mirror.targets.push_back({.forward = early_forward(target.forward, nullptr)});
        if (target.encap)
            mirror.targets.back().actions.emplace_back(
                net::action::Wrap{std::make_shared<net::Wrapping>(wrapping_for(*target.encap))});
    }
    mirror.original = early_forward(config.original, nullptr);
    return mirror;
}

net::Pipe::Lookup hash_lookup(uint32_t algorithms) {
    using Lookup = net::Pipe::Lookup;
    constexpr std::array by_bit{Lookup::hashed, Lookup::random, Lookup::identity, Lookup::in_turn,
                                Lookup::flood};
    if (algorithms >> by_bit.size() != 0) refuse_unsupported(missing_pipes[0]);
    return algorithms == 0 ? Lookup::hashed
                           : by_bit.at(static_cast<size_t>(std::countr_zero(algorithms)));
}

void check_entry_forward(const FlowPipe& pipe, const neutral::Forward* forward) {
    const std::optional<net::Forward>& fixed = pipe.fixed_forward();
    if (fixed && !left_to_entries(forward) && !leads_the_same_way(*fixed, *forward)) {
        diag::report({.rule = diag::flow_action_ignored,
                      .message = fmt::format("the entry's forward is ignored, because '{}' has a "
                                             "forward of its own",
                                             pipe.table->name),
                      .subject = pipe.handle.subject(),
                      .fix = "create the pipe with the forward DOCA_FLOW_FWD_CHANGEABLE"});
    }
    if (pipe.asks_for_forward() && (forward == nullptr || forward->type == DOCA_FLOW_FWD_NONE)) {
        diag::report({.rule = diag::flow_forward_invalid,
                      .message = fmt::format("'{}' leaves its forward to each entry, and this "
                                             "entry has none",
                                             pipe.table->name),
                      .subject = pipe.handle.subject(),
                      .fix = "pass a forward with the entry"});
    }
}

}  // namespace softdpu::doca
