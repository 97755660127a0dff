// Processes that exit with a connection open. A child is on the far machine unless it is told
// otherwise.
#include <sys/wait.h>

#include "diag/finding.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

/// Leaves everything as it is. The status is 1 if `peer-lost` is found on the way out.
[[noreturn]] void exit_untidily() {
    diag::divert_findings([](const diag::Finding& finding) {
        if (finding.rule.id == diag::peer_lost.id) _exit(1);
    });
    std::exit(take_findings().contains("peer-lost") ? 1 : 0);
}

void connect_and_exit_when_told(const Channel& parent) {
    const Card card;
    Rdma rdma(card);
    rdma.connect(parent);
    parent.receive_or_end();
    exit_untidily();
}

void connect_to_each_other(const Child& first, const Child& second) {
    for (int round = 0; round < 2; ++round) {  // Their descriptors, and then their meeting.
        const std::string from_first = first.receive();
        first.send(second.receive());
        second.send(from_first);
    }
}

Child near_leaver() {
    return Child(connect_and_exit_when_told, {"NEAR_MACHINE=1"});
}

TEST(NetworkExit, AccusesNobodyWhicheverEndIsFirst) {
    for (const bool near_first : {false, true}) {
        Child near = near_leaver();
        Child far(connect_and_exit_when_told);
        connect_to_each_other(near, far);
        EXPECT_EQ((near_first ? near : far).finish(), 0);
        EXPECT_EQ((near_first ? far : near).finish(), 0);
    }
}

TEST(NetworkExit, AccusesNobodyWhenBothEndsGoTogether) {
    for (int round = 0; round < 10; ++round) {
        Child near = near_leaver();
        Child far(connect_and_exit_when_told);
        connect_to_each_other(near, far);
        near.send("go");
        far.send("go");
        EXPECT_EQ(near.finish(), 0);
        EXPECT_EQ(far.finish(), 0);
    }
}

TEST(NetworkExit, AccusesNobodyWhenTheOtherEndIsStoppedMeanwhile) {
    Child near = near_leaver();
    Child far(connect_and_exit_when_told);
    connect_to_each_other(near, far);
    kill(far.pid(), SIGSTOP);
    waitpid(far.pid(), nullptr, WUNTRACED);
    EXPECT_EQ(near.finish(), 0);
    kill(far.pid(), SIGCONT);
    EXPECT_EQ(far.finish(), 0);
}

TEST(NetworkExit, AHandshakeWorksWhileExitHandlersRun) {
    Child leaver([](const Channel& parent) {
        static const Channel& channel = parent;
        // Before those of the libraries that the network loads, so that it runs after them.
        std::atexit([] {
            channel.meet();
            channel.receive_or_end();
        });
        const Card card;
        const Memory memory(card, "some", rdma_access);
        parent.send(memory.export_rdma());
        Rdma rdma(card);
        rdma.connect(parent);
        exit_untidily();
    });
    const std::string descriptor = leaver.receive();
    const Child first = near_leaver();
    connect_to_each_other(leaver, first);
    leaver.meet();
    const Card card;
    const Memory imported(card, Imported{descriptor});
    EXPECT_EQ(leaver.finish(), 0);
}

TEST(NetworkExit, DoesNotFailTheLeaversOwnWaitingSend) {
    Child leaver([](const Channel& parent) {
        const Card card;
        Memory message(card, "unwanted");
        Rdma rdma(card);
        rdma.connect(parent);
        rdma.send(message.source());
        await_finding("rdma-no-receive");
        exit_untidily();
    });
    const Card card;
    Rdma rdma(card);
    rdma.connect(leaver);
    EXPECT_EQ(leaver.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
