// Definitions and custom headers. This file is compiled for release 3.3, and its helpers for 3.0.
#include <doca_flow_custom_header_graph.h>
#include <doca_flow_definitions.h>

#include <cstring>

#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

template <class Base>
struct Extended {
    Base base{};
    doca_be32_t word = 0;
    doca_be64_t stamp = 0;
    uint8_t present = 0;
};

using LongMatch = Extended<doca_flow_match>;
using LongActions = Extended<doca_flow_actions>;

/// After UDP port 2000: a byte whose low half counts words of options, 3 more, and the options.
/// Each of those begins with its type and its length in words.
class CustomHeaders : public Cabled {
protected:
    CustomHeaders() {
        OK(doca_flow_custom_header_length_field_set_fixed_length(header, 32));
        OK(doca_flow_custom_header_length_field_set_offset(header, 4));
        OK(doca_flow_custom_header_length_field_set_length(header, 4));
        OK(doca_flow_custom_header_length_field_set_multiplier(header, 4));
        OK(doca_flow_custom_header_tlv_options_set_offset(header, 32));
        OK(doca_flow_custom_header_tlv_options_type_set_length(header, 8));
        OK(doca_flow_custom_header_tlv_options_length_set_offset(header, 8));
        OK(doca_flow_custom_header_tlv_options_length_set_length(header, 8));
        OK(doca_flow_custom_header_tlv_options_length_set_multiplier(header, 4));
        OK(doca_flow_custom_header_graph_arc_set_src(arc, DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_UDP,
                                                     2000, nullptr));
        OK(doca_flow_custom_header_graph_arc_set_dst(arc, DOCA_FLOW_CUSTOM_HEADER_GRAPH_NODE_FLEX,
                                                     header));
    }
    ~CustomHeaders() override { doca_flow_custom_header_graph_unbind(graph); }

    void sample(uint32_t offset, uint32_t bits) const {
        OK(doca_flow_custom_header_sampler_set_offset(sampler, offset));
        OK(doca_flow_custom_header_sampler_set_length(sampler, bits));
    }

    void define(const std::function<void(doca_flow_definitions*)>& add) {
        const Own config(query(doca_flow_definitions_cfg_create),
                         doca_flow_definitions_cfg_destroy);
        doca_flow_definitions* definitions = query(doca_flow_definitions_create, config);
        add(definitions);
        restart([&](doca_flow_cfg* own) { OK(doca_flow_cfg_set_definitions(own, definitions)); });
        doca_flow_definitions_destroy(definitions);
    }

    void define_sampler(bool wide) {
        define([&](auto* all) {
            const uint32_t length = wide ? 8 : 4;
            OK(doca_flow_definitions_add_field(
                all, query(doca_flow_custom_header_sampler_get_match_definition, sampler),
                wide ? offsetof(LongMatch, stamp) : offsetof(LongMatch, word), length));
            OK(doca_flow_definitions_add_field(
                all, query(doca_flow_custom_header_sampler_get_valid_bit_definition, sampler),
                offsetof(LongMatch, present), 1));
            OK(doca_flow_definitions_add_field(
                all, action_name(),
                wide ? offsetof(LongActions, stamp) : offsetof(LongActions, word), length));
        });
    }

    const char* action_name() const {
        return query(doca_flow_custom_header_sampler_get_action_definition, sampler);
    }

    /// The helpers' structures are too short now. Hits get the metadata 1, and misses none.
    void steer(LongMatch match, LongActions actions, LongMatch of_entry = {},
               doca_flow_action_descs descriptors = {}) {
        const auto create = [&](bool root, const doca_flow_fwd* miss) {
            doca_flow_pipe_cfg* made = nullptr;
            OK(doca_flow_pipe_cfg_create(&made, flow.port));
            const Own config(made, doca_flow_pipe_cfg_destroy);
            OK(doca_flow_pipe_cfg_set_is_root(config, root));
            if (root) OK(doca_flow_pipe_cfg_set_match(config, &match.base, nullptr));
            if (root)
                OK(doca_flow_pipe_cfg_set_actions(config, std::array{&actions.base}.data(), nullptr,
                                                  std::array{&descriptors}.data(), 1));
            const doca_flow_fwd forward = receiver.forward();
            doca_flow_pipe* pipe = query(doca_flow_pipe_create, config, &forward, miss);
            query(doca_flow_pipe_basic_add_entry, 0, pipe, root ? &of_entry.base : nullptr, 0,
                  nullptr, nullptr, nullptr, 0, nullptr);
            return pipe;
        };
        actions.base.meta.pkt_meta = DOCA_HTOBE32(1);
        const doca_flow_fwd miss = to_pipe(create(false, nullptr));
        create(true, &miss);
        flow.process();
    }

    static std::string carrying(const std::vector<uint8_t>& payload, uint16_t port = 2000) {
        return Packet{.destination_port = port, .payload = {payload.begin(), payload.end()}}
            .bytes();
    }

    Own<doca_flow_custom_header> header{query(doca_flow_custom_header_create),
                                        doca_flow_custom_header_destroy};
    Own<doca_flow_custom_header_sampler> sampler{
        query(doca_flow_custom_header_sampler_create, header),
        doca_flow_custom_header_sampler_destroy};
    Own<doca_flow_custom_header_graph> graph{query(doca_flow_custom_header_graph_create),
                                             doca_flow_custom_header_graph_destroy};
    Own<doca_flow_custom_header_graph_arc> arc{
        query(doca_flow_custom_header_graph_arc_create, graph),
        doca_flow_custom_header_graph_arc_destroy};
};

