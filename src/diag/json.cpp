#include "diag/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace softdpu::diag {

std::string json_quoted(std::string_view text) {
    // A trace quotes several names for each event, and nearly all of them are plain.
    const auto plain = [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (std::all_of(text.begin(), text.end(), plain)) return '"' + std::string(text) + '"';
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace softdpu::diag
