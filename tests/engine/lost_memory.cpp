// Registered memory that the program has since unmapped or protected.
#include <sys/mman.h>

#include <csetjmp>
#include <csignal>
#include <cstring>

#include "base/bytes.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

class LostMemory : public testing::TestWithParam<size_t> {
protected:
    void lose(int protection = PROT_NONE) { mprotect(pages.data(), size, protection); }
    void expect_blame(const char* side) {
        EXPECT_THAT(await_finding("mmap-gone"),
                    testing::AllOf(HasSubstr(side), HasSubstr("unmapped")));
    }

    const size_t size = GetParam();
    Card card;
    Mapping pages = Mapping::anonymous(size);
    Memory lost{card, pages.data(), size, rdma_access};
    Memory good{card, pattern(size), rdma_access};
};
INSTANTIATE_TEST_SUITE_P(OfEverySize, LostMemory, testing::Values(1, 8, 50, 128, 3000, 300'000));

TEST_P(LostMemory, FailsACopyFromItOrToIt) {
    lose();
    EXPECT_EQ(Dma(card).copy(lost.source(), good.destination()), DOCA_ERROR_IO_FAILED);
    expect_blame("the source");
    lose(PROT_READ);
    EXPECT_EQ(Dma(card).copy(good.source(), lost.destination()), DOCA_ERROR_IO_FAILED);
    expect_blame("the destination");
}

TEST_P(LostMemory, DoesNotCrashTheCheckOfASourceAtItsCompletion) {
    Dma dma(card);
    const Op& copy = dma.post(lost.source(), good.destination());
    lose();
    // The copy itself may or may not have been made by then.
    const bool made = card.wait(copy) == DOCA_SUCCESS;
    EXPECT_THAT(await_finding(made ? "buffer-changed-in-flight" : "mmap-gone"),
                HasSubstr("unmapped"));
}

TEST_P(LostMemory, FailsASendFromItAndLeavesTheReceivePosted) {
    Rdma sender(card);
    Rdma receiver(card);
    sender.connect(receiver);
    const Op& receive = receiver.receive(good.destination());
    lose();
    EXPECT_EQ(card.wait(sender.send(lost.source())), DOCA_ERROR_IO_FAILED);
    expect_blame("the source");
    EXPECT_NE(receive.status, DOCA_SUCCESS);
    EXPECT_TRUE(good.contents() == pattern(size));
}

TEST_P(LostMemory, FailsAReceiveIntoIt) {
    Rdma sender(card);
    Rdma receiver(card);
    sender.connect(receiver);
    const Op& receive = receiver.receive(lost.destination());
    lose();
    card.wait(sender.send(good.source()));
    EXPECT_EQ(card.wait(receive), DOCA_ERROR_IO_FAILED);
    EXPECT_FINDINGS("mmap-gone");
}

TEST(LostWord, FailsAnAtomic) {
    const Card card;
    const Mapping page = Mapping::anonymous(8);
    const Memory lost(card, page.data(), 8, rdma_access);
    Memory imported(card, Imported{lost.export_rdma()});
    Memory old(card, std::string(8, 0));
    Rdma requester(card);
    Rdma responder(card);
    requester.connect(responder);
    mprotect(page.data(), 8, PROT_READ);
    EXPECT_REFUSED(card.wait(requester.fetch_add(imported.source(), old.destination(), 1)),
                   DOCA_ERROR_IO_FAILED, "mmap-gone");
}

TEST(AFaultOfTheProgramsOwn, ReachesItsHandlerWithItsMask) {
    Child program([](const Channel&) {
        static sigjmp_buf back;
        struct sigaction own {};
        own.sa_handler = [](int) {
            sigset_t blocked;
            pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
            siglongjmp(back, sigismember(&blocked, SIGUSR1) == 1 ? 1 : 2);
        };
        sigaddset(&own.sa_mask, SIGUSR1);
        sigaction(SIGSEGV, &own, nullptr);
        const Card card;
        const Memory memory(card, "registered");
        const Mapping page = Mapping::anonymous(1, PROT_NONE);
        const int jumped = sigsetjmp(back, 1);
        if (jumped == 0) *reinterpret_cast<volatile char*>(page.data()) = 1;
        EXPECT_EQ(jumped, 1);
    });
    EXPECT_EQ(program.finish(), 0);
}

TEST(Copies, OfEveryShortLengthAndOverlapAgreeWithMemmove) {
    const Card card;
    Dma dma(card);
    for (size_t length = 1; length <= 130; ++length) {
        for (const size_t to : {size_t{1}, size_t{7}, size_t{200}}) {
            Memory memory(card, pattern(400));
            std::string expected = pattern(400);
            std::memmove(&expected[to], &expected[4], length);
            OK(dma.copy(memory.source(4, length), memory.destination(to, length)));
            ASSERT_TRUE(memory.contents() == expected) << length << " bytes to " << to;
            take_findings();  // Some of these overwrite their own source.
        }
    }
}

}  // namespace
}  // namespace softdpu::test
