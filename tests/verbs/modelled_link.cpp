// Verbs traffic on the link of congestion control.
#include "device/link/link_file.hpp"
#include "lab/directory.hpp"
#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

void write_to_two_receivers_on_one_port(const Channel& /*parent*/) {
    const Port near(0);
    const Port far(1);
    std::array senders{End(near), End(near)};
    std::array receivers{End(far), End(far)};
    for (const size_t i : {0, 1}) {
        receivers[i].connect(senders[i].address(), {.up_to = IBV_QPS_RTR});
        senders[i].connect(receivers[i].address());
    }
    for (End& sender : senders) {
        sender.fill(pattern(64 * KiB));
        EXPECT_EQ(sender.run(sender.request(IBV_WR_RDMA_WRITE, {sender.piece(0, 64 * KiB)})),
                  IBV_WC_SUCCESS);
    }
    EXPECT_EQ(receivers[1].memory, pattern(64 * KiB));

    const auto file = device::link::LinkFile::find(lab::Directory("linked").path());
    ASSERT_NE(file, nullptr);
    std::unique_ptr<device::link::History> history;
    eventually([&] {
        history = file->link().history.read();
        return history->flow_count == 2 &&
               history->flows[1].totals[history->last].bytes == 64 * KiB;
    });
    EXPECT_EQ(history->queue_count, 1);
    EXPECT_EQ(device::link::port_name(history->queues[0].port), "node 0 port 1");
}

TEST(VerbsOnTheLink, QueuePairsThatOnlyReceiveShareTheirPortsQueue) {
    const std::string config =
        write_file(scratch_directory() + "/link.toml", "[link]\npatience_ms = 1\n");
    Child child(write_to_two_receivers_on_one_port,
                {"SOFTDPU_CONFIG=" + config, "SOFTDPU_LAB=linked"});
    EXPECT_EQ(child.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
