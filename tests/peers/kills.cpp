// kill -9 at seeded random moments. A failure prints the seed; --gtest_random_seed sets it.
#include <cstring>
#include <random>

#include "base/wait.hpp"
#include "support/comch.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

constexpr size_t window = 4;
constexpr size_t longest = 40'000;

/// Message `number`. Sizes cycle through those that travel in the ring and those that do not.
std::string numbered(uint64_t number, size_t most) {
    std::string message(std::array<size_t, 3>{8, 200, most}[number % 3], static_cast<char>(number));
    std::memcpy(message.data(), &number, sizeof number);
    return message;
}

/// Sends and receives numbered messages until something fails. `step` is called all the while.
void stream_rdma(const Channel& far_end, const std::function<void(uint64_t)>& step) {
    const Card card;
    Memory inbox(card, std::string(window * longest, 0));
    Memory outbox(card, std::string(window * longest, 0));
    Rdma rdma(card);
    rdma.connect(far_end);
    std::deque<const Op*> sends;
    std::deque<const Op*> receives;
    uint64_t sent = 0;
    uint64_t received = 0;
    const auto check_arrivals = [&] {
        for (; !receives.empty() && receives.front()->status == DOCA_SUCCESS;
             receives.pop_front(), ++received) {
            ASSERT_TRUE(std::string_view(inbox.data + received % window * longest,
                                         receives.front()->length) == numbered(received, longest))
                << received;
        }
    };
    card.progress_until([&] {
        check_arrivals();
        while (!sends.empty() && sends.front()->status == DOCA_SUCCESS) sends.pop_front();
        if (rdma.state() != DOCA_CTX_STATE_RUNNING || rdma.disconnections != 0) return true;
        while (receives.size() < window)
            receives.push_back(&rdma.receive(
                inbox.destination((received + receives.size()) % window * longest, longest)));
        for (; sends.size() < window; ++sent) {
            const size_t offset = sent % window * longest;
            sends.push_back(&rdma.send(outbox.source(
                offset, numbered(sent, longest).copy(outbox.data + offset, longest))));
        }
        step(received);
        return false;
    });
    rdma.stop();
    check_arrivals();
    for (const Op* op : receives)
        EXPECT_EQ(op->status, DOCA_ERROR_IO_FAILED) << "a message overtook a lost one";
}

void stream_comch(const Channel& far_end, const std::function<void(uint64_t)>& step) {
    const Card card;
    const bool serves = doca_comch_cap_server_is_supported(card.info()) == DOCA_SUCCESS;
    if (!serves) far_end.meet();
    Comch comch(card);
    if (serves) far_end.meet();
    comch.await_connection();
    const Op* last = nullptr;
    uint64_t sent = 0;
    uint64_t received = 0;
    card.progress_until([&] {
        for (; !comch.messages.empty(); ++received)
            EXPECT_TRUE(comch.next_message() == numbered(received, 4080)) << received;
        if (comch.state() != DOCA_CTX_STATE_RUNNING || comch.disconnections != 0) return true;
        if (last == nullptr || last->status == DOCA_SUCCESS)
            last = &comch.send(numbered(sent++, 4080));
        step(received);
        return false;
    });
}

using Stream = void (*)(const Channel&, const std::function<void(uint64_t)>&);

template <Stream stream>
void survive_kills(const Channel& /*parent*/) {
    const int seed = std::stoi(environment("SEED"));
    std::mt19937 random(seed);
    const bool on_dpu = environment("SOFTDPU_SIDE") == "dpu";
    Duration slowest{};
    for (int round = 0; round < 50 && !testing::Test::HasFailure(); ++round) {
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", round " << round);
        Child victim([](const Channel& parent) { stream(parent, [](uint64_t) {}); },
                     {on_dpu ? "SOFTDPU_SIDE=host" : "SOFTDPU_SIDE=dpu"});
        const uint64_t moment = random() % 100;
        Time killed = never;
        stream(victim, [&](uint64_t received) {
            if (received < moment || killed != never) return;
            ::kill(victim.pid(), SIGKILL);
            killed = Clock::now();
        });
        ASSERT_NE(killed, never);
        slowest = std::max(slowest, Clock::now() - killed);
        EXPECT_EQ(victim.finish(), 128 + SIGKILL);
        EXPECT_THAT(take_findings(), testing::IsSubsetOf({"peer-lost"}));
    }
    std::printf("the slowest survivor had cleaned up after %.1f ms\n",
                std::chrono::duration<double, std::milli>(slowest).count());
}

void on_each_side(Child::Body survivor) {
    for (const char* side : {"SOFTDPU_SIDE=host", "SOFTDPU_SIDE=dpu"}) {
        EXPECT_EQ(
            Child(survivor, {side, "SEED=" + std::to_string(GTEST_FLAG_GET(random_seed))}).finish(),
            0)
            << side;
    }
}

TEST(Kill, OfAnRdmaPeerEndsInErrorsWithNothingLostOrReordered) {
    on_each_side(survive_kills<stream_rdma>);
}

TEST(Kill, OfAComchPeerEndsInADisconnectWithNothingLostOrReordered) {
    on_each_side(survive_kills<stream_comch>);
}

TEST(Kill, OfASenderLosesNoMessageThatItSawDelivered) {
    Child sender([](const Channel& parent) {
        const Card card;
        Memory message(card, "last words");
        Rdma rdma(card);
        rdma.connect(parent);
        OK(card.wait(rdma.send(message.source())));
        raise(SIGKILL);
    });
    const Card card;
    Memory inbox(card, std::string(20, '.'));
    Rdma rdma(card);
    const Op& first = rdma.receive(inbox.destination(0, 10));
    const Op& second = rdma.receive(inbox.destination(10, 10));
    rdma.connect(sender);
    EXPECT_EQ(sender.finish(), 128 + SIGKILL);
    EXPECT_REFUSED(card.wait(second), DOCA_ERROR_IO_FAILED, "peer-lost");
    EXPECT_EQ(first.status, DOCA_SUCCESS);
    EXPECT_EQ(inbox.contents(), "last words..........");
}

}  // namespace
}  // namespace softdpu::test
