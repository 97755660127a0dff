// The rules about an emulated function's doorbells, resets and virtio rings.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule pci_doorbell_not_bound{
    .id = "pci-doorbell-not-bound",
    .severity = Severity::warning,
    .cause = "the driver rang a doorbell that is started, but not bound to its completion context",
    .hardware = "no kernel hears of it, and the driver waits for ever",
    .fix =
        "call doca_dpa_dev_devemu_pci_db_completion_bind_db in an RPC before starting the "
        "doorbell"};

inline constexpr Rule pci_doorbell_read_early{
    .id = "pci-doorbell-read-early",
    .severity = Severity::warning,
    .cause = "a kernel read a doorbell's value, and only afterwards re-armed it",
    .hardware = "the reference calls the value undefined, and a ring between the two calls is lost",
    .fix = "call doca_dpa_dev_devemu_pci_db_request_notification first, and then read the value"};

inline constexpr Rule pci_reset_incomplete{
    .id = "pci-reset-incomplete",
    .severity = Severity::warning,
    .cause = "a function was restarted after an FLR with doorbells or MSI-X objects from before it",
    .hardware = "the reference requires new ones, and does not say what the old ones then do",
    .fix = "destroy them before stopping the context, and create them again once it runs"};

inline constexpr Rule virtio_ring_invalid{
    .id = "virtio-ring-invalid",
    .severity = Severity::error,
    .cause = "the host's driver put a bad index, chain, address or request in a virtio queue",
    .hardware = "the device sets NEEDS_RESET, and takes no request until the driver has reset it",
    .fix = "correct the driver; the DPU program is not to blame"};

inline constexpr Rule virtio_reply_invalid{
    .id = "virtio-reply-invalid",
    .severity = Severity::error,
    .cause = "a virtio request was completed with a length that does not fit its buffers",
    .hardware = "the driver is told that length, and may read past the reply or give up the device",
    .fix = "give the number of bytes that were written, with FUSE's header counted in"};

inline constexpr std::array pci_rules{&pci_doorbell_not_bound, &pci_doorbell_read_early,
                                      &pci_reset_incomplete, &virtio_ring_invalid,
                                      &virtio_reply_invalid};

}  // namespace softdpu::diag
