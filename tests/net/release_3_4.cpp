// This file is compiled for release 3.4, and its helpers for 3.0.
#include <doca_flow_ct.h>

#include "net/fixture.hpp"

static_assert(SOFTDPU_API == 304);

namespace softdpu::test {
namespace {

class Flow34 : public Cabled {
protected:
    /// Its two templates set the metadata to 1 and to 2.
    doca_flow_pipe* marking(doca_flow_pipe_type type) {
        doca_flow_port_pipes_flush(flow.port);
        return flow.pipe({.type = type,
                          .match = address,
                          .forward = receiver.forward(),
                          .configure = [](auto* config) {
                              doca_flow_actions first{.meta = {.pkt_meta = DOCA_HTOBE32(1)}};
                              doca_flow_actions second{.meta = {.pkt_meta = DOCA_HTOBE32(2)}};
                              OK(doca_flow_pipe_cfg_set_actions(
                                  config, std::array{&first, &second}.data(), nullptr, nullptr, 2));
                          }});
    }

    uint32_t mark() {
        flow.process();
        return through(Packet{}.bytes()).metadata;
    }

    /// Returns once a frame has missed the root.
    void miss_once(uint64_t count) {
        OK(sender.send(Packet{.source = 9}.bytes()));
        eventually([&] {
            return query(doca_flow_port_query_default_miss, flow.port).counter.total_pkts == count;
        });
    }

