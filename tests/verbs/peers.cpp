// Two processes, on two nodes. Under two-machines the child is on the far machine.
#include <filesystem>

#include "network/far_machine.hpp"
#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

const std::vector<std::string> on_another_node{"SOFTDPU_NODE=1"};

[[gnu::constructor]] void move_child_if_asked() {
    if (!environment("SOFTDPU_TEST_CHILD").empty() && !environment("CHILDREN_ARE_FAR").empty())
        move_to_far_machine();
}

/// Connects, and is then blocked until it is asked what its memory holds.
void lend_memory(const Channel& parent) {
    const Port port;
    End end(port, {.bytes = 2 * MiB});
    const auto other_domain = hold(ibv_alloc_pd(port.context.get()), ibv_dealloc_pd);
    const auto foreign =
        hold(ibv_reg_mr(other_domain.get(), end.memory.data(), 64, all_access), ibv_dereg_mr);
    parent.send(std::to_string(foreign->rkey));
    end.connect(parent);
    parent.receive();
    const ibv_qp_state state = end.state();
    EXPECT_EQ(take_findings(), state == IBV_QPS_ERR ? Rules{"verbs-key"} : Rules{});
    parent.send(std::to_string(state));
}

class VerbsPeer : public testing::Test {
protected:
    VerbsPeer() { end.connect(child); }

    Child child{lend_memory, on_another_node};
    const uint32_t foreign_key = std::stoul(child.receive());
    Port port;
    End end{port, {.bytes = 4 * MiB}};
};

TEST_F(VerbsPeer, IsWrittenReadAndAddedToWhileItIsBlocked) {
    end.fill(pattern(2 * MiB));
    ASSERT_EQ(end.run(end.request(IBV_WR_RDMA_WRITE, {end.piece(0, 2 * MiB)})), IBV_WC_SUCCESS);
    ASSERT_EQ(end.run(end.request(IBV_WR_RDMA_READ, {end.piece(2 * MiB, 2 * MiB)})),
              IBV_WC_SUCCESS);
    EXPECT_TRUE(end.memory.substr(2 * MiB) == pattern(2 * MiB));
    ASSERT_EQ(end.run(end.request(IBV_WR_ATOMIC_FETCH_AND_ADD, {end.piece(0, 8)}, 64)),
              IBV_WC_SUCCESS);
    EXPECT_EQ(end.memory.substr(0, 8), pattern(2 * MiB).substr(64, 8));
    child.send("done");
    EXPECT_EQ(child.receive(), std::to_string(IBV_QPS_RTS));
    EXPECT_EQ(child.finish(), 0);
}

TEST_F(VerbsPeer, RefusesAKeyOfAnotherDomainAndStops) {
    end.far.key = foreign_key;
    EXPECT_EQ(end.run(end.request(IBV_WR_RDMA_READ, {end.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(await_finding("verbs-key"), HasSubstr("another protection domain"));
    child.send("done");
    EXPECT_EQ(child.receive(), std::to_string(IBV_QPS_ERR));
    EXPECT_EQ(child.finish(), 0);
}

TEST_F(VerbsPeer, RefusesAQueuePairThatItIsNotConnectedTo) {
    End intruder(port);
    intruder.connect(end.far, {.timeout = 1});
    EXPECT_EQ(intruder.run(intruder.request(IBV_WR_RDMA_READ, {intruder.piece(0, 8)})),
              IBV_WC_RETRY_EXC_ERR);
    EXPECT_FINDINGS("rdma-peer-not-connected");
    child.send("done");
    EXPECT_EQ(child.receive(), std::to_string(IBV_QPS_RTS));
}

TEST(VerbsPeers, WorkTimesOutOnceTheFarProcessIsKilled) {
    if (!environment("CHILDREN_ARE_FAR").empty())
        GTEST_SKIP() << "the network's own tests cover a silent machine";
    Child child(lend_memory, on_another_node);
    child.receive();
    const Port port;
    End end(port);
    end.connect(child, {.timeout = 1});
    end.receive({end.piece(0, 8)});
    child.kill();
    EXPECT_EQ(end.send("nobody"), IBV_WC_RETRY_EXC_ERR);
    EXPECT_THAT(await_finding("peer-lost"), HasSubstr("which has ended"));
    EXPECT_EQ(end.next().status, IBV_WC_WR_FLUSH_ERR);
}

// The engine holds fewer of the receives than that, and none of these senders may try twice.
TEST(VerbsPeers, EveryPostedReceiveTakesItsMessageThoughTheReceiverIsBlocked) {
    static constexpr uint32_t count = 120;
    const auto receive_all = [](const Channel& parent) {
        const Port port;
        End end(port, {.type = static_cast<ibv_qp_type>(std::stoi(parent.receive()))});
        end.connect(parent);
        const size_t header = end.qp->qp_type == IBV_QPT_UD ? 40 : 0;
        for (uint32_t i = 0; i < count; ++i) end.receive({end.piece(i * 500, 500)}, i);
        parent.meet();
        parent.meet();
        for (uint32_t i = 0; i < count; ++i) {
            ASSERT_EQ(end.next().wr_id, i);
            ASSERT_EQ(end.memory.substr(i * 500 + header, 300), pattern(300, i));
        }
    };
    for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD}) {
        Child child(receive_all, on_another_node);
        child.send(std::to_string(type));
        const Port port;
        End end(port, {.type = type});
        end.connect(child, {.receive_retries = 0});
        child.meet();
        for (uint32_t i = 0; i < count; ++i) {
            end.fill(pattern(300, i), i * 300);
            end.post(end.request(IBV_WR_SEND, {end.piece(i * 300, 300)}));
        }
        for (uint32_t i = 0; i < count; ++i) ASSERT_EQ(end.next().status, IBV_WC_SUCCESS);
        child.meet();
        EXPECT_EQ(child.finish(), 0);
        EXPECT_SILENT("verbs-message-dropped");
    }
}

TEST(VerbsPeers, OurOwnNetworkOpensNoneOfOurDevices) {
    Child child(
        [](const Channel& /*parent*/) {
            const Port port;
            const End end(port);
            int contexts = 0;
            for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
                std::error_code closed;
                contexts +=
                    read_symlink(descriptor, closed).string().starts_with("/memfd:softdpu-verbs")
                        ? 1
                        : 0;
            }
            EXPECT_EQ(contexts, 1);
            // UCX would have asked this of a device that it had opened, and closed again.
            EXPECT_SILENT("unsupported");
        },
        on_another_node);
    EXPECT_EQ(child.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
