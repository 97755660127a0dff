#include "support/rdma.hpp"

#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <list>
#include <random>

#include "base/bytes.hpp"
#include "device/memory/descriptor.hpp"
#include "support/confine.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

TEST(RdmaPeers, EveryOperationWorksWhileTheResponderIsBlocked) {
    static constexpr size_t size = 600'000;
    Child responder(
        [](const Channel& parent) {
            const Card card;
            std::vector<uint64_t> words(size / 8, 5);
            const Memory memory(card, words.data(), size, rdma_access);
            Memory inbox(card, std::string(size, 0));
            parent.send(memory.export_rdma());
            Rdma rdma(card);
            const Op& receive = rdma.receive(inbox.destination());
            rdma.connect(parent);
            parent.receive_or_end();
            OK(card.wait(receive));
            EXPECT_TRUE(inbox.contents() == pattern(size));
        },
        {"SOFTDPU_NODE=1"});
    const Card card;
    Memory theirs(card, Imported{responder.receive()});
    Memory source(card, pattern(size));
    Memory copy(card, std::string(size, 0));
    std::array<uint64_t, 3> old{};
    Memory results(card, old.data(), sizeof old);
    Rdma rdma(card);
    rdma.connect(responder);

    rdma.fetch_add(theirs.source(size / 2, 8), results.destination(0, 8), 2);
    rdma.compare_swap(theirs.source(size / 2, 8), results.destination(8, 8), 7, 9);
    rdma.read(theirs.source(size / 2, 8), results.destination(16, 8));
    rdma.write(source.source(), theirs.destination());
    rdma.read(theirs.source(), copy.destination());
    OK(card.wait(rdma.send(source.source())));
    EXPECT_THAT(old, ElementsAre(5, 7, 9));
    EXPECT_TRUE(copy.contents() == source.contents());
    EXPECT_EQ(responder.finish(), 0);
}

TEST(RdmaPeers, AWrongKeyFailsAndTouchesNothing) {
    Child responder([](const Channel& parent) {
        const Card card;
        const Memory memory(card, "safe", rdma_access);
        parent.send(memory.export_rdma());
        Rdma rdma(card);
        rdma.connect(parent);
        parent.receive_or_end();
        EXPECT_EQ(memory.contents(), "safe");
    });
    const Card card;
    const std::string genuine = responder.receive();
    auto descriptor = device::Descriptor::decode(std::as_bytes(std::span(genuine)));
    descriptor.key ^= uint64_t{1} << 40;
    Memory theirs(card, Imported{as_text(descriptor.encode().data(), genuine.size())});
    Memory source(card, "oops");
    Rdma rdma(card);
    rdma.connect(responder);
    EXPECT_REFUSED(card.wait(rdma.write(source.source(), theirs.destination())),
                   DOCA_ERROR_IO_FAILED, "mmap-gone");
    EXPECT_EQ(responder.finish(), 0);
}

TEST(RdmaPeers, ADynamicResponderNeverConnects) {
    static constexpr auto dynamic = [](doca_rdma* rdma) {
        OK(doca_rdma_set_transport_type(rdma, DOCA_RDMA_TRANSPORT_TYPE_DC));
    };
    Child sender([](const Channel& parent) {
        const Card card;
        Memory message(card, "hello");
        Rdma rdma(card, dynamic);
        rdma.export_connection();
        rdma.connect(parent.receive());
        OK(card.wait(rdma.send(message.source())));
    });
    const Card card;
    Memory inbox(card, ".....");
    Rdma rdma(card, dynamic);
    const Op& receive = rdma.receive(inbox.destination());
    sender.send(rdma.export_connection());
    EXPECT_EQ(sender.finish(), 0);
    OK(card.wait(receive));
    EXPECT_EQ(inbox.contents(), "hello");
}

