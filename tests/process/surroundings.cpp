// Processes that are unusual, but correct.
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "base/bytes.hpp"
#include "diag/finding.hpp"
#include "support/comch.hpp"
#include "support/dpa.hpp"
#include "support/footprint.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

extern "C" {
extern doca_dpa_app* process_kernels;
doca_dpa_func_t add_one;
}

namespace softdpu::test {
namespace {

/// Something of every part: a kernel, a finding with its line, and memory that `write_to` fills.
void work_with(
    const Channel& parent, const std::function<void()>& once_exported = [] {}) {
    const Card card;
    Dpa dpa(card, process_kernels);
    EXPECT_EQ(dpa.rpc(add_one, dpa.place(uint64_t{41})), 42);
    const Memory memory(card, std::string(MiB, 0), rdma_access);
    Rdma rdma(card);
    parent.send(memory.export_rdma());
    rdma.connect(parent);
    once_exported();
    parent.meet();
    parent.receive();
    EXPECT_TRUE(memory.contents() == pattern(MiB));
}

void write_to(Child& child) {
    const Card card;
    Memory theirs(card, Imported{child.receive()});
    Memory ours(card, pattern(MiB));
    Rdma rdma(card);
    rdma.connect(child);
    child.meet();
    OK(card.wait(rdma.write(ours.source(), theirs.destination())));
    child.send("written");
    EXPECT_EQ(child.finish(), 0);
}

/// The text of the finding about a null handle.
std::string report_of_a_mistake() {
    const std::string path = scratch_directory() + "/errors";
    const int saved = dup(STDERR_FILENO);
    dup2(Fd(open(path.c_str(), O_WRONLY | O_CREAT, 0600)).get(), STDERR_FILENO);
    diag::divert_findings(nullptr);
    doca_mmap_start(nullptr);
    dup2(saved, STDERR_FILENO);
    return read_file(path);
}

void await_the_end_of_main() {
    eventually([] { return read_file("/proc/self/stat").find(") Z ") != std::string::npos; });
}

// Nothing of main's may be unwound, so the thread gets a channel of its own.
template <void (*body)(const Channel&)>
void hand_over_from_main(const Channel& /*parent*/) {
    std::thread([] {
        body(Channel(Fd(dup(STDIN_FILENO))));
        if (testing::Test::HasFailure() || !take_findings().empty()) _exit(1);
    }).detach();
    pthread_exit(nullptr);
}

void work_after_main(const Channel& parent) {
    await_the_end_of_main();
    work_with(parent);
    EXPECT_THAT(report_of_a_mistake(), HasSubstr("surroundings.cpp:"));
}

TEST(MainThread, MayLeaveFirstAndTheProcessEndsWithTheProgramsLastThread) {
    Child child(hand_over_from_main<work_after_main>);
    write_to(child);
}

TEST(SmallStack, IsEnoughForWorkAndForAFinding) {
    Child child([](const Channel& parent) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, std::max<size_t>(64 * KiB, PTHREAD_STACK_MIN));
        pthread_t thread{};
        const auto body = [](void* channel) -> void* {
            work_with(*static_cast<const Channel*>(channel));
            EXPECT_THAT(report_of_a_mistake(), HasSubstr("surroundings.cpp:"));
            return nullptr;
        };
        ASSERT_EQ(pthread_create(&thread, &attributes, body, const_cast<Channel*>(&parent)), 0);
        pthread_join(thread, nullptr);
    });
    write_to(child);
}

TEST(StandardStreams, StayClosedIfTheProgramClosedThem) {
    Child child([](const Channel& parent) {
        for (const int stream : {0, 1, 2}) close(stream);
        work_with(parent, [] {
            eventually(
                [] { return fcntl(0, F_GETFD) + fcntl(1, F_GETFD) + fcntl(2, F_GETFD) == -3; });
        });
    });
    write_to(child);
}

TEST(StandardStreams, ABrokenPipeForErrorsDoesNotEndTheProgram) {
    Child child([](const Channel&) {
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe(ends.data()), 0);
        close(ends[0]);
        dup2(ends[1], STDERR_FILENO);
        diag::divert_findings(nullptr);
        doca_mmap_start(nullptr);
    });
    EXPECT_EQ(child.finish(), 0);
}

