#include "diag/faults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "base/fork.hpp"
#include "base/text.hpp"
#include "diag/finding.hpp"
#include "diag/options.hpp"
#include "diag/schedule.hpp"

namespace softdpu::diag {
namespace {

constexpr std::array<std::string_view, 11> fault_names{
    "dma",   "rdma",      "comch", "accelerator", "connection",  "frame",
    "alloc", "pci-reset", "entry", "dpa-fatal",   "dpa-watchdog"};

template <class Number>
bool read_setting(std::string_view text, std::string_view name, Number& value) {
    if (!text.starts_with(name)) return false;
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + name.size(), last, value);
    return error == std::errc{} && end == last;
}

FaultPlan parse_fault(std::string_view whole, size_t begin) {
    const std::string_view text = whole.substr(begin);
    const auto refuse = [&](const std::string& why) {
        return Failure(config_invalid,
                       fmt::format("--fault (SOFTDPU_FAULT) has '{}', but {}", whole, why));
    };
    const std::string_view name = text.substr(0, text.find(':'));
    const auto* known = std::find(fault_names.begin(), fault_names.end(), name);
    if (known == fault_names.end())
        throw refuse(fmt::format("the kinds are {}", fmt::join(fault_names, ", ")));
    FaultPlan plan{.kind = static_cast<FaultKind>(known - fault_names.begin())};
    const std::string_view when = text.substr(name.size());
    if (read_setting(when, ":nth=", plan.nth) && plan.nth != 0) return plan;
    if (read_setting(when, ":rate=", plan.rate) && plan.rate >= 0 && plan.rate <= 1) return plan;
    throw refuse(fmt::format("must be {0}:nth=N, from 1, or {0}:rate=P, from 0 to 1", name));
}

PerProcess<std::array<std::atomic<uint64_t>, fault_names.size()>> fault_counts;

}  // namespace

std::vector<FaultPlan> parse_faults(std::string_view text) {
    std::vector<FaultPlan> plans;
    for (const std::string& item : split(text, ", ")) {
        const bool names_side = item.starts_with("host:") || item.starts_with("dpu:");
        const FaultPlan plan = parse_fault(item, names_side ? item.find(':') + 1 : 0);
        if (!names_side || item.starts_with(own_side())) plans.push_back(plan);
    }
    return plans;
}

bool detail::count_towards_fault(FaultKind kind) {
    const auto index = static_cast<size_t>(kind);
    const uint64_t count = ++fault_counts.get()[index];
    const double chance = static_cast<double>(seeded_word(~index, count) >> 11) * 0x1p-53;
    const auto strikes = [&](const FaultPlan& plan) {
        return plan.kind == kind && (plan.nth == count || chance < plan.rate);
    };
    if (std::none_of(options().faults.begin(), options().faults.end(), strikes)) return false;
    report({fault_injected,
            fmt::format("--fault {} strikes at number {}", fault_names[index], count)});
    return true;
}

}  // namespace softdpu::diag
