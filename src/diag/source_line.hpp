#pragma once

#include <string>

#include "diag/finding.hpp"

namespace softdpu::diag {

struct SourceLine {
    std::string binary;  ///< Path and offset, which is all there is without debug information.
    std::string function;
    std::string file;
    int line = 0;

    /// "file:line", or else the binary and offset.
    std::string place() const { return line != 0 ? file + ":" + std::to_string(line) : binary; }
    /// Many calls of rdma-core are inline functions, whose lines say nothing to the user.
    bool in_verbs_header() const {
        return file.find("/include/infiniband/") != std::string::npos ||
               file.find("/include/rdma/") != std::string::npos;
    }
};

/// The line of the call that returns to `site`. Slow: it reads the binary's debug information.
SourceLine source_line(Site site);

}  // namespace softdpu::diag
