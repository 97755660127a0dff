#pragma once

#include <netinet/in.h>

#include "device/transport/rdma_service.hpp"

namespace softdpu::verbs {

/// An IPv4 or IPv6 address and a port. librdmacm passes both in the room of an IPv6 one.
struct SocketAddress {
    /// Nothing if it has no family. It refuses one that is not IP.
    static std::optional<SocketAddress> read(const sockaddr_in6& given);
    /// 127.0.0.1 or ::1.
    static device::IpAddress loopback(bool ipv6);

    sockaddr_in6 encode() const;
    bool is_ipv6() const { return !device::is_mapped_ipv4(ip); }
    bool is_wildcard() const;
    bool is_loopback() const { return ip == loopback(is_ipv6()); }
    /// This process's device that has it, if any.
    const lab::Function* device() const;

    device::IpAddress ip = device::mapped_address({});
    uint16_t port = 0;
};

}  // namespace softdpu::verbs
