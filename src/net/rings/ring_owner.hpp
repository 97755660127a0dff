// What the two kinds of Ethernet ring in the card's own format have in common.
#pragma once

#include <functional>

#include "device/format/mlx5_cqe.hpp"
#include "net/wire/port.hpp"

namespace softdpu::net {

/// Takes completions in their order, from any thread, with the ring's lock held.
using CqeSink = std::function<void(std::span<const device::mlx5::Cqe>)>;

struct RingOwner {
    device::Domain domain() const { return {port->domain(), domain_number}; }

    std::shared_ptr<Port> port;
    diag::Subject subject;
    uint32_t number = 0;  ///< Of the queue.
    uint32_t user_index = 0;
    uint16_t domain_number = 0;
    CqeSink sink;
};

/// Why this process's `segment` could not be used, beginning "the key 0x1234".
std::string describe_key_problem(device::Status status, const device::Segment& segment);

}  // namespace softdpu::net
