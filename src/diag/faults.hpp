// Failures that the user has asked for with --fault.
#pragma once

#include <string_view>
#include <vector>

#include "diag/switches.hpp"

namespace softdpu::diag {

/// What is counted, and what becomes of the one that is struck.
enum class FaultKind : uint8_t {
    dma,           ///< A copy fails.
    rdma,          ///< A request on an RDMA connection fails.
    comch,         ///< A Comch send fails.
    accelerator,   ///< An accelerator's task fails.
    connection,    ///< A request on any connection finds it dropped.
    frame,         ///< An Ethernet frame is lost on the wire.
    alloc,         ///< An object, task, buffer or block of device memory cannot be had.
    pci_reset,     ///< An emulated function is reset after a doorbell.
    entry,         ///< Adding or updating a Flow entry fails in its callback.
    dpa_fatal,     ///< A kernel crashes as it begins.
    dpa_watchdog,  ///< A kernel hangs as it begins, until the watchdog makes its context fatal.
};

struct FaultPlan {
    FaultKind kind{};
    uint64_t nth = 0;  ///< Counted from 1 in each process. 0 if `rate` applies.
    double rate = 0;
};

/// Reads a list such as "dma:nth=3,dpu:frame:rate=0.01", and leaves out those for the other side.
/// Throws a `config-invalid` Failure.
std::vector<FaultPlan> parse_faults(std::string_view text);

namespace detail {
bool count_towards_fault(FaultKind kind);
}

/// Counts one event of this kind, and says whether it is to fail. A note tells the user.
inline bool fault_strikes(FaultKind kind) {
    return on(faults) && detail::count_towards_fault(kind);
}

}  // namespace softdpu::diag