    const doca_flow_match address = five_tuple({UINT32_MAX, 0, 0, 0});
    const doca_flow_match match = five_tuple({});
};

TEST_F(Flow34, AnArgumentChoosesTheActionsOfEveryUpdate) {
    doca_flow_pipe* pipe = marking(DOCA_FLOW_PIPE_BASIC);
    doca_flow_pipe_entry* entry = query(doca_flow_pipe_basic_add_entry, 0, pipe, &match, 0, nullptr,
                                        nullptr, nullptr, 0, nullptr);
    EXPECT_EQ(mark(), 1);
    OK(doca_flow_pipe_basic_update_entry(0, pipe, 1, nullptr, nullptr, nullptr, 0, entry));
    EXPECT_EQ(mark(), 2);
    EXPECT_REFUSED(doca_flow_pipe_acl_update_entry(0, pipe, 1, nullptr, nullptr, 0, entry),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");

    pipe = marking(DOCA_FLOW_PIPE_LPM);
    entry = query(doca_flow_pipe_lpm_add_entry, 0, pipe, &match, &address, 0, nullptr, nullptr,
                  nullptr, 0, nullptr);
    EXPECT_EQ(mark(), 1);
    OK(doca_flow_pipe_lpm_update_entry(0, pipe, 1, nullptr, nullptr, nullptr, 0, entry));
    EXPECT_EQ(mark(), 2);

    pipe = marking(DOCA_FLOW_PIPE_ACL);
    entry = query(doca_flow_pipe_acl_add_entry, 0, pipe, &match, &address, 0, nullptr, 0, nullptr,
                  0, nullptr);
    EXPECT_EQ(mark(), 1);
    OK(doca_flow_pipe_acl_update_entry(0, pipe, 1, nullptr, nullptr, 0, entry));
    EXPECT_EQ(mark(), 2);
}

TEST_F(Flow34, OnlyTheFlagTwoLeavesABatchOpen) {
    const auto add = [&](uint32_t flags) {
        query(doca_flow_pipe_lpm_add_entry, 0, marking(DOCA_FLOW_PIPE_LPM), &match, &address, 0,
              nullptr, nullptr, nullptr, flags, nullptr);
        flow.process();
        doca_flow_port_pipes_flush(flow.port);
    };
    static_assert(DOCA_FLOW_ENTRY_FLAGS_NO_WAIT == 1 && DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH == 2);
    add(0);
    add(DOCA_FLOW_ENTRY_FLAGS_NO_WAIT);
    EXPECT_SILENT("flow-batch-open");
    add(DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH);
    EXPECT_FINDINGS("flow-batch-open");
}

TEST_F(Flow34, AnAutomaticHashCoversAddressesAndPorts) {
    doca_flow_fwd forward = receiver.forward();
    forward.rss.outer_flags = DOCA_FLOW_RSS_AUTO;
    flow.add(flow.pipe({.forward = forward}));
    const auto hash_of = [&](const Packet& packet) { return through(packet.bytes()).hash; };
    EXPECT_NE(hash_of({1, 2, 3, 4}), hash_of({9, 2, 3, 4}));
    EXPECT_NE(hash_of({1, 2, 3, 4}), hash_of({1, 2, 3, 9}));
}

TEST_F(Flow34, APortsDefaultMissIsChosenAndCounted) {
    doca_flow_port_stop(flow.port);
    const doca_flow_resource_rss_cfg queues = receiver.forward().rss;
    flow.port = Pipeline::start_port(
        card, 0, [&](auto* config) { OK(doca_flow_port_cfg_set_rss_cfg(config, &queues)); });
    flow.add(flow.pipe({.match = match, .forward = receiver.forward(), .miss = {}}));
    doca_flow_resource_query total{};
    EXPECT_REFUSED(doca_flow_port_query_default_miss(flow.port, &total), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");

    OK(doca_flow_port_update_default_miss(flow.port, DOCA_FLOW_PORT_DEFAULT_MISS_DROP, true));
    miss_once(1);
    OK(doca_flow_port_update_default_miss(flow.port, DOCA_FLOW_PORT_DEFAULT_MISS_KERNEL, false));
    miss_once(2);
    await_in_flow("to-kernel");
    OK(doca_flow_port_update_default_miss(flow.port, DOCA_FLOW_PORT_DEFAULT_MISS_RSS, false));
    EXPECT_EQ(through(Packet{.source = 7}.bytes()).bytes, Packet{.source = 7}.bytes());

    OK(doca_flow_port_update_default_miss(far_port(), DOCA_FLOW_PORT_DEFAULT_MISS_DROP, false));
    EXPECT_REFUSED(
        doca_flow_port_update_default_miss(far_port(), DOCA_FLOW_PORT_DEFAULT_MISS_DROP, true),
        DOCA_ERROR_BAD_STATE, "object-state");
}

TEST_F(Flow34, AConnectionHasItsOwnForwardAndItsPipeTheLimit) {
    OK(doca_flow_port_stop(flow.port));
    OK(doca_flow_ct_init(Own(query(doca_flow_ct_cfg_create), doca_flow_ct_cfg_destroy)));
    flow.port = Pipeline::start_port(card, 0, [](auto* config) {
        OK(doca_flow_port_cfg_set_nr_resources(config, DOCA_FLOW_RESOURCE_COUNTER_CT, 1024));
    });
    flow.pipe({.type = DOCA_FLOW_PIPE_CT, .forward = labelled(1), .configure = [](auto* config) {
                   OK(doca_flow_pipe_cfg_set_ct_connections(config, 1, 0, 0));
               }});
    doca_flow_ct_match origin = connection_of({});
    doca_flow_pipe_entry* connection = nullptr;
    const auto prepare = [&] {
        return doca_flow_ct_entry_prepare(1, nullptr, DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS,
                                          &origin, 0, nullptr, 0, &connection, nullptr);
    };
    const doca_flow_fwd own = labelled(2);
    OK(prepare());
    OK(doca_flow_ct_add_entry(1, nullptr, both_ways, &origin, nullptr, nullptr, nullptr, nullptr,
                              &own, 0, nullptr, connection));
    OK(doca_flow_ct_entries_process(flow.port, 1, 0, 0, nullptr));
    EXPECT_EQ(mark(), 1);
    EXPECT_EQ(through(Packet{}.reversed().bytes()).metadata, 2);
    origin = connection_of({5});
    EXPECT_EQ(prepare(), DOCA_ERROR_FULL);
}

TEST_F(Flow34, OnlyAForwardChoosesAmongOrderedLists) {
    flow.pipe({.configure = [](auto* config) {
        OK(doca_flow_pipe_cfg_set_ordered_list_fwd_mode(config,
                                                        DOCA_FLOW_ORDERED_LIST_FWD_MODE_INDEX));
        EXPECT_REFUSED(doca_flow_pipe_cfg_set_ordered_list_fwd_mode(
                           config, DOCA_FLOW_ORDERED_LIST_FWD_MODE_META),
                       DOCA_ERROR_NOT_SUPPORTED, "unsupported");
    }});
}

}  // namespace
}  // namespace softdpu::test
