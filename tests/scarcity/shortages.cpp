// Each thing that a start-up asks for is denied in turn, in a fresh process. The call must succeed,
// or fail with a finding. Afterwards the process must start up, and hold no more than any other.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "fabric/local/peer.hpp"
#include "scarcity/start_up.hpp"
#include "support/comch.hpp"
#include "support/confine.hpp"
#include "support/footprint.hpp"
#include "support/shell.hpp"

namespace {

std::atomic<int64_t> live_blocks{0};
thread_local bool counting = false;
int64_t allocations_left = -1;

}  // namespace

void* operator new(size_t size) {
    void* block = counting && allocations_left-- == 0 ? nullptr : std::malloc(size);
    if (block == nullptr) throw std::bad_alloc();
    ++live_blocks;
    return block;
}
void operator delete(void* block) noexcept {
    if (block != nullptr) --live_blocks;
    std::free(block);
}
void operator delete(void* block, size_t /*size*/) noexcept {
    operator delete(block);
}

namespace softdpu::test {
namespace {

void unwatched(bool /*inside*/) {}

using Footprint = std::array<int64_t, 3>;

Footprint own_footprint() {
    fabric::self().kick(fabric::news_closure);  // The device thread tidies its lists when it wakes.
    const int64_t blocks = live_blocks;
    return {blocks, descriptors_of(getpid()), threads_of(getpid())};
}

/// A process starts to listen for `softdpu status` a moment after it starts up.
bool offers_status() {
    return std::ranges::any_of(
        list_directory(environment("SOFTDPU_RUNTIME_DIR") + "/softdpu/default"),
        [](const std::string& name) { return name.starts_with(fmt::format("{}-", getpid())); });
}

/// What a process holds without that socket, and with it.
using Allowance = std::array<Footprint, 2>;

void measure_allowance(const Channel& parent) {
    const std::string descriptor = parent.receive();
    for (int round = 0; round < 2; ++round) OK(start_up(descriptor, unwatched).error);
    EXPECT_THAT(take_findings(), testing::IsEmpty());
    Allowance allowance{own_footprint()};
    eventually(offers_status);
    output_of(softdpu({"status"}));
    allowance[1] = own_footprint();
    parent.send(as_text(&allowance, sizeof allowance));
}

/// In the child. `relieve` ends the shortage, and says whether it was ever felt.
void start_up_in_want(const Channel& parent, const std::string& descriptor, Bracket bracket,
                      const std::function<bool()>& relieve) {
    const Outcome outcome = start_up(descriptor, bracket);
    const bool felt = relieve() || outcome.error != DOCA_SUCCESS;
    EXPECT_TRUE(!take_findings().empty() || outcome.error == DOCA_SUCCESS)
        << outcome.call << " gave " << doca_error_get_name(outcome.error) << " and no finding";
    const Outcome retry = start_up(descriptor, unwatched);
    EXPECT_EQ(retry.error, DOCA_SUCCESS) << retry.call << ", after " << outcome.call;
    parent.send(felt ? outcome.call : "plenty");

    // The device thread lets go of things a little later.
    Allowance most{};
    parent.receive().copy(reinterpret_cast<char*>(&most), sizeof most);
    const auto within = [&] {
        const Footprint now = own_footprint();
        return std::ranges::equal(now, most.at(offers_status() ? 1 : 0), std::less_equal());
    };
    EXPECT_NO_THROW(eventually(within))
        << testing::PrintToString(own_footprint()) << " exceeds " << testing::PrintToString(most)
        << " after " << outcome.call;
}

class Scarcity : public testing::Test {
protected:
    /// Runs `body` with N=0, 1, ... until it has plenty, and returns how many calls failed.
    int deny_in_turn(Child::Body body, const std::function<void(const Child&, int)>& attend = {}) {
        Child unhindered(measure_allowance);
        unhindered.send(memory.export_pci());
        const std::string footprint = serve_until_message(unhindered).value_or("");

        int failed = 0;
        for (int n = 0; !HasFailure(); ++n) {
            SCOPED_TRACE(testing::Message() << "N=" << n);
            Child child(body, {"N=" + std::to_string(n)});
            child.send(memory.export_pci());
            if (attend) attend(child, n);
            const std::optional<std::string> call = serve_until_message(child);
            if (!call) {
                ADD_FAILURE() << "the process ended with status " << child.finish();
                break;
            }
            child.send(footprint);
            if (attend) attend(child, -1);
            EXPECT_EQ(child.finish(), 0);
            EXPECT_THAT(take_findings(), testing::IsSubsetOf({"peer-lost"}));
            if (call == "plenty") break;
            failed += call->empty() ? 0 : 1;
        }
        std::printf("%d calls failed\n", failed);
        return failed;
    }

