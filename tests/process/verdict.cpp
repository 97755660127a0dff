// What --check strict makes of a program, however it waits and however it ends.
#include <doca_argp.h>
#include <sys/syscall.h>

#include <csignal>
#include <fstream>

#include "base/bytes.hpp"
#include "device/observe/watchdog.hpp"
#include "diag/finding.hpp"
#include "support/dpa.hpp"
#include "support/rdma.hpp"
#include "support/shell.hpp"

extern "C" {
extern doca_dpa_app* process_kernels;
doca_dpa_func_t do_nothing, wake, add_one;
}

namespace softdpu::test {
namespace {

class Verdict : public InScratch {
protected:
    /// The exit status of `body`, run with its findings reported as a program's are.
    template <void (*body)()>
    static int judge(std::vector<std::string> variables = {}) {
        std::filesystem::remove("report");
        variables.insert(variables.end(), {"SOFTDPU_CHECK=strict", "SOFTDPU_REPORT=report"});
        return Child(
                   [](const Channel&) {
                       std::ofstream("report").flush();
                       std::ignore = std::freopen("/dev/null", "w", stderr);
                       diag::divert_findings(nullptr);
                       body();
                   },
                   variables)
            .finish();
    }
};

void await_report(const char* rule) {
    eventually([&] { return read_file("report").find(rule) != std::string::npos; });
}

template <void (*leave)(int), int status>
void err_and_leave() {
    doca_mmap_start(nullptr);
    leave(status);
}

TEST_F(Verdict, HoldsForEveryWayOfExiting) {
    EXPECT_EQ((judge<err_and_leave<std::exit, 0>>()), 86);
    EXPECT_EQ((judge<err_and_leave<_exit, 0>>()), 86);
    EXPECT_EQ((judge<err_and_leave<std::_Exit, 256>>()), 86);
    EXPECT_EQ((judge<err_and_leave<std::quick_exit, 0>>()), 86);
    EXPECT_EQ((judge<err_and_leave<_exit, 3>>()), 3);
}

void err_and_fork() {
    doca_mmap_start(nullptr);
    const pid_t child = fork();
    _exit(child == 0 ? 0 : 1 + wait_for_exit(child));
}

TEST_F(Verdict, IsNotPassedOnToAChild) {
    EXPECT_EQ(judge<err_and_fork>(), 1);
}

template <void (*leave)(int)>
void fork_and_err() {
    const pid_t child = fork();
    if (child == 0) err_and_leave<leave, 0>();
    _exit(wait_for_exit(child));
}

TEST_F(Verdict, ChangesAForkedChildsExitButNotItsQuickAnswer) {
    EXPECT_EQ(judge<fork_and_err<std::exit>>(), 86);
    EXPECT_EQ(judge<fork_and_err<_exit>>(), 0);
    EXPECT_THAT(read_file("report"), HasSubstr("handle-invalid"));
}

// The server of the next test.
TEST(Server, ErrsIfAskedAndRunsUntilItIsInterrupted) {
    if (environment("SERVE").empty()) GTEST_SKIP() << "it runs only under pair";
    diag::divert_findings(nullptr);
    if (environment("SERVE") == "wrongly") doca_mmap_start(nullptr);
    std::signal(SIGINT, SIG_DFL);
    write_all(STDOUT_FILENO, "ready\n");
    for (;;) pause();
}

TEST_F(Verdict, HoldsForAServerThatPairInterrupts) {
    const auto status_of = [](const std::string& script) {
        return softdpu({"pair", "--check", "strict", "--stop-dpu", "--ready", "ready", "--", "sh",
                        "-c", script, std::filesystem::read_symlink("/proc/self/exe"),
                        "--gtest_filter=Server.*", ":::", "true"})
            .status;
    };
    EXPECT_EQ(status_of(R"(SERVE=wrongly exec "$0" "$1")"), 86);
    EXPECT_EQ(status_of(R"(SERVE=wrongly "$0" "$1"; true)"), 86);
    EXPECT_EQ(status_of(R"(SERVE=well exec "$0" "$1")"), 0);
}

bool ends() {
    return environment("WAIT") == "ends";
}

void receive_late() {
    const Card card;
    Memory memory(card, "ab");
    Rdma sender(card);
    Rdma receiver(card);
    sender.connect(receiver);
    const Op& send = sender.send(memory.source(0, 1));
    await_report("rdma-no-receive");
    if (!ends()) return;
    receiver.receive(memory.destination(1));
    OK(card.wait(send));
}

void wait_twice() {
    static constexpr diag::Site site = 1;
    diag::WaitFinding first;
    diag::WaitFinding second;
    first.report({diag::rdma_no_receive, "first", site});
    first.wait_ended();
    second.report({diag::rdma_no_receive, "second", site});
    if (ends()) second.wait_ended();
}

TEST_F(Verdict, TheReportAgreesWhenAWaitComesAgainAtTheSameLine) {
    for (const auto& [wait, status] : {std::pair{"WAIT=ends", 0}, {"WAIT=lasts", 86}}) {
        EXPECT_EQ(judge<wait_twice>({wait}), status);
        EXPECT_EQ(softdpu({"findings", "report"}).status, status);
    }
}

void connect_late() {
    const Card card;
    Memory memory(card, "ab");
    Rdma sender(card);
    Rdma receiver(card);
    const std::string descriptor = sender.export_connection();
    sender.connect(receiver.export_connection());
    receiver.receive(memory.destination(1));
    const Op& send = sender.send(memory.source(0, 1));
    await_report("rdma-peer-not-connected");
    if (!ends()) return;
    receiver.connect(descriptor);
    OK(card.wait(send));
}

void finish_stopping_late() {
    const Card card;
    Memory memory(card, "ab");
    const Dma dma(card);
    doca_task* task = dma.task(memory.source(0, 1), memory.destination(1));
    doca_ctx_stop(dma.ctx);
    await_report("stop-blocked");
    if (!ends()) std::exit(0);
    doca_task_free(task);
}

void run_thread_late() {
    const Card card;
    Dpa dpa(card, process_kernels);
    doca_dpa_thread* thread = dpa.thread(do_nothing, 0);
    dpa.rpc(wake, dpa.notifier(thread));
    await_report("dpa-thread-not-run");
    if (ends()) OK(doca_dpa_thread_run(thread));
}

void stop_waiting_during_the_report() {
    const Card card;
    std::atomic<bool> waits{true};
    device::Watchdog watchdog(
        [&] { return waits ? std::optional<uint64_t>(0) : std::nullopt; },
        [&] {
            waits = false;
            if (ends()) watchdog.wait_ended();
            return diag::Finding{diag::stop_blocked, "it has waited for a second"};
        });
    watchdog.wake();
    await_report("stop-blocked");
}

class Waits : public Verdict {
protected:
    template <void (*body)()>
    static void expect_failure_only_if_it_never_ends() {
        EXPECT_EQ(judge<body>({"WAIT=ends"}), 0) << read_file("report");
        EXPECT_THAT(read_file("report"), HasSubstr(R"("ended":true)"));
        EXPECT_EQ(judge<body>({"WAIT=is cut off"}), 86);
    }
};

TEST_F(Waits, ForAReceive) {
    expect_failure_only_if_it_never_ends<receive_late>();
}

TEST_F(Waits, ForAConnection) {
    expect_failure_only_if_it_never_ends<connect_late>();
}

TEST_F(Waits, ForAStop) {
    expect_failure_only_if_it_never_ends<finish_stopping_late>();
}

TEST_F(Waits, ForAThreadToBeRun) {
    expect_failure_only_if_it_never_ends<run_thread_late>();
}

TEST_F(Waits, ThatStopWhileTheirFindingIsWritten) {
    expect_failure_only_if_it_never_ends<stop_waiting_during_the_report>();
}

void ask_for_help() {
    std::ignore = std::freopen("/dev/null", "w", stdout);
    OK(doca_argp_init(nullptr, nullptr));
    query(doca_pe_create);
    std::array words{const_cast<char*>("program"), const_cast<char*>("-h")};
    doca_argp_start(words.size(), words.data());
    _exit(1);
}

TEST_F(Verdict, AskingForHelpLeaksNothing) {
    EXPECT_EQ(judge<ask_for_help>(), 0);
    EXPECT_EQ(read_file("report"), "");
}

TEST_F(Verdict, SuppressionsMayEndTheirLinesWithBareCarriageReturns) {
    write_file("suppress", "# a comment\rhandle-invalid\r");
    EXPECT_EQ((judge<err_and_leave<std::exit, 0>>({"SOFTDPU_SUPPRESS=suppress"})), 0);
}

// Without protection keys the heap's key is -1, and the fault has to be made up.
void touch_the_heap_from_the_host() {
    const Card card;
    Dpa dpa(card, process_kernels);
    siginfo_t fault{};
    fault.si_signo = SIGSEGV;
    fault.si_code = SEGV_PKUERR;
    fault.si_addr = pointer_to(dpa.place(uint64_t{0}));
    fault.si_pkey = -1;
    if (pkey_alloc(0, 0) >= 0) {
        std::ignore = *static_cast<volatile char*>(fault.si_addr) + 0;
    } else {
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &fault);
    }
    std::exit(0);
}

TEST_F(Verdict, CountsWhatASignalHandlerCouldOnlyRecord) {
    EXPECT_EQ(judge<touch_the_heap_from_the_host>(), 86);
    EXPECT_THAT(read_file("report"), HasSubstr("dpa-pointer-on-host"));
}

}  // namespace
}  // namespace softdpu::test
