// Pipes that fill up and grow, and entries that --fault makes fail.
#include "checker/fixture.hpp"
#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

class FlowResizing : public Cabled {
protected:
    FlowResizing() {
        told.clear();
        restart([](doca_flow_cfg* config) {
            OK(doca_flow_cfg_set_pipe_queues(config, 3));
            OK(doca_flow_cfg_set_cb_pipe_process(
                config,
                [](doca_flow_pipe*, doca_flow_pipe_status status, doca_flow_pipe_op op, void*) {
                    if (op == DOCA_FLOW_PIPE_OP_CONGESTION_REACHED) told.emplace_back("congested");
                    if (op == DOCA_FLOW_PIPE_OP_RESIZED)
                        told.emplace_back(status == DOCA_FLOW_PIPE_STATUS_SUCCESS ? "resized"
                                                                                  : "failed");
                }));
        });
        pipe = flow.pipe({.match = five_tuple(any_packet),
                          .forward = receiver.forward(),
                          .capacity = 10,
                          .configure = [](auto* config) {
                              OK(doca_flow_pipe_cfg_set_is_resizable(config, true));
                              OK(doca_flow_pipe_cfg_set_congestion_level_threshold(config, 80));
                              OK(doca_flow_pipe_cfg_set_excluded_queue(config, 1));
                          }});
    }

    doca_error_t add(uint16_t queue = 0) {
        const doca_flow_match match = five_tuple({entries + 1});
        const doca_error_t result = doca_flow_pipe_add_entry(queue, pipe, &match, nullptr, nullptr,
                                                             nullptr, 0, nullptr, nullptr);
        entries += result == DOCA_SUCCESS ? 1 : 0;
        return result;
    }

    void process(uint16_t queue) const { OK(doca_flow_entries_process(flow.port, queue, 0, 0)); }

    static doca_error_t note_size(void* /*pipe*/, uint32_t size) {
        told.push_back(std::to_string(size));
        return DOCA_SUCCESS;
    }

    static inline std::vector<std::string> told;
    doca_flow_pipe* pipe = nullptr;
    uint32_t entries = 0;
};

TEST_F(FlowResizing, APipeGrowsToTheLeastPowerOfTwoAndKeepsItsEntries) {
    std::vector<uint32_t> congested_at;
    while (entries < 30) {
        OK(add());
        if (told.empty() || told.back() != "congested") continue;
        congested_at.push_back(entries);
        OK(doca_flow_pipe_resize(pipe, 50, note_size, nullptr));
        EXPECT_EQ(through(Packet{1}.bytes()).bytes, Packet{1}.bytes());
        process(0);
        EXPECT_NE(told.back(), "resized");
        process(2);
    }
    EXPECT_THAT(congested_at, ElementsAre(8, 13, 26));
    EXPECT_THAT(told, ElementsAre("congested", "16", "resized", "congested", "32", "resized",
                                  "congested", "64", "resized"));
    process(0);
    EXPECT_EQ(Pipeline::operations.size(), 30);
    await_in_flow("has room for 64");
    EXPECT_SILENT("flow-entry-unprocessed");
}

