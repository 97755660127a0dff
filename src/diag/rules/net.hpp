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

inline constexpr Rule eth_queue_unsteered{
    .id = "eth-queue-unsteered",
    .severity = Severity::warning,
    .cause = "a port loses frames while no pipe forwards to one of its receive queues",
    .hardware = "the queue receives nothing, and nothing is logged",
    .fix =
        "start a Flow port on the queue's device, and give it a root pipe with an entry whose "
        "forward is DOCA_FLOW_FWD_RSS to the queue's id"};

inline constexpr Rule eth_frames_dropped{
    .id = "eth-frames-dropped",
    .severity = Severity::warning,
    .cause =
        "frames reach a receive queue that has never had a buffer, or are too long for its "
        "buffers",
    .hardware = "the frames are dropped, and only a hardware counter shows it",
    .fix =
        "submit receive tasks to a regular queue, or choose another type with "
        "doca_eth_rxq_set_type"};

inline constexpr Rule eth_setting_ignored{
    .id = "eth-setting-ignored",
    .severity = Severity::warning,
    .cause = "a queue has a setting that its type or its data path does not support",
    .hardware = "the reference rules the setting out; the queue ignores it or does not start",
    .fix = "leave the setting out, or use a queue of the type that the message names"};

inline constexpr Rule capture_not_replayed{
    .id = "capture-not-replayed",
    .severity = Severity::note,
    .cause = "--pcap-in was given, and port 0 was never ready for it",
    .hardware = "this concerns SoftDPU only",
    .fix =
        "give port 0 a root pipe that has an entry or whose miss leads on, and run for long "
        "enough"};

inline constexpr Rule flow_queue_full{
    .id = "flow-queue-full",
    .severity = Severity::error,
    .cause = "more operations wait on one of Flow's queues than its depth allows",
    .hardware =
        "adding an entry fails with DOCA_ERROR_INVALID_VALUE; a user saw that from about the "
        "128th",
    .fix =
        "call doca_flow_entries_process before the queue fills, or raise "
        "doca_flow_cfg_set_queue_depth"};

inline constexpr Rule flow_entry_busy{
    .id = "flow-entry-busy",
    .severity = Severity::warning,
    .cause = "an entry was updated or removed while an earlier operation on it was unprocessed",
    .hardware =
        "the call sometimes fails because the entry is busy, as a user has reported of a "
        "removal",
    .fix = "call doca_flow_entries_process until the entry's callback has run, and then change it"};

inline constexpr Rule flow_batch_open{
    .id = "flow-batch-open",
    .severity = Severity::warning,
    .cause = "the last operation on an LPM or ACL pipe has the flag that says more will follow",
    .hardware =
        "NVIDIA's samples say that such a pipe only collects the entries, so they never"
        " take effect",
    .fix = "pass the NO_WAIT flag with the last operation of each batch"};

inline constexpr Rule flow_budget_exceeded{
    .id = "flow-budget-exceeded",
    .severity = Severity::warning,
    .cause = "entries use more counters, meters, action memory or room than the program reserved",
    .hardware =
        "we believe that the entry is refused once the reserve, which a card rounds up, is used"
        " up",
    .fix = "reserve enough for all the entries that exist at one time"};

inline constexpr Rule flow_port_order{
    .id = "flow-port-order",
    .severity = Severity::warning,
    .cause = "a port was started or stopped out of turn",
    .hardware =
        "NVIDIA's samples say that a switch's manager must stop last; we believe that the call "
        "fails",
    .fix = "start a switch's manager before its representors, and stop it after them"};

inline constexpr Rule flow_port_id{
    .id = "flow-port-id",
    .severity = Severity::warning,
    .cause = "a port of release 3.3 was started without an id",
    .hardware = "NVIDIA's notes for that release say that the port does not start",
    .fix = "call doca_flow_port_cfg_set_port_id; the device arguments no longer give the id"};

inline constexpr Rule flow_ports_not_paired{
    .id = "flow-ports-not-paired",
    .severity = Severity::warning,
    .cause = "in vnf mode, a forward leads to a port that is not paired with the pipe's",
    .hardware = "NVIDIA's notes say that the pipe or entry is refused",
    .fix = "call doca_flow_port_pair on the two ports before creating the pipe"};

inline constexpr Rule flow_forward_invalid{
    .id = "flow-forward-invalid",
    .severity = Severity::warning,
    .cause = "a forward or a miss leads somewhere that the card does not allow",
    .hardware = "we believe that the pipe or entry is refused",
    .fix =
        "forward to a queue, a started port, a pipe of the same port, or another port's egress "
        "root"};

inline constexpr Rule flow_field_read_only{
    .id = "flow-field-read-only",
    .severity = Severity::warning,
    .cause = "an action writes a field that the card can only match",
    .hardware = "we believe that the pipe or entry is refused",
    .fix = "forward such packets to a queue, and rewrite the field in software"};

