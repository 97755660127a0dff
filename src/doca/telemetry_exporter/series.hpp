#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace softdpu::doca::telemetry {

using Labels = std::map<std::string, std::string>;

/// One metric with one value for each of its labels.
struct Series {
    enum class Kind { counter, gauge, histogram };

    Kind kind = Kind::counter;
    std::string name;
    Labels labels;
    uint64_t timestamp = 0;
    uint64_t whole = 0;  ///< A counter's value, or how many a histogram has observed.
    double real = 0;     ///< A gauge's value, or the sum of what a histogram has observed.
    std::vector<double> bounds{};
    std::vector<uint64_t> counts{};  ///< For each bound, of the values up to it.
};

constexpr const char* to_string(Series::Kind kind) {
    if (kind == Series::Kind::counter) return "counter";
    return kind == Series::Kind::gauge ? "gauge" : "histogram";
}

}  // namespace softdpu::doca::telemetry
