// The verdict of --check strict: whether any finding still counts against this process.
#pragma once

#include <sys/types.h>

#include <string>

namespace softdpu::diag {

inline constexpr int strict_exit_status = 86;

/// A warning or error begins or ceases to count.
void count_against_verdict(int change);

/// What the process is to exit with, in place of `status`. Safe in a signal handler.
int judged_exit_status(int status);

/// A signal leaves no status to change. So while this variable names a path, a process that would
/// fail keeps a file at that path, with "." and its pid added.
inline constexpr const char* verdict_variable = "SOFTDPU_VERDICT";

inline std::string verdict_file(const std::string& path, pid_t process) {
    return path + "." + std::to_string(process);
}

}  // namespace softdpu::diag
