// How requests name memory, and what can become of them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace softdpu::device {

/// Names registered memory or a queue within one process. As on the card, its low byte is a tag,
/// which binding a memory window changes. Its index comes next, and the top byte is never 0.
using Key = uint32_t;
/// A key as it is given to peers: the Key in the low half, and a random word in the high half.
using RemoteKey = uint64_t;

/// The place of a key in its owner's table.
constexpr uint16_t key_index(RemoteKey key) {
    return static_cast<uint16_t>(key >> 8);
}

/// A set of devices, a bit for each, by its index in its process.
using Domains = uint32_t;
inline constexpr Domains all_domains = UINT32_MAX;

/// A protection domain. A queue is in one, and reaches only memory that is in it too. DOCA has one
/// on each device, with the number 0, and libibverbs makes more.
struct Domain {
    constexpr Domain(Domains devices = all_domains, uint16_t number = 0)
        : devices(devices), number(number) {}

    [[gnu::always_inline]] constexpr bool meets(Domain other) const {
        return (devices & other.devices) != 0 &&
               (number == other.number || devices == all_domains || other.devices == all_domains);
    }

    Domains devices;
    uint16_t number;
};

enum Rights : uint32_t {
    local_write = 1U << 0,
    rdma_read = 1U << 1,
    rdma_write = 1U << 2,
    rdma_atomic = 1U << 3,
    pci_read = 1U << 4,
    pci_write = 1U << 5,

    rdma_rights = rdma_read | rdma_write | rdma_atomic,
    pci_rights = pci_read | pci_write,
    write_rights = local_write | rdma_write | rdma_atomic | pci_write,
    destination_rights = local_write | pci_write,  ///< Either lets a process's own work write.
};

struct Segment {
    uint64_t address = 0;
    uint64_t length = 0;
    Key key = 0;
};

/// Word by word, because a wide load of words that were just stored stalls until the stores retire.
[[gnu::always_inline]] inline void copy_segment(Segment& to, const Segment& from) {
    to.address = from.address;
    to.length = from.length;
    to.key = from.key;
}

inline constexpr size_t max_list_length = 64;

/// Each failure has one counterpart in ibv_wc_status, given here without its IBV_WC_ and _ERR.
enum class Status : uint8_t {
    ok,

    // Reasons to try again later.
    no_receive,
    not_ready,    ///< The peer has not connected its end.
    fenced,       ///< An earlier send is still in the peer's ring.
    needs_owner,  ///< No route reaches the memory from here.
    pending,      ///< The owner is working on it.
    skipped,      ///< The owner left it undone, because of the one before it.

    flushed,      ///< WR_FLUSH
    queue_error,  ///< WR_FLUSH: the peer's mistake has put the queue pair in ERR.
    refused,      ///< LOC_QP_OP: the front end found the request wrong, and has said why.

    // LOC_PROT, or REM_ACCESS where the memory is the far end's.
    gone,
    inaccessible,  ///< Registered, but the program has unmapped or protected it.
    other_domain,
    out_of_range,
    unmapped,  ///< A bus address that the driver has not mapped for this.
    no_permission,
    other_process,
    connection_denies,

    misaligned,         ///< REM_INV_REQ
    receive_too_small,  ///< REM_INV_REQ, and LOC_LEN for the receive.
    receive_unusable,   ///< REM_OP, and LOC_PROT for the receive.
    retries_exhausted,  ///< RNR_RETRY_EXC

    // RETRY_EXC: on the card, nobody answers.
    other_sender,  ///< The far end is connected to another queue pair.
    never_ready,   ///< The far end has not reached RTR in all that time.
    peer_broken,   ///< The far end is in ERR.
    peer_closed,
    peer_lost,

    interrupted,  ///< Not a request's: a wait whose counter will never change.
};

constexpr bool is_wait(Status status) {
    return status > Status::ok && status < Status::flushed;
}

}  // namespace softdpu::device
