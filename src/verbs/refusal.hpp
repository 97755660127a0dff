// How a command fails: with the kernel's errno, and a finding that names the program's line.
#pragma once

#include <fmt/format.h>

#include <cerrno>

#include "diag/finding.hpp"

namespace softdpu::verbs {

class Refusal : public diag::Failure {
public:
    Refusal(int error, const diag::Rule& rule, const std::string& message,
            diag::Subject subject = {}, const char* fix = "")
        : Failure(rule, message, subject, fix), error_(error) {}
    int error() const { return error_; }

private:
    int error_;
};

/// An errno that is routine, and needs no finding.
struct QuietRefusal {
    int error;
};

[[noreturn]] void refuse_argument(const std::string& message, diag::Subject subject = {});
[[noreturn]] void refuse_unsupported(const std::string& what);
/// Refuses a value outside the bounds. `name` is the program's for it.
void check_range(uint64_t value, uint64_t least, uint64_t most, const char* name,
                 diag::Subject subject = {});

/// Runs a command and returns its result or minus an errno. Findings name `function`, unless the
/// command puts a better name in `current_call`.
long run_command(const char* function, const std::function<long()>& command);

}  // namespace softdpu::verbs
