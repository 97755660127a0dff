// Ports on a veth, in a network namespace of the test's own.
#include <csignal>

#include "lab/settings.hpp"
#include "net/fixture.hpp"
#include "net/wire/port.hpp"

namespace softdpu::test {
namespace {

class OnVeth : public InScratch {
protected:
    void SetUp() override {
        holder.emplace(Command{"unshare", "--map-root-user", "--net", "sh", "-c",
                               make_link + " && echo ready && exec sleep infinity"});
        try {
            holder->await_line("ready");
        } catch (const std::runtime_error& error) {
            GTEST_SKIP() << "skipped: this user cannot make a veth in a network namespace: "
                         << error.what();
        }
        write_file("lab.toml", "[host.port0]\nlink = \"card\"\n");
    }

    Command inside(const Command& command) const {
        return Command{"nsenter", "--target", std::to_string(holder->pid()),
                       "--user",  "--net",    "--preserve-credentials"} +
               command;
    }

    const std::string make_link =
        "ip link add card type veth peer name linux && ip link set card up && ip link set linux up "
        "&& ip address add 192.0.2.1/24 dev linux";
    std::optional<Program> holder;
};

TEST_F(OnVeth, ARepresentorIsCabledToTheInterfaceThatIsNamedAfterIt) {
    output_of(capture(
        inside({"sh", "-c",
                "ip link add card-vf2 type veth peer name guest && ip link set card-vf2 up"})));
    Child program(
        [](const Channel& parent) {
            const lab::Function& uplink =
                lab::settings().topology.functions(lab::Side::host).front();
            for (const char* name : {"pf0vf2", "pf0vf3"})
                parent.send(net::Port::open_representor(uplink, name)->link() != nullptr
                                ? "link"
                                : "switch");
        },
        {"SOFTDPU_CONFIG=lab.toml"}, inside({}));
    EXPECT_EQ(program.receive(), "link");
    EXPECT_EQ(program.receive(), "switch");
    EXPECT_EQ(program.finish(), 0);
}

TEST_F(OnVeth, ACudaKernelAnswersPing) {
    // To ThreadSanitizer, the volatile flag that the kernel polls is a race.
    Program beacon(inside({BEACON, "answer"}), {"SOFTDPU_CONFIG=lab.toml", "SOFTDPU_CHECK=strict",
                                                "TSAN_OPTIONS=report_bugs=0"});
    beacon.await_line("answering");
    const std::string replies =
        output_of(capture(inside({"ping", "-c", "3", "-A", "-w", "60", "192.0.2.2"})));
    EXPECT_THAT(replies, HasSubstr("3 received"));
    EXPECT_THAT(replies, Not(HasSubstr("BAD")));
    EXPECT_EQ(beacon.kill(SIGTERM), 0) << beacon.output;
}

TEST_F(OnVeth, TheKernelAnswersWhatNoPipeTakes) {
    // The kernel's interface for the port is in a second namespace, behind another veth.
    Program kernel(inside({"unshare", "--net", "sh", "-c", "echo ready && exec sleep infinity"}));
    kernel.await_line("ready");
    output_of(
        capture(inside({"sh", "-c", R"(ip link add behind type veth peer name own netns "$0" &&
        ip link set behind up && nsenter --target "$0" --net sh -c '
            ip link set own up && ip address add 192.0.2.2/24 dev own')",
                        std::to_string(kernel.pid())})));
    write_file("lab.toml", "[host.port0]\nlink = \"card\"\nkernel = \"behind\"\n");
    Child program(
        [](const Channel& parent) {
            const Card card(0);
            const Pipeline flow(card);
            flow.add(flow.pipe({.match = five_tuple({}), .forward = dropping, .miss = {}}));
            parent.meet();
            parent.meet();
        },
        {"SOFTDPU_CONFIG=lab.toml"}, inside({}));
    program.meet();
    EXPECT_THAT(output_of(capture(inside({"ping", "-c", "3", "-A", "-w", "60", "192.0.2.2"}))),
                HasSubstr("3 received"));
    program.meet();
    EXPECT_EQ(program.finish(), 0);
}

TEST_F(OnVeth, TcpdumpSeesBurstsAndNoneIsEarly) {
    // As a namespace's root, tcpdump would try to change its groups, which is forbidden there.
    const std::string script = make_link + R"sh( &&
        tcpdump -i linux -c 20 --nano -w seen.pcap 'ether proto 0x88b5' 2>&1 |
        { grep -m 1 listening && "$0" burst 5 2000 && cat; })sh";
    Program both({"unshare", "--map-user=1", "--map-group=1", "--keep-caps", "--net", "sh", "-c",
                  script, BEACON},
                 {"SOFTDPU_CONFIG=lab.toml", "SOFTDPU_PCAP_OUT=sent.pcap"});
    const std::string line = both.await_line("due at");
    EXPECT_EQ(both.finish(), 0) << both.output;
    for (const char* file : {"seen.pcap", "sent.pcap"}) {
        const auto frames = read_capture(file);
        ASSERT_EQ(frames.size(), 20);
        for (size_t i = 0; i < frames.size(); ++i) {
            EXPECT_GE(frames[i].first,
                      std::stoull(line.substr(line.rfind(' '))) + i / 4 * 2'000'000);
            EXPECT_EQ(frames[i].second[14], i % 4);
        }
    }
}

}  // namespace
}  // namespace softdpu::test
