// softdpu status, --schedule, --fault and --trace.
#include <csignal>

#include "diag/schedule.hpp"
#include "fixture.hpp"

namespace softdpu::test {
namespace {

TEST(Status, NamesWhoWaitsForWhomAndForgetsTheDead) {
    const Card card;
    Rdma rdma(card);
    Child sender([](const Channel& parent) {
        const Card own_card;
        Memory memory(own_card, "text");
        Rdma own(own_card);
        own.connect(parent);
        own_card.wait(own.send(memory.source()));
    });
    rdma.connect(sender);
    await_status("WAITS for process " + std::to_string(getpid()) +
                 " to post a receive, with a send of 4 bytes");
    const Json processes = Json::parse(output_of(softdpu({"status", "--json"})))["processes"];
    const auto found = std::find_if(processes.begin(), processes.end(), [&](const Json& process) {
        return process["pid"] == sender.pid();
    });
    ASSERT_NE(found, processes.end());
    EXPECT_EQ((*found)["side"], "host");
    EXPECT_EQ((*found)["objects"].back()["kind"], "doca_rdma");
    EXPECT_EQ((*found)["objects"].back()["values"]["in flight"], 1);

    const std::string name = "process " + std::to_string(sender.pid());
    kill(sender.pid(), SIGSTOP);
    await_status(name + " does not answer");
    sender.kill();
    EXPECT_THAT(output_of(softdpu({"status"})), Not(HasSubstr("\n" + name)));
    await_finding("peer-lost");
    EXPECT_THAT(output_of(softdpu({"status", "--lab", "other"})), HasSubstr("no running programs"));
}

using Late = WithKernels;

TEST_F(Late, PoisonsFreshMemoryAndDestinationsAndNeedsNoProgressCall) {
    if (ran_again_with({"SOFTDPU_SCHEDULE=late", "TSAN_OPTIONS=report_bugs=0"})) return;
    EXPECT_EQ(dpa.fetch<uint32_t>(query(doca_dpa_mem_alloc, dpa.dpa, 4)), 0xdbdbdbdb);
    Dma dma(card);
    // This thread may itself be held up for longer than the delay, so it tries until it is not.
    eventually([&] {
        dma.post(text.source(0, 16), text.destination(16));
        const bool poisoned = text.contents().substr(16) == std::string(16, '\xdb');
        eventually([&] { return text.contents() == "0123456789abcdef0123456789abcdef"; });
        return poisoned;
    });
}

TEST_F(Late, KeepsOrderAndSparesWhatEarlierWorkStillNeeds) {
    if (ran_again_with({"SOFTDPU_SCHEDULE=late"})) return;
    Memory memory(card, std::string(16, 'a') + std::string(16, 'b') + std::string(16, 'c'));
    Dma dma(card);
    dma.post(memory.source(16, 16), memory.destination(32, 16));
    OK(dma.copy(memory.source(0, 16), memory.destination(16, 16)));
    EXPECT_EQ(memory.contents(), std::string(32, 'a') + std::string(16, 'b'));
}

TEST_F(Late, LetsAHostTearDownStraightAfterAKernelsLastPost) {
    if (ran_again_with({"SOFTDPU_SCHEDULE=late"})) return;
    operations = dpa.async_ops(dpa.completion(8));
    post_copy();
    text.mmap.reset();
    EXPECT_EQ(text.contents(), "0123456789abcdef0123456789abcdef");
}

TEST(LateExit, StillDeliversWhatWasPosted) {
    const Card card;
    const Memory target(card, "....", pci_access);
    Child writer(
        [](const Channel& parent) {
            const Card own_card;
            Memory from(own_card, "last");
            Memory to(own_card, Imported{parent.receive()});
            Dma dma(own_card);
            dma.post(from.source(), to.destination());
            std::exit(0);
        },
        {"SOFTDPU_SCHEDULE=late"});
    writer.send(target.export_pci());
    EXPECT_EQ(writer.finish(), 0);
    EXPECT_EQ(target.contents(), "last");
}

TEST(RandomSchedule, ASeedReplaysEachQueuesDelays) {
    const auto delays_with = [](const std::string& seed) {
        Child child(
            [](const Channel& parent) {
                std::string all;
                diag::Delays delays(1);
                for (int i = 0; i < 64; ++i) all += std::to_string(delays.next().count()) + " ";
                parent.send(all);
            },
            {"SOFTDPU_SCHEDULE=random", "SOFTDPU_SEED=" + seed});
        return child.receive();
    };
    EXPECT_EQ(delays_with("7"), delays_with("7"));
    EXPECT_NE(delays_with("7"), delays_with("8"));
}

using Faults = WithKernels;

TEST_F(Faults, TheNthCopyFailsAndStopsItsContext) {
    if (ran_again_with({"SOFTDPU_FAULT=dma:nth=3"})) return;
    Dma dma(card);
    OK(dma.copy(text.source(0, 1), text.destination(16)));
    OK(dma.copy(text.source(1, 1), text.destination(17)));
    EXPECT_EQ(dma.copy(text.source(2, 1), text.destination(18)), DOCA_ERROR_IO_FAILED);
    EXPECT_EQ(text.contents().substr(16, 3), "01.");
    EXPECT_NE(dma.state(), DOCA_CTX_STATE_RUNNING);
    EXPECT_FINDINGS("fault-injected");
}

TEST_F(Faults, TheNthKernelMakesItsContextFatal) {
    if (ran_again_with({"SOFTDPU_FAULT=dpa-fatal:nth=2"})) return;
    uint64_t result = 0;
    OK(doca_dpa_rpc(dpa.dpa, use_stack, &result, uint64_t{8}));
    OK(doca_dpa_peek_at_last_error(dpa.dpa));
    EXPECT_EQ(doca_dpa_rpc(dpa.dpa, use_stack, &result, uint64_t{8}), DOCA_ERROR_DRIVER);
    EXPECT_EQ(doca_dpa_peek_at_last_error(dpa.dpa), DOCA_ERROR_BAD_STATE);
    EXPECT_FINDINGS("fault-injected");
}

TEST_F(Faults, AThreadHangsUntilTheWatchdogEndsItsContext) {
    if (ran_again_with({"SOFTDPU_FAULT=dpa-watchdog:nth=2"})) return;
    OK(doca_dpa_thread_run(copy_server(ARM_LAST)));
    const auto start = std::chrono::steady_clock::now();
    uint64_t result = 0;
    doca_dpa_rpc(dpa.dpa, copy, &result, operations, text.dpa_handle(), text.address(), flush_flag);
    eventually([&] { return doca_dpa_peek_at_last_error(dpa.dpa) != DOCA_SUCCESS; });
    EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
    EXPECT_EQ(query(doca_sync_event_get, handled), 0);
    EXPECT_FINDINGS("fault-injected");
}

TEST_F(Faults, AKernelsSendEndsInAnErrorElement) {
    if (ran_again_with({"SOFTDPU_FAULT=rdma:nth=1"})) return;
    Rdma cpu(card);
    doca_dpa_completion* completion = dpa.completion(8);
    dpa.rpc(send_bytes, connect(cpu, completion), text.dpa_handle(), text.address());
    EXPECT_EQ(dpa.rpc(next_completion_type, query(doca_dpa_completion_get_dpa_handle, completion)),
              0xd);
}

TEST_F(Faults, BothEndsHearOfADroppedRdmaConnection) {
    if (ran_again_with({"SOFTDPU_FAULT=connection:nth=1"})) return;
    Rdma server(card);
    Rdma client(card);
    OK(doca_rdma_start_listen_to_port(server.rdma, 4000));
    OK(client.dial("127.0.0.1", 4000));
    card.progress_until([&] { return client.established == 1; });
    EXPECT_EQ(card.wait(client.send(text.source())), DOCA_ERROR_IO_FAILED);
    card.progress_until([&] { return client.disconnections == 1 && server.disconnections == 1; });
}

TEST_F(Faults, AndOfADroppedComchConnection) {
    Comch server(card);
    Child client(
        [](const Channel&) {
            const Card own_card;
            Comch comch(own_card);
            OK(own_card.wait(comch.send("first")));
            EXPECT_EQ(own_card.wait(comch.send("second")), DOCA_ERROR_IO_FAILED);
            own_card.progress_until([&] { return comch.state() == DOCA_CTX_STATE_IDLE; });
        },
        {"SOFTDPU_FAULT=connection:nth=2"});
    card.progress_until([&] { return server.disconnections == 1; });
    EXPECT_THAT(server.messages, ElementsAre("first"));
    EXPECT_EQ(client.finish(), 0);
}

TEST(FaultyAllocations, FailOnceEachAndLoseNothing) {
    if (ran_again_with({"SOFTDPU_FAULT=alloc:nth=2"})) return;
    doca_pe* pe = nullptr;
    OK(doca_pe_destroy(query(doca_pe_create)));
    EXPECT_EQ(doca_pe_create(&pe), DOCA_ERROR_NO_MEMORY);
    EXPECT_EQ(pe, nullptr);
    OK(doca_pe_destroy(query(doca_pe_create)));
}

TEST(FaultyAllocations, ARateStrikesThatShare) {
    if (ran_again_with({"SOFTDPU_FAULT=alloc:rate=0.25"})) return;
    int failures = 0;
    for (int i = 0; i < 2000; ++i) {
        doca_mmap* mmap = nullptr;
        failures +=
            doca_mmap_create(&mmap) != DOCA_SUCCESS || doca_mmap_destroy(mmap) != DOCA_SUCCESS ? 1
                                                                                               : 0;
    }
    EXPECT_NEAR(failures, 500, 75);
}

TEST(BadOptions, AreRefusedByName) {
    for (const Command& option : {Command{"--fault", "dma"},
                                  {"--fault", "dma:nth=0"},
                                  {"--fault", "disk:nth=1"},
                                  {"--fault", "frame:rate=2"},
                                  {"--fault", "frame:rate=nan"},
                                  {"--schedule", "soon"},
                                  {"--seed", "1x"}}) {
        const Captured result = run({"true"}, option);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, testing::AllOf(HasSubstr(option[0]), HasSubstr(option[1])));
    }
}

class Timeline {
public:
    explicit Timeline(const std::string& path) : events(Json::parse(read_file(path))) {}

