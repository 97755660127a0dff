// Real RDMA traffic across the link, and `softdpu pcc`.
#include "base/text.hpp"
#include "pcc/fixture.hpp"

namespace softdpu::test {
namespace {

using nlohmann::json;
using testing::DoubleNear;

/// Sends until it is killed, at the rate that it is told, under a program of its own.
void send_at_rate(const Channel& parent) {
    const Card card;
    Pcc pcc(card);
    pcc.order({KEEP_RATE, {static_cast<uint32_t>(std::stoul(parent.receive()))}});
    Stream sender(card, Stream::Part::sender);
    sender.rdma.connect(parent);
    parent.meet();
    sender.start(SIZE_MAX);
    card.progress_until([] { return false; });
}

TEST(LinkTraffic, EachNodeHasItsOwnProgramAndOutlivesTheOthers) {
    const Card card;
    Child slow(send_at_rate, with_link("patience_ms = 60000\n", {"SOFTDPU_NODE=1"}));
    Child fast(send_at_rate, with_link("patience_ms = 60000\n", {"SOFTDPU_NODE=2"}));
    slow.send(std::to_string(1 << 18));
    fast.send(std::to_string(1 << 19));
    Stream from_slow(card, Stream::Part::receiver);
    Stream from_fast(card, Stream::Part::receiver);
    from_slow.rdma.connect(slow);
    from_fast.rdma.connect(fast);
    // With a receive for every message, a slow receiver holds nobody back.
    from_slow.start(1000, 1000);
    from_fast.start(1000, 1000);
    slow.meet();
    fast.meet();

    card.progress_until([&] { return from_fast.done == 1000; });
    const json link = ask_tool({"link"});
    EXPECT_EQ(link["flows"][0]["to"], "node 0 port 0");
    EXPECT_THAT(link["fairness"].get<double>(), DoubleNear(0.9, 0.005));

    // Whichever of them ran the model, the link goes on without the one that is killed.
    slow.kill();
    from_fast.start(200, 200);
    card.progress_until([&] { return from_fast.done == 1200; });
    fast.kill();
    await_finding("peer-lost");
    from_slow.rdma.stop();
    from_fast.rdma.stop();
    take_findings();
}

TEST(LinkTraffic, FixedRatesShareOutTheBytesThatAReceiverCounts) {
    Child child(
        [](const Channel&) {
            const Card first(0);
            const Card second(1);
            Pcc pcc(first);
            pcc.order({KEEP_RATE, {1 << 18, 1 << 19}});
            Flow slow(first, first);
            Flow fast(second, first);
            slow.start(SIZE_MAX);
            fast.start(SIZE_MAX);
            eventually(
                [&] { return slow.progress(), fast.progress(), fast.receiver.done >= 2400; });
            EXPECT_THAT(static_cast<double>(fast.receiver.done) / slow.receiver.done,
                        DoubleNear(2, 0.04));
            EXPECT_THAT(ask_tool({"link"})["queues"][0]["used"].get<double>(),
                        DoubleNear(0.75, 0.005));
            slow.wind_down();
            fast.wind_down();
            EXPECT_TRUE(slow.receiver.is_intact() && fast.receiver.is_intact());
        },
        with_link());
    EXPECT_EQ(child.finish(), 0);
}

TEST(LinkTraffic, AConfigurationAloneMakesALinkAndReadsComeTheOtherWay) {
    Child child(
        [](const Channel&) {
            const Card near(0);
            const Card far(1);
            Memory remote(far, pattern(MiB), rdma_access);
            Memory imported(near, Imported{remote.export_rdma()});
            Memory local(near, std::string(MiB, 0));
            Rdma reader(near);
            Rdma owner(far);
            reader.connect(owner);
            OK(near.wait(reader.read(imported.source(), local.destination())));
            EXPECT_EQ(local.contents(), pattern(MiB));
            json link;
            eventually([&] { return (link = ask_tool({"link"}))["flows"][0]["bytes"] == MiB; });
            EXPECT_EQ(link["flows"][0]["from"], "node 0 port 1");
            EXPECT_THAT(link["to_us"].get<double>(), DoubleNear(MiB * 8 / 1e4 + 30, 0.01));
        },
        with_link("gigabits = 10\nround_trip_ns = 30000\n"));
    EXPECT_EQ(child.finish(), 0);
}

TEST(LinkTraffic, WithoutAProgramOrAConfigurationThereIsNoLink) {
    Child child(
        [](const Channel&) {
            const Card card;
            Flow(card, card).transfer(2);
            const Captured result = softdpu({"pcc", "link"});
            EXPECT_EQ(result.status, 2);
            EXPECT_THAT(result.output, HasSubstr("has had no link"));
        },
        {"SOFTDPU_LAB=plain"});
    EXPECT_EQ(child.finish(), 0);
}

TEST(LinkTraffic, AProgramGovernsEarlierConnectionsOfOtherProcessesWhileItLives) {
    Child other([](const Channel& parent) {
        const Card card;
        Flow flow(card, card);
        parent.meet();
        while (!parent.has_message()) flow.transfer(1);
        flow.transfer(50);
    });
    other.meet();
    const Card card;
    Pcc pcc(card);
    eventually([&] { return pcc.order().bytes != 0; });
    pcc.pcc.reset();
    other.send("end");
    EXPECT_EQ(other.finish(), 0);
}

TEST(LinkTraffic, ANotificationPointOnTheFarCardAnswersProbes) {
    Child far(
        [](const Channel& parent) {
            const Card card(1);
            Pcc pcc(card, {.answers_probes = true});
            Stream receiver(card, Stream::Part::receiver);
            receiver.rdma.connect(parent);
            receiver.start(20, 20);
            parent.meet();
            pcc.pcc.reset();
            parent.meet();
            card.progress_until([&] { return receiver.done == 20; });
            parent.meet();
        },
        {"SOFTDPU_NODE=1"});
    const Card card;
    Pcc pcc(card, {.configure = [](doca_pcc* made) {
                OK(doca_pcc_rp_set_ccmad_remote_sw_handler(made, 0, true));
            }});
    pcc.order({PROBE});
    Stream sender(card, Stream::Part::sender);
    sender.rdma.connect(far);
    sender.start(10);
    card.progress_until([&] { return sender.done == 10; });
    EXPECT_THAT(pcc.order().last_reply, ElementsAre(0, 4791, 1));

    // That it ends before the traffic does is no mistake.
    far.meet();
    far.meet();
    sender.start(10);
    card.progress_until([&] { return sender.done == 20; });
    far.meet();
    EXPECT_EQ(far.finish(), 0);
    pcc.pcc.reset();
    EXPECT_SILENT("pcc-probe-unanswered");
}

TEST(LinkTraffic, RatesAndDepthsAreOnTheTimeline) {
    const std::string trace = scratch_directory() + "/trace.json";
    Child child(
        [](const Channel&) {
            const Card card;
            const Pcc pcc(card);
            Flow(card, card).transfer(30);
        },
        {"SOFTDPU_TRACE=" + trace});
    ASSERT_EQ(child.finish(), 0);
    std::map<std::string, json> last;
    for (const json& event : json::parse(read_file(trace))) {
        if (event["ph"] != "C") continue;
        const std::string name = event["name"];
        last[name.substr(name.rfind(' ') + 1)] = event["args"]["value"];
    }
    EXPECT_EQ(last["Mb/s"], 100'000);
    EXPECT_THAT(last["bytes"].get<double>(), DoubleNear(4096, 4096));
}

class PccTool : public InScratch {
protected:
    static std::string refusal(const Command& arguments) {
        const Captured result = softdpu(Command{"pcc"} + arguments);
        EXPECT_EQ(result.status, 2);
        return result.output;
    }

    Card card;
    Pcc pcc{card};
};

TEST_F(PccTool, ListsAlgorithmsAndCountersWithTheirTextIntact) {
    Flow(card, card).transfer(2);
    const json slots = ask_tool({"list"});
    ASSERT_EQ(slots.size(), 2);
    EXPECT_EQ(slots[0]["description"], "Fixed \"rate\"\n");
    EXPECT_EQ(slots[0]["counters"][0]["value"], 8);
    EXPECT_THAT(
        split(output_of(softdpu({"pcc", "counters", "--port", "1"})), "\n"),
        ElementsAre(HasSubstr("port 1 slot 0: Fixed"), testing::ContainsRegex("BURSTS +0$")));
    EXPECT_THAT(refusal({"--node", "3"}),
                HasSubstr("no congestion control program is active on node 3"));
}

TEST_F(PccTool, SetsAParameterOnlyIfItsBoundsAndTheProgramAllow) {
    EXPECT_THAT(refusal({"set", "RATE", "0"}), HasSubstr("from 1 to 1048576"));
    EXPECT_THAT(refusal({"set", "RATE", "0x100001"}), HasSubstr("from 1 to 1048576"));
    EXPECT_THAT(refusal({"set", "RATE", "4294967297"}), HasSubstr("not a whole number"));
    EXPECT_THAT(refusal({"set", "LOCKED", "1"}), HasSubstr("read-only"));
    EXPECT_THAT(refusal({"set", "EVEN", "1"}), HasSubstr("has refused it"));
    EXPECT_THAT(refusal({"set", "RAT", "1"}), HasSubstr("nearest is 'RATE'"));
    output_of(softdpu({"pcc", "set", "rate", "0x100", "--port", "1"}));
    output_of(softdpu({"pcc", "set", "2", "4"}));
    const json slots = ask_tool({});
    EXPECT_EQ(slots[0]["parameters"][RATE_PARAMETER]["value"], 1 << 19);
    EXPECT_EQ(slots[1]["parameters"][RATE_PARAMETER]["value"], 256);
    EXPECT_EQ(slots[0]["parameters"][EVEN_PARAMETER]["value"], 4);
    EXPECT_SILENT("pcc-parameter-not-stored");
}

TEST_F(PccTool, AValueThatTheProgramForgetsIsStoredAndReported) {
    output_of(softdpu({"pcc", "set", "FORGOTTEN", "3"}));
    EXPECT_EQ(ask_tool({})[0]["parameters"][FORGOTTEN_PARAMETER]["value"], 3);
    EXPECT_FINDINGS("pcc-parameter-not-stored");
}

TEST_F(PccTool, TheHistoryCanBeClearedAndOutlastsTheProgram) {
    Flow flow(card, card);
    flow.transfer(5);
    output_of(softdpu({"pcc", "clear"}));
    flow.transfer(16);
    flow.sender.rdma.receive(nullptr);
    OK(card.wait(flow.receiver.rdma.send(nullptr)));
    pcc.pcc.reset();
    EXPECT_EQ(ask_tool({"link", "--csv", "a b.csv", "--svg", "plot.svg"})["flows"][0]["bytes"],
              MiB);
    EXPECT_EQ(ask_tool({"link"})["fairness"], 1);
    const std::vector<std::string> rows = split(read_file("a b.csv"), "\n");
    EXPECT_THAT(rows.at(0),
                testing::MatchesRegex(
                    "microseconds,flow [0-9]+ rate Gb/s,.*,queue of node 0 port 0 bytes"));
    EXPECT_THAT(rows.at(3), testing::StartsWith("30.000,100.0000,"));
    EXPECT_THAT(read_file("plot.svg"),
                testing::AllOf(HasSubstr("<polyline"), Not(HasSubstr("nan"))));
    EXPECT_THAT(refusal({"link", "--csv", "/dev/full"}), HasSubstr("cannot write /dev/full"));
    EXPECT_THAT(refusal({"link", "--from", "1e9"}), HasSubstr("no traffic to show"));
}

TEST(LinkSettings, BadOnesNameTheirLine) {
    for (const char* line :
         {"gigabits = 0", "slot = 16", "mark_percent = 0.5", "buffer_bytes = -1", "gigabit = 1"}) {
        const std::string path =
            write_file(scratch_directory() + "/bad.toml", std::string("[link]\n") + line);
        const Captured result = softdpu({"devices", "--config", path});
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, testing::ContainsRegex("bad.toml:2: .*link[.]"));
    }
}

}  // namespace
}  // namespace softdpu::test
