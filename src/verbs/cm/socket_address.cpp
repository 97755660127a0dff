#include "verbs/cm/socket_address.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <cstring>

#include "base/scope_exit.hpp"
#include "device/format/big_endian.hpp"
#include "verbs/device.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {
namespace {

/// Linux's sockaddr_ib. Its numbers are big-endian.
struct InfinibandAddress {
    sa_family_t family = AF_IB;
    uint16_t p_key = 0xffff;
    uint32_t flow = 0;
    device::IpAddress gid{};
    uint64_t service = 0;
    uint64_t service_mask = UINT64_MAX;
    uint64_t scope = 0;
};

template <class Form>
Form read_form(std::span<const std::byte> given) {
    if (given.size() < sizeof(Form)) refuse_argument("the address is too short for its family");
    Form form{};
    std::memcpy(static_cast<void*>(&form), given.data(), sizeof form);
    return form;
}

template <class Form>
uint16_t write_form(const Form& form, std::span<std::byte> into) {
    std::memcpy(into.data(), &form, std::min(sizeof form, into.size()));
    return sizeof form;
}

}  // namespace

std::optional<SocketAddress> SocketAddress::read(std::span<const std::byte> given) {
    const auto family = read_form<sa_family_t>(given);
    if (family == AF_UNSPEC) return std::nullopt;
    if (family == AF_INET) {
        const auto form = read_form<sockaddr_in>(given);
        return SocketAddress{
            device::mapped_address(std::bit_cast<std::array<uint8_t, 4>>(form.sin_addr)),
            ntohs(form.sin_port)};
    }
    if (family == AF_INET6) {
        const auto form = read_form<sockaddr_in6>(given);
        return SocketAddress{std::bit_cast<device::IpAddress>(form.sin6_addr),
                             ntohs(form.sin6_port)};
    }
    if (family != AF_IB)
        throw Refusal(EAFNOSUPPORT, diag::argument_invalid,
                      "the address is not IPv4, IPv6 or InfiniBand");
    const auto form = read_form<InfinibandAddress>(given);
    const uint64_t service = device::byte_swapped(form.service);
    return SocketAddress{form.gid, static_cast<uint16_t>(service), service >> 16};
}

device::IpAddress SocketAddress::loopback(bool ipv6) {
    device::IpAddress one{};
    one.back() = 1;
    return ipv6 ? one : device::mapped_address({127, 0, 0, 1});
}

uint16_t SocketAddress::write(std::span<std::byte> into) const {
    if (service)
        return write_form(
            InfinibandAddress{.gid = ip, .service = device::byte_swapped(*service << 16 | port)},
            into);
    if (is_ipv6())
        return write_form(sockaddr_in6{.sin6_family = AF_INET6,
                                       .sin6_port = htons(port),
                                       .sin6_addr = std::bit_cast<in6_addr>(ip)},
                          into);
    sockaddr_in form{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&form.sin_addr, &ip[12], sizeof form.sin_addr);
    return write_form(form, into);
}

bool SocketAddress::is_machines() const {
    ifaddrs* first = nullptr;
    if (is_loopback() || getifaddrs(&first) != 0) return false;
    const ScopeExit release([&] { freeifaddrs(first); });
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        const sockaddr* own = entry->ifa_addr;
        if (own == nullptr || (own->sa_family != AF_INET && own->sa_family != AF_INET6)) continue;
        const size_t length =
            own->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
        if (read({reinterpret_cast<const std::byte*>(own), length}).value_or(SocketAddress{}).ip ==
            ip)
            return true;
    }
    return false;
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
