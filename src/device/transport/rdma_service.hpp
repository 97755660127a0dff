// The addresses and ports of RDMA's connection manager, which DOCA RDMA and librdmacm share.
#pragma once

#include "device/transport/connection_manager.hpp"

namespace softdpu::device {

/// An IPv6 address, an IPv4 address mapped into one, or a GID.
using IpAddress = std::array<uint8_t, 16>;

IpAddress mapped_address(std::array<uint8_t, 4> ipv4);
bool is_mapped_ipv4(const IpAddress& address);

inline constexpr uint32_t gid_table_size = 4;
/// The link-local address twice and then the IPv4 address twice, as RoCE v1 and v2 have it.
IpAddress gid_at(const lab::Function& function, uint32_t index);
/// The port, of any node, that has the address.
std::optional<QueueAddress::Port> port_at(const IpAddress& address);

/// Connections and datagrams each have their own ports, as TCP and UDP do.
enum class PortSpace { connections, datagrams };

std::string listener_name(const lab::Function& function, uint16_t port,
                          PortSpace space = PortSpace::connections);

/// The nodes that a listener at `address` may be on, nearest first.
std::vector<unsigned> nodes_at(const IpAddress& address);

struct RdmaCall {
    IpAddress address{};
    uint16_t port = 0;
    PortSpace space = PortSpace::connections;
    RemoteKey queue_pair = 0;
    PrivateData private_data{};
    ConnectParameters parameters{};
};

/// Null, with a finding, if nobody listens. `address_text` is for that finding.
std::unique_ptr<Connector> place_call(const RdmaCall& call, const std::string& address_text,
                                      const std::function<void(ConnectReply)>& answered);

/// The queue pair that a call or its answer offers, where `far_end` came with `parameters`.
Destination offered_queue_pair(const Destination& far_end, const ConnectParameters& parameters);

}  // namespace softdpu::device
