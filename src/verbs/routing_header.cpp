#include "verbs/routing_header.hpp"

#include <netinet/in.h>

#include "device/format/big_endian.hpp"
#include "device/transport/rdma_service.hpp"

namespace softdpu::verbs {
namespace {

enum class PacketType : uint32_t { roce_v1, ipv6, ipv4 };

PacketType packet_type(const device::mlx5::AddressVector& to) {
    if (to.source_gid_index % 2 == 0) return PacketType::roce_v1;
    return device::is_mapped_ipv4(to.gid) ? PacketType::ipv4 : PacketType::ipv6;
}

}  // namespace

RoutingHeader routing_header(const lab::Function& from, const device::mlx5::AddressVector& to,
                             uint64_t payload_length) {
    using device::store_big;
    constexpr uint64_t transport_bytes = 24;  // Two headers and a checksum.
    constexpr uint64_t udp_bytes = 8;
    constexpr uint8_t infiniband_protocol = 0x1b;
    const PacketType type = packet_type(to);
    const device::IpAddress source = device::gid_at(from, to.source_gid_index);
    const auto length = static_cast<uint16_t>(align_up(payload_length, 4) + transport_bytes +
                                              (type != PacketType::roce_v1 ? udp_bytes : 0));
    RoutingHeader header{};
    if (type != PacketType::ipv4) {
        store_big(&header[0], 6U << 28 | uint32_t{to.traffic_class} << 20 | to.flow_label);
        store_big(&header[4], length);
        store_big<uint8_t>(&header[6],
                           type == PacketType::ipv6 ? uint8_t{IPPROTO_UDP} : infiniband_protocol);
        store_big(&header[7], to.hop_limit);
        std::memcpy(&header[8], source.data(), source.size());
        std::memcpy(&header[24], to.gid.data(), to.gid.size());
        return header;
    }

    constexpr uint16_t ipv4_bytes = 20;
    constexpr uint16_t do_not_fragment = 0x4000;
    std::byte* ip = &header[header.size() - ipv4_bytes];
    store_big<uint16_t>(ip, 0x4500 | to.traffic_class);
    store_big<uint16_t>(ip + 2, length + ipv4_bytes);
    store_big(ip + 6, do_not_fragment);
    store_big(ip + 8, to.hop_limit);
    store_big<uint8_t>(ip + 9, IPPROTO_UDP);
    std::memcpy(ip + 12, &source[12], 4);
    std::memcpy(ip + 16, &to.gid[12], 4);
    uint32_t sum = 0;
    for (unsigned offset = 0; offset < ipv4_bytes; offset += 2)
        sum += device::load_big<uint16_t>(ip + offset);
    while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
    store_big(ip + 10, static_cast<uint16_t>(~sum));
    return header;
}

uint32_t header_flags(const device::mlx5::AddressVector& to) {
    constexpr uint32_t has_header = 1U << 28;
    return has_header | static_cast<uint32_t>(packet_type(to)) << 24;
}

}  // namespace softdpu::verbs
