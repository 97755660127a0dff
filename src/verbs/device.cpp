#include "verbs/device.hpp"

#include <arpa/inet.h>
#include <sys/sysmacros.h>

#include <cstring>

#include "lab/settings.hpp"

namespace softdpu::verbs {

uint16_t pci_device() {
    switch (lab::settings().topology.model) {
        case lab::Model::bluefield2: return 0xa2d6;
        case lab::Model::bluefield3: return 0xa2dc;
        default: return 0x1021;
    }
}

const std::vector<lab::Function>& devices() {
    return lab::settings().topology.functions(lab::settings().side);
}

uint64_t node_guid(const lab::Function& function) {
    uint64_t guid = 0;
    std::memcpy(&guid, &function.ipv6()[8], sizeof guid);
    return guid;
}

dev_t device_number(const lab::Function& function) {
    return makedev(231, 192 + function.index);
}

dev_t connection_manager_number() {
    return makedev(10, 121);
}

std::string address_text(const device::IpAddress& address) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    const bool ipv4 = device::is_mapped_ipv4(address);
    return inet_ntop(ipv4 ? AF_INET : AF_INET6, &address[ipv4 ? 12 : 0], text.data(), text.size());
}

}  // namespace softdpu::verbs