TEST_F(FlowResizing, AFullPipeRefusesTheAddAndLosesNothing) {
    while (entries < 10) OK(add());
    EXPECT_REFUSED(add(), DOCA_ERROR_FULL, "limit-exceeded");
    process(0);
    EXPECT_THAT(told, ElementsAre("congested"));
    for (uint32_t source = 1; source <= 10; ++source)
        EXPECT_EQ(through(Packet{source}.bytes()).bytes, Packet{source}.bytes());
    EXPECT_EQ(doca_flow_pipe_resize(
                  pipe, 50, [](void*, uint32_t) { return DOCA_ERROR_NO_MEMORY; }, nullptr),
              DOCA_ERROR_NO_MEMORY);
    EXPECT_REFUSED(add(), DOCA_ERROR_FULL, "limit-exceeded");
    EXPECT_REFUSED(doca_flow_pipe_resize(pipe, 0, nullptr, nullptr), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_REFUSED(doca_flow_pipe_resize(flow.pipe({.root = false}), 50, nullptr, nullptr),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(FlowResizing, EachEntryIsRelocatedOnItsOwnQueue) {
    for (const uint16_t queue : {2, 0, 2}) OK(add(queue));
    OK(doca_flow_pipe_resize(pipe, 10, note_size, [](void*, uint16_t queue, void*, void**) {
        told.push_back("moved on " + std::to_string(queue));
        return queue == 0 ? DOCA_ERROR_NO_MEMORY : DOCA_SUCCESS;
    }));
    EXPECT_REFUSED(doca_flow_pipe_resize(pipe, 10, nullptr, nullptr), DOCA_ERROR_BAD_STATE,
                   "object-state");
    process(2);
    process(0);
    EXPECT_THAT(told, ElementsAre("32", "moved on 2", "moved on 2", "moved on 0", "failed"));
}

TEST_F(FlowResizing, ARelocationMayDestroyThePipe) {
    static doca_flow_pipe* doomed = nullptr;
    doomed = pipe;
    for (int i = 0; i < 2; ++i) OK(add());
    OK(doca_flow_pipe_resize(pipe, 10, nullptr, [](void*, uint16_t, void*, void**) {
        told.emplace_back("moved");
        doca_flow_pipe_destroy(doomed);
        return DOCA_SUCCESS;
    }));
    process(0);
    process(2);
    EXPECT_THAT(told, ElementsAre("moved"));
}

TEST_F(FlowResizing, AResizeThatWaitsForAQueueIsReported) {
    OK(doca_flow_pipe_resize(pipe, 50, nullptr, nullptr));
    process(0);
    EXPECT_THAT(await_finding("flow-entry-unprocessed"), HasSubstr("queue 2"));
}

class FlowFaults : public Cabled {};

TEST_F(FlowFaults, AStruckOperationFailsInItsCallbackAndChangesNothing) {
    if (ran_again_with({"SOFTDPU_FAULT=entry:nth=2,entry:nth=4,entry:nth=5"})) return;
    const doca_flow_fwd missed = labelled(9);
    doca_flow_pipe* pipe =
        flow.pipe({.match = five_tuple(any_packet), .forward = {}, .miss = missed});
    const doca_flow_fwd hit = receiver.forward();
    auto* failed = flow.add(pipe, five_tuple({1}), nullptr, &hit);
    auto* added = flow.add(pipe, five_tuple({2}), nullptr, &hit);
    OK(doca_flow_pipe_update_entry(0, pipe, nullptr, nullptr, &dropping, DOCA_FLOW_NO_WAIT, added));
    flow.process();
    EXPECT_EQ(doca_flow_pipe_entry_get_status(failed), DOCA_FLOW_ENTRY_STATUS_ERROR);
    EXPECT_EQ(through(Packet{1}.bytes()).metadata, 9);
    EXPECT_EQ(through(Packet{2}.bytes()).metadata, 0);
    OK(doca_flow_pipe_remove_entry(0, 0, failed));
    flow.process();

    flow.start_tracking(card);
    flow.pipe({.type = DOCA_FLOW_PIPE_CT, .forward = dropping});
    doca_flow_ct_match match = connection_of({});
    doca_flow_pipe_entry* connection = nullptr;
    OK(doca_flow_ct_entry_prepare(1, nullptr, DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS, &match, 0,
                                  nullptr, 0, &connection, nullptr));
    OK(doca_flow_ct_add_entry(1, nullptr, both_ways, &match, nullptr, nullptr, nullptr, 0, 0, 0,
                              nullptr, connection));
    OK(doca_flow_ct_entries_process(flow.port, 1, 0, 0, nullptr));
    EXPECT_THAT(trace_of(Packet{}.bytes()), HasSubstr("miss"));
    EXPECT_THAT(Pipeline::failures, ElementsAre(DOCA_FLOW_ENTRY_OP_ADD, DOCA_FLOW_ENTRY_OP_UPD,
                                                DOCA_FLOW_ENTRY_OP_ADD));
    OK(doca_flow_ct_rm_entry(1, nullptr, 0, connection));
}

}  // namespace
}  // namespace softdpu::test
