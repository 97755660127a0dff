#pragma once

#include "device/transport/verbs_bridge.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

inline const device::VerbsBridge& require_verbs() {
    if (device::verbs_bridge != nullptr) return *device::verbs_bridge;
    throw Violation(diag::unsupported, DOCA_ERROR_NOT_SUPPORTED,
                    "libibverbs does not see SoftDPU's devices in this process", {},
                    "run the program with --verbs");
}

}  // namespace softdpu::doca
