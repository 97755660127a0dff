// In steady state an operation costs no allocation and no system call.
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <atomic>

#include "dpa/fixture.hpp"
#include "support/traffic.hpp"

namespace {
std::atomic<uint64_t> allocations{0};
}

void* operator new(size_t size) {
    ++allocations;
    if (void* block = std::malloc(size)) return block;
    throw std::bad_alloc();
}
void operator delete(void* block) noexcept {
    std::free(block);
}
void operator delete(void* block, size_t /*size*/) noexcept {
    std::free(block);
}

namespace softdpu::test {
namespace {

constexpr uint64_t operations = 100'000;
/// Timers, and the start and end of a burst, cost a few of each.
constexpr uint64_t allowance = operations / 100;

/// In the child: warms up, and then does `operations` between two calls that the parent knows.
void measured(const Channel& parent, const std::function<void(uint64_t count)>& work) {
    work(operations);
    parent.send("warm");
    parent.receive();
    const uint64_t before = allocations;
    syscall(SYS_getppid);
    work(operations);
    syscall(SYS_getppid);
    EXPECT_LT(allocations - before, allowance);
}

/// The system calls of the child's main thread, apart from giving the processor away in a wait.
uint64_t count_system_calls(pid_t child) {
    uint64_t count = 0;
    for (int marks = 0; marks < 2;) {
        int status = 0;
        checked(ptrace(PTRACE_SYSCALL, child, 0, 0), "resume the child");
        if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
            throw std::runtime_error("the child has ended");
        __ptrace_syscall_info call{};
        ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call);
        if (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr == SYS_sched_yield ||
            call.entry.nr == SYS_getrusage)
            continue;
        marks += call.entry.nr == SYS_getppid ? 1 : 0;
        count += marks == 1 ? 1 : 0;
    }
    ptrace(PTRACE_DETACH, child, 0, 0);
    return count;
}

void expect_steady(Child::Body body, size_t message_size = 8) {
    Child child(body, {"SOFTDPU_SIDE=dpu", "SIZE=" + std::to_string(message_size)});
    child.receive();
    if (ptrace(PTRACE_SEIZE, child.pid(), 0, PTRACE_O_TRACESYSGOOD) != 0)
        GTEST_SKIP() << "ptrace is forbidden here";
    ptrace(PTRACE_INTERRUPT, child.pid(), 0, 0);
    waitpid(child.pid(), nullptr, 0);
    child.send("go");
    EXPECT_LT(count_system_calls(child.pid()), allowance);
    EXPECT_EQ(child.finish(), 0);
}

TEST(SteadyState, LocalDma) {
    expect_steady([](const Channel& parent) {
        const Card card;
        DmaTraffic dma(card, 64);
        measured(parent, [&](uint64_t count) {
            for (uint64_t done = 0; done < count; done += DmaTraffic::depth) dma.copy_batch();
        });
    });
}

TEST(SteadyState, RdmaSendsBetweenProcesses) {
    const auto body = [](const Channel& parent) {
        Child far([](const Channel& near) {
            const Card card;
            RdmaTraffic end(card, 1, std::stoul(environment("SIZE")));
            end.rdma.connect(near);
            end.in.await(card.pe, 2 * operations);
        });
        const Card card;
        RdmaTraffic end(card, 1, std::stoul(environment("SIZE")));
        end.rdma.connect(far);
        end.open();
        measured(parent,
                 [&](uint64_t count) { end.out.send_all(card.pe, end.out.submitted + count); });
        EXPECT_EQ(far.finish(), 0);
    };
    for (const size_t size : {8, 1024, 8192}) expect_steady(body, size);
}

TEST(SteadyState, ComchReceivesBetweenProcesses) {
    expect_steady([](const Channel& parent) {
        const Card card;
        const Comch server(card);
        Child far([](const Channel& near) {
            const Card own_card;
            const Comch client(own_card);
            ComchTraffic(client, ComchTraffic::End::producer)
                .lane->send_all(own_card.pe, 2 * operations);
            near.receive_or_end();
        });
        server.await_connection();
        ComchTraffic end(server, ComchTraffic::End::consumer);
        uint64_t total = 0;
        measured(parent, [&](uint64_t count) { end.lane->await(card.pe, total += count); });
        EXPECT_EQ(far.finish(), 0);
    });
}

TEST(SteadyState, DpaCalls) {
    expect_steady([](const Channel& parent) {
        const Card card;
        const Dpa dpa(card, test_kernels);
        uint64_t calls = 0;
        measured(parent, [&](uint64_t count) {
            while (count-- != 0) ASSERT_EQ(dpa.rpc(count_calls), ++calls);
        });
    });
}

}  // namespace
}  // namespace softdpu::test
