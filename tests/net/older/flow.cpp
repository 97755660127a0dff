// This file is compiled for 2.9 and for 2.10. The helpers are compiled for 3.0, so it hands them
// none of Flow's structures.
#include <doca_flow_ct.h>

#include "lab/settings.hpp"
#include "net/support/ethernet.hpp"
#include "net/wire/datapath.hpp"
#include "support/test.hpp"

#if SOFTDPU_API == 209
#define OLDER_FLOW Flow29
#else
#define OLDER_FLOW Flow210
#endif

namespace softdpu::test {
namespace {

using Configure = std::function<void(doca_flow_pipe_cfg*)>;

class OLDER_FLOW : public testing::Test {
protected:
    doca_flow_fwd to_receiver() {
        doca_flow_fwd forward{.type = DOCA_FLOW_FWD_RSS};
#if SOFTDPU_API == 209
        forward.rss_outer_flags = DOCA_FLOW_RSS_IPV4;
        forward.rss_queues = &receiver.id;
        forward.num_of_queues = 1;
#else
        forward.rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED;
        forward.rss = {.queues_array = &receiver.id, .nr_queues = 1};
#endif
        return forward;
    }

    doca_flow_pipe_cfg* pipe_config() const {
        doca_flow_pipe_cfg* made = nullptr;
        OK(doca_flow_pipe_cfg_create(&made, port));
        return made;
    }

