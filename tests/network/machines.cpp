// Runs under two-machines. Every child is on the far machine unless it is given NEAR_MACHINE.
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>

#include <csignal>
#include <regex>

#include "device/memory/descriptor.hpp"
#include "fabric/remote/remote_peers.hpp"
#include "fabric/remote/session.hpp"
#include "lab/settings.hpp"
#include "network/far_machine.hpp"
#include "support/rdma.hpp"
#include "support/shell.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

const char* const near_machine = "NEAR_MACHINE=1";

[[gnu::constructor]] void move_child_to_far_machine() {
    if (!environment("SOFTDPU_TEST_CHILD").empty() && environment("NEAR_MACHINE").empty())
        move_to_far_machine();
}

/// The variable that gives a child the lab's configuration with one key changed.
std::string config_with(const std::string& key, const std::string& value) {
    const std::string text =
        std::regex_replace(read_file(environment("SOFTDPU_CONFIG")),
                           std::regex("\n" + key + " = .*"), "\n" + key + " = " + value);
    return "SOFTDPU_CONFIG=" + write_file(scratch_directory() + "/lab.toml", text);
}

bool has_loaded(const std::string& library) {
    return read_file("/proc/self/maps").find(library) != std::string::npos;
}

/// Exports "guarded", serves a connection for each request, and at the end says what the memory
/// holds.
void guard_memory(const Channel& parent) {
    const Card card;
    const Memory memory(card, "guarded", rdma_access);
    parent.send(memory.export_rdma());
    Rdma rdma(card, [](doca_rdma* made) { OK(doca_rdma_set_max_num_connections(made, 2)); });
    while (parent.receive() == "connect") rdma.connect(parent);
    rdma.stop();
    parent.send(memory.contents());
    take_findings();
}

/// Where the far process that exported `descriptor` listens.
lab::NetAddress far_address(const std::string& descriptor) {
    lab::NetAddress port_offset = lab::NetAddress::parse("10.93.0.2").value();
    port_offset.port +=
        device::Descriptor::decode(std::as_bytes(std::span(descriptor))).port_offset - 1;
    return port_offset;
}

