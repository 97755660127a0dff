// Exporting memory changes nothing about it, and memory that has gone harms nobody.
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/bytes.hpp"
#include "support/footprint.hpp"
#include "support/memory_model.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

void follow_the_model(std::vector<std::string> variables) {
    const Card card;
    Comch server(card);
    Dma dma(card);
    // ThreadSanitizer cannot see the order that the other process keeps.
    variables.insert(variables.end(), {fmt::format("SEED={}", GTEST_FLAG_GET(random_seed)),
                                       "TSAN_OPTIONS=report_bugs=0"});
    Child owner(
        [](const Channel&) {
            const Card own_card;
            Comch client(own_card);
            use_memory_at_random(client, std::stoul(environment("SEED")), 400);
        },
        variables);
    for (;; reach_into_memory(server, dma)) {
        card.progress_until([&] { return !server.messages.empty() || server.disconnections != 0; });
        if (server.messages.empty()) break;
    }
    EXPECT_EQ(owner.finish(), 0);
}

TEST(AnyUseOfExportedMemory, AgreesWithAModel) {
    follow_the_model({});
}

#ifdef JEMALLOC
TEST(AnyUseOfExportedMemory, AgreesWithAModelUnderJemalloc) {
    follow_the_model({"LD_PRELOAD=" JEMALLOC, "MALLOC_CONF=dirty_decay_ms:0"});
}

