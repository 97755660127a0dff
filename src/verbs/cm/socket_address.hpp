#pragma once

#include "device/transport/rdma_service.hpp"

namespace softdpu::verbs {

/// An address and a port. A GID is an IPv6 address, and a service ID ends in a port.
struct SocketAddress {
    /// Nothing if it has no family. It refuses one that is neither IP nor InfiniBand.
    static std::optional<SocketAddress> read(std::span<const std::byte> given);
    /// 127.0.0.1 or ::1.
    static device::IpAddress loopback(bool ipv6);

    /// Returns its length.
    uint16_t write(std::span<std::byte> into) const;
    bool is_ipv6() const { return !device::is_mapped_ipv4(ip); }
    bool is_wildcard() const;
    bool is_loopback() const { return ip == loopback(is_ipv6()); }
    /// Whether one of Linux's own interfaces has it. Programs give such an address both to their
    /// own sockets and to us.
    bool is_machines() const;
    /// This process's device that has it, if any.
    const lab::Function* device() const;

    device::IpAddress ip = device::mapped_address({});
    uint16_t port = 0;
    /// For AF_IB: the part of the service ID above the port.
    std::optional<uint64_t> service{};
};

}  // namespace softdpu::verbs
