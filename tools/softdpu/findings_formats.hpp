// A judged report, and the forms in which `softdpu findings` prints it.
#pragma once

#include "softdpu/report_file.hpp"

namespace softdpu::cli {

struct JudgedFinding : Reported {
    enum class Standing { harmless, expected, unexpected, denied };
    bool fails() const { return standing >= Standing::unexpected; }

    Standing standing = Standing::harmless;
    size_t count = 1;  ///< Of those that are alike but for their process, time and message.
};

struct Judgement {
    size_t failures() const;

    std::vector<JudgedFinding> findings;
    std::vector<std::string> absent;  ///< Rules that were expected.
};

std::string as_text(const Judgement& judgement);
std::string as_junit(const Judgement& judgement);
std::string as_sarif(const Judgement& judgement);

}  // namespace softdpu::cli
