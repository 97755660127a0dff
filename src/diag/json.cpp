#include "diag/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace softdpu::diag {

bool is_plain_json(std::string_view text) {
    return std::ranges::all_of(text, [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    });
}

std::string json_quoted(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
    if (is_plain_json(text)) return std::string(text);
    return nlohmann::json::parse(json_quoted(text)).get<std::string>();
}

}  // namespace softdpu::diag
