// `softdpu findings`.
#pragma once

#include <string>
#include <vector>

namespace softdpu::cli {

struct FindingsOptions {
    std::string format = "text";
    std::vector<std::string> expected;
    std::vector<std::string> denied;
    std::vector<std::string> reports;
};

/// Prints the summary, and returns the exit status.
int judge_findings(const FindingsOptions& options);

}  // namespace softdpu::cli
