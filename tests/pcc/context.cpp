// The host's side, and the rules.
#include <pthread.h>

#include <thread>

#include "pcc/fixture.hpp"

namespace softdpu::test {
namespace {

class PccContext : public testing::Test {
protected:
    Card card;
};

TEST_F(PccContext, SettingsEndAtTheStart) {
    const Own pcc(query(doca_pcc_create, card.dev), doca_pcc_destroy);
    EXPECT_REFUSED(doca_pcc_start(pcc), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    EXPECT_REFUSED(doca_pcc_wait(pcc, 0), DOCA_ERROR_BAD_STATE, "object-state");
    EXPECT_REFUSED(doca_pcc_set_ifa2_probe_packet_format(pcc, 0), DOCA_ERROR_NOT_SUPPORTED,
                   "unsupported");
    std::array<uint32_t, 2> units{240, 256};
    EXPECT_REFUSED(doca_pcc_set_thread_affinity(pcc, 2, units.data()), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    OK(doca_pcc_set_thread_affinity(pcc, 1, units.data()));
    OK(doca_pcc_set_app(pcc, pcc_kernels));
    for (int round = 0; round < 2; ++round) {
        OK(doca_pcc_start(pcc));
        EXPECT_REFUSED(doca_pcc_set_mailbox(pcc, 4, 4), DOCA_ERROR_BAD_STATE, "object-state");
        void* buffer = nullptr;
        EXPECT_REFUSED(doca_pcc_mailbox_get_request_buffer(pcc, &buffer), DOCA_ERROR_INITIALIZATION,
                       "object-state");
        OK(doca_pcc_stop(pcc));
    }
}

TEST_F(PccContext, AStandbyTakesOverFromAProgramThatIsKilled) {
    Child first([](const Channel& parent) {
        const Card own;
        const Pcc pcc(own);
        parent.meet();
        parent.receive_or_end();
    });
    first.meet();
    Pcc second(card);
    EXPECT_EQ(second.state(), DOCA_PCC_PS_STANDBY);
    Flow flow(card, card);
    flow.transfer(20);
    EXPECT_EQ(second.order().bytes, 0);

    first.kill();
    OK(doca_pcc_wait(second.pcc, -1));
    EXPECT_EQ(second.state(), DOCA_PCC_PS_ACTIVE);
    eventually([&] {
        flow.transfer(1);
        return second.order().bytes != 0;
    });
}

TEST_F(PccContext, AWaitEndsAtASignalOrWithItsTime) {
    const Pcc pcc(card);
    const auto before = signal(SIGUSR1, [](int) {});
    std::atomic<bool> returned{false};
    std::thread waiter([&] { returned = doca_pcc_wait(pcc.pcc, -1) == DOCA_SUCCESS; });
    eventually([&] { return pthread_kill(waiter.native_handle(), SIGUSR1), returned.load(); });
    waiter.join();
    signal(SIGUSR1, before);
    EXPECT_EQ(pcc.state(), DOCA_PCC_PS_ACTIVE);
    OK(doca_pcc_wait(pcc.pcc, 1));
    EXPECT_EQ(pcc.state(), DOCA_PCC_PS_DEACTIVATED);
}

TEST_F(PccContext, TracesBecomeTextOrGoToAHandler) {
    std::array<char, 16> text{};
    std::array<const char*, 3> formats{"%s", "%lu %#lx %d|", nullptr};
    Pcc pcc(card, {.configure = [&](doca_pcc* made) {
                auto** table = const_cast<char**>(formats.data());
                EXPECT_REFUSED(doca_pcc_set_trace_message(made, table), DOCA_ERROR_INVALID_VALUE,
                               "argument-invalid");
                formats[0] = "";
                OK(doca_pcc_set_trace_message(made, table));
                OK(doca_pcc_trace_buf_set(made, text.data(), text.size()));
            }});
    pcc.order({TRACE});
    pcc.order({TRACE});
    OK(doca_pcc_stop(pcc.pcc));
    EXPECT_STREQ(text.data(), "10 0x14 30|10 0");

    std::array<uint64_t, 8> record{};
    const auto keep = [](void* into, doca_pcc_bin_report* records, int count) {
        std::memcpy(into, records, 64);
        return count;
    };
    OK(doca_pcc_register_trace_handler(pcc.pcc, keep, &record));
    OK(doca_pcc_start(pcc.pcc));
    pcc.order({TRACE});
    OK(doca_pcc_deactivate_tracer(pcc.pcc));
    pcc.order({TRACE});
    OK(doca_pcc_stop(pcc.pcc));
    EXPECT_THAT(record, ElementsAre(uint64_t{2} << 32 | 1, 0, 10, 20, 30, 40, 50, 0));
}

class PccRules : public PccContext {
protected:
    /// Returns what the algorithm saw of a short flow, after its program has ended.
    observed run_flow(behaviour chosen, const Pcc::Options& options = {}) {
        Pcc pcc(card, options);
        pcc.order({chosen});
        Flow(card, card).transfer(10);
        return pcc.order();
    }
};

TEST_F(PccRules, AnAlgorithmSeesEveryBurstOnTheVirtualClock) {
    const observed seen = run_flow(PROBE);
    EXPECT_EQ(seen.new_flows, 1);
    EXPECT_EQ(seen.bytes, 10 * Stream::message_bytes);
    EXPECT_EQ(seen.port_bytes_sent, seen.bytes);
    EXPECT_EQ(seen.port_speed, 200);
    EXPECT_EQ(seen.least_round_trip, 5000);
    EXPECT_EQ(seen.unannounced_answers, 0);
    EXPECT_EQ(seen.clock_disagreements, 0);
    EXPECT_SILENT("pcc-rate-zero", "pcc-event-masked", "pcc-handler-slow", "pcc-slot-unused",
                  "pcc-probe-unanswered");
}

TEST_F(PccRules, ARateOfZeroIsReportedAndTheFlowStillEnds) {
    run_flow(STOP_FLOWS);
    EXPECT_FINDINGS("pcc-rate-zero");
}

TEST_F(PccRules, ASlowHandlerIsReported) {
    run_flow(DAWDLE);
    EXPECT_FINDINGS("pcc-handler-slow");
}

TEST_F(PccRules, AProbeWhoseAnswerIsMaskedIsReported) {
    EXPECT_EQ(run_flow(KEEP_RATE, {pcc_probeless_kernels}).new_flows, 1);
    EXPECT_SILENT("pcc-event-masked");
    EXPECT_EQ(run_flow(PROBE, {pcc_probeless_kernels}).least_round_trip, UINT32_MAX);
    EXPECT_FINDINGS("pcc-event-masked");
}

TEST_F(PccRules, AMaskThatLetsNothingThroughIsReported) {
    EXPECT_EQ(run_flow(KEEP_RATE, {pcc_deaf_kernels}).new_flows, 0);
    EXPECT_FINDINGS("pcc-event-masked");
}

TEST_F(PccRules, AProbeForAMissingNotificationPointIsReported) {
    run_flow(PROBE, {.configure = [](doca_pcc* made) {
                 OK(doca_pcc_rp_set_ccmad_remote_sw_handler(made, 0, true));
             }});
    EXPECT_FINDINGS("pcc-probe-unanswered");
}

TEST_F(PccRules, AConnectionWithoutAManagerHasItsSlotAssumed) {
    run_flow(KEEP_RATE);
    EXPECT_FINDINGS("pcc-slot-assumed");
}

TEST_F(PccRules, OnlyAManagedConnectionReachesSlotZeroWhenOthersGetTheCards) {
    Child child(
        [](const Channel&) {
            const Card own;
            Pcc pcc(own);
            Flow(own, own).transfer(2);
            EXPECT_EQ(pcc.order().last_slot, 15);
            EXPECT_FINDINGS("pcc-slot-unused");

            Rdma server(own);
            Rdma client(own);
            OK(doca_rdma_start_listen_to_port(server.rdma, 7000));
            OK(client.dial("127.0.0.1", 7000));
            own.progress_until([&] { return client.established + server.established == 2; });
            server.receive(nullptr);
            OK(own.wait(client.send(nullptr)));
            EXPECT_EQ(pcc.order().last_slot, 0);
            EXPECT_SILENT("pcc-slot-assumed", "pcc-slot-unused");
        },
        with_link("slot = 15\n"));
    EXPECT_EQ(child.finish(), 0);
}

TEST_F(PccRules, ARegistrationOutOfRangeFailsWithAFinding) {
    Pcc pcc(card);
    pcc.order({REGISTER_TOO_MUCH});
    EXPECT_EQ(pcc.status, 1);
    EXPECT_FINDINGS("argument-invalid");
    EXPECT_EQ(pcc.state(), DOCA_PCC_PS_ACTIVE);
}

TEST_F(PccRules, AContextHasFortyEightBytes) {
    run_flow(OVERRUN_CONTEXT);
    EXPECT_FINDINGS("dpa-bad-address");
}

TEST_F(PccRules, AFaultEndsTheProgramAndNotTheTraffic) {
    const std::string dump = scratch_directory() + "/dump";
    Pcc pcc(card, {.configure = [&](doca_pcc* made) {
                OK(doca_pcc_set_dev_coredump_file(made, dump.c_str()));
            }});
    pcc.order({CRASH});
    Flow(card, card).transfer(10);
    OK(doca_pcc_wait(pcc.pcc, -1));
    EXPECT_EQ(pcc.state(), DOCA_PCC_PS_ERROR);
    EXPECT_THAT(read_file(dump), HasSubstr("TX events: 1"));
    EXPECT_FINDINGS("dpa-fault");
    EXPECT_EQ(Pcc(card).state(), DOCA_PCC_PS_ACTIVE);
}

TEST_F(PccRules, AHandlerThatNeverReturnsHoldsTheLinkUntilItsContextEnds) {
    Pcc pcc(card);
    pcc.order({SPIN_FOR_EVER});
    Flow flow(card, card);
    flow.start(3);
    eventually([] {
        return output_of(softdpu({"status"})).find("doca_pcc_dev_user_algo is running") !=
               std::string::npos;
    });
    EXPECT_THAT(output_of(softdpu({"status"})), HasSubstr("the modelled link to carry"));
    pcc.pcc.reset();
    flow.finish(3);
    EXPECT_TRUE(flow.receiver.is_intact());
}

}  // namespace
}  // namespace softdpu::test
