#include "net/pipeline/steering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "diag/finding.hpp"
#include "diag/rules/net.hpp"
#include "net/pipeline/connections.hpp"
#include "net/wire/datapath.hpp"

namespace softdpu::net {
namespace {

constexpr unsigned most_steps = 128;
constexpr unsigned most_copies = 1024;

[[gnu::cold]] void report_loop(const Pipe& last) {
    diag::report({diag::flow_loop,
                  fmt::format("a frame has been through {} pipes, lastly '{}', and is dropped",
                              most_steps, last.name),
                  0});
}

[[gnu::cold]] void report_copies(const Pipe& last) {
    diag::report(
        {diag::flow_loop,
         fmt::format("mirrors and floods have made {} copies of one frame, lastly in '{}', "
                     "and the rest are dropped",
                     most_copies, last.name),
         0});
}

[[gnu::cold]] void report_failed_action(Pipe& pipe, const Entry& entry, Frame& frame) {
    const bool unwraps = std::ranges::any_of(entry.actions, [](const Action& action) {
        return std::holds_alternative<action::Unwrap>(action);
    });
    if (!unwraps || frame.tunnel_payload() != 0 || pipe.action_failed.exchange(true)) return;
    diag::report(
        {diag::flow_action_failed,
         fmt::format("entry {} of '{}' decapsulates, and a frame that hit it has no tunnel",
                     entry.serial, pipe.name),
         entry.origin});
}

/// A rehearsal describes each step in `trace`, and counts and sends nothing.
template <bool Rehearsal>
class PipelineWalk {
public:
    PipelineWalk(Burst& burst, Port& port, std::string* trace)
        : burst_(burst), frame_(burst.frame()), origin_(port), port_(&port), trace_(trace) {
        store(frame_.meta.port.data(), 2, port.steering.id);
        store(frame_.meta.random.data(), 2, burst.random());
    }

    Drop enter() {
        if (port_->steering.manager != nullptr) port_ = port_->steering.manager;
        return port_->steering.ingress ? run(port_->steering.ingress.get()) : by_default();
    }

    Drop leave() {
        const Steering& steering = port_->steering;
        const auto destination = static_cast<uint16_t>(load(frame_.meta.words.data(), 4));
        if (steering.in_switch && !steering.expert && destination != 0) return to_port(destination);
        return steering.egress ? run(steering.egress.get()) : transmit();
    }

private:
    template <class... Arguments>
    void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        *trace_ += "    " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
    }

    void note_near_miss(const Pipe& pipe) const {
        if (const NearMiss near = find_near_miss(pipe, frame_); near.entry != nullptr)
            note("  entry {} would match with {} in the other byte order", near.entry->serial,
                 near.field);
    }

    Drop run(Pipe* pipe, uint32_t index = 0) {
        for (; ++steps_ < most_steps;) {
            // A frame may be handed straight to the egress pipes of another port.
            if (pipe->egress && pipe->port != port_->steering.id && !move_to(pipe->port))
                return Drop::no_such_port;
            const Forward* forward = nullptr;
            if (pipe->lookup == Pipe::Lookup::tracked) {
                forward = &track(*pipe);
            } else if (pipe->lookup_by(index) == Pipe::Lookup::flood && pipe->size != 0) {
                return flood(*pipe);
            } else if (Entry* entry = pipe->find(frame_, index, Rehearsal)) {
                if (const Drop drop = hit(*pipe, *entry); drop != Drop::none) return drop;
                forward = entry->mirrored ? &entry->onward() : &entry->forward;
            } else {
                forward = &miss(*pipe);
            }
            if (forward->to != Forward::To::pipe) return follow(*forward, pipe->egress);
            pipe = forward->pipe.get();
            index = forward->index;
        }
        if (!Rehearsal && !std::exchange(loop_reported_, true)) report_loop(*pipe);
        return Drop::loop;
    }

