#include "diag/options.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/os.hpp"
#include "diag/finding.hpp"

namespace softdpu::diag {

uint32_t switches = checks;

namespace {

uint32_t schedule_switches(const std::string& name) {
    if (name.empty() || name == "eager") return 0;
    if (name == "late") return delays | lateness;
    if (name == "random") return delays;
    throw Failure(
        config_invalid,
        fmt::format("--schedule (SOFTDPU_SCHEDULE) is '{}', but must be eager, late or random",
                    name));
}

uint64_t parse_seed(const std::string& text) {
    uint64_t seed = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (text.empty() || (error == std::errc{} && *end == '\0')) return seed;
    throw Failure(config_invalid,
                  fmt::format("--seed (SOFTDPU_SEED) is '{}', but must be a whole number", text));
}

[[gnu::constructor(103)]] void set_switches() {
    switches = options().switches;
}

}  // namespace

Options Options::from_environment() {
    Options result;
    const std::string check = environment("SOFTDPU_CHECK");
    if (check == "off") result.switches = 0;
    if (check == "strict") result.switches |= strict_checks;
    result.switches |= schedule_switches(environment("SOFTDPU_SCHEDULE"));
    result.seed = parse_seed(environment("SOFTDPU_SEED"));
    result.faults = parse_faults(environment("SOFTDPU_FAULT"));
    if (!result.faults.empty()) result.switches |= Switch::faults;
    result.trace_path = environment("SOFTDPU_TRACE");
    if (!result.trace_path.empty()) result.switches |= tracing;
    result.stats_path = environment("SOFTDPU_STATS");
    // It is the checks that see a kernel's accesses. Under --check off they then run in silence.
    if (!result.stats_path.empty()) result.switches |= counting | checks;
    return result;
}

std::string_view own_side() {
    return environment("SOFTDPU_SIDE") == "dpu" ? "dpu" : "host";
}

const Options& options() {
    static const Options* const loaded = [] {
        try {
            return new Options(Options::from_environment());
        } catch (const Failure&) {
            return new Options;
        }
    }();
    return *loaded;
}

}  // namespace softdpu::diag
