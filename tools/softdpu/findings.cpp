#include "softdpu/findings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/os.hpp"
#include "diag/verdict.hpp"
#include "softdpu/findings_formats.hpp"
#include "softdpu/rules.hpp"

namespace softdpu::cli {
namespace {

std::vector<JudgedFinding> read_and_merge(const std::vector<std::string>& reports) {
    std::vector<JudgedFinding> merged;
    using Likeness = std::tuple<std::string, diag::Severity, bool, std::string, int64_t,
                                std::string, std::string>;
    std::map<Likeness, size_t> places;
    for (const std::string& path : reports) {
        for (Reported& finding : read_report(path)) {
            const auto [place, is_new] =
                places.try_emplace({finding.rule, finding.severity, finding.ended, finding.file,
                                    finding.line, finding.side, finding.program},
                                   merged.size());
            if (is_new) {
                merged.push_back({std::move(finding)});
            } else {
                ++merged[place->second].count;
            }
        }
    }
    return merged;
}

Judgement judge(const FindingsOptions& options) {
    const std::set<std::string> expected(options.expected.begin(), options.expected.end());
    const std::set<std::string> denied(options.denied.begin(), options.denied.end());
    Judgement judgement{read_and_merge(options.reports)};
    std::set<std::string> seen;
    for (JudgedFinding& finding : judgement.findings) {
        seen.insert(finding.rule);
        if (denied.contains(finding.rule)) {
            finding.standing = JudgedFinding::Standing::denied;
        } else if (expected.contains(finding.rule)) {
            finding.standing = JudgedFinding::Standing::expected;
        } else if (finding.severity != diag::Severity::note && !finding.ended) {
            finding.standing = JudgedFinding::Standing::unexpected;
        }
    }
    // A misspelt rule would never be found. The report may come from a later release, with more.
    for (const std::string& rule : denied) {
        if (!seen.contains(rule)) rule_named(rule);
        if (expected.contains(rule))
            throw std::runtime_error(
                fmt::format("the rule '{}' is both expected and denied", rule));
    }
    for (const std::string& rule : expected) {
        if (!seen.contains(rule)) judgement.absent.emplace_back(rule_named(rule).id);
    }
    return judgement;
}

}  // namespace

int judge_findings(const FindingsOptions& options) {
    const Judgement judgement = judge(options);
    auto* print = as_text;
    if (options.format == "junit") print = as_junit;
    if (options.format == "sarif") print = as_sarif;
    if (!write_all(STDOUT_FILENO, print(judgement))) throw_errno("write the summary");
    return judgement.failures() == 0 ? 0 : diag::strict_exit_status;
}

}  // namespace softdpu::cli
