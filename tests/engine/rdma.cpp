#include "support/rdma.hpp"

#include <rapidcheck.h>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

class RdmaPair : public testing::Test {
protected:
    RdmaPair() { near.connect(far); }

    Card card;
    Memory local{card, "0123456789abcdef"};
    Memory target{card, "................", rdma_access};
    Memory remote{card, Imported{target.export_rdma()}};
    Rdma near{card};
    Rdma far{card, [](doca_rdma* rdma) { OK(doca_rdma_set_max_num_connections(rdma, 2)); }};
};

TEST_F(RdmaPair, MessagesOfEverySizeArrive) {
    for (const size_t size : {1, 8, 96, 97, 4096, 300'000, 1 << 20}) {
        Memory from(card, pattern(size, size));
        Memory to(card, std::string(size + 1, '.'));
        const Op& receive = far.receive(to.destination());
        OK(card.wait(near.send(from.source())));
        OK(card.wait(receive));
        EXPECT_EQ(receive.length, size);
        EXPECT_TRUE(to.contents() == from.contents() + ".") << size;
    }
}

TEST_F(RdmaPair, ImmediatesPassUnswappedAndNeedNoBuffer) {
    const Op& first = far.receive(nullptr);
    near.send_immediate(nullptr, 0x01020304);
    OK(card.wait(first));
    EXPECT_EQ(first.immediate, 0x01020304);
    EXPECT_EQ(far.last_opcode, DOCA_RDMA_OPCODE_RECV_SEND_WITH_IMM);

    const Op& second = far.receive(nullptr);
    near.write_immediate(local.source(0, 4), remote.destination(2), 7);
    OK(card.wait(second));
    EXPECT_EQ(second.immediate, 7);
    EXPECT_EQ(far.last_opcode, DOCA_RDMA_OPCODE_RECV_WRITE_WITH_IMM);
    EXPECT_EQ(target.contents(), "..0123..........");
}

TEST_F(RdmaPair, OneReceiveQueueServesAllConnectionsAndNamesTheSender) {
    const doca_rdma_connection* first = far.connection;
    Rdma third(card);
    third.connect(far);
    for (Rdma* sender : {&third, &near}) {
        const Op& receive = far.receive(target.destination());
        sender->send(local.source());
        OK(card.wait(receive));
        EXPECT_EQ(far.last_sender, sender == &near ? first : far.connection);
    }
    const void* descriptor = nullptr;
    size_t length = 0;
    EXPECT_REFUSED(doca_rdma_export(far.rdma, &descriptor, &length, &far.connection),
                   DOCA_ERROR_FULL, "limit-exceeded");
}

TEST_F(RdmaPair, AShortReceiveFailsBothEndsAndIsLeftAlone) {
    const Op& receive = far.receive(target.destination(0, 15));
    EXPECT_EQ(card.wait(near.send(local.source())), DOCA_ERROR_IO_FAILED);
    EXPECT_REFUSED(card.wait(receive), DOCA_ERROR_IO_FAILED, "rdma-receive-too-small");
    EXPECT_EQ(target.contents(), "................");
}

TEST_F(RdmaPair, ASendWaitsForItsReceiveAndHoldsUpWhatFollows) {
    near.send(local.source(0, 2));
    const Op& write = near.write(local.source(2, 2), remote.destination(2));
    await_finding("rdma-no-receive");
    EXPECT_EQ(target.contents(), "................");

    far.receive(target.destination(0, 2));
    OK(card.wait(write));
    EXPECT_EQ(target.contents(), "0123............");
}

TEST_F(RdmaPair, ASendWithFewRetriesGivesUp) {
    Rdma impatient(card, [](doca_rdma* rdma) { OK(doca_rdma_set_rnr_retry_count(rdma, 1)); });
    impatient.connect(far);
    EXPECT_REFUSED(card.wait(impatient.send(local.source())), DOCA_ERROR_IO_FAILED,
                   "rdma-no-receive");
}

TEST_F(RdmaPair, WorkWaitsForThePeerToConnect) {
    Rdma early(card);
    const std::string descriptor = early.export_connection();
    early.connect(far.export_connection());
    const Op& write = early.write(local.source(), remote.destination());
    await_finding("rdma-peer-not-connected");
    far.connect(descriptor);
    EXPECT_EQ(card.wait(write), DOCA_SUCCESS);
}

TEST_F(RdmaPair, TheRespondersContextMustGrantTheRightToo) {
    Rdma client(card);
    Rdma guarded(card, [](doca_rdma* rdma) {
        OK(doca_rdma_set_permissions(rdma, DOCA_ACCESS_FLAG_RDMA_READ));
    });
    client.connect(guarded);
    EXPECT_REFUSED(card.wait(client.write(local.source(), remote.destination())),
                   DOCA_ERROR_IO_FAILED, "mmap-permission");
    EXPECT_EQ(target.contents(), "................");
}

TEST_F(RdmaPair, StoppingFlushesEachWaitingTask) {
    const Op& receive = far.receive(target.destination());
    EXPECT_EQ(doca_ctx_stop(far.ctx), DOCA_ERROR_IN_PROGRESS);
    EXPECT_EQ(card.wait(receive), DOCA_ERROR_IO_FAILED);
}

TEST_F(RdmaPair, AConnectionExecutesAndCompletesAsASequentialModel) {
    EXPECT_TRUE(rc::check([&](const std::vector<std::array<uint8_t, 3>>& steps) {
        // Few words, so that most operations depend on earlier ones.
        using Words = std::array<uint64_t, 4>;
        Words here{1, 2, 3, 4};
        Words there{5, 6, 7, 8};
        Words model_here = here;
        Words model_there = there;
        Memory mine(card, here.data(), sizeof here);
        Memory theirs(card, there.data(), sizeof there, rdma_access);
        Memory imported(card, Imported{theirs.export_rdma()});

        std::vector<const Op*> requests;
        std::vector<const Op*> receives;
        for (const auto& [action, x, y] : steps) {
            const size_t a = size_t{x} % 4 * 8;
            const size_t b = size_t{y} % 4 * 8;
            uint64_t& near_word = model_here[a / 8];
            uint64_t& far_word = model_there[b / 8];
            if (action % 5 == 0) {
                receives.push_back(&far.receive(theirs.destination(b, 8)));
                requests.push_back(&near.send(mine.source(a, 8)));
                far_word = near_word;
            } else if (action % 5 == 1) {
                requests.push_back(&near.write(mine.source(a, 8), imported.destination(b, 8)));
                far_word = near_word;
            } else if (action % 5 == 2) {
                requests.push_back(&near.read(imported.source(b, 8), mine.destination(a, 8)));
                near_word = far_word;
            } else if (action % 5 == 3) {
                requests.push_back(
                    &near.fetch_add(imported.source(b, 8), mine.destination(a, 8), x));
                near_word = std::exchange(far_word, far_word + x);
            } else {
                const uint64_t expected = far_word + x / 128;
                requests.push_back(
                    &near.compare_swap(imported.source(b, 8), mine.destination(a, 8), expected, y));
                near_word = std::exchange(far_word, expected == far_word ? y : far_word);
            }
        }
        for (const auto& ops : {requests, receives}) {
            uint64_t turn = 0;
            for (const Op* op : ops) {
                OK(card.wait(*op));
                RC_ASSERT(op->turn > turn);
                turn = op->turn;
            }
        }
        RC_ASSERT(here == model_here);
        RC_ASSERT(there == model_there);
    }));
}

}  // namespace
}  // namespace softdpu::test
