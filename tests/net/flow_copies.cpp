// Mirrors and flooding pipes.
#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

class FlowCopies : public Cabled {
protected:
    void mirror(uint32_t id, std::vector<doca_flow_mirror_target> targets,
                const doca_flow_fwd& original = {}) {
        share(flow.port, DOCA_FLOW_SHARED_RESOURCE_MIRROR, id,
              {.mirror_cfg = {static_cast<int>(targets.size()), targets.data(), original}});
    }

    static doca_flow_monitor mirroring(uint32_t id) {
        return {.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED, .shared_mirror_id = id};
    }

    doca_flow_pipe* flooding(bool root, uint32_t more_algorithms = 0) {
        return flow.pipe(
            {.type = DOCA_FLOW_PIPE_HASH,
             .root = root,
             .capacity = 8,
             .configure = [=](auto* config) {
                 OK(doca_flow_pipe_cfg_set_hash_map_algorithm(
                     config, DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING | more_algorithms));
             }});
    }

    doca_flow_pipe_entry* flood_to(doca_flow_pipe* pipe, uint32_t index, const doca_flow_fwd& to) {
        auto* entry = query(doca_flow_pipe_hash_add_entry, 0, pipe, index, nullptr, nullptr, &to,
                            DOCA_FLOW_NO_WAIT, nullptr);
        flow.process();
        return entry;
    }

    /// The metadata of every copy of one frame. A second frame shows where they end.
    std::vector<uint32_t> labels_of_copies() {
        const std::string first = Packet{++sent_}.bytes();
        const std::string second = Packet{++sent_}.bytes();
        OK(sender.send(first));
        OK(sender.send(second));
        std::vector<uint32_t> labels;
        for (Receiver::Arrival copy; !(copy = receiver.next()).bytes.ends_with(second);) {
            if (copy.bytes.ends_with(first)) labels.push_back(copy.metadata);
        }
        return labels;
    }

private:
    uint32_t sent_ = 0;
};

TEST_F(FlowCopies, EachTargetGetsACopyAndTheEntryCountsOnce) {
    mirror(1, {{.fwd = labelled(1)}, {.fwd = labelled(2)}});
    auto* entry = flow.add(flow.pipe({.monitor = mirroring(1), .forward = labelled(3)}));
    EXPECT_THAT(labels_of_copies(), ElementsAre(1, 2, 3));
    EXPECT_EQ(packets_of(entry), 2);
    EXPECT_THAT(trace_of(Packet{}.bytes()),
                testing::ContainsRegex("makes a copy.*0x1.*makes a copy.*0x2.*original.*0x3"));
    await_in_flow("-> mirror 1 (copies to pipe");

    mirror(1, {{.fwd = labelled(4)}}, labelled(5));
    EXPECT_THAT(labels_of_copies(), ElementsAre(4, 5));
}

TEST_F(FlowCopies, ACopyHasTheEntrysChangesAndKeepsItsOwnToItself) {
    const doca_flow_actions tunnel = encapsulation(DOCA_FLOW_TUN_VXLAN, true);
    mirror(2, {{.has_encap = true,
                .encap = tunnel.encap_cfg.encap,
                .fwd = flow.relay(receiver.forward())}});
    doca_flow_actions changes{.meta = {.pkt_meta = DOCA_HTOBE32(7)}};
    changes.outer = five_tuple({9, 0, 0, 0}).outer;
    doca_flow_pipe* pipe = flow.pipe(
        {.actions = changes, .monitor = mirroring(UINT32_MAX), .forward = receiver.forward()});
    const doca_flow_monitor own = mirroring(2);
    query(doca_flow_pipe_add_entry, 0, pipe, nullptr, nullptr, &own, nullptr, 0, nullptr);
    flow.process();
    const Receiver::Arrival copy = through(Packet{}.bytes());
    EXPECT_EQ(copy.bytes.substr(50), Packet{9}.bytes());
    EXPECT_EQ(copy.metadata, 7);
    EXPECT_EQ(receiver.next().bytes, Packet{9}.bytes());
}

