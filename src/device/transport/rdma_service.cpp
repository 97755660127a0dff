#include "device/transport/rdma_service.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/transport/verbs_bridge.hpp"
#include "fabric/local/peers.hpp"
#include "fabric/remote/remote_peers.hpp"
#include "lab/settings.hpp"

namespace softdpu::device {
namespace {

std::string service_name(const std::string& owner, uint16_t port, PortSpace space) {
    return fmt::format("{}/{}/{}", space == PortSpace::connections ? "rdma" : "datagrams", owner,
                       port);
}

std::vector<std::string> listener_names(const RdmaCall& call, unsigned node) {
    const std::string owner = lab::owner_of_address(call.address).value_or("");
    if (!owner.empty()) return {service_name(owner, call.port, call.space)};
    std::vector<std::string> names;
    for (const lab::Side side : {lab::Side::host, lab::Side::dpu}) {
        for (lab::Function function : lab::settings().topology.functions(side)) {
            function.node = static_cast<uint8_t>(node);
            names.push_back(listener_name(function, call.port, call.space));
        }
    }
    return names;
}

}  // namespace

const VerbsBridge* verbs_bridge = nullptr;

IpAddress mapped_address(std::array<uint8_t, 4> ipv4) {
    return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, ipv4[0], ipv4[1], ipv4[2], ipv4[3]};
}

bool is_mapped_ipv4(const IpAddress& address) {
    return address == mapped_address({address[12], address[13], address[14], address[15]});
}

IpAddress gid_at(const lab::Function& function, uint32_t index) {
    return index < 2 ? function.ipv6() : mapped_address(function.ipv4());
}

// Both kinds of address end in the node and a byte for the function.
std::optional<QueueAddress::Port> port_at(const IpAddress& address) {
    IpAddress here = address;
    here[14] = static_cast<uint8_t>(lab::settings().node);
    for (const lab::Side side : {lab::Side::host, lab::Side::dpu}) {
        for (const lab::Function& function : lab::settings().topology.functions(side)) {
            if (here == gid_at(function, is_mapped_ipv4(here) ? 2 : 0))
                return (QueueAddress::port_of(function) & 0xff00) | address[14];
        }
    }
    return std::nullopt;
}

std::string listener_name(const lab::Function& function, uint16_t port, PortSpace space) {
    return service_name(address_owner_name(function), port, space);
}

std::vector<unsigned> nodes_at(const IpAddress& address) {
    const auto owner = lab::owner_of_address(address);
    if (owner && !owner->empty()) return {address[14]};
    std::vector<unsigned> nodes;
    if (owner) {
        for (unsigned step = 0; step < lab::max_nodes; ++step)
            nodes.push_back((lab::settings().node + step) % lab::max_nodes);
        std::stable_partition(nodes.begin(), nodes.end(),
                              [](unsigned node) { return !fabric::over_network(node); });
    } else {
        // Programs give a machine's real address both to their own sockets and to us.
        for (const auto& [node, machine] : lab::settings().topology.network.nodes) {
            if (address == mapped_address(machine.ipv4)) nodes.push_back(node);
        }
    }
    return nodes;
}

std::unique_ptr<Connector> place_call(const RdmaCall& call, const std::string& address_text,
                                      const std::function<void(ConnectReply)>& answered) {
    fabric::join_lab();
    // A card resolves the address and the route first. That gives a head start to a server which
    // begins to listen as its client calls, and programs count on it.
    const Time deadline = Clock::now() + 100ms;
    Backoff backoff;
    for (bool last_try = false; !last_try; backoff.pause()) {
        last_try = Clock::now() >= deadline;
        for (const unsigned node : nodes_at(call.address)) {
            if (auto connector = Connector::place(node, listener_names(call, node), call.queue_pair,
                                                  call.private_data, call.parameters, answered))
                return connector;
        }
    }
    diag::report(
        {diag::peer_not_found,
         fmt::format("nothing in lab '{}' listens at {} port {}; 127.0.0.1 reaches any listener, "
                     "and `softdpu devices` lists the other addresses",
                     lab::settings().lab, address_text, call.port)});
    return nullptr;
}

Destination offered_queue_pair(const Destination& far_end, const ConnectParameters& parameters) {
    if (parameters.by_number == 0) return far_end;
    const QueueAddress::Port port = port_at(mapped_address(parameters.ipv4)).value_or(0);
    return {far_end.peer, QueueAddress(port, parameters.number, Service::reliable).word()};
}

}  // namespace softdpu::device
