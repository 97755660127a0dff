// The rules of device code and of the DPA's objects.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule dpa_completion_overflow{
    .id = "dpa-completion-overflow",
    .severity = Severity::error,
    .cause = "a completion arrived at a DPA completion context with no free element",
    .hardware = "the completion queue overruns and its DPA context stops working",
    .fix =
        "acknowledge elements as you read them, enlarge the queue, or post with "
        "DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS"};

inline constexpr Rule dpa_fault{
    .id = "dpa-fault",
    .severity = Severity::error,
    .cause = "device code crashed, or misused a device call in a way that cannot be returned",
    .hardware = "the DPA context becomes fatal, and the host hangs if it waits for a kernel",
    .fix = "mend the kernel at the line shown; gdb and -fsanitize=address work in device code"};

inline constexpr Rule dpa_checks_off{
    .id = "dpa-checks-off",
    .severity = Severity::note,
    .cause = "device code built with a sanitizer hides its loads and stores from SoftDPU",
    .hardware = "a window reaches the other side's memory directly",
    .fix =
        "call __dpa_thread_window_read_inv before reading through a window and "
        "__dpa_thread_window_writeback after writing, or build without the sanitizer"};

inline constexpr Rule dpa_not_rearmed{
    .id = "dpa-not-rearmed",
    .severity = Severity::warning,
    .cause =
        "completions wait for a DPA thread that rescheduled without requesting notification, or "
        "that used up its own wake-up",
    .hardware = "the thread never runs again, and nothing is logged",
    .fix =
        "read and acknowledge the elements, then request notification, and reschedule straight "
        "afterwards"};

inline constexpr Rule dpa_thread_not_run{
    .id = "dpa-thread-not-run",
    .severity = Severity::warning,
    .cause = "a completion or notification came for a DPA thread that was started but never run",
    .hardware = "the thread is never activated, and nothing is logged",
    .fix =
        "call doca_dpa_thread_run once the thread's completion contexts are started, or in FlexIO "
        "flexio_event_handler_run"};

inline constexpr Rule dpa_bad_address{
    .id = "dpa-bad-address",
    .severity = Severity::error,
    .cause =
        "device code used or called a host pointer, ran outside a heap block, or used a freed one",
    .hardware =
        "the DPA has an address space of its own: the kernel faults, or silently corrupts its heap",
    .fix =
        "copy data into the DPA heap, or reach host memory with "
        "doca_dpa_dev_mmap_get_external_ptr or a FlexIO window"};

inline constexpr Rule dpa_pointer_on_host{
    .id = "dpa-pointer-on-host",
    .severity = Severity::error,
    .cause = "host code dereferenced an address in the DPA heap, or of a static of device code",
    .hardware = "the address means nothing on the host, and the program crashes",
    .fix = "use doca_dpa_h2d_memcpy, doca_dpa_d2h_memcpy or doca_dpa_memset"};

inline constexpr Rule dpa_misaligned{
    .id = "dpa-misaligned",
    .severity = Severity::warning,
    .cause =
        "device code loaded or stored a value at an address that is not a multiple of its size",
    .hardware = "RISC-V allows a trap for this, and we believe that the DPA faults",
    .fix = "align the data, or reach it through memcpy or a packed structure"};

inline constexpr Rule dpa_heap_unwritten{
    .id = "dpa-heap-unwritten",
    .severity = Severity::warning,
    .cause = "bytes of the DPA heap were read before anything had written them",
    .hardware = "the reference says that a new block is not zeroed, so it may hold anything",
    .fix = "fill the block after doca_dpa_mem_alloc, with doca_dpa_memset or doca_dpa_h2d_memcpy"};

inline constexpr Rule dpa_race{
    .id = "dpa-race",
    .severity = Severity::warning,
    .cause = "two DPA threads used the same bytes, at least one of them storing, in no fixed order",
    .hardware =
        "the threads run at once and memory is weakly ordered, so now and then an update is lost "
        "or a load gives old data",
    .fix =
        "order the two with a sync event, a notification, or a flag with a fence on each side; or "
        "use atomics"};

