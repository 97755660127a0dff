// Ethernet and Flow in odd processes.
#include "support/hosting.hpp"

#include "net/fixture.hpp"
#include "net/wire/capture.hpp"

namespace softdpu::test {
namespace {

using NetHosting = InScratch;

TEST_F(NetHosting, AFrameIsSentSteeredAndReceivedOnASmallStack) {
    static constexpr auto pass_frame = [] {
        const Card card(0);
        const Card far_card(1);
        Sender sender(far_card);
        Receiver receiver(card);
        const Pipeline flow(card);
        flow.add(flow.pipe({.match = five_tuple(any_packet), .forward = receiver.forward()}),
                 five_tuple({}));
        OK(sender.send(Packet{}.bytes()));
        EXPECT_EQ(receiver.next().bytes, Packet{}.bytes());
    };
    Child child([](const Channel& /*parent*/) { run_on_small_stack(pass_frame); },
                {"SOFTDPU_PCAP_OUT=out.pcap"});
    EXPECT_EQ(child.finish(), 0);
}

TEST_F(NetHosting, ACaptureDoesNotTakeThePlaceOfAClosedStream) {
    Child child([](const Channel& /*parent*/) {
        const ClosedOutput closed;
        const net::CaptureWriter writer("out.pcap");
        const net::CaptureReader reader("out.pcap");
        EXPECT_TRUE(ClosedOutput::leads_nowhere());
    });
    EXPECT_EQ(child.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
