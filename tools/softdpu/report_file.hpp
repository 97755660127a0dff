// Reading what --report wrote.
#pragma once

#include <string>
#include <vector>

#include "diag/rules/rule.hpp"

namespace softdpu::cli {

struct Reported {
    std::string rule;
    diag::Severity severity = diag::Severity::note;
    std::string message;
    std::string file;
    int64_t line = 0;
    int64_t pid = 0;
    // The reports of earlier releases lack these three.
    std::string side;
    std::string program;
    std::string time;
    bool ended = false;  ///< It was about a wait, which then ended by itself.
};

/// The notes that end waits are folded into the findings that they end. Throws, naming the line, if
/// the file is damaged.
std::vector<Reported> read_report(const std::string& path);

}  // namespace softdpu::cli
