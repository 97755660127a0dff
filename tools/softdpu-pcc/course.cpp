#include "softdpu-pcc/course.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace softdpu::cli {

namespace link = device::link;

Course::Course(const link::History& history, Period period)
    : settings(history.settings), flows_left_out(history.flows_left_out) {
    std::vector<uint32_t> samples;
    for (uint32_t sample = 0; sample <= history.last; ++sample) {
        const double time = static_cast<double>(history.time_of(sample) - history.begin) / 1e6;
        if (time < period.from || time > period.to || (!times.empty() && time <= times.back()))
            continue;
        samples.push_back(sample);
        times.push_back(time);
    }
    if (samples.size() < 2 || history.flow_count == 0) {
        throw std::runtime_error(
            fmt::format("the link has no traffic to show; its history covers {} µs",
                        (history.end - history.begin) / 1'000'000));
    }
    // Per picosecond, over each interval.
    const auto means = [&](const auto& totals, auto member, double factor) {
        std::vector<double> all;
        for (size_t i = 1; i < samples.size(); ++i) {
            all.push_back((totals[samples[i]].*member - totals[samples[i - 1]].*member) * factor /
                          (1e6 * (times[i] - times[i - 1])));
        }
        return all;
    };
    const auto change = [&](const auto& totals, auto member) {
        return totals[samples.back()].*member - totals[samples.front()].*member;
    };

    using FlowTotals = link::Model::FlowTotals;
    using QueueTotals = link::Model::QueueTotals;
    for (const auto& track : std::span(history.flows).first(history.flow_count)) {
        flows.push_back({track.number, track.pid, track.queue_number, link::port_name(track.from),
                         link::port_name(track.to), means(track.totals, &FlowTotals::rate, 1),
                         means(track.totals, &FlowTotals::bytes, 8000),
                         static_cast<uint64_t>(change(track.totals, &FlowTotals::bytes))});
    }
    for (const auto& track : std::span(history.queues).first(history.queue_count)) {
        queues.push_back({link::port_name(track.port), means(track.totals, &QueueTotals::depth, 1),
                          change(track.totals, &QueueTotals::depth) / (1e6 * microseconds()),
                          change(track.totals, &QueueTotals::busy) / (1e6 * microseconds())});
    }
}

double Course::fairness() const {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const Flow& flow : flows) {
        if (flow.bytes < link::Model::burst_bytes) continue;
        ++count;
        sum += gigabits(flow);
        squares += gigabits(flow) * gigabits(flow);
    }
    return count != 0 ? sum * sum / (count * squares) : 1;
}

std::string Course::as_text() const {
    std::string text = fmt::format("A modelled link of {} Gb/s, from {:.0f} to {:.0f} virtual µs\n",
                                   settings.gigabits, times.front(), times.back());
    for (const Flow& flow : flows) {
        text += fmt::format("flow {}: {} to {}, process {}: {} bytes, {:.1f} Gb/s\n", flow.number,
                            flow.from, flow.to, flow.pid, flow.bytes, gigabits(flow));
    }
    if (flows_left_out != 0)
        text += fmt::format("{} more flows were not recorded\n", flows_left_out);
    for (const Queue& queue : queues) {
        text += fmt::format("queue of {}: {:.1f}% used, mean depth {:.0f} of {} bytes\n",
                            queue.port, 100 * queue.used, queue.mean_depth, settings.buffer_bytes);
    }
    return text + fmt::format("fairness: {:.3f}\n", fairness());
}

std::string Course::as_json() const {
    nlohmann::ordered_json all{{"from_us", times.front()},
                               {"to_us", times.back()},
                               {"fairness", fairness()},
                               {"flows_left_out", flows_left_out}};
    for (const lab::LinkKey& key : lab::link_keys) all["settings"][key.name] = settings.*key.field;
    for (const Flow& flow : flows) {
        all["flows"].push_back({{"flow", flow.number},
                                {"pid", flow.pid},
                                {"queue_pair", flow.queue_pair},
                                {"from", flow.from},
                                {"to", flow.to},
                                {"bytes", flow.bytes},
                                {"gigabits", gigabits(flow)}});
    }
    for (const Queue& queue : queues)
        all["queues"].push_back(
            {{"port", queue.port}, {"used", queue.used}, {"mean_bytes", queue.mean_depth}});
    return all.dump(2) + "\n";
}

std::string Course::as_csv() const {
    std::string text = "microseconds";
    for (const Flow& flow : flows)
        text += fmt::format(",flow {0} rate Gb/s,flow {0} carried Gb/s", flow.number);
    for (const Queue& queue : queues) text += fmt::format(",queue of {} bytes", queue.port);
    for (size_t i = 0; i + 1 < times.size(); ++i) {
        text += fmt::format("\n{:.3f}", times[i + 1]);
        for (const Flow& flow : flows)
            text += fmt::format(",{:.4f},{:.4f}", flow.rate[i], flow.carried[i]);
        for (const Queue& queue : queues) text += fmt::format(",{:.0f}", queue.depth[i]);
    }
    return text + "\n";
}

}  // namespace softdpu::cli
