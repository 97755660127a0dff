#include "doca/flow/inspection.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.hpp"
#include "fabric/local/peers.hpp"
#include "fabric/local/socket.hpp"
#include "net/pipeline/steering.hpp"

namespace softdpu::doca {
namespace {

constexpr size_t most_entries_shown = 1000;

std::string pipe_text(const FlowPipe& pipe) {
    static constexpr std::array types{"basic", "control",      "LPM", "CT",
                                      "ACL",   "ordered list", "hash"};
    const net::Pipe& table = *pipe.table;
    std::string text = fmt::format(
        "  pipe {} ({}, {}{}){}: {} entries\n", printable(table.name), types.at(pipe.settings.type),
        table.egress ? "egress" : "ingress", pipe.settings.root ? ", root" : "",
        pipe.settings.label.empty() ? "" : " " + printable(pipe.settings.label), table.size);
    if (table.lookup == net::Pipe::Lookup::flood) text += "    floods a copy to each entry\n";
    if (pipe.settings.resizable)
        text += fmt::format("    has room for {}{}\n", table.capacity,
                            pipe.resizing.under_way() ? ", and is being resized" : "");
    if (pipe.tracker) text += pipe.tracker->describe(most_entries_shown);
    for (const net::Test& test : table.common)
        text += fmt::format("    requires {}\n", describe(test));
    size_t shown = 0;
    for (const FlowEntry& entry : pipe.entries) {
        if (entry.removed || entry.failed) continue;
        if (shown++ == most_entries_shown) {
            text += fmt::format("    and {} more\n", table.size - most_entries_shown);
            break;
        }
        text += fmt::format("    entry {}: {} [{} packets, {} bytes]\n", entry.rule.serial,
                            describe(entry.rule), entry.rule.counter.packets(),
                            entry.rule.counter.bytes());
    }
    return text + fmt::format("    miss -> {} [{} packets]\n", describe(table.miss),
                              table.misses.packets());
}

std::string port_text(const FlowPort& port) {
    net::Port& wire = *port.wire;
    std::string text =
        fmt::format("port {} ({}): {} received, {} sent\n", wire.steering.id,
                    printable(wire.identity.name), wire.received.packets(), wire.sent.packets());
    static constexpr std::array roles{"", "ACTIVE", "ACTIVE_READY_TO_SWAP", "STANDBY",
                                      "UNCONNECTED"};
    if (const net::Role role = port.handover->role(); role != net::Role::active)
        text += fmt::format("  is {}, and {}\n", roles.at(static_cast<size_t>(role)),
                            port.handover->serving() ? "gets the frames" : "gets no frames");
    for (size_t reason = 1; reason < static_cast<size_t>(net::Drop::count); ++reason) {
        const net::DropText why = describe(static_cast<net::Drop>(reason));
        if (const uint64_t count = wire.drops(static_cast<net::Drop>(reason)).packets(); count != 0)
            text += fmt::format("  dropped {} ({}): {}\n", count, why.name, why.meaning);
    }
    for (const FlowPipe& pipe : port.pipes) text += pipe_text(pipe);
    return text;
}

std::string dot_string(const std::string& text) {
    std::string result = "\"";
    for (const char letter : printable(text))
        result += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    return result + '"';
}

std::string graph_text(const Flow& flow) {
    std::string text = "digraph flow {\n  rankdir=LR\n";
    const auto node = [](const net::Pipe* pipe) {
        return fmt::format("pipe{:x}", address_of(pipe));
    };
    for (const FlowPort& port : flow.ports) {
        const uint16_t id = port.wire->steering.id;
        for (const FlowPipe& pipe : port.pipes) {
            const std::string from = node(pipe.table.get());
            text += fmt::format(
                "  {} [shape=box, label={}]\n", from,
                dot_string(fmt::format("{}: {} entries", pipe.table->name, pipe.table->size)));
            if (pipe.settings.root)
                text += fmt::format("  \"{} {}\" -> {}\n",
                                    pipe.table->egress ? "egress of port" : "from port", id, from);
            const auto target = [&](const net::Forward& forward) {
                return forward.pipe ? node(forward.pipe.get()) : dot_string(describe(forward));
            };
            std::map<std::string, uint64_t> packets;
            for (const FlowEntry& entry : pipe.entries) {
                if (entry.removed || entry.failed) continue;
                const uint64_t count = entry.rule.counter.packets();
                packets[target(entry.rule.onward())] += count;
                if (!entry.rule.mirrored) continue;
                for (const net::Mirror::Target& copy : entry.rule.mirror->targets)
                    packets[target(copy.forward)] += count;
            }
            if (pipe.tracker) {
                for (const auto& [forward, count] : pipe.tracker->packets_by_forward())
                    packets[target(forward)] += count;
            }
            for (const auto& [to, count] : packets)
                text += fmt::format("  {} -> {} [label={}]\n", from, to, count);
            text += fmt::format("  {} -> {} [style=dashed, label={}]\n", from,
                                target(pipe.table->miss), pipe.table->misses.packets());
        }
    }
    return text + "}\n";
}

std::string trace_text(const Flow& flow, uint64_t id, net::Bytes bytes) {
    for (const FlowPort& port : flow.ports) {
        if (port.wire->steering.id != id) continue;
        std::string text;
        net::Drop drop = bytes.size() < net::min_frame ? net::Drop::runt : net::Drop::oversized;
        if (bytes.size() >= net::min_frame && bytes.size() <= net::max_frame) {
            net::Pause unused;
            net::Burst burst(unused);
            burst.frame().view(bytes);
            drop = rehearse_ingress(burst, *port.wire, text);
        }
        return drop == net::Drop::none
                   ? text
                   : text + fmt::format("    dropped ({}): {}\n", describe(drop).name,
                                        describe(drop).meaning);
    }
    return fmt::format("    port {} is not started\n", id);
}

}  // namespace

std::string describe_pipe(FlowPipe& pipe) {
    const std::lock_guard lock(flow_lock());
    return pipe_text(pipe);
}

std::string describe_port(const FlowPort& port) {
    const std::lock_guard lock(flow_lock());
    return port_text(port);
}

std::shared_ptr<Inspection> Inspection::open(const std::shared_ptr<Flow>& flow) {
    auto self = std::make_shared<Inspection>();
    self->path_ = fabric::join_lab().flow_socket_path(fabric::self().id());
    unlink(self->path_.c_str());
    self->listener_ = fabric::listen_at(self->path_);
    fabric::watch_descriptor(self->listener_.get(), [self, weak = std::weak_ptr(flow)] {
        if (const auto alive = weak.lock()) self->answer(*alive);
    });
    return self;
}

void Inspection::close() {
    fabric::stop_watching(listener_.get());
    unlink(path_.c_str());
}

void Inspection::answer(Flow& flow) const {
    const Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const timeval limit{1, 0};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(client.get(), SOL_SOCKET, direction, &limit, sizeof limit);
    std::vector<uint8_t> request(net::max_frame + 4);
    const ssize_t length = recv(client.get(), request.data(), request.size(), 0);
    std::string text;
    if (const std::lock_guard lock(flow_lock()); request[0] == 'g') {
        text = graph_text(flow);
    } else if (request[0] == 'p' && length >= 3) {
        text = trace_text(flow, net::load(&request[1], 2),
                          net::Bytes(request).subspan(3, static_cast<size_t>(length) - 3));
    } else {
        for (const FlowPort& port : flow.ports) text += port_text(port);
    }
    for (size_t at = 0, part = 32 * KiB; at < text.size(); at += part) {
        if (send(client.get(), &text[at], std::min(part, text.size() - at), MSG_NOSIGNAL) < 0)
            break;
    }
}

}  // namespace softdpu::doca