/// A plain socket that has said `bytes`, or as many of them as were taken.
Fd stray_call(lab::NetAddress port_offset, const std::string& bytes = "") {
    Fd caller(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket"));
    const auto where =
        std::bit_cast<sockaddr>(sockaddr_in{.sin_family = AF_INET,
                                            .sin_port = htons(port_offset.port),
                                            .sin_addr = std::bit_cast<in_addr>(port_offset.ipv4)});
    checked(connect(caller.get(), &where, sizeof where), "call the far process");
    send(caller.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return caller;
}

bool was_hung_up_on(const Fd& caller) {
    pollfd end{.fd = caller.get(), .events = POLLRDHUP, .revents = 0};
    return poll(&end, 1, 0) == 1;
}

/// As it goes over a session's socket.
std::string greeting(const fabric::SessionHeader& frame, const std::string& body) {
    const auto length = static_cast<uint16_t>(sizeof frame + body.size());
    return as_text(&length, sizeof length) + as_text(&frame, sizeof frame) + body;
}

std::string hello() {
    const fabric::Identity identity{.process = 7, .lab = hash(lab::settings().lab)};
    return greeting({fabric::SessionHeader::Kind::hello}, as_text(&identity, sizeof identity));
}

/// `owner` runs guard_memory.
void expect_still_served(Child& owner, const std::string& descriptor) {
    const Card card;
    Memory theirs(card, Imported{descriptor});
    Memory ours(card, "written");
    Rdma rdma(card);
    owner.send("connect");
    rdma.connect(owner);
    OK(card.wait(rdma.write(ours.source(), theirs.destination())));
    owner.send("done");
    EXPECT_EQ(owner.receive(), "written");
    EXPECT_EQ(owner.finish(), 0);
}

/// Keeps the frame that a transport last received.
struct Caller final : fabric::Transport::Events {
    void accepted(uint64_t /*session*/) override {}
    void failed(uint64_t /*session*/, bool /*exited*/) override {}
    void received(uint64_t /*session*/, fabric::Bytes message) override {
        fabric::take_from(message, answer.emplace());
    }
    std::optional<fabric::SessionHeader> answer;
};

TEST(Network, IsNotLoadedUntilRdmaNeedsItNorWithoutConfiguration) {
    static constexpr auto export_both = [](const Channel& parent) {
        const Card card;
        const Memory memory(card, "some", rdma_access | pci_access);
        memory.export_pci();
        EXPECT_FALSE(has_loaded("libucp") || has_loaded("libcrypto"));
        memory.export_rdma();
        const bool listens =
            output_of(capture({"ss", "-Hltn"})).find("LISTEN") != std::string::npos;
        EXPECT_EQ(has_loaded("libucp"), listens);
        parent.send(listens ? "listens" : "silent");
    };
    for (const bool configured : {false, true}) {
        Child child(export_both, {configured ? "SOFTDPU_SIDE=host" : "SOFTDPU_CONFIG="});
        EXPECT_EQ(child.receive(), configured ? "listens" : "silent");
        EXPECT_EQ(child.finish(), 0);
    }
}

TEST(Network, RefusesAPeerWithAnotherSecret) {
    Child owner(guard_memory, {config_with("secret", "\"some other lab's secret\"")});
    const Card card;
    const std::string descriptor = owner.receive();
    doca_mmap* imported = nullptr;
    EXPECT_EQ(doca_mmap_create_from_export(nullptr, descriptor.data(), descriptor.size(), card.dev,
                                           &imported),
              DOCA_ERROR_BAD_CONFIG);
    EXPECT_THAT(await_finding("config-invalid"), HasSubstr("network.secret"));
    EXPECT_REFUSED(Rdma(card).dial("10.93.0.2", 1), DOCA_ERROR_BAD_CONFIG, "config-invalid");
    owner.send("done");
    EXPECT_EQ(owner.receive(), "guarded");
}

TEST(Network, RefusesAParcelThatComesBeforeTheHandshake) {
    Caller caller;
    Child owner(guard_memory);
    const lab::NetAddress port_offset = far_address(owner.receive());

    const auto transport =
        fabric::load_transport(lab::NetAddress::parse("10.93.0.1").value(), caller);
    transport->send(transport->dial(port_offset),
                    fabric::bytes_of(fabric::SessionHeader{fabric::SessionHeader::Kind::request}),
                    fabric::RequestHeader{}.bytes);
    eventually([&] { return !transport->progress() && caller.answer; });
    EXPECT_EQ(caller.answer.value().kind, fabric::SessionHeader::Kind::refusal);
}

TEST(Network, SignsAsInTheExamplesOfRfc4231) {
    Caller caller;
    const auto transport =
        fabric::load_transport(lab::NetAddress::parse("10.93.0.1").value(), caller);
    const auto signature = [&](const std::string& secret, std::string_view text) {
        std::string digits;
        for (const std::byte byte : transport->sign(secret, std::as_bytes(std::span(text))))
            digits += fmt::format("{:02x}", std::to_integer<int>(byte));
        return digits;
    };
    EXPECT_EQ(signature("Jefe", "what do ya want for nothing?"),
              "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    EXPECT_EQ(signature(std::string(131, '\xaa'),
                        "Test Using Larger Than Block-Size Key - Hash Key First"),
              "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

TEST(Network, StrayBytesNeitherEndNorStallAListener) {
    Child owner(guard_memory);
    const std::string descriptor = owner.receive();
    const std::string false_proof =
        greeting({.kind = fabric::SessionHeader::Kind::proof, .number = 1}, pattern(200));
    std::vector<Fd> callers;
    for (const std::string& bytes :
         {std::string(64, 0), std::string(64, '\xff'), pattern(100'000), pattern(64, 2),
          std::string("GET / HTTP/1.1\r\nHost: far\r\n\r\n"), hello().substr(0, 1),
          hello().substr(0, 30), hello(), hello() + hello(), hello() + false_proof}) {
        stray_call(far_address(descriptor), bytes);  // One hangs up, and one stays.
        callers.push_back(stray_call(far_address(descriptor), bytes));
    }
    expect_still_served(owner, descriptor);
}

TEST(Network, ACrowdOfIdleCallersIsBoundedAndKeepsNobodyOut) {
    Child owner(guard_memory, {config_with("timeout_seconds", "3600")});
    const std::string descriptor = owner.receive();
    constexpr ptrdiff_t too_many = 50;
    std::vector<Fd> callers(fabric::Sessions::most_strangers + too_many);
    for (Fd& caller : callers) caller = stray_call(far_address(descriptor));
    eventually([&] { return std::ranges::count_if(callers, was_hung_up_on) == too_many; });
    expect_still_served(owner, descriptor);
}

TEST(Network, CallersThatDoNotFinishTheHandshakeAreDroppedAtTheTimeout) {
    Child owner(guard_memory, {config_with("timeout_seconds", "1")});
    const lab::NetAddress port_offset = far_address(owner.receive());
    const std::array callers{stray_call(port_offset),
                             stray_call(port_offset, hello().substr(0, 30)),
                             stray_call(port_offset, hello())};
    eventually([&] { return std::ranges::all_of(callers, was_hung_up_on); });
    owner.send("done");
    EXPECT_EQ(owner.receive(), "guarded");
}

TEST(Network, APeerThatTimesOutIsNotSaidToHaveDied) {
    Child near(
        [](const Channel& /*parent*/) {
            Child owner(guard_memory, {"NEAR_MACHINE="});
            owner.receive();
            const Card card;
            Rdma rdma(card);
            owner.send("connect");
            rdma.connect(owner);
            kill(owner.pid(), SIGSTOP);
            EXPECT_THAT(await_finding("peer-lost"), Not(HasSubstr("died")));
        },
        {near_machine, config_with("timeout_seconds", "2")});
    EXPECT_EQ(near.finish(), 0);
}

TEST(Network, TheConnectionManagerFindsAListenerByAnyOfItsAddresses) {
    Child bystander(guard_memory);  // It has the first port_offset, and answers for the machine.
    bystander.receive();
    Child server([](const Channel& parent) {
        const Card card;
        Rdma rdma(card);
        OK(doca_rdma_start_listen_to_port(rdma.rdma, 7));
        parent.meet();
        for (int callers = 1; callers <= 3; ++callers) {
            card.progress_until([&] { return rdma.disconnections == callers; });
            parent.meet();
        }
    });
    server.meet();
    const Card card;
    for (const char* address : {"10.93.0.2", "127.93.1.1", "127.0.0.1"}) {
        Rdma rdma(card);
        OK(rdma.dial(address, 7));
        card.progress_until([&] { return rdma.established + rdma.failures != 0; });
        ASSERT_EQ(rdma.established, 1) << address;
        OK(doca_rdma_connection_disconnect(rdma.connection));
        server.meet();
    }
    EXPECT_EQ(server.finish(), 0);
}

TEST(Network, AMachineWithNoProcessIsFoundEmptyWithoutWaitingForTheTimeout) {
    const Card card;
    Rdma rdma(card);
    for (int attempt = 1; attempt <= 20; ++attempt) {
        const Time start = Clock::now();
        OK(rdma.dial("10.93.0.2", 9));
        card.progress_until([&] { return rdma.failures == attempt; });
        EXPECT_LT(Clock::now() - start, lab::settings().topology.network.timeout);
        EXPECT_FINDINGS("peer-not-found");
    }
}

TEST(Network, ARemoteEventWakesItsOwner) {
    Child owner([](const Channel& parent) {
        const Card card;
        const auto event = started_event(card);
        const uint8_t* bytes = nullptr;
        const size_t length = query(doca_sync_event_export_to_remote_net, event, &bytes);
        parent.send(as_text(bytes, length));
        Rdma rdma(card);
        rdma.connect(parent);
        OK(doca_sync_event_wait_gt_yield(event, 40, UINT64_MAX));
        EXPECT_EQ(query(doca_sync_event_get, event), 41);
    });
    const Card card;
    const std::string bytes = owner.receive();
    const Own event(query(doca_sync_event_remote_net_create_from_export, card.dev,
                          reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()),
                    doca_sync_event_remote_net_destroy);
    uint64_t value = 41;
    Memory word(card, &value, sizeof value);
    Rdma rdma(card);
    rdma.connect(owner);
    auto* task = query(doca_rdma_task_remote_net_sync_event_notify_set_allocate_init, rdma.rdma,
                       rdma.connection, event, word.source(), doca_data{});
    OK(card.wait(rdma.submit(doca_rdma_task_remote_net_sync_event_notify_set_as_task(task))));
    EXPECT_EQ(owner.finish(), 0);
}

TEST(Network, ALargeMessageWaitsForItsReceiveWhileTheSenderIsBlocked) {
    static constexpr size_t size = 9'000'001;
    Child sender([](const Channel& parent) {
        const Card card;
        Memory message(card, pattern(size));
        Rdma rdma(card);
        rdma.connect(parent);
        const Op& sent = rdma.send(message.source());
        await_finding("rdma-no-receive");
        parent.meet();
        parent.receive_or_end();
        OK(card.wait(sent));
    });
    const Card card;
    Memory inbox(card, std::string(size, 0));
    Rdma rdma(card);
    rdma.connect(sender);
    sender.meet();
    OK(card.wait(rdma.receive(inbox.destination())));
    EXPECT_TRUE(inbox.contents() == pattern(size));
    EXPECT_EQ(sender.finish(), 0);
}

TEST(Network, AKilledPeerFailsTheReceivesThatWaitForIt) {
    Child victim(guard_memory);
    victim.receive();
    const Card card;
    Memory inbox(card, "....");
    Rdma rdma(card);
    const Op& receive = rdma.receive(inbox.destination());
    victim.send("connect");
    rdma.connect(victim);
    victim.kill();
    EXPECT_REFUSED(card.wait(receive), DOCA_ERROR_IO_FAILED, "peer-lost");
}

TEST(Network, ACutLinkFailsItsTasksInTimeAndANewConnectionWorksOnceItIsBack) {
    Child near(
        [](const Channel& /*parent*/) {
            const auto set_link = [](const char* state) {
                output_of(capture({"nsenter", "--target", environment("FAR_MACHINE"), "--net", "ip",
                                   "link", "set", "far0", state}));
            };
            Child owner(guard_memory, {"NEAR_MACHINE="});
            const Card card;
            Memory theirs(card, Imported{owner.receive()});
            Memory ours(card, "written");
            Rdma before(card);
            owner.send("connect");
            before.connect(owner);

            set_link("down");
            const Time cut = Clock::now();
            const Op& receive = before.receive(ours.destination());
            EXPECT_EQ(card.wait(before.write(ours.source(0, 1), theirs.destination())),
                      DOCA_ERROR_IO_FAILED);
            EXPECT_EQ(card.wait(receive), DOCA_ERROR_IO_FAILED);
            EXPECT_LT(Clock::now() - cut, 2s + 2s);  // The timeout, and room for a busy machine.
            await_finding("peer-lost");
            set_link("up");
            eventually([] { return capture({"ping", "-c1", "-W1", "10.93.0.2"}).status == 0; });
            // Packets pass before both ends count as running, and until then UCX ignores them.
            for (const std::string& machine :
                 {std::to_string(getpid()), environment("FAR_MACHINE")}) {
                eventually([&] {
                    return capture({"nsenter", "--target", machine, "--net", "ip", "link", "show",
                                    "type", "veth"})
                               .output.find("state UP") != std::string::npos;
                });
            }

            Rdma after(card);
            owner.send("connect");
            after.connect(owner);
            OK(card.wait(after.write(ours.source(), theirs.destination())));
            owner.send("done");
            EXPECT_EQ(owner.receive(), "written");
            EXPECT_THAT(take_findings(), testing::IsSubsetOf({"peer-lost", "peer-stopped"}));
        },
        {near_machine, config_with("timeout_seconds", "2")});
    EXPECT_EQ(near.finish(), 0);
}

TEST(Network, SaysWhatIsWrongWithItsConfiguration) {
    static constexpr auto report_finding = [](const Channel& parent) {
        EXPECT_THROW(Memory(Card(), "some", rdma_access).export_rdma(), std::exception);
        parent.send(await_finding("config-invalid"));
    };
    EXPECT_THAT(Child(report_finding, {config_with("secret", "\"short\"")}).receive(),
                HasSubstr("at least 16"));
    EXPECT_THAT(Child(report_finding, {config_with("1", "\"far\"")}).receive(),
                HasSubstr("lab.toml:6"));
    EXPECT_THAT(Child(report_finding, {config_with("1", "\"10.93.0.9\"")}).receive(),
                HasSubstr("not an address of this machine"));
    EXPECT_THAT(Child(report_finding, {near_machine, "SOFTDPU_NODE=2"}).receive(),
                HasSubstr("no address"));
}

}  // namespace
}  // namespace softdpu::test
