// Executes the work requests that send frames, whether a task, a kernel or DPDK posted them.
#pragma once

#include "device/transport/requester.hpp"
#include "net/wire/port.hpp"

namespace softdpu::net {

/// One frame of a request, or one large send. It takes the next few of the request's sources.
struct OutgoingFrame {
    uint32_t length = 0;  ///< Of those sources.
    uint32_t metadata = 0;
    uint16_t segments = 1;
    uint16_t header_bytes = 0;
    uint16_t mss = 0;  ///< 0 unless it is a large send.
    bool l3_checksum = false;
    bool l4_checksum = false;
};

/// For a queue whose keys are libibverbs', and not DOCA's.
struct VerbsKeys {
    uint16_t domain_number = 0;
    device::Fault* fault = nullptr;  ///< Gets the source that cannot be read, in place of a report.
};

/// Sends `frames` through the port's egress pipes. `headers` has those of the large sends, one
/// after another. Returns how many it sent: it stops at a source that cannot be read, and reports
/// that.
///
/// It waits for receivers that are behind, so the caller must hold no lock that receiving needs.
/// No frame leaves until the `card_time` is `not_before`. That wait is spun, so it must be short.
size_t transmit(Port& port, const device::WorkView& work, std::span<const OutgoingFrame> frames,
                Bytes headers = {}, VerbsKeys keys = {}, uint64_t not_before = 0);

}  // namespace softdpu::net
