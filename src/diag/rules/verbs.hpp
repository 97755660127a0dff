// The rules about libibverbs' keys, and about the rings that a program shares with the card.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule verbs_key{
    .id = "verbs-key",
    .severity = Severity::error,
    .cause = "a work request names memory that its lkey or rkey does not open to it",
    .hardware = "the request completes with a protection or access error, and its queue pair stops",
    .fix =
        "register the whole buffer in the queue pair's protection domain, with the access that the "
        "request needs, and keep it registered until the completion"};

inline constexpr Rule verbs_request_invalid{
    .id = "verbs-request-invalid",
    .severity = Severity::error,
    .cause = "a work request is malformed, too long, or not one that its queue pair can do",
    .hardware = "the request completes with an error, and its queue pair stops",
    .fix = "compare the request with what the message names"};

inline constexpr Rule verbs_message_dropped{
    .id = "verbs-message-dropped",
    .severity = Severity::note,
    .cause = "the far end could not take a request of an unreliable or datagram queue pair",
    .hardware = "the request completes with success, and the far end never hears of it",
    .fix = "bring the far end to RTR and post its receives first, or send again after a time-out"};

inline constexpr Rule verbs_queue_overrun{
    .id = "verbs-queue-overrun",
    .severity = Severity::error,
    .cause = "a completion queue or a work queue got more entries than it holds",
    .hardware = "entries are lost or overwritten, and the queue pairs that use the queue stop",
    .fix =
        "give a completion queue room for all the requests and receives that can be outstanding, "
        "and post no more than a work queue holds"};

inline constexpr Rule verbs_cq_not_armed{
    .id = "verbs-cq-not-armed",
    .severity = Severity::warning,
    .cause =
        "a thread has waited a second in ibv_get_cq_event, while completions lay in a queue that "
        "nobody had armed",
    .hardware = "the thread waits for ever",
    .fix =
        "call ibv_req_notify_cq before the first wait and after each event, and then poll the "
        "queue until it is empty"};

inline constexpr Rule verbs_doorbell_not_rung{
    .id = "verbs-doorbell-not-rung",
    .severity = Severity::warning,
    .cause =
        "a send queue's doorbell record advanced, but nothing was stored in its doorbell register",
    .hardware = "the card does not look at the queue, so the requests never leave",
    .fix = "after updating the record, store the first 8 bytes of the last request at bf.reg"};

inline constexpr Rule gpu_verbs_stalled{.id = "gpu-verbs-stalled",
                                        .severity = Severity::warning,
                                        .cause =
                                            "a kernel's requests have not reached the card, or it "
                                            "waits for a completion that none of them makes",
                                        .hardware = "the kernel waits for ever",
                                        .fix =
                                            "submit every reserved request, ask for a completion "
                                            "with CQ_UPDATE, and keep a CPU proxy running"};

inline constexpr std::array verbs_rules{
    &verbs_key,          &verbs_request_invalid,   &verbs_message_dropped, &verbs_queue_overrun,
    &verbs_cq_not_armed, &verbs_doorbell_not_rung, &gpu_verbs_stalled};

}  // namespace softdpu::diag