TEST_F(FlowCopies, AnOriginalWithNowhereToGoIsDropped) {
    mirror(1, {{.fwd = labelled(1)}});
    doca_flow_pipe* pipe = flow.pipe({.monitor = mirroring(1)});
    flow.add(pipe);
    EXPECT_FINDINGS("flow-mirror-drops");
    EXPECT_THAT(labels_of_copies(), ElementsAre(1));
    await_in_flow("dropped 2 (by-rule)");
    mirror(1, {{.fwd = labelled(1)}}, labelled(2));
    flow.add(pipe);
    EXPECT_SILENT("flow-mirror-drops");
}

TEST_F(FlowCopies, AMirrorReachesQueuesOnlyByWayOfAPipe) {
    doca_flow_mirror_target target{.fwd = receiver.forward()};
    doca_flow_shared_resource_cfg config{.mirror_cfg = {1, &target}};
    const auto configure = [&](uint32_t id) {
        return doca_flow_shared_resource_set_cfg(DOCA_FLOW_SHARED_RESOURCE_MIRROR, id, &config);
    };
    EXPECT_REFUSED(configure(1), DOCA_ERROR_INVALID_VALUE, "flow-forward-invalid");
    target.fwd = dropping;
    EXPECT_REFUSED(configure(0), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    config.mirror_cfg.nr_targets = -1;
    EXPECT_REFUSED(configure(1), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(FlowCopies, FloodsGoInIndexOrderAndMultiply) {
    doca_flow_pipe* inner = flooding(false);
    flood_to(inner, 5, labelled(2));
    flood_to(inner, 1, labelled(1));
    doca_flow_pipe* root = flooding(true);
    EXPECT_THAT(trace_of(Packet{}.bytes()), HasSubstr("miss"));
    auto* first = flood_to(root, 0, to_pipe(inner));
    flood_to(root, 1, dropping);
    flood_to(root, 2, labelled(3));
    flood_to(root, 7, to_pipe(inner));
    EXPECT_THAT(labels_of_copies(), ElementsAre(1, 2, 3, 1, 2));
    await_in_flow("dropped 2 (by-rule)");
    EXPECT_EQ(packets_of(first), 2);
    EXPECT_THAT(trace_of(Packet{}.bytes()), HasSubstr("floods a copy to index 7"));
}

TEST_F(FlowCopies, AForwardChoosesAmongAPipesAlgorithms) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_HASH_PIPE};
    forward.hash_pipe = {flooding(false, DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN),
                         DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING};
    for (const uint32_t index : {0, 1})
        flood_to(forward.hash_pipe.pipe, index, labelled(1 + index));
    doca_flow_pipe* root = flow.pipe({.forward = forward});
    flow.add(root);
    EXPECT_THAT(labels_of_copies(), ElementsAre(1, 2));
    doca_flow_pipe_destroy(root);
    forward.hash_pipe.algorithm = DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN;
    flow.add(flow.pipe({.forward = forward}));
    EXPECT_THAT(labels_of_copies(), ElementsAre(1));
    forward.hash_pipe.algorithm = DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_RANDOM;
    flow.pipe({.root = false, .forward = forward});
    EXPECT_FINDINGS("flow-forward-invalid");
}

TEST_F(FlowCopies, AFloodThatFeedsItselfEnds) {
    doca_flow_pipe* pipe = flooding(false);
    auto* first = flood_to(pipe, 0, to_pipe(pipe));
    auto* second = flood_to(pipe, 1, to_pipe(pipe));
    flow.add(flow.pipe({.forward = to_pipe(pipe)}));
    OK(sender.send(Packet{}.bytes()));
    await_finding("flow-loop");
    await_in_flow("(too-many-copies)");
    eventually([&] { return packets_of(first) + packets_of(second) == 1024; });
}

TEST_F(FlowCopies, AMirrorThatFeedsItselfEnds) {
    doca_flow_pipe* pipe = flow.pipe({.root = false, .monitor = mirroring(1), .forward = dropping});
    mirror(1, {{.fwd = to_pipe(pipe)}, {.fwd = to_pipe(pipe)}});
    flow.add(pipe);
    flow.add(flow.pipe({.forward = to_pipe(pipe)}));
    OK(sender.send(Packet{}.bytes()));
    await_finding("flow-loop");
    await_in_flow("(too-many-copies)");
}

}  // namespace
}  // namespace softdpu::test
