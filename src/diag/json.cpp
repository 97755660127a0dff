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

}  // namespace softdpu::diag