TEST(Descriptors, ThatTheProgramClosedAndReusedAreLeftAlone) {
    for (const char* kind : {"KIND=file", "KIND=eventfd"}) {
        Child child(
            [](const Channel&) {
                const std::string path = write_file(scratch_directory() + "/file", "mine");
                const bool files = environment("KIND") == "file";
                std::vector<int> reused;
                {
                    const Card card;
                    Memory memory(card, "ab", pci_access);
                    memory.export_pci();
                    const Rdma rdma(card);
                    Dma dma(card);
                    OK(doca_pe_request_notification(card.pe));
                    closefrom(3);
                    while (reused.size() < 40)
                        reused.push_back(files ? open(path.c_str(), O_RDWR)
                                               : eventfd(0, EFD_NONBLOCK));
                    OK(dma.copy(memory.source(0, 1), memory.destination(1)));
                    EXPECT_ANY_THROW(memory.export_pci());
                    EXPECT_THAT(await_finding("system-failure"),
                                HasSubstr("has closed descriptor"));
                }
                EXPECT_EQ(read_file(path), "mine");
                for (eventfd_t count = 0; const int fd : reused) {
                    EXPECT_EQ(fcntl(fd, F_GETFD), 0);
                    EXPECT_TRUE(files || eventfd_read(fd, &count) != 0);
                }
                take_findings();
            },
            {kind});
        EXPECT_EQ(child.finish(), 0) << kind;
    }
}

void set_limit() {
    const rlim_t bytes = std::stoull(environment("MEBIBYTES")) * MiB;
    const rlimit limit{bytes, bytes};
    checked(setrlimit(static_cast<__rlimit_resource>(std::stoi(environment("RESOURCE"))), &limit),
            "set a limit");
}

std::vector<std::string> limit_of(int resource, int mebibytes) {
    return {fmt::format("RESOURCE={}", resource), fmt::format("MEBIBYTES={}", mebibytes)};
}

TEST(Limits, ThatLeaveRoomAreLivedWithin) {
    for (const auto& limit : {limit_of(RLIMIT_FSIZE, 1 << 20), limit_of(RLIMIT_FSIZE, 20),
                              limit_of(RLIMIT_AS, 2000), limit_of(RLIMIT_DATA, 100)}) {
        SCOPED_TRACE(limit[0] + " " + limit[1]);
        Child child(
            [](const Channel& parent) {
                set_limit();
                work_with(parent);
            },
            limit);
        write_to(child);
    }
}

TEST(Limits, ThatLeaveNoRoomAreNamedWithTheSizeNeeded) {
    for (const auto& [resource, name] : {std::pair{RLIMIT_FSIZE, "ulimit -f"},
                                         {RLIMIT_AS, "ulimit -v"},
                                         {RLIMIT_DATA, "ulimit -d"}}) {
        Child child(
            [](const Channel& parent) {
                free(malloc(MiB / 16));  // Room for the finding itself.
                set_limit();
                EXPECT_ANY_THROW(Card());
                parent.send(await_finding("system-failure"));
            },
            limit_of(resource, 1));
        EXPECT_THAT(
            child.receive(),
            testing::ContainsRegex(std::string(name) + ", is 1024 KiB, and at least [0-9]+ KiB"));
    }
}

TEST(LockedMemory, IsOnlyWhatIsInUse) {
    Child probe(
        [](const Channel&) { _exit(mlockall(MCL_CURRENT | MCL_ONFAULT) != 0 || getuid() != 0); });
    if (probe.finish() != 0) GTEST_SKIP() << "this user may lock too little memory";
    static constexpr int64_t most_kibibytes = 128 * KiB;
    Child before([](const Channel& parent) {
        ASSERT_EQ(mlockall(MCL_CURRENT | MCL_FUTURE), 0);
        work_with(parent, [] { EXPECT_LT(kibibytes_of(getpid()), most_kibibytes); });
    });
    write_to(before);
    Child after([](const Channel& parent) {
        work_with(parent, [] {
            ASSERT_EQ(mlockall(MCL_CURRENT), 0);
            EXPECT_LT(kibibytes_of(getpid()), most_kibibytes);
        });
    });
    write_to(after);
}

TEST(AWaitForAnEvent, CanBeCancelled) {
    const Card card;
    const Own event = started_event(card);
    pthread_t waiter{};
    const auto wait = [](void* waited) -> void* {
        doca_sync_event_wait_gt(static_cast<doca_sync_event*>(waited), 0, UINT64_MAX);
        return nullptr;
    };
    ASSERT_EQ(pthread_create(&waiter, nullptr, wait, static_cast<doca_sync_event*>(event)), 0);
    pthread_cancel(waiter);
    void* result = nullptr;
    pthread_join(waiter, &result);
    EXPECT_EQ(result, PTHREAD_CANCELED);
}

}  // namespace
}  // namespace softdpu::test
