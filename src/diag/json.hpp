#pragma once

#include <string>
#include <string_view>

namespace softdpu::diag {

/// `text` as a JSON string, whatever bytes it holds.
std::string json_quoted(std::string_view text);

}  // namespace softdpu::diag
