// Several threads and processes that send, receive and change pipes at the same time.
#include <future>
#include <thread>

#include "base/grace.hpp"
#include "base/scope_exit.hpp"
#include "net/fixture.hpp"
#include "net/wire/tables.hpp"

namespace softdpu::test {
namespace {

using Concurrency = InScratch;

std::string addressed_to(unsigned port, const Packet& packet = {}) {
    return packet.bytes().replace(5, 1, 1, static_cast<char>(1 + port));
}

/// Sends one task again and again, which leaves the receiver no time to catch up.
void send_many(Sender& sender, const std::string& frame, uint64_t count) {
    Memory memory(sender.card, frame);
    doca_buf* packet = memory.source();
    for (uint64_t i = 0; i < count; ++i) {
        OK(sender.card.wait(sender.submit(doca_eth_txq_task_send_as_doca_task(
            query(doca_eth_txq_task_send_allocate_init, sender.queue, packet, doca_data{})))));
    }
}

// One large send is many rings full, so both ends are held back while they are in mid-send.
void exchange_frames(unsigned port, const Channel& other) {
    constexpr uint64_t segments = 2048;
    constexpr uint64_t sends = 50;
    const Card card(port);
    const Pipeline flow(card);
    auto* entry = flow.add(flow.pipe({.forward = {.type = DOCA_FLOW_FWD_DROP}}));
    Sender sender(card, [](doca_eth_txq* queue) {
        OK(doca_eth_txq_set_max_lso_header_size(queue, 256));
        OK(doca_eth_txq_set_mss(queue, 128));
        OK(doca_eth_txq_task_lso_send_set_conf(queue, finish_op, finish_op, 1));
    });
    std::string headers = addressed_to(1 - port).substr(0, 12) + std::string(244, 'h');
    doca_gather_list list{headers.data(), headers.size(), nullptr};
    Memory memory(card, pattern(128 * segments));
    doca_buf* payload = memory.source();
    other.meet();
    for (uint64_t i = 0; i < sends; ++i) {
        OK(card.wait(sender.submit(doca_eth_txq_task_lso_send_as_doca_task(
            query(doca_eth_txq_task_lso_send_allocate_init, sender.queue, payload, &list,
                  doca_data{})))));
    }
    eventually([&] { return packets_of(entry) == sends * segments; });
    other.meet();
}

TEST_F(Concurrency, TwoProcessesThatSendToEachOtherLoseNothing) {
    Child other([](const Channel& parent) { exchange_frames(1, parent); });
    exchange_frames(0, other);
    EXPECT_EQ(other.finish(), 0);
}

void forward_back(const Channel& parent) {
    const Card card(0);
    const Pipeline flow(card);
    flow.add(flow.pipe({.actions = {.outer = {.eth = {.dst_mac = {2, 0x5d, 0, 0, 0, 2}}}},
                        .forward = to_port(0)}));
    parent.meet();
    parent.meet();
}

TEST_F(Concurrency, AForwarderLosesNothingThatComesBackToItsSender) {
    Child forwarder(forward_back);
    const Card card(1);
    const Pipeline flow(card);
    auto* entry = flow.add(flow.pipe({.forward = {.type = DOCA_FLOW_FWD_DROP}}));
    Sender sender(card);
    forwarder.meet();
    send_many(sender, Packet{.payload = pattern(16000)}.bytes(), 2000);
    eventually([&] { return packets_of(entry) == 2000; });
    forwarder.meet();
    EXPECT_EQ(forwarder.finish(), 0);
}

TEST_F(Concurrency, AReceiverThatIsStoppedOrKilledHoldsNobodyUp) {
    Child forwarder(forward_back);
    const Card card(1);
    Sender sender(card);
    const Pipeline flow(card);
    forwarder.meet();
    const std::string frame = Packet{.payload = pattern(16000)}.bytes();
    ASSERT_EQ(kill(forwarder.pid(), SIGSTOP), 0);
    send_many(sender, frame, 2000);
    EXPECT_THAT(output_of(softdpu({"flow", "--pid", std::to_string(getpid())})),
                HasSubstr("(congested)"));
    forwarder.kill();
    send_many(sender, frame, 100);
}

// The egress pipes run on the senders' own threads.
TEST_F(Concurrency, EveryFrameIsCountedOnceWhileEntriesChange) {
    constexpr uint64_t frames = 5000;
    const std::array<Card, 2> cards{Card(0), Card(0)};
    const Pipeline flow(cards[0]);
    const auto egress = [](doca_flow_pipe_cfg* config) {
        OK(doca_flow_pipe_cfg_set_domain(config, DOCA_FLOW_PIPE_DOMAIN_EGRESS));
    };
    auto* last =
        flow.pipe({.root = false, .forward = {.type = DOCA_FLOW_FWD_DROP}, .configure = egress});
    auto* total = flow.add(last);
    auto* root = flow.pipe({.match = five_tuple(any_packet),
                            .forward = to_pipe(last),
                            .miss = to_pipe(last),
                            .configure = egress});
    auto* steady = flow.add(root, five_tuple({}));
    std::vector<std::future<void>> threads;
    threads.reserve(cards.size());
    for (const Card& card : cards) {
        threads.push_back(std::async(std::launch::async, [&card] {
            Sender sender(card);
            for (int i = 0; i < 10; ++i) {
                send_many(sender, Packet{}.bytes(), frames / 10);
                send_many(sender, Packet{7}.bytes(), frames / 10);
            }
        }));
    }
    eventually([&] {
        std::vector<doca_flow_pipe_entry*> passing;
        for (uint32_t source = 0; source < 40; ++source)
            passing.push_back(flow.add(root, five_tuple({source})));
        for (auto* entry : passing) OK(doca_flow_pipe_remove_entry(0, 0, entry));
        flow.process();
        return packets_of(total) >= 4 * frames;
    });
    for (auto& thread : threads) thread.get();
    EXPECT_EQ(packets_of(total), 4 * frames);
    EXPECT_EQ(packets_of(steady), 2 * frames);
}

TEST_F(Concurrency, FramesPassWhileAnotherThreadReadsTheTables) {
    const Card card(0);
    const Pipeline flow(card);
    auto* entry = flow.add(flow.pipe({.forward = {.type = DOCA_FLOW_FWD_DROP}}));
    Sender sender(card);
    Memory frame(card, Packet{}.bytes());
    doca_task* task = doca_eth_txq_task_send_as_doca_task(
        query(doca_eth_txq_task_send_allocate_init, sender.queue, frame.source(), doca_data{}));
    const net::TableReading reading;
    std::thread([&] { OK(card.wait(sender.submit(task))); }).join();
    eventually([&] { return packets_of(entry) == 1; });
}

TEST_F(Concurrency, AThreadThatIsAlreadyInASectionReadsWhileTablesChange) {
    int changed = 0;
    std::jthread writer([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            const net::TableChange change;
            changed += 2;
        }
    });
    eventually([&] {
        grace::enter();
        const ScopeExit leave(grace::leave);
        const net::TableReading reading;
        return changed > 2000;
    });
}

}  // namespace
}  // namespace softdpu::test