    std::optional<std::string> serve_until_message(const Child& child) const {
        card.progress_until([&] { return child.has_message(); });
        return child.receive_or_end();
    }

    Card card;
    Memory memory{card, std::string(64 * KiB, 0), pci_access};
    Comch server{card};
};

int turn() {
    return std::stoi(environment("N"));
}

TEST_F(Scarcity, EachAllocationMayFail) {
    const auto body = [](const Channel& parent) {
        allocations_left = turn();
        start_up_in_want(
            parent, parent.receive(), [](bool inside) { counting = inside; },
            [] { return allocations_left < 0; });
    };
    EXPECT_GT(deny_in_turn(body), 100);
}

TEST_F(Scarcity, TheDescriptorLimitMayBeAnything) {
    const auto body = [](const Channel& parent) {
        rlimit usual{};
        getrlimit(RLIMIT_NOFILE, &usual);
        const rlimit low{static_cast<rlim_t>(turn() + descriptors_of(getpid()) - 1),
                         usual.rlim_max};
        const std::string descriptor = parent.receive();
        checked(setrlimit(RLIMIT_NOFILE, &low), "lower the limit");
        start_up_in_want(parent, descriptor, unwatched,
                         [&] { return setrlimit(RLIMIT_NOFILE, &usual) != 0; });
    };
    EXPECT_GT(deny_in_turn(body), 10);
}

bool enter_own_mounts() {
    const std::string users = fmt::format("0 {} 1", geteuid());
    const std::string groups = fmt::format("0 {} 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream("/proc/self/uid_map") << users;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/gid_map") << groups;
    return mount("small", "/dev/shm", "tmpfs", 0, nullptr) == 0;
}

TEST_F(Scarcity, TheLabMayLieInAFullDevShm) {
    if (Child([](const Channel&) { _exit(enter_own_mounts() ? 0 : 1); }).finish() != 0)
        GTEST_SKIP() << "namespaces are forbidden here";
    const auto body = [](const Channel& parent) {
        const auto resize = [](int pages, int files) {
            const std::string options = fmt::format("nr_blocks={},nr_inodes={}", pages, files);
            return checked(mount("", "/dev/shm", "", MS_REMOUNT, options.c_str()), "resize") != 0;
        };
        ASSERT_TRUE(enter_own_mounts());
        setenv("SOFTDPU_RUNTIME_DIR", "/dev/shm", 1);
        write_file("/dev/shm/filler", "x");
        turn() < 8 ? resize(100, 2 + turn()) : resize(turn() - 7, 100);
        parent.receive();
        start_up_in_want(parent, "", unwatched, [&] { return resize(1000, 100) || turn() < 8; });
    };
    EXPECT_GT(deny_in_turn(body), 5);
}

TEST_F(Scarcity, QueueMemoryThatCouldNotBeMappedStaysFree) {
    Child child([](const Channel&) {
        const Card own_card;
        const uint64_t first_free = fabric::ArenaBlock(1).range().begin;
        std::jthread([] {
            fail_system_calls({SYS_mprotect}, ENOMEM);
            EXPECT_ANY_THROW(fabric::ArenaBlock(16 * MiB));
        }).join();
        EXPECT_EQ(fabric::ArenaBlock(16 * MiB).range().begin, first_free);
    });
    EXPECT_EQ(child.finish(), 0);
}

/// Stops each system call of this thread, apart from the channel's, until a listener has answered.
int intercept_system_calls() {
    std::array<sock_filter, 4> program{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 0, 1),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)}};
    const sock_fprog filter{program.size(), program.data()};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return static_cast<int>(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
}

