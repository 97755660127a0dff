// What `softdpu pair` was asked for, and which of its two programs each option is for.
#pragma once

#include "base/subprocess.hpp"
#include "softdpu/environment.hpp"

namespace softdpu::cli {

struct PairProgram {
    Command command;
    Variables variables;  ///< Those that the other program does not share.
};

struct PairOptions {
    PairProgram dpu;
    PairProgram host;
    std::string lab;  ///< If empty, a fresh one that is removed afterwards.
    double timeout_seconds = 60;
    std::string ready_text;     ///< If set, the host starts once the DPU program has printed this.
    std::string debugged_side;  ///< If set, that side runs under gdb.
    bool stop_dpu = false;      ///< Interrupt the DPU program when the host program has ended.
};

/// Variables and their values, in the order of the options that set them.
using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Gives each assignment to the program that the SOFTDPU_SIDE before it names, or else the first
/// one after it. With no side at all, captures are for both programs and the rest for the host's.
void share_out(const Assignments& assignments, PairOptions& options);

}  // namespace softdpu::cli
