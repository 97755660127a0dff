#pragma once

#include <string>
#include <string_view>

namespace softdpu::diag {

/// Whether `text` needs nothing but quotation marks to be a JSON string.
bool is_plain_json(std::string_view text);

/// `text` as a JSON string, whatever bytes it holds.
std::string json_quoted(std::string_view text);

/// `text` with U+FFFD in place of whatever is not UTF-8.
std::string valid_utf8(std::string_view text);

}  // namespace softdpu::diag