/// With valid arguments these cannot fail, and nor can a write to an eventfd.
bool can_fail(const seccomp_notif& call) {
    static const std::set<int> sure{SYS_brk,         SYS_close,         SYS_futex,
                                    SYS_geteuid,     SYS_getpid,        SYS_gettid,
                                    SYS_munmap,      SYS_rt_sigaction,  SYS_rt_sigprocmask,
                                    SYS_sched_yield, SYS_clock_gettime, SYS_clock_nanosleep};
    return !sure.contains(call.data.nr) &&
           (call.data.nr != SYS_write ||
            std::filesystem::read_symlink(fmt::format(
                "/proc/{}/fd/{}", call.pid, call.data.args[0])) != "anon_inode:[eventfd]");
}

/// Lets the child's calls through, apart from the one that it has counted down to. The child marks
/// the start and end of each DOCA call with getppid, which tells it whether that has happened.
class Interceptor {
public:
    Interceptor(const Child& child, int spared) : child_(child), spared_(spared) {
        const Fd process(static_cast<int>(syscall(SYS_pidfd_open, child.pid(), 0)));
        listener_ = Fd(static_cast<int>(checked(
            syscall(SYS_pidfd_getfd, process.get(), std::stoi(child.receive()), 0), "listen")));
    }

    /// Until the child has a message, or has ended.
    void answer_calls() {
        while (!child_.has_message()) {
            pollfd input{listener_.get(), POLLIN, 0};
            seccomp_notif call{};
            if (poll(&input, 1, 1) <= 0 || (input.revents & POLLIN) == 0 ||
                ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
                continue;
            seccomp_notif_resp answer = answer_to(call);
            ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
        }
    }

private:
    seccomp_notif_resp answer_to(const seccomp_notif& call) {
        if (call.data.nr == SYS_getppid) {
            inside_ = call.data.args[0] != 0;
            return {.id = call.id, .val = spared_ < 0 ? 1 : 0};
        }
        if (inside_ && static_cast<pid_t>(call.pid) == child_.pid() && can_fail(call) &&
            spared_-- == 0)
            return {.id = call.id, .error = -ENOMEM};
        return {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    }

    const Child& child_;
    int spared_;
    Fd listener_;
    bool inside_ = false;
};

TEST_F(Scarcity, EachSystemCallMayFail) {
    const auto probe = [](const Channel& parent) {
        parent.send(intercept_system_calls() < 0 ? "no" : "yes");
    };
    if (Child(probe).receive() == "no") GTEST_SKIP() << "system calls cannot be intercepted here";
    const auto body = [](const Channel& parent) {
        const std::string descriptor = parent.receive();
        const int listener = intercept_system_calls();
        parent.send(std::to_string(listener));
        close(listener);
        start_up_in_want(
            parent, descriptor, [](bool inside) { syscall(SYS_getppid, inside ? 1L : 0L); },
            [] { return syscall(SYS_getppid, 0L) != 0; });
    };
    std::optional<Interceptor> interceptor;
    const auto attend = [&](const Child& child, int n) {
        if (n >= 0) interceptor.emplace(child, n);
        interceptor->answer_calls();
    };
    EXPECT_GT(deny_in_turn(body, attend), 30);
}

}  // namespace
}  // namespace softdpu::test
