#include "support/comch.hpp"

#include <list>

#include "support/footprint.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

TEST(ComchControl, AFullQueuePushesBackAndTheLastMessagePrecedesTheDisconnect) {
    static constexpr unsigned count = 1000;
    const Card card;
    Comch server(card);
    Child client([](const Channel&) {
        const Card own_card;
        Comch comch(own_card);
        EXPECT_EQ(comch.next_message(), "welcome");
        for (unsigned i = 1; i <= count; ++i) comch.send(pattern(i * 4080 / count, i));
    });
    server.await_connection();
    server.send("welcome");
    card.progress_until([&] { return server.disconnections == 1; });

    ASSERT_EQ(server.messages.size(), count);
    for (unsigned i = 1; i <= count; ++i)
        ASSERT_EQ(server.next_message(), pattern(i * 4080 / count, i));
    EXPECT_EQ(client.finish(), 0);
}

TEST(ComchControl, AClientWhoseServerStopsBecomesIdle) {
    const Card card;
    Comch server(card);
    Child client([](const Channel&) {
        const Card own_card;
        Comch comch(own_card);
        comch.send("here");
        own_card.progress_until([&] { return comch.state() == DOCA_CTX_STATE_IDLE; });
    });
    EXPECT_EQ(server.next_message(), "here");
    server.stop();
    EXPECT_EQ(client.finish(), 0);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // Their memory would count.
TEST(ComchControl, AClientCostsBothEndsTogetherLessThan128KiB) {
    static constexpr int count = 100;
    const Card card;
    Comch server(card);
    Child clients([](const Channel& parent) {
        const Card own_card;
        std::list<Comch> all;
        while (parent.receive_or_end()) {
            all.emplace_back(own_card).send("hello");
            EXPECT_EQ(all.back().next_message(), "welcome");
            parent.send("added");
        }
    });
    const auto add_client = [&] {
        clients.send("add");
        EXPECT_EQ(server.next_message(), "hello");
        OK(card.wait(server.send("welcome")));
        clients.receive();
        return kibibytes_of(getpid()) + kibibytes_of(clients.pid());
    };
    const int64_t with_one = add_client();
    int64_t with_all = 0;
    for (int i = 0; i < count; ++i) with_all = add_client();
    RecordProperty("kibibytes", static_cast<int>((with_all - with_one) / count));
    EXPECT_LT((with_all - with_one) / count, 128);
    EXPECT_EQ(clients.finish(), 0);
}
#endif

TEST(ComchDataPath, AProducerIsToldToRetryUntilThereIsAReceive) {
    static constexpr size_t size = 100'000;
    const Card card;
    Comch server(card);
    Child client([](const Channel& parent) {
        const Card own_card;
        const Comch comch(own_card);
        Memory inbox(own_card, std::string(size, 0), DOCA_ACCESS_FLAG_PCI_READ_WRITE);
        Consumer consumer(own_card,
                          query(doca_comch_consumer_create, comch.connection, inbox.mmap));
        parent.receive();
        OK(own_card.wait(consumer.receive(inbox.destination())));
        EXPECT_TRUE(inbox.contents() == pattern(size));
        EXPECT_THAT(consumer.notes, ElementsAre("note"));
    });
    const uint32_t id = server.await_consumer();
    Memory message(card, pattern(size));
    Producer producer(card, query(doca_comch_producer_create, server.connection));
    EXPECT_EQ(producer.send(id, message.source(), "note").status, DOCA_ERROR_AGAIN);

    client.send("post");
    const Op* sent = nullptr;
    eventually([&] {
        return (sent = &producer.send(id, message.source(), "note"))->status != DOCA_ERROR_AGAIN;
    });
    OK(card.wait(*sent));
    card.progress_until([&] { return server.consumers.empty(); });
    EXPECT_EQ(client.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
