// The rules about memory, and about what else the card still uses.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule released_in_flight{
    .id = "released-in-flight",
    .severity = Severity::warning,
    .cause = "a task, or something that it uses, was released before the task's callback",
    .hardware =
        "the card may not have begun: the task fails and stops its context, or touches memory that "
        "has another use by then",
    .fix = "release it in the task's callback, or after that has run"};

inline constexpr Rule destination_in_flight{
    .id = "destination-in-flight",
    .severity = Severity::warning,
    .cause = "a buffer is the destination of two tasks at once",
    .hardware =
        "a buffer's length grows only at the callback, so both write the same bytes and one result "
        "is lost",
    .fix =
        "give each task in flight a buffer of its own, or submit the second from the first one's "
        "callback"};

inline constexpr Rule copy_overlap{
    .id = "copy-overlap",
    .severity = Severity::warning,
    .cause = "the source and the destination of a copy overlap",
    .hardware =
        "probably a mixture of old and new bytes, since the card reads and writes piece by piece",
    .fix = "copy through a second buffer, or in pieces that do not overlap, one after another"};

inline constexpr Rule mmap_remapped{
    .id = "mmap-remapped",
    .severity = Severity::warning,
    .cause = "registered memory was unmapped, and a task uses the new memory at its address",
    .hardware =
        "the card keeps the pages that it pinned, so the program and the card see different bytes",
    .fix = "destroy the mmap when its memory is unmapped, and register the new memory afresh"};

inline constexpr Rule import_dereferenced{
    .id = "import-dereferenced",
    .severity = Severity::error,
    .cause = "the program used an address of an imported mmap as a pointer",
    .hardware =
        "the address is one of the exporter's, so the program crashes or reads other data of its "
        "own",
    .fix = "copy the bytes to local memory with a DMA or RDMA task, and use those"};

inline constexpr Rule memlock_limit{
    .id = "memlock-limit",
    .severity = Severity::note,
    .cause = "the program has registered more memory than this user may lock",
    .hardware = "under the same limit doca_mmap_start and ibv_reg_mr fail",
    .fix = "on the card's machine, raise `ulimit -l` or grant CAP_IPC_LOCK"};

inline constexpr Rule pe_event_orphaned{
    .id = "pe-event-orphaned",
    .severity = Severity::warning,
    .cause =
        "a context was destroyed while its progress engine held an uncleared notification of it",
    .hardware = "a user reports a crash in the engine's next request or clear",
    .fix = "call doca_pe_clear_notification before destroying the context"};

inline constexpr Rule report_deferred{
    .id = "report-deferred",
    .severity = Severity::warning,
    .cause =
        "a task was submitted with OPTIMIZE_REPORTS, and none without that flag followed within a "
        "second",
    .hardware = "its callback may never run",
    .fix = "submit the last task of each batch without DOCA_TASK_SUBMIT_FLAG_OPTIMIZE_REPORTS"};

inline constexpr std::array memory_rules{
    &released_in_flight,  &destination_in_flight, &copy_overlap,      &mmap_remapped,
    &import_dereferenced, &memlock_limit,         &pe_event_orphaned, &report_deferred,
};

}  // namespace softdpu::diag