TEST(Exports, LeaveNoMappingOrMemoryBehind) {
    const Card card;
    constexpr size_t size = 12 * KiB;
    const Mapping buffers = Mapping::anonymous(10'000 * size);
    std::memset(buffers.data(), 1, buffers.size());
    const auto export_and_destroy = [&](size_t count) {
        std::deque<Memory> live;
        for (size_t i = 0; i < count; ++i)
            live.emplace_back(card, buffers.data() + i * size, size, pci_access).export_pci();
    };
    const auto mappings = [] { return std::ranges::count(read_file("/proc/self/maps"), '\n'); };
    // The tables of destroyed handles and keys fill first.
    for (int round = 0; round < 8; ++round) export_and_destroy(10'000);
    const auto mappings_before = mappings();
    const int64_t kibibytes = kibibytes_of(getpid());
    export_and_destroy(10'000);
    EXPECT_LE(mappings(), mappings_before);
    EXPECT_LE(kibibytes_of(getpid()), kibibytes + 256);
}
#endif

TEST(Exports, LeaveTheProgramsMappingAsItWas) {
    const Card card;
    const Mapping pages = Mapping::anonymous(MiB);
    std::memset(pages.data(), 'x', MiB);
    ASSERT_EQ(madvise(pages.data(), MiB, MADV_WIPEONFORK), 0);
    const Memory memory(card, pages.data(), MiB, pci_access);
    memory.export_pci();
    const pid_t child = fork();
    if (child == 0) _exit(static_cast<int>(pages.data()[MiB / 2]));
    EXPECT_EQ(wait_for_exit(child), 0);
    ASSERT_EQ(madvise(pages.data(), MiB, MADV_DONTNEED), 0);
    EXPECT_EQ(std::count(memory.data, memory.data + MiB, 0), MiB);
}

/// Exports a mebibyte of a memory file, of which the parent can make it lose the second half.
void lend_a_file(const Channel& parent) {
    const Card card;
    const Fd file(memfd_create("lent", MFD_CLOEXEC));
    checked(ftruncate(file.get(), MiB), "size a file");
    const Mapping pages = Mapping::shared(file.get(), 0, MiB);
    const Memory memory(card, pages.data(), MiB, pci_access);
    parent.send(memory.export_pci());
    if (!parent.receive_or_end()) return;
    checked(ftruncate(file.get(), MiB / 2), "shorten a file");
    parent.send("");
    parent.receive_or_end();
}

void lend_ordinary_pages(const Channel& parent) {
    const Card card;
    const Mapping pages = Mapping::anonymous(MiB);
    const Memory memory(card, pages.data(), MiB, pci_access);
    parent.send(memory.export_pci());
    if (!parent.receive_or_end()) return;
    mprotect(pages.data() + MiB / 2, MiB / 2, PROT_NONE);
    parent.send("");
    parent.receive_or_end();
}

class Lent : public testing::TestWithParam<Child::Body> {
protected:
    Child owner{GetParam(), {"TSAN_OPTIONS=report_bugs=0"}};
    Card card;
    Memory theirs{card, Imported{owner.receive()}};
    Memory ours{card, pattern(MiB)};
};
INSTANTIATE_TEST_SUITE_P(SharedAndOrdinary, Lent,
                         testing::Values(lend_a_file, lend_ordinary_pages));

TEST_P(Lent, MemoryThatItsOwnerHasLostFailsTheTaskAndSparesBothProcesses) {
    OK(Dma(card).copy(ours.source(), theirs.destination()));
    owner.meet();
    for (const size_t length : {size_t{8}, 4 * KiB, MiB}) {
        EXPECT_EQ(Dma(card).copy(ours.source(0, length), theirs.destination(MiB - length)),
                  DOCA_ERROR_IO_FAILED);
        EXPECT_THAT(await_finding("mmap-gone"), HasSubstr("the destination"));
        EXPECT_EQ(Dma(card).copy(theirs.source(MiB - length), ours.destination()),
                  DOCA_ERROR_IO_FAILED);
        EXPECT_THAT(await_finding("mmap-gone"), HasSubstr("the source"));
    }
    EXPECT_EQ(owner.finish(), 0);
}

TEST_P(Lent, OurOwnLostMemoryIsNotBlamedOnThePeer) {
    const Mapping pages = Mapping::anonymous(MiB);
    Memory lost(card, pages.data(), MiB);
    mprotect(pages.data() + MiB / 2, MiB / 2, PROT_NONE);
    EXPECT_EQ(Dma(card).copy(lost.source(), theirs.destination()), DOCA_ERROR_IO_FAILED);
    EXPECT_THAT(await_finding("mmap-gone"), HasSubstr("the program has unmapped"));
    EXPECT_EQ(Dma(card).copy(theirs.source(), lost.destination()), DOCA_ERROR_IO_FAILED);
    EXPECT_THAT(await_finding("mmap-gone"), HasSubstr("the program has unmapped"));
    OK(Dma(card).copy(ours.source(), theirs.destination()));
}

TEST_P(Lent, ACopyToAProcessThatHasDiedNeverSucceeds) {
    Dma dma(card);
    OK(dma.copy(ours.source(0, 64), theirs.destination()));
    doca_task* task = dma.task(ours.source(0, 64), theirs.destination());
    kill(owner.pid(), SIGKILL);
    siginfo_t info{};
    // Without sleeping, so that our device thread has had little time to see the socket close.
    while (waitid(P_PID, owner.pid(), &info, WEXITED | WNOWAIT | WNOHANG) == 0 &&
           info.si_pid == 0) {
    }
    EXPECT_REFUSED(card.wait(dma.submit(task)), DOCA_ERROR_IO_FAILED, "peer-lost");
}

TEST(SharedMemory, IsMappedByAPeerAndNeedsNoHelpFromItsOwner) {
    if (environment("SOFTDPU_ROUTES") != "shared") GTEST_SKIP() << "the route is off";
    Child owner(lend_a_file);
    const Card card;
    std::optional<Memory> theirs(std::in_place, card, Imported{owner.receive()});
    Memory ours(card, pattern(MiB));
    Memory back(card, std::string(MiB, 0));
    kill(owner.pid(), SIGSTOP);
    OK(Dma(card).copy(ours.source(), theirs->destination()));
    OK(Dma(card).copy(theirs->source(), back.destination()));
    EXPECT_TRUE(back.contents() == ours.contents());
    EXPECT_THAT(read_file("/proc/self/maps"), HasSubstr("memfd:lent"));
    kill(owner.pid(), SIGCONT);
    theirs.reset();
    EXPECT_THAT(read_file("/proc/self/maps"), Not(HasSubstr("memfd:lent")));
}

TEST(ALargeWrite, ShowsItsLastWordOnlyAfterAllTheRest) {
    static constexpr int rounds = 50;
    Child owner(
        [](const Channel& parent) {
            const Card card;
            const Memory memory(card, std::string(MiB, 0), pci_access);
            parent.send(memory.export_pci());
            for (char round = 1; round <= rounds; ++round) {
                eventually(
                    [&] { return *static_cast<volatile char*>(memory.data + MiB - 1) == round; });
                EXPECT_EQ(std::string_view(memory.data, MiB - 32 * KiB).find_first_not_of(round),
                          std::string::npos);
                parent.send("");
            }
        },
        {"TSAN_OPTIONS=report_bugs=0"});
    const Card card;
    Memory theirs(card, Imported{owner.receive()});
    Dma dma(card);
    for (char round = 1; round <= rounds; ++round) {
        Memory ours(card, std::string(MiB, round));
        OK(dma.copy(ours.source(), theirs.destination()));
        owner.receive();
    }
    EXPECT_EQ(owner.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
