#include "doca/telemetry_exporter/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>
#include <cstring>

namespace softdpu::doca::telemetry {

uint64_t timestamp_now() {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string json_number(double value) {
    if (std::isnan(value)) return "\"NaN\"";
    if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    return fmt::format("{}", value);
}

std::string json_number(float value) {
    return std::isfinite(value) ? fmt::format("{}", value) : json_number(double{value});
}

std::string json_hex(std::span<const std::byte> bytes) {
    const std::span numbers(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    return fmt::format("\"{:02x}\"", fmt::join(numbers, ""));
}

const char* hand_over(const std::string& text) {
    const char* copy = strdup(text.c_str());
    if (copy == nullptr) throw std::bad_alloc();
    return copy;
}

}  // namespace softdpu::doca::telemetry