TEST(ConnectionManager, RejectsAcceptsAndReportsTheDisconnect) {
    const Card card;
    Memory inbox(card, "..");
    Rdma server(card);
    server.accepts = false;
    OK(doca_rdma_start_listen_to_port(server.rdma, 4791));
    const Op& receive = server.receive(inbox.destination());

    Child client([](const Channel& parent) {
        const Card own_card;
        Memory message(own_card, "hi");
        Rdma rdma(own_card);
        OK(rdma.dial("127.0.0.1", 4791));
        own_card.progress_until([&] { return rdma.failures == 1; });
        parent.meet();
        OK(rdma.dial("127.93.0.11", 4791));
        own_card.progress_until([&] { return rdma.established == 1; });
        OK(own_card.wait(rdma.send(message.source())));
        OK(doca_rdma_connection_disconnect(rdma.connection));
    });
    card.progress_until([&] { return client.has_message(); });
    server.accepts = true;
    client.meet();
    card.progress_until([&] { return server.disconnections == 1; });
    EXPECT_EQ(receive.status, DOCA_SUCCESS);
    EXPECT_EQ(inbox.contents(), "hi");
    EXPECT_EQ(client.finish(), 0);
}

TEST(ConnectionManager, SaysWhenNobodyListens) {
    const Card card;
    Rdma rdma(card);
    if (rdma.dial("127.0.0.1", 9) == DOCA_SUCCESS)
        card.progress_until([&] { return rdma.failures == 1; });
    EXPECT_FINDINGS("peer-not-found");
}

TEST(ConnectionManager, ReachesAServerThatListensAMomentAfterTheCall) {
    Child client([](const Channel& parent) {
        const Card own_card;
        Rdma rdma(own_card);
        // It stands still, early in its attempt, until the server listens.
        sigevent stop{};
        stop.sigev_notify = SIGEV_SIGNAL;
        stop.sigev_signo = SIGSTOP;
        timer_t timer{};
        ASSERT_EQ(timer_create(CLOCK_MONOTONIC, &stop, &timer), 0);
        const itimerspec soon{.it_value = {.tv_nsec = 20'000'000}};
        ASSERT_EQ(timer_settime(timer, 0, &soon, nullptr), 0);
        OK(rdma.dial("127.0.0.1", 4791));
        own_card.progress_until([&] { return rdma.established + rdma.failures != 0; });
        EXPECT_EQ(rdma.established, 1);
        parent.meet();
    });
    const Card card;
    Rdma server(card);
    siginfo_t stopped{};
    ASSERT_EQ(waitid(P_PID, static_cast<id_t>(client.pid()), &stopped, WSTOPPED), 0);
    OK(doca_rdma_start_listen_to_port(server.rdma, 4791));
    kill(client.pid(), SIGCONT);
    card.progress_until([&] { return client.has_message(); });
    client.meet();
    EXPECT_EQ(client.finish(), 0);
}

TEST(RdmaPeers, ThirtyTwoProcessesUseAThousandConnections) {
    static constexpr unsigned each = 32;
    const Card card;
    std::vector<uint32_t> inbox(size_t{each} * each);
    Memory memory(card, inbox.data(), 4 * inbox.size());
    Rdma hub(card,
             [](doca_rdma* rdma) { OK(doca_rdma_set_max_num_connections(rdma, each * each)); });
    std::list<Child> spokes;
    for (unsigned i = 0; i < each; ++i) {
        spokes
            .emplace_back([](const Channel& parent) {
                const Card own_card;
                auto number = static_cast<uint32_t>(std::stoul(parent.receive()));
                Memory word(own_card, &number, 4);
                Rdma rdma(own_card, [](doca_rdma* made) {
                    OK(doca_rdma_set_max_num_connections(made, each));
                });
                for (unsigned sent = 0; sent < each; ++sent, ++number) {
                    rdma.connect(parent);
                    OK(own_card.wait(rdma.send(word.source())));
                }
                parent.receive_or_end();
            })
            .send(std::to_string(i * each));
    }
    const Op* last = nullptr;
    for (size_t i = 0; i < inbox.size(); ++i) last = &hub.receive(memory.destination(4 * i, 4));
    for (unsigned i = 0; i < each; ++i) {
        for (const Child& spoke : spokes) hub.connect(spoke);
    }
    OK(card.wait(*last));
    EXPECT_EQ(std::set(inbox.begin(), inbox.end()).size(), inbox.size());
    for (Child& spoke : spokes) EXPECT_EQ(spoke.finish(), 0);
}

