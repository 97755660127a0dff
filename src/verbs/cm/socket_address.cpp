#include "verbs/cm/socket_address.hpp"

#include <cstring>

#include "verbs/device.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {

std::optional<SocketAddress> SocketAddress::read(const sockaddr_in6& given) {
    if (given.sin6_family == AF_UNSPEC) return std::nullopt;
    SocketAddress address{.port = ntohs(given.sin6_port)};
    if (given.sin6_family == AF_INET6) {
        std::memcpy(address.ip.data(), &given.sin6_addr, address.ip.size());
    } else if (given.sin6_family == AF_INET) {
        std::memcpy(&address.ip[12],
                    reinterpret_cast<const std::byte*>(&given) + offsetof(sockaddr_in, sin_addr),
                    4);
    } else {
        throw Refusal(EAFNOSUPPORT, diag::argument_invalid, "the address is neither IPv4 nor IPv6");
    }
    return address;
}

device::IpAddress SocketAddress::loopback(bool ipv6) {
    device::IpAddress one{};
    one.back() = 1;
    return ipv6 ? one : device::mapped_address({127, 0, 0, 1});
}

sockaddr_in6 SocketAddress::encode() const {
    sockaddr_in6 encoded{.sin6_family = static_cast<sa_family_t>(is_ipv6() ? AF_INET6 : AF_INET),
                         .sin6_port = htons(port)};
    if (is_ipv6()) {
        std::memcpy(&encoded.sin6_addr, ip.data(), ip.size());
    } else {
        std::memcpy(reinterpret_cast<std::byte*>(&encoded) + offsetof(sockaddr_in, sin_addr),
                    &ip[12], 4);
    }
    return encoded;
}

bool SocketAddress::is_wildcard() const {
    return ip == device::IpAddress{} || ip == device::mapped_address({});
}

const lab::Function* SocketAddress::device() const {
    for (const lab::Function& function : devices()) {
        if (ip == device::gid_at(function, is_ipv6() ? 1 : 3)) return &function;
    }
    return nullptr;
}

}  // namespace softdpu::verbs
