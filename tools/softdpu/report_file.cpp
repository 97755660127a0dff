#include "softdpu/report_file.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"

namespace softdpu::cli {
namespace {

using nlohmann::json;

template <class Value>
void take_field(const json& object, const char* name, Value& value, bool required = false) {
    const auto field = object.find(name);
    if (field == object.end() && !required) return;
    if (field == object.end()) throw std::runtime_error(fmt::format("it has no \"{}\"", name));
    const json like = value;
    if (field->type_name() != std::string_view(like.type_name()) || field->is_number_float())
        throw std::runtime_error(fmt::format("its \"{}\" is not a {}{}", name,
                                             like.is_number() ? "whole " : "", like.type_name()));
    field->get_to(value);
}

Reported parse_finding(const std::string& line) {
    const json object = json::parse(line, nullptr, false);
    if (!object.is_object())
        throw std::runtime_error(
            "it is not one whole JSON object; was the file cut short, reformatted or re-encoded?");
    Reported finding;
    std::string severity;
    take_field(object, "rule", finding.rule, true);
    take_field(object, "severity", severity, true);
    take_field(object, "message", finding.message);
    take_field(object, "file", finding.file);
    take_field(object, "line", finding.line);
    take_field(object, "pid", finding.pid);
    take_field(object, "side", finding.side);
    take_field(object, "program", finding.program);
    take_field(object, "time", finding.time);
    take_field(object, "ended", finding.ended);
    for (const auto known :
         {diag::Severity::note, diag::Severity::warning, diag::Severity::error}) {
        finding.severity = known;
        if (to_string(known) == severity) return finding;
    }
    throw std::runtime_error("its \"severity\" is not note, warning or error");
}

}  // namespace

std::vector<Reported> read_report(const std::string& path) {
    std::vector<Reported> findings;
    std::map<std::tuple<int64_t, std::string, std::string, int64_t>, std::vector<size_t>> standing;
    std::istringstream text(read_text_file(path));
    size_t number = 1;
    for (std::string line; std::getline(text, line); ++number) {
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        Reported finding;
        try {
            finding = parse_finding(line);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("{}:{}: this line is no finding: {}", path, number, error.what()));
        }
        auto& here = standing[{finding.pid, finding.rule, finding.file, finding.line}];
        if (finding.ended && !here.empty()) {
            findings[here.back()].ended = true;
            here.pop_back();
            continue;
        }
        if (finding.severity != diag::Severity::note) here.push_back(findings.size());
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace softdpu::cli