    /// It counts its entries' packets.
    doca_flow_pipe* pipe(const doca_flow_fwd* forward, const doca_flow_fwd* miss,
                         const Configure& configure, bool root = true) {
        const Own config(pipe_config(), doca_flow_pipe_cfg_destroy);
        const doca_flow_monitor counted{.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
        OK(doca_flow_pipe_cfg_set_is_root(config, root));
        OK(doca_flow_pipe_cfg_set_monitor(config, &counted));
        if (configure) configure(config);
        return query(doca_flow_pipe_create, config, forward, miss);
    }

    doca_flow_pipe_entry* add(doca_flow_pipe* pipe, const doca_flow_match& match = {},
                              const doca_flow_fwd* forward = nullptr,
                              const doca_flow_actions* actions = nullptr) const {
        doca_flow_pipe_entry* entry =
            query(doca_flow_pipe_add_entry, 0, pipe, &match, actions, nullptr, forward, 0, nullptr);
        OK(doca_flow_entries_process(port, 0, 0, 0));
        return entry;
    }

    /// A root whose hits and misses both reach the receiver.
    doca_flow_pipe* sieve(const Configure& configure, bool has_forward = true) {
        doca_flow_port_pipes_flush(port);
        const doca_flow_fwd forward = to_receiver();
        doca_flow_fwd miss{.type = DOCA_FLOW_FWD_PIPE};
        miss.next_pipe = pipe(&forward, nullptr, nullptr, false);
        add(miss.next_pipe);
        return pipe(has_forward ? &forward : nullptr, &miss, configure);
    }

    static Configure matching(const doca_flow_match& match, const doca_flow_match* mask = nullptr) {
        return
            [match, mask](auto* config) { OK(doca_flow_pipe_cfg_set_match(config, &match, mask)); };
    }

    Receiver::Arrival through(const Packet& packet = {}) {
        OK(sender.send(packet.bytes()));
        return receiver.next();
    }

    bool hits(doca_flow_pipe_entry* entry, const Packet& packet = {}) {
        const uint64_t before = packets_of(entry);
        through(packet);
        return packets_of(entry) != before;
    }

    /// The metadata that a frame gets from the one entry of an ordered list.
    uint32_t metadata_from(doca_flow_ordered_list of_pipe, const doca_flow_ordered_list& of_entry) {
        doca_flow_port_pipes_flush(port);
        const doca_flow_fwd forward = to_receiver();
        doca_flow_fwd to_list{.type = DOCA_FLOW_FWD_ORDERED_LIST_PIPE};
        to_list.ordered_list_pipe.pipe = pipe(
            &forward, nullptr,
            [&](auto* config) {
                OK(doca_flow_pipe_cfg_set_type(config, DOCA_FLOW_PIPE_ORDERED_LIST));
                OK(doca_flow_pipe_cfg_set_ordered_lists(config, std::array{&of_pipe}.data(), 1));
            },
            false);
        query(doca_flow_pipe_ordered_list_add_entry, 0, to_list.ordered_list_pipe.pipe, 0,
              &of_entry, nullptr, DOCA_FLOW_NO_WAIT, nullptr);
        add(pipe(&to_list, nullptr, nullptr));
        return through().metadata;
    }

    Card card{0};
    Card far_card{1};
    Sender sender{far_card};
    Receiver receiver{card};
    Pipeline flow{card};
    doca_flow_port* port = flow.port;
};

TEST_F(OLDER_FLOW, TheSourcePortHas32Bits) {
    doca_flow_pipe* by_port = sieve(matching({.parser_meta = {.port_meta = UINT32_MAX}}));
    doca_flow_pipe_entry* other = add(by_port, {.parser_meta = {.port_meta = 1}});
    EXPECT_TRUE(hits(add(by_port, {.parser_meta = {.port_meta = 0}})));
    EXPECT_EQ(packets_of(other), 0);
    EXPECT_SILENT("flow-match-conflict");

    EXPECT_FALSE(hits(add(sieve(matching({.parser_meta = {.port_meta = UINT16_MAX}})))));
    EXPECT_THAT(await_finding("flow-match-conflict"), HasSubstr("port_meta is 0xffff"));
}

// The entry tests the top bit, and copies the whole number to the metadata.
TEST_F(OLDER_FLOW, TheRandomNumberIsBigEndianOnlyFrom210) {
    const uint16_t top_bit = SOFTDPU_API == 209 ? 0x8000 : DOCA_HTOBE16(0x8000);
    const doca_flow_match mask{.parser_meta = {.random = top_bit}};
    doca_flow_action_desc copy{.type = DOCA_FLOW_ACTION_COPY};
    copy.field_op = {{"parser_meta.random.value"}, {"meta.data"}, 16};
    doca_flow_action_descs descriptors{1, &copy};
    doca_flow_pipe_entry* entry = add(sieve([&](auto* config) {
        matching(mask, &mask)(config);
        OK(doca_flow_pipe_cfg_set_actions(config, nullptr, nullptr, std::array{&descriptors}.data(),
                                          1));
    }));
    for (int seen = 0; seen < 32;) {
        const uint64_t before = packets_of(entry);
        const uint32_t random = through().metadata;
        if (packets_of(entry) == before) continue;
        ASSERT_GE(random, 0x8000);
        ++seen;
    }
}

TEST_F(OLDER_FLOW, AListsMaskBelongsToTheActionsBeforeIt) {
    const doca_flow_actions changeable{.meta = {.pkt_meta = UINT32_MAX}};
    const doca_flow_actions mask{.meta = {.pkt_meta = DOCA_HTOBE32(0xff)}};
    const doca_flow_actions value{.meta = {.pkt_meta = DOCA_HTOBE32(0x1234)}};
    const doca_flow_monitor counted{.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    std::array types{DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS,
                     DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS_MASK,
                     DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR};
    std::array<const void*, 3> of_pipe{&changeable, &mask, &counted};
    std::array<const void*, 3> of_entry{&value, nullptr, &counted};
    EXPECT_EQ(
        metadata_from({0, 3, of_pipe.data(), types.data()}, {0, 3, of_entry.data(), types.data()}),
        0x34);

    const Own config(pipe_config(), doca_flow_pipe_cfg_destroy);
    doca_flow_ordered_list lone_mask{0, 1, &of_pipe[1], &types[1]};
    EXPECT_REFUSED(doca_flow_pipe_cfg_set_ordered_lists(config, std::array{&lone_mask}.data(), 1),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(OLDER_FLOW, ActionMemoryMustBeAskedForOnlyFrom210) {
    const Own config(query(doca_flow_port_cfg_create), doca_flow_port_cfg_destroy);
    OK(doca_flow_port_cfg_set_dev(config, far_card.dev));
    OK(doca_flow_port_cfg_set_devargs(config, "1"));
    port = query(doca_flow_port_start, config);
    doca_flow_actions actions{.outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP4}};
    actions.outer.ip4.src_ip = UINT32_MAX;
    const doca_flow_fwd drop{.type = DOCA_FLOW_FWD_DROP};
    add(pipe(&drop, nullptr,
             [&](auto* settings) {
                 OK(doca_flow_pipe_cfg_set_actions(settings, std::array{&actions}.data(), nullptr,
                                                   nullptr, 1));
             }),
        {}, nullptr, &actions);
#if SOFTDPU_API == 209
    EXPECT_SILENT("flow-budget-exceeded");
#else
    EXPECT_FINDINGS("flow-budget-exceeded");
#endif
}

TEST_F(OLDER_FLOW, OnlyIn29MayAForwardNameADpdkPortThatFlowHasNotStarted) {
    constexpr uint16_t unstarted = 7;
    std::shared_ptr<net::Port> far = net::Port::open(lab::settings().topology.host[1]);
    const auto lend_to_dpdk = [&] {
        const net::TableChange change;
        far.swap(net::Datapath::get().dpdk_ports[unstarted]);
    };
    lend_to_dpdk();
    OK(doca_flow_port_stop(port));
    const Own config(query(doca_flow_port_cfg_create), doca_flow_port_cfg_destroy);
    OK(doca_flow_port_cfg_set_dev(config, card.dev));
    port = query(doca_flow_port_start, config);
    doca_flow_fwd onward{.type = DOCA_FLOW_FWD_PORT};
    onward.port_id = unstarted;
    add(pipe(&onward, nullptr, nullptr));
#if SOFTDPU_API == 209
    EXPECT_SILENT("flow-forward-invalid");
    const net::Counter& sent = net::Datapath::get().dpdk_port(unstarted)->sent;
    const uint64_t before = sent.packets();
    OK(sender.send(Packet{}.bytes()));
    // It comes round again, since the second port sends it to the first.
    eventually([&] { return sent.packets() >= before + 2; });
    doca_flow_port_pipes_flush(port);
#else
    EXPECT_FINDINGS("flow-forward-invalid");
#endif
    lend_to_dpdk();
    const net::TableChange change;
    net::Datapath::get().dpdk_ports.erase(unstarted);
}

TEST_F(OLDER_FLOW, OnlyIn210MayABatchBeLongerThanItsQueue) {
    const doca_flow_fwd drop{.type = DOCA_FLOW_FWD_DROP};
    doca_flow_pipe* root = pipe(&drop, nullptr, nullptr);
    const auto add_one = [&](uint32_t flags) {
        return doca_flow_pipe_add_entry(0, root, nullptr, nullptr, nullptr, nullptr, flags, nullptr,
                                        nullptr);
    };
    for (int i = 0; i < 128; ++i) OK(add_one(DOCA_FLOW_WAIT_FOR_BATCH));
#if SOFTDPU_API == 210
    OK(add_one(DOCA_FLOW_NO_WAIT));
    EXPECT_SILENT("flow-queue-full");
#endif
    EXPECT_REFUSED(add_one(DOCA_FLOW_NO_WAIT), DOCA_ERROR_INVALID_VALUE, "flow-queue-full");
}

TEST_F(OLDER_FLOW, ConnectionTrackingTakesItsSettingsAsAStructure) {
    OK(doca_flow_port_stop(port));
    doca_flow_meta modified{.pkt_meta = DOCA_HTOBE32(0xff)};
    doca_flow_ct_cfg config{
        .flags = DOCA_FLOW_CT_FLAG_MANAGED, .nb_arm_queues = 1, .nb_user_actions = 1};
    config.nb_arm_sessions[DOCA_FLOW_CT_SESSION_IPV4] = 8;
    config.direction[0].meta_modify_mask = &modified;
    OK(doca_flow_ct_init(&config));
    port = Pipeline::start_port(card, 0);
    const doca_flow_fwd forward = to_receiver();
    pipe(&forward, nullptr,
         [](auto* own) { OK(doca_flow_pipe_cfg_set_type(own, DOCA_FLOW_PIPE_CT)); });
    doca_flow_ct_match origin = connection_of({});
    doca_flow_ct_actions actions{.resource_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    actions.data = {.meta = {.pkt_meta = DOCA_HTOBE32(0x1234)}};
    doca_flow_pipe_entry* connection = nullptr;
    OK(doca_flow_ct_entry_prepare(1, nullptr, DOCA_FLOW_CT_ENTRY_FLAGS_ALLOC_ON_MISS, &origin, 0,
                                  nullptr, 0, &connection, nullptr));
    OK(doca_flow_ct_add_entry(1, nullptr, both_ways, &origin, nullptr, &actions, nullptr, 0, 0, 0,
                              nullptr, connection));
    OK(doca_flow_entries_process(port, 1, 0, 0));
    OK(sender.send(Packet{}.bytes()));
    EXPECT_EQ(receiver.next().metadata, 0x34);
}

#if SOFTDPU_API == 209
TEST_F(Flow29, AForwardWithoutQueuesIsSharedAndAllOnesLeavesItToEntries) {
    uint32_t id = 0;
    doca_flow_shared_resource_cfg shared{.domain = DOCA_FLOW_PIPE_DOMAIN_DEFAULT};
    shared.rss_cfg = {.queues_array = &receiver.id, .nr_queues = 1};
    OK(doca_flow_shared_resource_set_cfg(DOCA_FLOW_SHARED_RESOURCE_RSS, id, &shared));
    OK(doca_flow_shared_resources_bind(DOCA_FLOW_SHARED_RESOURCE_RSS, &id, 1, port));
    const doca_flow_fwd by_id{.type = DOCA_FLOW_FWD_RSS};
    EXPECT_TRUE(hits(add(pipe(&by_id, nullptr, nullptr))));

    doca_flow_fwd no_queues = by_id;
    no_queues.num_of_queues = -1;
    doca_flow_fwd no_id = by_id;
    no_id.shared_rss_id = UINT32_MAX;
    for (const auto& [of_pipe, of_entry] : {std::pair{no_queues, to_receiver()}, {no_id, by_id}}) {
        doca_flow_port_pipes_flush(port);
        EXPECT_TRUE(hits(add(pipe(&of_pipe, nullptr, nullptr), {}, &of_entry)));
    }
}

TEST_F(Flow29, StrictMatchingMakesTheSelectorsTests) {
    const doca_flow_match udp{
        .outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP4, .l4_type_ext = DOCA_FLOW_L4_TYPE_EXT_UDP}};
    const doca_flow_match ip6{.outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP6}};
    const doca_flow_match tunnelled{.inner = {.l3_type = DOCA_FLOW_L3_TYPE_IP4}};
    const doca_flow_fwd forward = to_receiver();
    for (const bool strict : {false, true}) {
        const auto basic = [&](const doca_flow_match& match) {
            return add(sieve([&](auto* config) {
                matching(match)(config);
                OK(doca_flow_pipe_cfg_set_enable_strict_matching(config, strict));
            }));
        };
        const auto control = [&](const doca_flow_match& match) {
            doca_flow_pipe* list = sieve(
                [&](auto* config) {
                    OK(doca_flow_pipe_cfg_set_type(config, DOCA_FLOW_PIPE_CONTROL));
                    OK(doca_flow_pipe_cfg_set_enable_strict_matching(config, strict));
                },
                false);
            return query(doca_flow_pipe_control_add_entry, 0, 0, list, &match, nullptr, nullptr,
                         nullptr, nullptr, nullptr, nullptr, &forward, nullptr);
        };
        const auto expect = [&](const auto& entry_for) {
            EXPECT_TRUE(hits(entry_for(udp)));
            EXPECT_EQ(hits(entry_for(udp), {.tcp = true}), !strict);
            EXPECT_EQ(hits(entry_for(ip6)), !strict);
            EXPECT_EQ(hits(entry_for(tunnelled)), !strict);
        };
        expect(basic);
        expect(control);
    }
}

TEST_F(Flow29, AListsMeterWithoutARateTakesTheEntrys) {
    const doca_flow_monitor open{.meter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    doca_flow_monitor given{};
    given.non_shared_meter = {.cir = 1024, .cbs = 1024};
    const doca_flow_actions marking{.meta = {.pkt_meta = DOCA_HTOBE32(5)}};
    std::array types{DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR,
                     DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS};
    const std::array<const void*, 2> of_pipe{&open, &marking};
    const std::array<const void*, 2> of_entry{&given, &marking};
    EXPECT_EQ(
        metadata_from({0, 2, of_pipe.data(), types.data()}, {0, 2, of_entry.data(), types.data()}),
        5);
}

TEST_F(Flow29, TheSpellingsOf30StillWork) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_RSS,
                          .rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    forward.rss = {.queues_array = &receiver.id, .nr_queues = 1};
    doca_flow_pipe* by_port =
        pipe(&forward, nullptr, matching({.parser_meta = {.port_id = UINT16_MAX}}));
    add(by_port, {.parser_meta = {.port_id = 1}});
    EXPECT_TRUE(hits(add(by_port)));

    doca_flow_actions actions{.meta = {.pkt_meta = DOCA_HTOBE32(7)}};
    doca_flow_ordered_list_element element{.type = DOCA_FLOW_ORDERED_LIST_ELEMENT_ACTIONS};
    element.actions = &actions;
    const doca_flow_ordered_list list{.size = 1, .elements = &element};
    EXPECT_EQ(metadata_from(list, list), 7);
}
#endif

}  // namespace
}  // namespace softdpu::test
