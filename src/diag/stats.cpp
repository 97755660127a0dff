#include "diag/stats.hpp"

#include <fmt/format.h>

#include <array>

#include "base/fork.hpp"
#include "diag/json_lines.hpp"
#include "diag/options.hpp"

namespace softdpu::diag::stats {
namespace {

constexpr std::array count_names{"tasks",        "requests",      "bytes",
                                 "doorbells",    "dpa_rpcs",      "dpa_activations",
                                 "window_reads", "window_writes", "dpa_peak_stack"};
static_assert(count_names.size() == dpa_peak_stack + 1);

PerProcess<std::array<std::atomic<uint64_t>, count_names.size()>> totals;

}  // namespace

void detail::add(Count count, uint64_t amount) {
    totals.get()[count].fetch_add(amount, std::memory_order_relaxed);
}

void raise_to(Count count, uint64_t value) {
    std::atomic<uint64_t>& total = totals.get()[count];
    for (uint64_t seen = total; seen < value && !total.compare_exchange_weak(seen, value);)
        continue;
}

uint64_t value_of(Count count) {
    return totals.get()[count].load(std::memory_order_relaxed);
}

void write() {
    if (totals.find() == nullptr) return;
    std::string fields;
    for (size_t count = 0; count < count_names.size(); ++count)
        fields +=
            fmt::format(R"("{}":{},)", count_names[count], value_of(static_cast<Count>(count)));
    fields +=
        fmt::format(R"("window_accesses":{})", value_of(window_reads) + value_of(window_writes));
    append_json_line(options().stats_path, fields);
}

}  // namespace softdpu::diag::stats
