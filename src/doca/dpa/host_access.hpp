// Host code that touches a DPA heap. The fault's handler may neither allocate nor lock, so it only
// records the access, and the device thread reports it.
#pragma once

#include "diag/finding.hpp"

namespace softdpu::doca {

/// Call it before any access can be recorded.
void watch_host_accesses();

/// Safe in a signal handler. The access then goes ahead, so that one run shows every such mistake.
void record_host_access(uint64_t address, diag::Site instruction);

}  // namespace softdpu::doca
