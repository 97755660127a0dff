// The variables that choose checks, schedule, faults, trace and counts.
#pragma once

#include <string>
#include <vector>

#include "diag/faults.hpp"

namespace softdpu::diag {

struct Options {
    /// Throws a `config-invalid` Failure.
    static Options from_environment();

    uint32_t switches = checks;
    uint64_t seed = 0;
    std::vector<FaultPlan> faults;
    std::string trace_path;
    std::string stats_path;
};

/// As they were when the library loaded; the defaults if they were invalid, in which case the
/// program's first look at a device fails.
const Options& options();

/// "host" or "dpu".
std::string_view own_side();

}  // namespace softdpu::diag
