// The rules, as users look them up.
#pragma once

#include <string>

#include "diag/rules/rule.hpp"

namespace softdpu::cli {

/// Null if there is none.
const diag::Rule* find_rule(std::string_view id);
/// Throws if there is none, and suggests the nearest.
const diag::Rule& rule_named(const std::string& id);

/// Lists all rules if `id` is empty.
void explain_rule(const std::string& id);
/// This is docs/rules.md.
void print_rules_page();

}  // namespace softdpu::cli