inline constexpr Rule flow_action_domain{
    .id = "flow-action-domain",
    .severity = Severity::warning,
    .cause = "in vnf mode, a pipe encapsulates on the way in or decapsulates on the way out",
    .hardware = "a user saw malformed frames leave, with no error",
    .fix = "encapsulate in a pipe of DOCA_FLOW_PIPE_DOMAIN_EGRESS on the port that sends"};

inline constexpr Rule flow_resource_unconfigured{
    .id = "flow-resource-unconfigured",
    .severity = Severity::warning,
    .cause = "a pipe uses a shared resource or a Geneve option that was never set up",
    .hardware = "we believe that the pipe or entry is refused",
    .fix =
        "configure the resource with doca_flow_shared_resource_set_cfg, and bind it to the port"};

inline constexpr Rule flow_pipe_empty{
    .id = "flow-pipe-empty",
    .severity = Severity::warning,
    .cause = "frames reach a pipe that has never had an entry",
    .hardware = "every frame misses, and nothing is logged",
    .fix = "add an entry: a pipe matches nothing without one, even if its match is all zeros"};

inline constexpr Rule flow_byte_order{
    .id = "flow-byte-order",
    .severity = Severity::warning,
    .cause = "frames miss an entry that they would hit if its value were in the other byte order",
    .hardware = "the entry never matches, and nothing is logged",
    .fix =
        "give header fields and metadata big-endian, with DOCA_HTOBE16 or DOCA_HTOBE32, and "
        "port ids in host order"};

inline constexpr Rule flow_match_conflict{
    .id = "flow-match-conflict",
    .severity = Severity::warning,
    .cause = "a match contradicts its mask, its pipe or itself",
    .hardware =
        "we believe that it matches other packets than were meant, as it does here, with no "
        "error",
    .fix = "make the match and its mask name the same fields"};

inline constexpr Rule flow_action_ignored{
    .id = "flow-action-ignored",
    .severity = Severity::warning,
    .cause = "an action is filled in, but is switched off or is not among those of its pipe",
    .hardware = "we believe that packets pass without it, as they do here, with no error",
    .fix = "name it in the pipe's actions too, with all ones where each entry gives the value"};

inline constexpr Rule flow_field_zeroed{
    .id = "flow-field-zeroed",
    .severity = Severity::warning,
    .cause = "an action writes 0 to a field that cannot work with it, because no value was given",
    .hardware = "the zeros go on the wire, with no error",
    .fix =
        "give the value in the entry's actions, or set the field to 0 in the pipe's to leave it"
        " alone"};

inline constexpr Rule flow_queue_missing{
    .id = "flow-queue-missing",
    .severity = Severity::warning,
    .cause = "frames are forwarded to a receive queue that has never run",
    .hardware = "we believe that the forward is refused, or that the frames are dropped",
    .fix =
        "name only queues that the port has: DPDK's by their number, and DOCA Eth's by their id"};

inline constexpr Rule flow_action_failed{
    .id = "flow-action-failed",
    .severity = Severity::note,
    .cause = "a frame is dropped because it has no tunnel for its entry to remove",
    .hardware = "we believe that the frame is dropped or garbled",
    .fix = "match on the tunnel's type, so that only such frames reach the entry"};

inline constexpr Rule flow_mirror_drops{
    .id = "flow-mirror-drops",
    .severity = Severity::warning,
    .cause = "an entry mirrors packets, and neither it nor the mirror says where the original goes",
    .hardware = "the copies leave and the original is dropped, as a user of 2.7 has reported",
    .fix = "give the pipe, the entry or the mirror's configuration a forward"};

inline constexpr Rule flow_connection_unmatchable{
    .id = "flow-connection-unmatchable",
    .severity = Severity::warning,
    .cause = "a connection was added that no packet can hit",
    .hardware = "we believe that the add succeeds or fails in its callback, and packets miss it",
    .fix = "give each direction a tuple of its own, with next_proto set to TCP or UDP"};

inline constexpr Rule flow_crypto_mismatch{
    .id = "flow-crypto-mismatch",
    .severity = Severity::warning,
    .cause = "an action disagrees with the security association or port that it uses",
    .hardware = "we believe that the entry is accepted, and the peer rejects its packets",
    .fix = "give the action and the security association the same settings"};

inline constexpr std::array net_rules{
    &eth_time_in_past,
    &flow_entry_unprocessed,
    &flow_pipe_unreachable,
    &flow_loop,
    &eth_queue_unsteered,
    &eth_frames_dropped,
    &eth_setting_ignored,
    &capture_not_replayed,
    &flow_queue_full,
    &flow_entry_busy,
    &flow_batch_open,
    &flow_budget_exceeded,
    &flow_port_order,
    &flow_port_id,
    &flow_ports_not_paired,
    &flow_forward_invalid,
    &flow_field_read_only,
    &flow_action_domain,
    &flow_resource_unconfigured,
    &flow_pipe_empty,
    &flow_byte_order,
    &flow_match_conflict,
    &flow_action_ignored,
    &flow_field_zeroed,
    &flow_queue_missing,
    &flow_action_failed,
    &flow_mirror_drops,
    &flow_connection_unmatchable,
    &flow_crypto_mismatch,
};

}  // namespace softdpu::diag
