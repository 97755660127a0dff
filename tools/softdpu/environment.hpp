// The variables that make a program build against SoftDPU and run on it.
#pragma once

#include <map>
#include <string>

namespace softdpu::cli {

using Variables = std::map<std::string, std::string>;

/// `chosen` with the search paths added. Options that were not given keep their inherited values.
/// The result is also put in this process's environment, and checked.
Variables enter_environment(Variables chosen);

/// Text for `eval` in a POSIX shell.
std::string as_shell_commands(const Variables& variables);

}  // namespace softdpu::cli
