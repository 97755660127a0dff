// A rule names one kind of mistake. Scripts depend on the IDs, so one is never renamed.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace softdpu::diag {

enum class Severity { note, warning, error };

constexpr std::string_view to_string(Severity severity) {
    if (severity == Severity::note) return "note";
    return severity == Severity::warning ? "warning" : "error";
}

struct Rule {
    std::string_view id;
    Severity severity;
    std::string_view cause;
    std::string_view hardware;
    std::string_view fix;
};

struct Family {
    std::string_view title;
    std::span<const Rule* const> rules;
};

std::span<const Family> families();
/// The rules of every family.
std::vector<const Rule*> all_rules();

}  // namespace softdpu::diag