TEST_F(CustomHeaders, ASamplerIsMatchedAndWrittenBitByBit) {
    sample(12, 16);
    OK(doca_flow_custom_header_graph_bind(graph, card.dev));
    define_sampler(false);
    steer({.word = UINT32_MAX}, {.word = DOCA_HTOBE32(0xabcd)}, {.word = DOCA_HTOBE32(0x2345)});
    EXPECT_EQ(through(carrying({0, 0x12, 0x34, 0x56})).bytes, carrying({0, 0x1a, 0xbc, 0xd6}));
    EXPECT_THAT(trace_of(carrying({0, 0x12, 0x34, 0x56})), HasSubstr("set custom_header.sampler"));
    for (const std::string& other :
         {carrying({0, 0x12, 0x35, 0x56}), carrying({0, 0x12, 0x34, 0x56}, 2001),
          carrying({1, 0x12, 0x34, 0x56}), carrying({0, 0x12, 0x34}) + '\x56'})
        EXPECT_EQ(through(other).metadata, 0);
    EXPECT_SILENT("flow-resource-unconfigured");
}

TEST_F(CustomHeaders, AnOptionIsFoundByItsTypeAndTakesTheTime) {
    sample(32, 64);
    OK(doca_flow_custom_header_sampler_enable_is_options(sampler, 7));
    OK(doca_flow_custom_header_graph_bind(graph, card.dev));
    define_sampler(true);
    doca_flow_action_desc copy{.type = DOCA_FLOW_ACTION_COPY};
    copy.field_op = {
        {"parser_meta.utc.time"}, {action_name() + std::strlen("actions.packet.")}, 64};
    steer({.present = 1}, {}, {}, {1, &copy});
    std::vector<uint8_t> payload{4, 0, 0, 0, 6, 1, 0, 0, 7, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    const auto before = std::chrono::system_clock::now().time_since_epoch();
    const Receiver::Arrival stamped = through(carrying(payload));
    std::array<doca_be32_t, 2> stamp{};
    std::memcpy(stamp.data(), &stamped.bytes[54], sizeof stamp);
    const auto time = std::chrono::seconds(DOCA_BETOH32(stamp[0])) +
                      std::chrono::nanoseconds(DOCA_BETOH32(stamp[1]));
    EXPECT_TRUE(before <= time && time <= std::chrono::system_clock::now().time_since_epoch());
    EXPECT_TRUE(stamped.l4_ok);
    for (const auto& [byte, value] : {std::pair{5, 0}, {5, 200}, {8, 8}, {9, 2}, {9, 4}, {0, 3}}) {
        std::vector<uint8_t> damaged = payload;
        damaged[byte] = static_cast<uint8_t>(value);
        EXPECT_EQ(through(carrying(damaged)).metadata, 0) << byte << " " << value;
    }
}

TEST_F(CustomHeaders, PspsFurtherWordsNeedNoGraph) {
    define([](auto* all) {
        OK(doca_flow_definitions_add_field(all, "match.packet.tunnel.psp.dw6",
                                           offsetof(LongMatch, word), 4));
        OK(doca_flow_definitions_add_field(all, "actions.packet.tunnel.psp.dw7",
                                           offsetof(LongActions, word), 4));
        EXPECT_REFUSED(doca_flow_definitions_add_field(all, "match.packet.tunnel.psp.dw6", 0, 4),
                       DOCA_ERROR_ALREADY_EXIST, "argument-invalid");
        EXPECT_REFUSED(doca_flow_definitions_add_field(all, "match.packet.tunnel.psp.dw8", 0, 2),
                       DOCA_ERROR_INVALID_VALUE, "argument-invalid");
        EXPECT_REFUSED(doca_flow_definitions_add_field(all, "match", 0, 4),
                       DOCA_ERROR_NOT_SUPPORTED, "unsupported");
    });
    steer({.word = DOCA_HTOBE32(5)}, {.word = DOCA_HTOBE32(6)});
    std::vector<uint8_t> psp(32);
    EXPECT_EQ(through(carrying(psp, 1000)).metadata, 0);
    psp[27] = 5;
    const std::string written = through(carrying(psp, 1000)).bytes;
    psp[31] = 6;
    EXPECT_EQ(written, carrying(psp, 1000));
}

TEST_F(CustomHeaders, AGraphMustBeBoundAndThenStaysAsItIs) {
    sample(512, 8);
    EXPECT_REFUSED(doca_flow_custom_header_graph_bind(graph, card.dev), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    sample(8, 8);
    define_sampler(false);
    steer({.present = 1}, {});
    EXPECT_FINDINGS("flow-resource-unconfigured");
    OK(doca_flow_custom_header_graph_bind(graph, card.dev));
    EXPECT_EQ(through(carrying({0, 0, 0, 0})).metadata, 1);
    for (const doca_error_t result :
         {doca_flow_custom_header_sampler_set_offset(sampler, 0),
          doca_flow_custom_header_sampler_destroy(sampler),
          doca_flow_custom_header_graph_arc_destroy(arc), doca_flow_custom_header_destroy(header),
          doca_flow_custom_header_graph_destroy(graph)})
        EXPECT_EQ(result, DOCA_ERROR_IN_USE);
    EXPECT_FINDINGS("object-state");
}

}  // namespace
}  // namespace softdpu::test
