// The verbs that only print.
#pragma once

#include <string>

namespace softdpu::cli {

void print_devices(bool as_json);
/// Lists all rules if `rule` is empty.
void explain_rule(const std::string& rule);

}  // namespace softdpu::cli
