// The files of --report and --stats, to which any number of processes add.
#pragma once

#include <string>
#include <string_view>

namespace softdpu::diag {

/// Adds one object: `fields`, and then this process's `pid`, `side`, `program`, and the `time`.
/// A failure is told on stderr.
void append_json_line(const std::string& path, std::string_view fields);

}  // namespace softdpu::diag
