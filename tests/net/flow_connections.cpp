// Connection tracking.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <cstring>

#include "base/wait.hpp"
#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

constexpr uint16_t ct_queue = 1;
constexpr uint32_t hit_label = 1, miss_label = 2;
constexpr uint32_t counted =
    DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_ORIGIN | DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_REPLY;

doca_flow_ct_actions translation_to(const Packet& packet) {
    const doca_flow_ct_match4 wanted = connection_of(packet).ipv4;
    doca_flow_ct_actions actions{.resource_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    actions.data = {.l4_port = wanted.l4_port, .ip4 = {wanted.src_ip, wanted.dst_ip}};
    return actions;
}

class Connections : public Cabled {
protected:
    /// A frame's zone is the last byte of its source MAC address, if the settings have a mask.
    void track(const std::function<void(doca_flow_ct_cfg*)>& configure = nullptr) {
        flow.start_tracking(card, configure);
        make_pipes();
    }

    void make_pipes() {
        doca_flow_actions nat{};
        nat.outer = five_tuple(any_packet).outer;
        pipe = flow.pipe({.type = DOCA_FLOW_PIPE_CT,
                          .root = false,
                          .actions = nat,
                          .forward = labelled(hit_label),
                          .miss = labelled(miss_label)});
        flow.add(flow.pipe({.forward = to_pipe(pipe), .configure = [](auto* config) {
                                doca_flow_action_desc copy{.type = DOCA_FLOW_ACTION_COPY};
                                copy.field_op = {{"outer.eth.src_mac"}, {"meta.data", 40}, 8};
                                doca_flow_action_descs all{1, &copy};
                                OK(doca_flow_pipe_cfg_set_actions(config, nullptr, nullptr,
                                                                  std::array{&all}.data(), 1));
                            }}));
        Pipeline::operations.clear();
    }

    static void with_zones(doca_flow_ct_cfg* config) {
        doca_flow_meta mask{.u32 = {DOCA_HTOBE32(0xff00)}};
        for (const bool reply : {false, true})
            OK(doca_flow_ct_cfg_set_direction(config, reply, false, &mask, nullptr));
    }

    doca_error_t prepare(doca_flow_ct_match match,
                         uint32_t flags = DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS) {
        return doca_flow_ct_entry_prepare(ct_queue, pipe, flags, &match, 0, nullptr, 0, &prepared,
                                          &found);
    }

    doca_flow_pipe_entry* add(doca_flow_ct_match match, uint32_t flags = both_ways,
                              const doca_flow_ct_actions* actions = nullptr, uint32_t timeout_s = 0,
                              uint32_t forward = 0) {
        OK(prepare(match, flags | DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS));
        OK(doca_flow_ct_add_entry(ct_queue, pipe, flags, &match, nullptr, actions, nullptr, forward,
                                  0, timeout_s, nullptr, prepared));
        process();
        return prepared;
    }

    void remove(doca_flow_pipe_entry* connection) {
        OK(doca_flow_ct_rm_entry(ct_queue, pipe, 0, connection));
        process();
    }

    void process() const { OK(doca_flow_ct_entries_process(flow.port, ct_queue, 0, 0, nullptr)); }
    bool hits(const Packet& packet) { return through(packet.bytes()).metadata == hit_label; }

    static std::array<uint64_t, 2> packets_each_way(doca_flow_pipe_entry* connection) {
        doca_flow_resource_query origin{}, reply{};
        OK(doca_flow_ct_query_entry(ct_queue, nullptr, 0, connection, &origin, &reply, nullptr));
        return {origin.counter.total_pkts, reply.counter.total_pkts};
    }

    doca_flow_pipe* pipe = nullptr;
    doca_flow_pipe_entry* prepared = nullptr;
    bool found = false;
};

// The model is a list. Each step adds or removes a connection, changes its NAT, or sends a frame.
class ConnectionModel : public Connections {
protected:
    static constexpr size_t capacity = 12;

    struct Flow {
        Packet packet;
        uint32_t zone;

        std::string bytes() const {
            return packet.bytes().replace(11, 1, 1, static_cast<char>(zone));
        }
        Flow reversed() const { return {packet.reversed(), zone}; }
        doca_flow_ct_match match() const {
            doca_flow_ct_match result = connection_of(packet);
            result.ipv4.metadata = DOCA_HTOBE32(zone << 8);
            return result;
        }
    };

    struct Known {
        Flow origin;
        bool has_reply;
        doca_flow_pipe_entry* name;
        Flow translated;
        std::array<uint64_t, 2> packets{};
    };

    static Flow flow_numbered(uint32_t number) {
        const Flow flow{{1 + number % 3, 9, 5, 6, number / 3 % 2 == 0}, 1 + number / 6 % 3};
        return number / 18 % 2 == 0 ? flow : flow.reversed();
    }

    auto known_for(const Flow& flow) {
        return std::ranges::find_if(known, [&](const Known& one) {
            return one.origin.bytes() == flow.bytes() ||
                   (one.has_reply && one.origin.reversed().bytes() == flow.bytes());
        });
    }

    void step_add(const Flow& flow, bool with_reply) {
        const auto old = known_for(flow);
        const doca_error_t result = prepare(flow.match());
        RC_ASSERT(found == (old != known.end()));
        if (found) return RC_ASSERT(address_of(prepared) == address_of(old->name));
        RC_ASSERT(result == (known.size() == capacity ? DOCA_ERROR_FULL : DOCA_SUCCESS));
        if (result != DOCA_SUCCESS) return;
        with_reply &= known_for(flow.reversed()) == known.end();
        const uint32_t directions =
            with_reply ? both_ways : uint32_t{DOCA_FLOW_CT_ENTRY_FLAGS_DIR_ORIGIN};
        known.push_back({flow, with_reply, add(flow.match(), directions | counted), flow});
    }

    void step_translate(Known& one, uint32_t address) {
        one.translated.packet.source = address;
        one.translated.packet.destination_port = static_cast<uint16_t>(address);
        const doca_flow_ct_actions actions = translation_to(one.translated.packet);
        OK(doca_flow_ct_update_entry(ct_queue, pipe, DOCA_FLOW_CT_ENTRY_FLAGS_DIR_ORIGIN, one.name,
                                     &actions, nullptr, 0, 0, 0));
        process();
    }

    void step_send(const Flow& flow) {
        const auto one = known_for(flow);
        const Receiver::Arrival arrival = through(flow.bytes());
        RC_ASSERT(arrival.metadata == (one != known.end() ? hit_label : miss_label));
        const bool origin = one != known.end() && one->origin.bytes() == flow.bytes();
        RC_ASSERT(arrival.bytes == (origin ? one->translated : flow).bytes());
        if (one != known.end()) ++one->packets[origin ? 0 : 1];
    }

    std::vector<Known> known;
};

TEST_F(ConnectionModel, FramesAndCountersAgreeWithAList) {
    EXPECT_TRUE(rc::check([&](const std::vector<uint32_t>& steps) {
        known.clear();
        track([](auto* config) {
            with_zones(config);
            OK(doca_flow_ct_cfg_set_connections(config, capacity, 0, 0));
        });
        for (const uint32_t step : steps) {
            const Flow flow = flow_numbered(step / 8);
            const auto one = known_for(flow);
            if (step % 8 < 3) step_add(flow, step % 8 != 0);
            if (step % 8 == 3 && one != known.end()) step_translate(*one, 1 + step % 999);
            if (step % 8 == 4 && one != known.end()) {
                remove(one->name);
                known.erase(one);
            }
            step_send(flow_numbered(step / 512));
        }
        for (const Known& one : known) RC_ASSERT(packets_each_way(one.name) == one.packets);
    }));
}

TEST_F(Connections, ThousandsSurviveTheTablesGrowthAndEachOthersRemoval) {
    constexpr uint32_t count = 3000;
    track([](auto* config) { OK(doca_flow_ct_cfg_set_connections(config, count, 0, 0)); });
    std::vector<doca_flow_pipe_entry*> all;
    for (uint32_t source = 0; source < count; ++source) all.push_back(add(connection_of({source})));
    EXPECT_EQ(prepare(connection_of({count})), DOCA_ERROR_FULL);
    EXPECT_FINDINGS("flow-budget-exceeded");
    for (uint32_t source = 0; source < count; source += 2) remove(all[source]);
    for (uint32_t source = 0; source < count; ++source)
        ASSERT_EQ(prepare(connection_of(Packet{source}.reversed()), 0),
                  source % 2 == 0 ? DOCA_ERROR_NOT_FOUND : DOCA_SUCCESS)
            << source;
    EXPECT_TRUE(hits({count - 1}));
    await_in_flow("and 500 more");
}

TEST_F(Connections, OneIsFoundOncePreparedButHitOnlyOnceAdded) {
    track();
    OK(prepare(connection_of({})));
    doca_flow_pipe_entry* first = prepared;
    OK(prepare(connection_of({})));
    EXPECT_TRUE(found && prepared == first);
    EXPECT_FALSE(hits({}));
    EXPECT_REFUSED(doca_flow_ct_rm_entry(ct_queue, pipe, 0, first), DOCA_ERROR_BAD_STATE,
                   "object-state");
    OK(doca_flow_ct_entry_prepare_rollback(ct_queue, pipe, first));
    EXPECT_EQ(prepare(connection_of({}), 0), DOCA_ERROR_NOT_FOUND);
    doca_flow_pipe_entry* added = add(connection_of({}));
    EXPECT_EQ(doca_flow_pipe_entry_get_status(added), DOCA_FLOW_ENTRY_STATUS_SUCCESS);
    EXPECT_REFUSED(doca_flow_pipe_remove_entry(0, 0, added), DOCA_ERROR_INVALID_VALUE,
                   "handle-invalid");
    EXPECT_REFUSED(doca_flow_ct_rm_entry(0, pipe, 0, added), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_THAT(trace_of(Packet{}.reversed().bytes()), HasSubstr("connection 0, reply"));
    await_in_flow("origin: UDP from 10.0.0.1 port 1000 to 10.0.0.2 port 2000");
    EXPECT_FALSE(through(Packet{}.bytes().replace(20, 1, " ")).metadata == hit_label)
        << "a fragment";
}

TEST_F(Connections, ADirectionThatIsAddedInTimeSharesTheCallbackAndMayBeIp6) {
    track();
    doca_flow_ct_match origin = connection_of({});
    doca_flow_ct_match reply{
        .ipv6 = {origin.ipv4.l4_port, {1, 2, 3, 4}, {5, 6, 7, 8}, 0, DOCA_FLOW_PROTO_UDP}};
    OK(prepare(origin));
    OK(doca_flow_ct_add_entry(ct_queue, nullptr, DOCA_FLOW_CT_ENTRY_FLAGS_DIR_ORIGIN, &origin,
                              nullptr, nullptr, nullptr, 0, 0, 0, nullptr, prepared));
    constexpr uint32_t flags =
        DOCA_FLOW_CT_ENTRY_FLAGS_DIR_REPLY | DOCA_FLOW_CT_ENTRY_FLAGS_IPV6_REPLY;
    OK(doca_flow_ct_entry_add_dir(ct_queue, nullptr, flags, &reply, nullptr, 0, prepared));
    process();
    EXPECT_THAT(Pipeline::operations, ElementsAre(DOCA_FLOW_ENTRY_OP_ADD));
    std::string frame = Packet{}.bytes().replace(
        12, 22,
        std::string("\x86\xdd\x60\0\0\0\0\x1e\x11\x40", 10) + as_text(reply.ipv6.src_ip, 16) +
            as_text(reply.ipv6.dst_ip, 16));
    EXPECT_EQ(through(frame).metadata, hit_label);
    ++frame[53];
    EXPECT_EQ(through(frame).metadata, miss_label);
    EXPECT_FALSE(hits(Packet{}.reversed()));
    EXPECT_REFUSED(
        doca_flow_ct_entry_add_dir(ct_queue, nullptr, flags, &reply, nullptr, 0, prepared),
        DOCA_ERROR_ALREADY_EXIST, "object-state");
}

TEST_F(Connections, OneDirectionMayLieInsideATunnel) {
    const std::string tunnelled =
        sent_through(encapsulation(DOCA_FLOW_TUN_VXLAN, true), Packet{}.reversed().bytes());
    OK(doca_flow_port_stop(far_port()));
    track([](auto* config) {
        OK(doca_flow_ct_cfg_set_direction(config, true, true, nullptr, nullptr));
    });
    auto* connection = add(connection_of({}), both_ways | DOCA_FLOW_CT_ENTRY_FLAGS_COUNTER_SHARED);
    EXPECT_TRUE(hits({}));
    EXPECT_FALSE(hits(Packet{}.reversed()));
    EXPECT_EQ(through(tunnelled).metadata, hit_label);
    EXPECT_THAT(packets_each_way(connection), ElementsAre(2, 2));
}

TEST_F(Connections, SharedActionsChangeForAllAndAreLimited) {
    track();
    std::array<doca_flow_ct_actions, 5> actions{translation_to({7}), translation_to({8})};
    std::array<uint32_t, 5> handles{};
    OK(doca_flow_ct_actions_add_shared(ct_queue, pipe, actions.data(), 2, handles.data()));
    doca_flow_ct_actions shared{.resource_type = DOCA_FLOW_RESOURCE_TYPE_SHARED,
                                .action_handle = handles[1]};
    add(connection_of({}), both_ways, &shared);
    EXPECT_EQ(through(Packet{}.bytes()).bytes, Packet{8}.bytes());
    OK(doca_flow_ct_actions_update_shared(ct_queue, pipe, actions.data(), 1, &handles[1]));
    EXPECT_EQ(through(Packet{}.bytes()).bytes, Packet{7}.bytes());
    actions.fill(actions[0]);
    EXPECT_REFUSED(doca_flow_ct_actions_add_shared(ct_queue, pipe, actions.data(), 3, &handles[2]),
                   DOCA_ERROR_EMPTY, "limit-exceeded");
    OK(doca_flow_ct_actions_rm_shared(ct_queue, pipe, handles.data(), 2));
    EXPECT_EQ(through(Packet{}.bytes()).bytes, Packet{}.bytes());
    OK(doca_flow_ct_actions_add_shared(ct_queue, pipe, actions.data(), 4, handles.data()));
}

TEST_F(Connections, ADirectionMayHaveARegisteredForward) {
    flow.start_tracking(card);
    doca_flow_fwd own = labelled(5);
    const uint32_t handle = query(doca_flow_ct_fwd_register, flow.port, 1, &own);
    make_pipes();
    add(connection_of({}), both_ways, nullptr, 0, handle);
    EXPECT_EQ(through(Packet{}.bytes()).metadata, 5);
    EXPECT_TRUE(hits(Packet{}.reversed()));
    uint32_t late = 0;
    EXPECT_REFUSED(doca_flow_ct_fwd_register(flow.port, 1, &own, &late), DOCA_ERROR_BAD_STATE,
                   "object-state");
}

TEST_F(Connections, RepliesKeepOneAliveWhileAnIdleOneAgesOnce) {
    track();
    add(connection_of({1}), both_ways, nullptr, 1);
    auto* idle = add(connection_of({2}));
    add(connection_of({3}));
    const Time start = Clock::now();
    OK(doca_flow_ct_update_entry(ct_queue, pipe, 0, idle, nullptr, nullptr, 0, 0, 1));
    process();
    int aged = -1;
    eventually([&] {
        return hits(Packet{1}.reversed()) &&
               (aged = doca_flow_aging_handle(flow.port, ct_queue, 0, 0)) > 0;
    });
    EXPECT_GE(Clock::now() - start, 1s);
    EXPECT_EQ(aged, 1);
    EXPECT_EQ(doca_flow_aging_handle(flow.port, ct_queue, 0, 0), -1);
    EXPECT_EQ(Pipeline::operations.back(), DOCA_FLOW_ENTRY_OP_AGED);
}

TEST_F(Connections, TheLastCallbacksStillSeeTheConnection) {
    static std::vector<std::string> told;
    told.clear();
    track([](auto* config) {
        OK(doca_flow_ct_cfg_set_entry_private_data_size(config, 6));
        OK(doca_flow_ct_cfg_set_status_update_cb(config, [](doca_flow_pipe*, void* data,
                                                            doca_flow_resource_query* origin,
                                                            doca_flow_resource_query*) {
            told.push_back(static_cast<char*>(data) + std::to_string(origin->counter.total_bytes));
        }));
        OK(doca_flow_ct_cfg_set_entry_finalize_cb(
            config, [](doca_flow_pipe* own, void* entry, uint16_t queue, void*) {
                auto* connection = static_cast<doca_flow_pipe_entry*>(entry);
                doca_flow_ct_match reply{};
                OK(doca_flow_ct_get_entry(queue, own, 0, connection, nullptr, &reply, nullptr));
                told.push_back(fmt::format(
                    "{} from port {} after {}", packets_each_way(connection)[0],
                    DOCA_BETOH16(reply.ipv4.l4_port.src_port), Pipeline::operations.size()));
            }));
    });
    auto* connection =
        add(connection_of({}), both_ways | counted | DOCA_FLOW_CT_ENTRY_FLAGS_ENTRY_FINALIZE |
                                   DOCA_FLOW_CT_ENTRY_FLAGS_STATS_UPDATES);
    void* data = nullptr;
    OK(doca_flow_ct_entry_get_by_id(ct_queue, pipe,
                                    doca_flow_ct_entry_get_conn_id(ct_queue, pipe, connection),
                                    nullptr, &data));
    EXPECT_EQ(data, doca_flow_ct_entry_get_priv_data(ct_queue, pipe, connection));
    std::memcpy(data, "bytes", 6);
    EXPECT_TRUE(hits({}));
    uint64_t last_hit = 0;
    OK(doca_flow_ct_query_entry(ct_queue, pipe, 0, connection, nullptr, nullptr, &last_hit));
    EXPECT_NEAR(static_cast<double>(last_hit), static_cast<double>(time(nullptr)), 60);
    process();
    process();
    remove(connection);
    EXPECT_THAT(told, ElementsAre("bytes64", "1 from port 2000 after 2"));
    EXPECT_REFUSED(doca_flow_ct_rm_entry(ct_queue, pipe, 0, connection), DOCA_ERROR_INVALID_VALUE,
                   "handle-invalid");
}

TEST_F(Connections, AWalkTakesEachCallsMaximumAndMayLoseItsPipe) {
    track([](auto* config) { OK(doca_flow_ct_cfg_set_flags(config, DOCA_FLOW_CT_FLAG_ITERATOR)); });
    for (uint32_t source = 0; source < 5; ++source) add(connection_of({source}));
    int visits = 0;
    OK(doca_flow_ct_pipe_iterate(
        pipe, [](uint16_t, auto*, auto*, void* count) { ++*static_cast<int*>(count); }, &visits));
    for (const int expected : {2, 4, 5, 5}) {
        OK(doca_flow_ct_entries_process(flow.port, ct_queue, 0, 2, nullptr));
        EXPECT_EQ(visits, expected);
    }
    OK(doca_flow_ct_pipe_iterate(
        pipe, [](uint16_t, doca_flow_pipe* own, auto*, void*) { doca_flow_pipe_destroy(own); },
        nullptr));
    process();
    EXPECT_THAT(trace_of(Packet{1}.bytes()), HasSubstr("dropped"));
}

TEST_F(Connections, AQueueHasADepthAndAZoneALimit) {
    track([](auto* config) {
        with_zones(config);
        OK(doca_flow_ct_cfg_set_queue_depth(config, 2));
        OK(doca_flow_ct_cfg_set_max_connections_per_zone(config, 3));
    });
    for (uint32_t source = 0; source < 3; ++source) {
        EXPECT_SILENT("flow-queue-full");
        doca_flow_ct_match match = connection_of({source});
        OK(prepare(match));
        OK(doca_flow_ct_add_entry(ct_queue, pipe, both_ways, &match, nullptr, nullptr, nullptr, 0,
                                  0, 0, nullptr, prepared));
    }
    EXPECT_FINDINGS("flow-queue-full");
    EXPECT_EQ(query(doca_flow_ct_entries_process, flow.port, ct_queue, 1, 1), 1);
    OK(doca_flow_ct_rm_entry(ct_queue, pipe, 0, prepared));
    EXPECT_FINDINGS("flow-entry-busy");
    doca_flow_ct_match other = connection_of({3});
    EXPECT_EQ(prepare(other), DOCA_ERROR_FULL);
    doca_flow_meta meta{};
    doca_flow_ct_meta_prepare(&meta, 5, false);
    EXPECT_EQ(meta.u32[0], DOCA_HTOBE32(0x500));
    other.ipv4.metadata = meta.u32[0];
    OK(prepare(other));
}

TEST_F(Connections, OneThatNoPacketCanHitIsReported) {
    track();
    doca_flow_ct_match no_protocol = connection_of({5});
    no_protocol.ipv4.next_proto = 0;
    add(no_protocol);
    EXPECT_FINDINGS("flow-connection-unmatchable");

    OK(prepare(connection_of({})));
    doca_flow_pipe_entry* later = prepared;
    doca_flow_ct_match origin = connection_of({}), other = connection_of({6}),
                       reply = connection_of(Packet{}.reversed());
    OK(prepare(other));
    OK(doca_flow_ct_add_entry(ct_queue, pipe, both_ways | counted, &other, &reply, nullptr, nullptr,
                              0, 0, 0, nullptr, prepared));
    EXPECT_SILENT("flow-connection-unmatchable");
    OK(doca_flow_ct_add_entry(ct_queue, pipe, both_ways, &origin, nullptr, nullptr, nullptr, 0, 0,
                              0, nullptr, later));
    EXPECT_FINDINGS("flow-connection-unmatchable");
    process();
    EXPECT_TRUE(hits(Packet{}.reversed()));
    EXPECT_THAT(packets_each_way(prepared), ElementsAre(0, 1));
}

TEST_F(Connections, WhatTheSettingsRuleOutIsReported) {
    const Own config(query(doca_flow_ct_cfg_create), doca_flow_ct_cfg_destroy);
    EXPECT_REFUSED(doca_flow_ct_init(config), DOCA_ERROR_BAD_STATE, "object-state");
    EXPECT_REFUSED(flow.create({.type = DOCA_FLOW_PIPE_CT}), DOCA_ERROR_BAD_STATE, "object-state");
    track([](auto* own) {
        OK(doca_flow_ct_cfg_set_flags(own,
                                      DOCA_FLOW_CT_FLAG_NO_AGING | DOCA_FLOW_CT_FLAG_NO_COUNTER));
        OK(doca_flow_ct_cfg_set_user_actions(own, 0));
    });
    add(connection_of({1}), both_ways, nullptr, 5);
    EXPECT_FINDINGS("flow-action-ignored");
    add(connection_of({2}), both_ways | counted);
    EXPECT_FINDINGS("flow-action-ignored");
    const doca_flow_ct_actions zeroed = translation_to({0});
    add(connection_of({3}), both_ways, &zeroed);
    EXPECT_FINDINGS("flow-budget-exceeded", "flow-field-zeroed");
    EXPECT_REFUSED(flow.create({.type = DOCA_FLOW_PIPE_CT, .root = false}),
                   DOCA_ERROR_ALREADY_EXIST, "object-state");
}

}  // namespace
}  // namespace softdpu::test
