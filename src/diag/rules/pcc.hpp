// The rules about congestion control programs that run, and silently do not do their job.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule pcc_slot_unused{
    .id = "pcc-slot-unused",
    .severity = Severity::warning,
    .cause = "an algorithm is registered in a slot that no flow uses",
    .hardware = "it never runs, and the card's own algorithm steers the traffic",
    .fix =
        "register it in slot 0 of every port and connect through the RDMA connection manager, or "
        "also handle slot 15"};

inline constexpr Rule pcc_slot_assumed{
    .id = "pcc-slot-assumed",
    .severity = Severity::note,
    .cause = "a connection was made without the connection manager, so nothing chose its slot",
    .hardware = "users report that it gets slot 15, which most programs leave to the card",
    .fix = "connect through the connection manager, or test with slot = 15 under [link]"};

inline constexpr Rule pcc_rate_zero{
    .id = "pcc-rate-zero",
    .severity = Severity::warning,
    .cause = "an algorithm gave a flow a rate of zero, so it gets the least rate, which is 1",
    .hardware = "the reference allows only rates above zero; a flow that stops has no more events",
    .fix = "keep the rate above a floor, and give a new flow, whose context is zero, a first rate"};

inline constexpr Rule pcc_event_masked{
    .id = "pcc-event-masked",
    .severity = Severity::warning,
    .cause = "the algorithm depends on events that doca_pcc_dev_user_init has disabled",
    .hardware = "they are dropped, and the flow keeps its rate",
    .fix = "set a bit of the mask, 1 << type, only for the events that are not wanted"};

inline constexpr Rule pcc_handler_slow{
    .id = "pcc-handler-slow",
    .severity = Severity::warning,
    .cause = "the handler of an event keeps taking far longer than the time between events",
    .hardware = "events queue up and are merged, so the rates lag behind the congestion",
    .fix = "do a bounded, small amount of work for each event, and never wait in the handler"};

inline constexpr Rule pcc_probe_unanswered{
    .id = "pcc-probe-unanswered",
    .severity = Severity::warning,
    .cause = "probes are meant for a notification point, and none answers them",
    .hardware = "the algorithm gets no RTT events",
    .fix = "start a notification point on the receiver's node, or let its port answer"};

inline constexpr Rule pcc_parameter_not_stored{
    .id = "pcc-parameter-not-stored",
    .severity = Severity::warning,
    .cause = "doca_pcc_dev_user_set_algo_params accepted a value, and did not store it",
    .hardware = "users report that the new value reads back, but the algorithm keeps the old one",
    .fix = "copy each value to params[first + i] before returning DOCA_PCC_DEV_STATUS_OK"};

inline constexpr std::array pcc_rules{
    &pcc_parameter_not_stored, &pcc_slot_unused,  &pcc_slot_assumed,    &pcc_rate_zero,
    &pcc_event_masked,         &pcc_handler_slow, &pcc_probe_unanswered};

}  // namespace softdpu::diag