inline constexpr Rule dpa_device_not_set{
    .id = "dpa-device-not-set",
    .severity = Severity::warning,
    .cause = "a kernel used an object of another device than the one that it has set",
    .hardware =
        "the reference requires the call; we believe that without it the work goes to the wrong "
        "device and never completes",
    .fix =
        "call doca_dpa_dev_device_set first, with the handle of the DPA context that the object "
        "was made on"};

inline constexpr Rule dpa_window_misaligned{
    .id = "dpa-window-misaligned",
    .severity = Severity::warning,
    .cause =
        "a kernel used a window on an mmap that does not begin or end at a multiple of 64 bytes",
    .hardware =
        "the reference requires the alignment, and a user reports that without it the kernel's "
        "stores are never seen",
    .fix =
        "allocate the memory with aligned_alloc(64, ...), and round the mmap's length up to a "
        "multiple of 64"};

inline constexpr Rule dpa_window_device{
    .id = "dpa-window-device",
    .severity = Severity::warning,
    .cause = "a kernel opened a window with an mmap handle of a sub-function or of another port",
    .hardware = "the reference says that stores through the pointer do not work",
    .fix =
        "add the device of the base DPA context to the mmap, and take the mmap's handle for that "
        "device"};

inline constexpr Rule dpa_window_not_current{
    .id = "dpa-window-not-current",
    .severity = Severity::warning,
    .cause = "a kernel used memory of an mmap other than the one of its own last external pointer",
    .hardware =
        "we believe, from one user's report, that a thread has one window, so the access goes "
        "through whichever mmap it opened last",
    .fix =
        "get the external pointer again in this kernel, after any for another mmap; or put both "
        "areas in one mmap"};

inline constexpr Rule dpa_window_stale{
    .id = "dpa-window-stale",
    .severity = Severity::warning,
    .cause =
        "device code read host memory through a window again, after it had changed, with no "
        "invalidate between",
    .hardware = "the load may return the old value from the DPA's cache, for ever",
    .fix = "call __dpa_thread_window_read_inv before each fresh look at host memory"};

inline constexpr Rule dpa_window_not_written_back{
    .id = "dpa-window-not-written-back",
    .severity = Severity::warning,
    .cause = "device code stored through a window, and then signalled or slept with no write-back",
    .hardware = "the store may stay in the DPA's cache, and the host reads the old value",
    .fix = "call __dpa_thread_window_writeback after the last store"};

inline constexpr Rule dpa_stack{
    .id = "dpa-stack",
    .severity = Severity::warning,
    .cause =
        "a kernel uses more stack than a DPA thread has; frames here are only similar in size to "
        "the card's",
    .hardware = "the kernel overruns its 8184 bytes and faults",
    .fix = "move large arrays to the heap or to thread-local storage, and avoid recursion"};

inline constexpr Rule dpa_run_time{
    .id = "dpa-run-time",
    .severity = Severity::warning,
    .cause =
        "one activation of a kernel has used more processor time than the card allows "
        "(limits.dpa_run_seconds)",
    .hardware = "a watchdog ends the kernel, and its DPA context becomes fatal",
    .fix = "reschedule, or end the kernel, in place of spinning"};

inline constexpr std::array dpa_rules{
    &dpa_completion_overflow,
    &dpa_fault,
    &dpa_checks_off,
    &dpa_not_rearmed,
    &dpa_thread_not_run,
    &dpa_bad_address,
    &dpa_pointer_on_host,
    &dpa_window_stale,
    &dpa_window_not_written_back,
    &dpa_stack,
    &dpa_run_time,
    &dpa_misaligned,
    &dpa_heap_unwritten,
    &dpa_race,
    &dpa_device_not_set,
    &dpa_window_misaligned,
    &dpa_window_device,
    &dpa_window_not_current,
};

}  // namespace softdpu::diag
