// The simulation alone, against arithmetic.
#include "device/link/model.hpp"

#include <rapidcheck.h>

#include "device/link/history.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

using namespace device::link;
using testing::DoubleNear;

constexpr Picoseconds microsecond = 1'000'000;

/// Flows that never run dry, into one queue.
class Simulation : public Model::Steering {
public:
    explicit Simulation(const std::vector<uint32_t>& rates, const lab::Link& settings = {})
        : model(settings, 0, *this) {
        for (size_t flow = 0; flow < rates.size(); ++flow) {
            model.open(flow, 0, rates[flow]);
            model.offer(flow, UINT64_MAX);
        }
    }

    void run_until(Picoseconds end) {
        while (model.next_time() < end) model.step();
    }
    std::vector<Event> of_type(Event::Type type) const {
        std::vector<Event> found;
        std::ranges::copy_if(events, std::back_inserter(found),
                             [&](const Event& event) { return event.type == type; });
        return found;
    }

    Model model;
    std::vector<Event> events;
    std::function<Reaction(size_t, const Event&)> algorithm;

private:
    Reaction react(size_t flow, Event& event) override {
        event.flow = static_cast<uint32_t>(flow);
        events.push_back(event);
        return algorithm ? algorithm(flow, event) : Reaction{.rate = event.rate};
    }
};

Reaction keep_probing(size_t /*flow*/, const Event& event) {
    return {.rate = event.rate, .wants_probe = true};
}

TEST(LinkModel, AFlowThatFitsGetsItsRateAndNoMore) {
    EXPECT_TRUE(rc::check([] {
        const auto rates = *rc::gen::container<std::vector<uint32_t>>(
            *rc::gen::inRange(1, 9), rc::gen::inRange(1U << 12, 1U << 17));
        Simulation link(rates);
        link.run_until(500 * microsecond);
        for (size_t flow = 0; flow < rates.size(); ++flow) {
            const double allowed = 25e3 * 500 * rates[flow] / line_rate;
            RC_ASSERT(std::abs(static_cast<double>(link.model.sent(flow)) - allowed) <=
                      Model::burst_bytes);
        }
    }));
}

TEST(LinkModel, AnIdleProbeTakesTheRoundTripAndIsAnnouncedFirst) {
    Simulation link({line_rate / 4}, {.round_trip_ns = 7000});
    link.algorithm = keep_probing;
    link.run_until(100 * microsecond);
    std::set<uint64_t> announced;
    for (const Event& event : link.events) {
        if (event.with_probe) announced.insert(event.nanoseconds);
        if (event.type != Event::Type::probe_answered) continue;
        EXPECT_EQ(announced.erase(event.probe_sent), 1);
        EXPECT_EQ(event.nanoseconds - event.probe_sent, 7000);
    }
    EXPECT_GT(link.of_type(Event::Type::probe_answered).size(), 30);
    EXPECT_THAT(link.of_type(Event::Type::congestion), testing::IsEmpty());
}

TEST(LinkModel, AFullQueuePausesSendersInTurnAndLosesNothing) {
    Simulation link({line_rate, line_rate, line_rate});
    link.algorithm = keep_probing;
    const Picoseconds end = 4000 * microsecond;
    link.run_until(end);
    const Event last = link.of_type(Event::Type::probe_answered).back();
    EXPECT_EQ(last.nanoseconds - last.probe_sent, 5000 + 80'000);
    const Model::QueueTotals totals = link.model.queue_totals(0, end);
    EXPECT_THAT(totals.busy / end, DoubleNear(1, 1e-9));
    EXPECT_THAT(totals.depth / end, DoubleNear(2e6, 2e4));
    for (size_t flow = 0; flow < 3; ++flow)
        EXPECT_THAT(static_cast<double>(link.model.carried(flow)),
                    DoubleNear(25e3 * 3995 / 3, 2 * Model::burst_bytes));
}

TEST(LinkModel, MarksFollowTheDepthAndNoticesAreSpaced) {
    const auto marked_share = [](uint64_t depth) {
        Simulation link({line_rate, line_rate}, {.buffer_bytes = depth});
        link.run_until(20'000 * microsecond);
        std::array<uint64_t, 2> earliest{};
        double marks = 0;
        for (const Event& notice : link.of_type(Event::Type::congestion)) {
            EXPECT_GE(notice.nanoseconds,
                      std::exchange(earliest[notice.flow], notice.nanoseconds + 4000));
            marks += notice.coalesced;
        }
        return marks / static_cast<double>(link.of_type(Event::Type::acknowledged).size());
    };
    EXPECT_EQ(marked_share(150'000), 0);
    EXPECT_THAT(marked_share(825'000), DoubleNear(0.1, 0.01));
    EXPECT_THAT(marked_share(1'600'000), DoubleNear(1, 0.01));
}

TEST(LinkModel, TheBuiltInAlgorithmSharesTheLinkWithoutFillingTheQueue) {
    Simulation link(std::vector(4, first_rate));
    std::array<FlowContext, 4> contexts{};
    link.algorithm = [&](size_t flow, const Event& event) {
        return Reaction{
            built_in_rate(contexts[flow], event.type, static_cast<uint32_t>(event.nanoseconds))};
    };
    const Picoseconds end = 50'000 * microsecond;
    link.run_until(end);
    EXPECT_GT(link.model.queue_totals(0, end).busy / end, 0.85);
    EXPECT_LT(link.model.queue_totals(0, end).depth / end, 1e6);
    for (size_t flow = 0; flow < 4; ++flow)
        EXPECT_GT(link.model.carried(flow), 25e3 * 50'000 * 0.18);
}

TEST(LinkModel, TheHistoryCoversAnyLengthOfRunInItsFixedRoom) {
    Simulation link({line_rate / 64, line_rate / 32});
    const auto shared = std::make_unique<SharedHistory>();
    Recorder recorder(*shared, link.model);
    recorder.restart({});
    for (const size_t flow : {0, 1}) recorder.add_flow(flow, 0, 1, 1, 1, 0, 0);
    const auto record_until = [&](Picoseconds end) {
        for (; link.model.next_time() < end; link.model.step()) recorder.catch_up();
    };
    record_until(3000 * microsecond);
    const uint64_t carried = link.model.carried(0);
    recorder.end_flow(0);
    link.model.close(0);
    record_until(100'000 * microsecond);
    recorder.show_now();

    const auto history = shared->read();
    EXPECT_EQ(history->end, link.model.now());
    EXPECT_GT(history->last, History::max_samples / 2);
    for (uint32_t sample = 1; sample <= history->last; ++sample) {
        const auto time = static_cast<double>(history->time_of(sample));
        EXPECT_THAT(history->flows[1].totals[sample].rate / time, DoubleNear(6.25, 1e-9));
        EXPECT_TRUE(time < 3000 * microsecond || history->flows[0].totals[sample].bytes == carried);
    }
}

}  // namespace
}  // namespace softdpu::test