TEST(RdmaPeers, ASendOfUpTo8KiBNeedsNeitherTheKernelNorTheReceiver) {
    if (environment("SOFTDPU_ROUTES") == "deferred") GTEST_SKIP() << "the owner does everything";
    static constexpr std::array<size_t, 5> lengths{8, 109, KiB, 4 * KiB, 8 * KiB};
    const Child::Body send = [](const Channel&) {
        Child receiver([](const Channel& parent) {
            const Card card;
            Rdma rdma(card);
            rdma.connect(parent);
            std::list<std::pair<Memory, const Op*>> inboxes;
            for (size_t i = 0; i < lengths.size(); ++i) {
                auto& [memory, receive] = inboxes.emplace_back(
                    std::piecewise_construct, std::forward_as_tuple(card, std::string(MiB, 0)),
                    std::tuple(nullptr));
                receive = &rdma.receive(memory.destination());
            }
            parent.meet();
            for (auto length = lengths.begin(); const auto& [memory, receive] : inboxes) {
                OK(card.wait(*receive));
                EXPECT_EQ(memory.contents().substr(0, receive->length), pattern(*length++));
            }
        });
        forbid_copies_between_processes();
        const Card card;
        Rdma rdma(card);
        rdma.connect(receiver);
        receiver.meet();
        kill(receiver.pid(), SIGSTOP);
        siginfo_t stopped{};
        ASSERT_EQ(waitid(P_PID, static_cast<id_t>(receiver.pid()), &stopped, WSTOPPED), 0);
        for (const size_t length : lengths) {
            Memory message(card, pattern(length));
            OK(card.wait(rdma.send(message.source())));
        }
        kill(receiver.pid(), SIGCONT);
        EXPECT_EQ(receiver.finish(), 0);
    };
    EXPECT_EQ(Child(send).finish(), 0);
}

// Many are in flight at once, so where the owner does the work they share a window. Receives come
// late, and each send that finds none makes those behind it go again.
TEST(RdmaPeers, ManyRequestsInFlightTakeEffectInOrder) {
    static constexpr size_t size = 200'000;
    static constexpr int steps = 300;
    Child responder(
        [](const Channel& parent) {
            const Card card;
            const Memory target(card, std::string(size, 0), rdma_access);
            Memory inbox(card, std::string(size, 0));
            Rdma rdma(card);
            parent.send(target.export_rdma());
            rdma.connect(parent);
            std::string messages;
            for (size_t left = std::stoul(parent.receive()); left != 0; --left) {
                const Op& receive = rdma.receive(inbox.destination());
                OK(card.wait(receive));
                messages += inbox.contents().substr(0, receive.length);
            }
            parent.send(std::to_string(hash(messages)));
            parent.receive_or_end();
        },
        {"TSAN_OPTIONS=report_bugs=0"});  // It cannot see the order that the other process keeps.
    const Card card;
    Memory theirs(card, Imported{responder.receive()});
    Memory source(card, pattern(size));
    std::deque<std::pair<Memory, std::string>> reads;
    Rdma rdma(card);
    rdma.connect(responder);

    std::mt19937 random(GTEST_FLAG_GET(random_seed));
    std::string model(size, 0);
    std::string messages;
    size_t sends = 0;
    const Op* last = nullptr;
    for (int step = 0, kind = 0; step < steps; ++step) {
        if (random() % 4 == 0) kind = static_cast<int>(random() % 3);
        const size_t length = 1 + random() % (size_t{2} << random() % 17);
        const size_t from = random() % (size - length);
        const size_t to = random() % (size - length);
        if (kind == 0) {
            last = &rdma.write(source.source(from, length), theirs.destination(to, length));
            model.replace(to, length, source.data + from, length);
        } else if (kind == 1) {
            reads.emplace_back(std::piecewise_construct,
                               std::forward_as_tuple(card, std::string(length, 0)),
                               std::forward_as_tuple(model.substr(from, length)));
            last = &rdma.read(theirs.source(from, length), reads.back().first.destination());
        } else {
            last = &rdma.send(source.source(from, length));
            messages.append(source.data + from, length);
            ++sends;
        }
    }
    responder.send(std::to_string(sends));
    OK(card.wait(*last));
    for (const auto& [read, expected] : reads) ASSERT_TRUE(read.contents() == expected);
    EXPECT_EQ(responder.receive(), std::to_string(hash(messages)));
    EXPECT_EQ(responder.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
