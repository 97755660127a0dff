// The rules of Ethernet and Flow.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule eth_time_in_past{
    .id = "eth-time-in-past",
    .severity = Severity::warning,
    .cause = "a send was told to wait for a time that had already passed",
    .hardware = "the frames leave at once",
    .fix = "use CLOCK_REALTIME nanoseconds, and leave time for the kernel to start"};

inline constexpr Rule flow_entry_unprocessed{
    .id = "flow-entry-unprocessed",
    .severity = Severity::warning,
    .cause = "Flow entries were added, and doca_flow_entries_process was not called for them",
    .hardware = "the entries may never take effect, and their queue fills up",
    .fix = "call doca_flow_entries_process on the same port and queue"};

inline constexpr Rule flow_pipe_unreachable{
    .id = "flow-pipe-unreachable",
    .severity = Severity::warning,
    .cause = "a pipe has entries, but is no root and nothing forwards to it",
    .hardware = "its entries never see a packet",
    .fix = "make it a root, or forward to it from a pipe that is reached"};

inline constexpr Rule flow_loop{
    .id = "flow-loop",
    .severity = Severity::error,
    .cause = "a packet went round a cycle of pipes",
    .hardware = "the packet is dropped, or the port stops forwarding",
    .fix = "follow the packet with softdpu flow trace, and break the cycle"};

inline constexpr std::array net_rules{
    &eth_time_in_past,
    &flow_entry_unprocessed,
    &flow_pipe_unreachable,
    &flow_loop,
};

}  // namespace softdpu::diag
