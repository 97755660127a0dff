// The file behind --suppress. Each line is a rule, or *, and then a pattern for a source path.
#pragma once

#include <string>
#include <vector>

#include "diag/source_line.hpp"

namespace softdpu::diag {

class Suppressions {
public:
    /// Throws a `config-invalid` Failure.
    static Suppressions from_environment();

    bool cover(const Rule& rule, const SourceLine& where) const;

private:
    struct Line {
        std::string rule;
        std::string pattern;
    };
    std::vector<Line> lines_;
};

}  // namespace softdpu::diag
