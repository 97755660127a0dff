#include <algorithm>

#include "diag/rules/device_code.hpp"
#include "diag/rules/dpa.hpp"
#include "diag/rules/general.hpp"
#include "diag/rules/gpu.hpp"
#include "diag/rules/memory.hpp"
#include "diag/rules/net.hpp"
#include "diag/rules/pcc.hpp"
#include "diag/rules/pci.hpp"
#include "diag/rules/setup.hpp"
#include "diag/rules/telemetry.hpp"
#include "diag/rules/verbs.hpp"

namespace softdpu::diag {
namespace {

template <size_t... sizes>
constexpr auto joined(const std::array<const Rule*, sizes>&... lists) {
    std::array<const Rule*, (sizes + ...)> all{};
    auto* next = all.data();
    ((next = std::ranges::copy(lists, next).out), ...);
    return all;
}

}  // namespace

std::span<const Rule* const> all_rules() {
    static constexpr auto all =
        joined(general_rules, memory_rules, setup_rules, device_code_rules, dpa_rules, net_rules,
               gpu_rules, pci_rules, pcc_rules, telemetry_rules, verbs_rules);
    return all;
}

}  // namespace softdpu::diag
