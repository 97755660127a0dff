#include "softdpu/rules.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/text.hpp"

namespace softdpu::cli {
namespace {

std::string as_markdown(std::string_view text) {
    std::string escaped;
    bool in_code = false;
    char last = ' ';
    for (const char letter : text) {
        in_code = in_code != (letter == '`');
        const bool opens_emphasis = letter == '_' && (last == ' ' || last == '_');
        if (!in_code && (opens_emphasis || letter == '*' || letter == '<')) escaped += '\\';
        escaped += last = letter;
    }
    return escaped;
}

}  // namespace

const diag::Rule* find_rule(std::string_view id) {
    for (const diag::Rule* rule : diag::all_rules()) {
        if (rule->id == id) return rule;
    }
    return nullptr;
}

const diag::Rule& rule_named(const std::string& id) {
    if (const diag::Rule* rule = find_rule(id)) return *rule;
    std::vector<std::string> known;
    for (const diag::Rule* rule : diag::all_rules()) known.emplace_back(rule->id);
    throw std::runtime_error(
        fmt::format("there is no rule '{}'; the nearest is '{}'", id, nearest(id, known)));
}

void explain_rule(const std::string& id) {
    if (!id.empty()) {
        const diag::Rule& rule = rule_named(id);
        return fmt::print("{} ({})\n  cause:    {}\n  hardware: {}\n  fix:      {}\n", rule.id,
                          to_string(rule.severity), rule.cause, rule.hardware, rule.fix);
    }
    for (const diag::Rule* rule : diag::all_rules())
        fmt::print("{:<24} {:<8} {}\n", rule->id, to_string(rule->severity), rule->cause);
}

void print_rules_page() {
    fmt::print(R"(# Rules

A *rule* names one kind of mistake, and a *finding* is SoftDPU's report that a program has made it.
A finding is a note, a warning or an error. Only the last two fail `--check strict`. Each rule has a
usual severity, though a doubtful case may get a milder one. "On the card" is what we believe that
NVIDIA's hardware does. [Debugging](debugging.md) says how to act on findings.

`softdpu explain --markdown` writes this page from the rules' declarations.
)");
    for (const diag::Family& family : diag::families()) {
        fmt::print("\n## {}\n", family.title);
        for (const diag::Rule* rule : family.rules) {
            fmt::print("\n### {}\n\n- **Cause ({}):** {}\n- **On the card:** {}\n- **Fix:** {}\n",
                       rule->id, to_string(rule->severity), as_markdown(rule->cause),
                       as_markdown(rule->hardware), as_markdown(rule->fix));
        }
    }
}

}  // namespace softdpu::cli
