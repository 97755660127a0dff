// Values as the exporter's formats spell them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace softdpu::doca::telemetry {

/// Microseconds since 1970.
uint64_t timestamp_now();

/// JSON has no number for these, so they become the strings "NaN", "Infinity" and "-Infinity".
std::string json_number(double value);
std::string json_number(float value);
/// Two hexadecimal digits for each byte, in quotation marks.
std::string json_hex(std::span<const std::byte> bytes);

/// A copy that the program frees.
const char* hand_over(const std::string& text);

}  // namespace softdpu::doca::telemetry
