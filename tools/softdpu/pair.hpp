// Running a DPU program and a host program together, in a lab of their own.
#pragma once

#include "base/subprocess.hpp"

namespace softdpu::cli {

struct PairOptions {
    Command dpu;
    Command host;
    double timeout_seconds = 60;
    std::string ready_text;  ///< If set, the host starts once the DPU program has printed this.
    bool stop_dpu = false;   ///< Interrupt the DPU program when the host program has ended.
};

/// 0 if both succeed, 124 if time ran out, and otherwise the status of the first to fail.
int run_pair(const PairOptions& options);

}  // namespace softdpu::cli