    [[gnu::always_inline]] Drop hit(Pipe& pipe, Entry& entry) {
        if (Rehearsal) {
            note("pipe {}: entry {}", printable(pipe.name), entry.serial);
        } else {
            burst_.count(steps_, entry.counter);
            if (entry.ages) entry.last_hit = Clock::now();
        }
        if (!entry.actions.empty()) {
            const Drop drop = apply(entry.actions, frame_, trace_);
            if (!Rehearsal && drop == Drop::action_failed)
                report_failed_action(pipe, entry, frame_);
            if (drop != Drop::none) return drop;
        }
        if (entry.mirrored) mirror(pipe, *entry.mirror);
        return Drop::none;
    }

    const Forward& miss(Pipe& pipe) {
        if (Rehearsal) {
            note("pipe {}: miss", printable(pipe.name));
            note_near_miss(pipe);
        } else {
            burst_.count(steps_, pipe.misses);
            if (pipe.watch.on_news) pipe.watch.missed(pipe, frame_);
        }
        return pipe.miss;
    }

    [[gnu::noinline]] const Forward& track(Pipe& pipe) {
        const ConnectionTable& table = *pipe.connections;
        const std::optional<ConnectionTable::Hit> found = table.find(frame_);
        if (!found) return miss(pipe);
        if (Rehearsal) {
            note("pipe {}: connection {}, {}", printable(pipe.name), found->side / 2,
                 found->side % 2 == 0 ? "origin" : "reply");
        } else {
            ConnectionTable::Side& side = table.side(found->side);
            burst_.count(steps_, side.counter);
            side.last_hit = table.ticks_at(burst_.time());
        }
        return table.apply(*found, frame_, trace_);
    }

    [[gnu::noinline]] void mirror(const Pipe& pipe, const Mirror& with) {
        const Frame::Snapshot original = frame_.snapshot();
        for (const Mirror::Target& target : with.targets) {
            if (Rehearsal) note("mirror {} makes a copy:", with.id);
            const bool made = copy(pipe, original, [&] {
                const Drop drop = apply(target.actions, frame_, trace_);
                return drop != Drop::none ? drop : go(target.forward, pipe.egress);
            });
            if (!made) break;
        }
        if (Rehearsal) note("the original goes on:");
    }

    // The frame itself ends here.
    [[gnu::noinline]] Drop flood(Pipe& pipe) {
        const Frame::Snapshot original = frame_.snapshot();
        for (const auto& ranked : pipe.ranked_entries()) {
            if (Rehearsal)
                note("pipe {} floods a copy to index {}:", printable(pipe.name), ranked.first);
            const bool made = copy(pipe, original, [&, &entry = *ranked.second] {
                const Drop drop = hit(pipe, entry);
                return drop != Drop::none ? drop : go(entry.onward(), pipe.egress);
            });
            if (!made) break;
        }
        return Drop::none;
    }

    /// Lets the frame take `way` to its end, and makes it the `original` again. False if it has had
    /// too many copies.
    template <class Way>
    bool copy(const Pipe& pipe, const Frame::Snapshot& original, Way way) {
        const bool allowed = copies_++ < most_copies;
        if (!allowed && !Rehearsal && !std::exchange(loop_reported_, true)) report_copies(pipe);
        Port* const port = port_;
        const unsigned steps = steps_;
        const Drop drop = allowed ? way() : Drop::too_many_copies;
        if (drop != Drop::none && Rehearsal) {
            note("dropped ({}): {}", describe(drop).name, describe(drop).meaning);
        } else if (drop != Drop::none) {
            origin_.drops(drop).add(1, original.bytes.size());
        }
        port_ = port;
        steps_ = steps;
        frame_.restore(original);
        return allowed;
    }

    Drop go(const Forward& forward, bool egress) {
        return forward.to == Forward::To::pipe ? run(forward.pipe.get(), forward.index)
                                               : follow(forward, egress);
    }

    [[gnu::always_inline]] Drop follow(const Forward& forward, bool egress) {
        switch (forward.to) {
            case Forward::To::queues: return spread(*forward.rss);
            case Forward::To::port:
                return egress && forward.port == port_->steering.id ? transmit()
                                                                    : to_port(forward.port);
            case Forward::To::drop: return Drop::by_rule;
            case Forward::To::kernel: return to_kernel();
            default: return egress ? transmit() : by_default();
        }
    }

