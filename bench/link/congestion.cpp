// The link model under the example's algorithm.
#include <doca_pcc.h>
#include <unistd.h>

#include "device/link/pacer.hpp"
#include "row.hpp"
#include "support/footprint.hpp"
#include "support/rdma.hpp"

extern "C" doca_pcc_app* incast_app;

namespace softdpu::bench {
namespace {

namespace link = device::link;

test::Own<doca_pcc> started_pcc(const test::Card& card) {
    test::Own pcc(test::query(doca_pcc_create, card.dev), doca_pcc_destroy);
    OK(doca_pcc_set_app(pcc, incast_app));
    OK(doca_pcc_start(pcc));
    return pcc;
}

/// Flows that never run dry and move no real bytes, so that copying is not what is measured.
class EndlessFlows {
public:
    explicit EndlessFlows(uint32_t count) {
        for (uint32_t queue = 0; queue < count; ++queue)
            flows_.push_back(
                link::Pacer::open(*member_, {.queue = queue, .far_queue = queue, .negotiated = 1}));
        for (const auto& flow : flows_) flow->post(UINT64_MAX / 2, false);
    }

    /// Returns how many there have been.
    uint64_t await_events(uint64_t count) const {
        test::eventually([&] { return member_->link().events >= count; });
        return member_->link().events;
    }

private:
    test::Card card_;
    test::Own<doca_pcc> pcc_ = started_pcc(card_);
    std::unique_ptr<link::Member> member_ = link::Member::join();
    std::vector<std::shared_ptr<link::Pacer>> flows_;
};

Measure event_rate(const std::string& name, uint32_t flows) {
    const auto take = [flows] {
        const EndlessFlows link(flows);
        const uint64_t before = link.await_events(100'000);
        const clock_t start = clock();
        const uint64_t events = link.await_events(2'000'000) - before;
        return static_cast<double>(events) / static_cast<double>(clock() - start) * CLOCKS_PER_SEC /
               1e6;
    };
    return {name, take, {"SOFTDPU_CHECK=warn"}};
}

Measure memory_after(const std::string& name, uint64_t events) {
    return {name, [events] {
                const EndlessFlows link(64);
                link.await_events(events);
                return static_cast<double>(test::kibibytes_of(getpid()));
            }};
}

double write_rate(bool governed) {
    constexpr size_t depth = 16;
    const test::Card card;
    const auto pcc = governed ? started_pcc(card) : test::Own<doca_pcc>();
    test::Memory source(card, test::pattern(MiB));
    test::Memory target(card, std::string(MiB, 0), test::rdma_access);
    test::Memory imported(card, test::Imported{target.export_rdma()});
    test::Rdma writer(card);
    test::Rdma owner(card);
    writer.connect(owner);
    std::deque<test::Op*> in_flight;
    const double microseconds = microseconds_each([&] {
        while (in_flight.size() < depth)
            in_flight.push_back(&writer.write(source.source(), imported.destination()));
        OK(card.wait(*in_flight.front()));
        in_flight.pop_front();
    });
    OK(card.wait(*in_flight.back()));
    return MiB / microseconds / 1e3;
}

const Rows link_rows([] {
    return std::vector<Row>{
        {"M/s", event_rate("Link model, 64 flows, events", 64), event_rate("4 flows", 4)},
        {"KiB",
         memory_after("Link model, 64 flows, memory after 10 million events", 10'000'000),
         memory_after("after 1 million", 1'000'000),
         {.at_most = 1.02}},
        {"GB/s",
         {"Link model, RDMA write of 1 MiB", [] { return write_rate(true); }},
         {"no link", [] { return write_rate(false); }}}};
});

}  // namespace
}  // namespace softdpu::bench
