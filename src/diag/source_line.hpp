#pragma once

#include <string>

#include "diag/finding.hpp"

namespace softdpu::diag {

struct SourceLine {
    std::string binary;  ///< Path and offset, which is all there is without debug information.
    std::string function;
    std::string file;
    int line = 0;
};

/// The line of the call that returns to `site`. Slow: it reads the binary's debug information.
SourceLine source_line(Site site);

}  // namespace softdpu::diag