    Drop to_kernel() const {
        const LinuxLink* kernel = origin_.kernel();
        if (kernel == nullptr) return Drop::to_kernel;
        if (!Rehearsal) return kernel->send(frame_.bytes()) ? Drop::none : Drop::to_kernel;
        note("goes to the kernel, by {}", origin_.identity.function->kernel);
        return Drop::none;
    }

    Drop by_default() {
        const Steering& steering = port_->steering;
        if (!Rehearsal && steering.default_misses) steering.default_misses->add(1, frame_.length());
        if (steering.by_default == DefaultMiss::kernel) return to_kernel();
        if (steering.by_default == DefaultMiss::drop) return Drop::by_rule;
        if (steering.default_rss) return spread(*steering.default_rss);
        static const Rss five_tuple;
        frame_.rss = &five_tuple;
        const auto ordinary =
            std::count_if(port_->queues.begin(), port_->queues.end(),
                          [](const Port::Queue& queue) { return queue.receiver != nullptr; });
        return ordinary != 0 ? to_queue(static_cast<uint16_t>(frame_.hash() % ordinary))
                             : Drop::no_pipe;
    }

    [[gnu::always_inline]] Drop spread(const Rss& rss) {
        if (rss.queues.empty()) return Drop::no_such_queue;
        frame_.rss = &rss;
        return to_queue(rss.queues[rss.queues.size() == 1 ? 0 : frame_.hash() % rss.queues.size()]);
    }

    [[gnu::always_inline]] Drop to_queue(uint16_t id) {
        if (id < port_->queues.size() && port_->queues[id].hairpin)
            return to_port(*port_->queues[id].hairpin);
        Receiver* receiver = burst_.receiver(*port_, id);
        if (receiver == nullptr) {
            if (!Rehearsal) burst_.datapath().queue_watch.not_running(id, frame_.rss->origin);
            return Drop::no_such_queue;
        }
        if (!Rehearsal) return burst_.deliver(*receiver);
        note("delivered to queue {} of port {}", id, port_->steering.id);
        return Drop::none;
    }

    bool move_to(uint16_t id) {
        Port* found = burst_.datapath().started_port(id);
        if (found != nullptr) port_ = found;
        return found != nullptr;
    }

    Drop to_port(uint16_t id) {
        if (!move_to(id)) return to_unstarted_port(id);
        // A switch's egress pipes are reached by forwarding to them, and not by way of a port.
        return port_->steering.egress && !port_->steering.in_switch
                   ? run(port_->steering.egress.get())
                   : transmit();
    }

    [[gnu::cold]] Drop to_unstarted_port(uint16_t id) {
        const auto& ports = burst_.datapath().dpdk_ports;
        const auto found = ports.find(id);
        if (!port_->steering.reaches_unstarted_ports || found == ports.end())
            return Drop::no_such_port;
        if (!Rehearsal) return burst_.put_on_wire(*found->second);
        note("leaves by DPDK's port {}, {} bytes", id, frame_.length());
        return Drop::none;
    }

    Drop transmit() {
        if (!Rehearsal) return burst_.put_on_wire(*port_);
        note("leaves by port {} ({}), {} bytes", port_->steering.id, port_->identity.name,
             frame_.length());
        return Drop::none;
    }

    Burst& burst_;
    Frame& frame_;
    Port& origin_;
    Port* port_;
    std::string* trace_;
    unsigned steps_ = 0;  ///< Pipes that this copy has been through.
    unsigned copies_ = 0;
    bool loop_reported_ = false;
};

}  // namespace

Drop steer_ingress(Burst& burst, Port& port) {
    return PipelineWalk<false>(burst, port, nullptr).enter();
}

Drop rehearse_ingress(Burst& burst, Port& port, std::string& trace) {
    return PipelineWalk<true>(burst, port, &trace).enter();
}

Drop steer_egress(Burst& burst, Port& port) {
    return PipelineWalk<false>(burst, port, nullptr).leave();
}

bool passes_misses_on(const Port& port) {
    const Steering& steering = port.steering;
    const Forward::To to = steering.ingress->miss.to;
    if (to != Forward::To::unset) return to == Forward::To::pipe || to == Forward::To::queues;
    return steering.by_default == DefaultMiss::queues &&
           (steering.default_rss || !port.queues.empty());
}

}  // namespace softdpu::net
