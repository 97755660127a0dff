// The 40 bytes that precede a datagram in its receive, and by which the receiver finds its sender.
#pragma once

#include "device/format/mlx5_wqe.hpp"
#include "lab/topology.hpp"

namespace softdpu::verbs {

using RoutingHeader = std::array<std::byte, 40>;

/// An IPv6 header, or an IPv4 header in the last 20 bytes.
RoutingHeader routing_header(const lab::Function& from, const device::mlx5::AddressVector& to,
                             uint64_t payload_length);

/// The top byte of a Cqe's `source`, which says what kind of header there is.
uint32_t header_flags(const device::mlx5::AddressVector& to);

}  // namespace softdpu::verbs
