// Filling and aging Flow's tables.
#include "net/tables.hpp"

#include <algorithm>

#include "base/os.hpp"
#include "row.hpp"

namespace softdpu::bench {

FlowTable::FlowTable(const test::Card& card, test::Pipeline& flow, const Plan& plan,
                     const doca_flow_fwd& forward)
    : flow_(flow), plan_(plan) {
    using namespace test;
    if (!plan.tracked) {
        pipe_ = flow.pipe({.match = five_tuple(any_packet),
                           .monitor = {.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED,
                                       .aging_sec = plan.aging_s},
                           .forward = forward,
                           .capacity = plan.size});
        return;
    }
    flow.start_tracking(card, [&](doca_flow_ct_cfg* config) {
        OK(doca_flow_ct_cfg_set_connections(config, plan.size, 0, 0));
    });
    doca_flow_fwd onward{.type = DOCA_FLOW_FWD_PIPE};
    onward.next_pipe = pipe_ = flow.pipe({.type = DOCA_FLOW_PIPE_CT,
                                          .root = false,
                                          .actions = {.outer = five_tuple(any_packet).outer},
                                          .forward = forward});
    flow.add(flow.pipe({.forward = onward}));
}

void FlowTable::add(const test::Packet& packet) const {
    using namespace test;
    if (!plan_.tracked) {
        const doca_flow_match match = five_tuple(packet);
        OK(doca_flow_pipe_add_entry(0, pipe_, &match, nullptr, nullptr, nullptr, 0, nullptr,
                                    nullptr));
        return;
    }
    constexpr uint32_t flags = both_ways | DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS |
                               DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_ORIGIN |
                               DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_REPLY;
    doca_flow_ct_match match = connection_of(packet);
    doca_flow_ct_actions nat{.resource_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    nat.data = {.l4_port = {1, 2}, .ip4 = {match.ipv4.src_ip, 3}};
    const doca_flow_ct_actions* actions = plan_.translates ? &nat : nullptr;
    doca_flow_pipe_entry* connection = nullptr;
    OK(doca_flow_ct_entry_prepare(queue(), pipe_, flags, &match, 0, nullptr, 0, &connection,
                                  nullptr));
    OK(doca_flow_ct_add_entry(queue(), pipe_, flags, &match, nullptr, actions, actions, 0, 0,
                              plan_.aging_s, nullptr, connection));
}

void FlowTable::fill() const {
    using namespace test;
    for (Packet packet{1}; packet.source <= plan_.size; ++packet.source) {
        add(packet);
        if (packet.source % 64 != 0 && packet.source != plan_.size) continue;
        OK(doca_flow_entries_process(flow_.port, queue(), 0, 0));
        Pipeline::operations.clear();
    }
}

namespace {

constexpr uint32_t a_million = 1'000'000;

struct TableBench {
    explicit TableBench(const FlowTable::Plan& plan)
        : table(card, flow, plan, {DOCA_FLOW_FWD_DROP}) {}

    test::Card card{0};
    test::Pipeline flow{card};
    FlowTable table;
};

double adding_rate(bool tracked) {
    const TableBench bench({.tracked = tracked, .size = a_million});
    const Time start = Clock::now();
    bench.table.fill();
    return a_million / std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

double bytes_per_connection(bool translates) {
    const auto resident = [] {
        return 1024 * figure_in(read_file("/proc/self/status"), R"(VmRSS:\s*(\d+))");
    };
    const TableBench bench({.tracked = true, .size = a_million, .translates = translates});
    const double before = resident();
    bench.table.fill();
    return (resident() - before) / a_million;
}

constexpr uint64_t aging_quota_us = 20;

template <class Call>
double percentile_99_of(Call call) {
    std::vector<double> times(2000);
    for (double& time : times) {
        const Time start = Clock::now();
        call();
        time = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[times.size() * 99 / 100];
}

/// None of the 200,000 flows is due.
double aging_call_time(bool tracked) {
    const TableBench bench({.tracked = tracked, .size = 200'000, .aging_s = 3600});
    bench.table.fill();
    return percentile_99_of(
        [&] { doca_flow_aging_handle(bench.flow.port, bench.table.queue(), aging_quota_us, 0); });
}

/// It suffers the same interrupts as an aging call.
double spinning_time() {
    return percentile_99_of([] {
        const Time end = Clock::now() + std::chrono::microseconds(aging_quota_us);
        while (Clock::now() < end) continue;
    });
}

const Rows table_rows([] {
    const Measure budget{"the budget", [] { return 400.0; }};
    const Measure quota{"spinning for its quota", spinning_time};
    return std::vector<Row>{
        {"M/s",
         {"Flow, adding a million connections", [] { return adding_rate(true); }},
         {"a basic pipe's entries", [] { return adding_rate(false); }},
         {.at_least = 0.5}},
        {"bytes",
         {"Flow, memory for a connection", [] { return bytes_per_connection(false); }},
         budget,
         {.at_most = 1}},
        {"bytes",
         {"Flow, memory for a connection with NAT", [] { return bytes_per_connection(true); }},
         budget,
         {.at_most = 1}},
        {"µs",
         {"Flow, an aging call among entries", [] { return aging_call_time(false); }},
         quota,
         {.at_most = 1.5}},
        {"µs",
         {"Flow, an aging call among connections", [] { return aging_call_time(true); }},
         quota,
         {.at_most = 1.5}}};
});

}  // namespace
}  // namespace softdpu::bench