    /// Whether arrows lead from some span named `from` to one named `to`.
    bool leads(const std::string& from, const std::string& to) const {
        return std::any_of(events.begin(), events.end(), [&](const Json& span) {
            return span["ph"] == "X" && span["name"] == from && leads_on(span, to);
        });
    }

    Json events;

private:
    const Json& span_around(const Json& point) const {
        const Json* innermost = nullptr;
        for (const Json& span : events) {
            if (span["ph"] != "X" || span["tid"] != point["tid"] || span["ts"] > point["ts"])
                continue;
            if (span["ts"].get<double>() + span["dur"].get<double>() < point["ts"].get<double>())
                continue;
            if (innermost == nullptr || span["ts"] > (*innermost)["ts"]) innermost = &span;
        }
        if (innermost == nullptr)
            throw std::runtime_error("an arrow's end is in no span: " + point.dump());
        return *innermost;
    }

    bool leads_on(const Json& span, const std::string& to) const {
        if (span["name"] == to) return true;
        for (const Json& start : events) {
            if (start["ph"] != "s" || &span_around(start) != &span) continue;
            for (const Json& end : events) {
                if (end["ph"] == "f" && end["id"] == start["id"] && leads_on(span_around(end), to))
                    return true;
            }
        }
        return false;
    }
};

TEST(Trace, LeadsFromAPostToTheKernelThatItWoke) {
    const std::string path = scratch_directory() + "/trace.json";
    struct Scene : WithKernels {
        void TestBody() override {
            OK(doca_dpa_thread_run(copy_server(ARM_LAST)));
            post_copy();
            await(asleep, 1);
        }
    };
    EXPECT_EQ(Child([](const Channel&) { Scene().TestBody(); }, {"SOFTDPU_TRACE=" + path}).finish(),
              0);
    EXPECT_TRUE(Timeline(path).leads("copy", "serve"));
}

TEST(Trace, JoinsProcessesEscapesTheirTextAndSurvivesAKill) {
    const std::string path = scratch_directory() + "/a \"trace\".json";
    const auto body = [](const Channel& parent) {
        pthread_setname_np(pthread_self(), "a\"\\\n\xff");
        const Card card;
        Memory memory(card, "text");
        Rdma rdma(card);
        rdma.connect(parent);
        OK(card.wait(parent.receive() == "send" ? rdma.send(memory.source())
                                                : rdma.receive(memory.destination())));
        parent.receive_or_end();
    };
    Child sender(body, {"SOFTDPU_TRACE=" + path});
    Child receiver(body, {"SOFTDPU_TRACE=" + path});
    for (int exchange = 0; exchange < 2; ++exchange) {
        const std::string theirs = receiver.receive();
        receiver.send(sender.receive());
        sender.send(theirs);
    }
    sender.send("send");
    receiver.send("receive");
    eventually([&] {
        return std::filesystem::exists(path) &&
               read_file(path).find("doca_rdma_task_receive") != std::string::npos;
    });
    EXPECT_EQ(sender.finish(), 0);
    receiver.kill();
    const Timeline timeline(path);
    EXPECT_TRUE(timeline.leads("send", "doca_rdma_task_send"));
    EXPECT_TRUE(timeline.leads("message", "doca_rdma_task_receive"));
    EXPECT_TRUE(timeline.leads("receive", "doca_rdma_task_receive"));
    EXPECT_THAT(timeline.events.dump(), HasSubstr(R"("a\"\\\n)"
                                                  "\uFFFD\""));
}

TEST(Trace, LeavesAFileOfAnotherKindAlone) {
    const std::string path = write_file(scratch_directory() + "/notes", "precious");
    const auto body = [](const Channel&) {
        const Card card;
        Memory memory(card, "ab");
        OK(Dma(card).copy(memory.source(0, 1), memory.destination(1)));
    };
    EXPECT_EQ(Child(body, {"SOFTDPU_TRACE=" + path}).finish(), 0);
    EXPECT_EQ(read_file(path), "precious");
}

}  // namespace
}  // namespace softdpu::test
