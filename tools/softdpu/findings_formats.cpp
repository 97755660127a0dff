#include "softdpu/findings_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "softdpu/rules.hpp"

namespace softdpu::cli {
namespace {

using Standing = JudgedFinding::Standing;

/// CI services look for a file from the top of the checkout, which is where this usually runs.
std::string from_here(const std::string& file) {
    const std::string relative =
        std::filesystem::path(file).lexically_relative(std::filesystem::current_path());
    return relative.empty() || relative.starts_with("../") ? file : relative;
}

std::string place_of(const Reported& finding) {
    const std::string file = printable(from_here(finding.file));
    return finding.line > 0 ? fmt::format("{}:{}", file, finding.line) : file;
}

std::string describe(const JudgedFinding& finding) {
    std::string remark = finding.ended ? " (ended by itself)" : "";
    if (finding.standing == Standing::expected) remark += " (expected)";
    if (finding.standing == Standing::denied) remark += " (denied)";
    std::string text = fmt::format("{} {}{}: {}\n", to_string(finding.severity),
                                   printable(finding.rule), remark, printable(finding.message));
    if (!finding.file.empty()) text += fmt::format("  at:       {}\n", place_of(finding));
    if (!finding.program.empty())
        text += printable(fmt::format("  program:  {}, {} side, {}", finding.program, finding.side,
                                      finding.time)) +
                '\n';
    if (finding.count > 1) text += fmt::format("  reported: {} times\n", finding.count);
    if (const diag::Rule* rule = find_rule(finding.rule); rule != nullptr && finding.fails())
        text += fmt::format("  fix:      {}\n", rule->fix);
    return text;
}

std::string absence_of(const std::string& rule) {
    return fmt::format("{} was expected, but is not in the report", printable(rule));
}

std::string as_uri(const std::string& path) {
    std::string uri = path.starts_with('/') ? "file://" : "";
    for (const unsigned char letter : path) {
        const bool plain =
            std::isalnum(letter) != 0 ||
            std::string_view("/-._~").find(static_cast<char>(letter)) != std::string::npos;
        uri += fmt::format(fmt::runtime(plain ? "{:c}" : "%{:02X}"), letter);
    }
    return uri;
}

nlohmann::ordered_json sarif_result(const JudgedFinding& finding) {
    std::string_view level = finding.ended ? "note" : to_string(finding.severity);
    if (finding.standing == Standing::denied) level = "error";
    nlohmann::ordered_json result{
        {"ruleId", finding.rule},
        {"level", level},
        {"message", {{"text", finding.message}}},
        {"occurrenceCount", finding.count},
        {"properties",
         {{"side", finding.side}, {"program", finding.program}, {"time", finding.time}}}};
    if (!finding.file.empty()) {
        auto& place = result["locations"][0]["physicalLocation"];
        place["artifactLocation"]["uri"] = as_uri(from_here(finding.file));
        if (finding.line > 0) place["region"]["startLine"] = finding.line;
    }
    if (finding.standing == Standing::expected)
        result["suppressions"][0] = {{"kind", "external"}, {"justification", "--expect"}};
    return result;
}

}  // namespace

size_t Judgement::failures() const {
    return absent.size() + std::ranges::count_if(findings, &JudgedFinding::fails);
}

std::string as_text(const Judgement& judgement) {
    std::string text;
    std::array<size_t, 3> counts{};
    for (const JudgedFinding& finding : judgement.findings) {
        text += describe(finding);
        counts.at(static_cast<size_t>(finding.ended ? diag::Severity::note : finding.severity)) +=
            finding.count;
    }
    for (const std::string& rule : judgement.absent) text += absence_of(rule) + '\n';
    return text + fmt::format("{} (errors {}, warnings {}, notes {})\n",
                              judgement.failures() == 0 ? "passed" : "FAILED", counts[2], counts[1],
                              counts[0]);
}

std::string as_junit(const Judgement& judgement) {
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
    const auto add_case = [&](const std::string& group, const std::string& name) {
        pugi::xml_node test = suite.append_child("testcase");
        test.append_attribute("classname") = printable(group).c_str();
        test.append_attribute("name") = printable(name).c_str();
        return test;
    };
    const auto add_failure = [](pugi::xml_node test, const std::string& message) {
        pugi::xml_node failure = test.append_child("failure");
        failure.append_attribute("message") = printable(message).c_str();
        return failure;
    };
    for (const JudgedFinding& finding : judgement.findings) {
        pugi::xml_node test =
            add_case(finding.program.empty() ? "softdpu"
                                             : fmt::format("{}.{}", finding.side, finding.program),
                     finding.rule + (finding.file.empty() ? "" : " at " + place_of(finding)));
        if (!finding.file.empty())
            test.append_attribute("file") = printable(from_here(finding.file)).c_str();
        (finding.fails() ? add_failure(test, finding.message) : test.append_child("system-out"))
            .text() = describe(finding).c_str();
    }
    for (const std::string& rule : judgement.absent)
        add_failure(add_case("softdpu", rule), absence_of(rule));
    // Some services take a file without tests for a failure.
    if (suite.first_child().empty()) add_case("softdpu", "no findings");
    suite.append_attribute("name") = "softdpu";
    suite.append_attribute("tests") = std::distance(suite.begin(), suite.end());
    suite.append_attribute("failures") = judgement.failures();
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

std::string as_sarif(const Judgement& judgement) {
    using nlohmann::ordered_json;
    ordered_json results = ordered_json::array();
    std::set<std::string> named(judgement.absent.begin(), judgement.absent.end());
    for (const JudgedFinding& finding : judgement.findings) {
        results.push_back(sarif_result(finding));
        named.insert(finding.rule);
    }
    for (const std::string& rule : judgement.absent)
        results.push_back(
            {{"ruleId", rule}, {"level", "error"}, {"message", {{"text", absence_of(rule)}}}});
    ordered_json rules = ordered_json::array();
    for (const std::string& id : named) {
        ordered_json& entry = rules.emplace_back(ordered_json{{"id", id}});
        const diag::Rule* rule = find_rule(id);
        if (rule == nullptr) continue;
        entry["shortDescription"]["text"] = rule->cause;
        entry["help"]["text"] = fmt::format("On the card: {}. Fix: {}.", rule->hardware, rule->fix);
    }
    ordered_json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                     {"version", "2.1.0"}};
    log["runs"][0]["tool"]["driver"] = {
        {"name", "SoftDPU"}, {"version", SOFTDPU_VERSION}, {"rules", rules}};
    log["runs"][0]["results"] = results;
    return log.dump(2) + '\n';
}

}  // namespace softdpu::cli
