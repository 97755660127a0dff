// IPsec and PSP. The second port encrypts, and the first decrypts.
#include <fmt/ranges.h>

#include <cstring>

#include "base/text.hpp"
#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

std::string in_hex(std::string_view bytes) {
    return fmt::format("{:02x}", fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), ""));
}

std::string from_hex(const std::string& text) {
    std::string bytes;
    for (size_t i = 0; i < text.size(); i += 2)
        bytes += static_cast<char>(std::stoi(text.substr(i, 2), nullptr, 16));
    return bytes;
}

/// See crypto_peer.py. Debian's scapy is installed for Debian's Python.
std::vector<std::string> peer_answers(const std::string& requests) {
    std::vector<std::string> answers =
        split(output_of(capture({"/usr/bin/python3", "-W", "ignore", CRYPTO_PEER,
                                 write_file("requests", requests)})),
              "\n");
    for (std::string& answer : answers) answer = from_hex(answer);
    return answers;
}

const char* const macs = "025d00000001025d00000002";
const char* const ip4_tunnel =
    "080045000000000000004032000001010101"
    "02020202";
const char* const ip6_tunnel =
    "86dd6000000000003240"
    "00010000000000000000000000000001"
    "00020000000000000000000000000002";
const char* const esp_header = "00000005000000000000000000000000";

std::string framed(const std::string& packet) {
    return from_hex(macs + std::string(packet[0] >> 4 == 6 ? "86dd" : "0800")) + packet;
}

struct Link {
    std::string mode = "tunnel4";
    size_t key_bytes = 16;
    uint16_t icv_bytes = 16;
    bool extended = false;
    uint64_t first = 1;
    uint32_t lifetime = 0;

    std::string key() const { return pattern(key_bytes); }
    std::string request(const char* verb, uint64_t number, const std::string& frame) const {
        return fmt::format("{} {} {}0a0b0c0d {} {:d} {} {}\n", verb, mode, in_hex(key()), icv_bytes,
                           extended, number, in_hex(frame.substr(14)));
    }
};

doca_flow_actions reformatting(doca_flow_crypto_encap_action_type action,
                               doca_flow_crypto_encap_net_type type, uint16_t icv_bytes,
                               const std::string& hex) {
    doca_flow_actions actions{
        .has_crypto_encap = true,
        .crypto_encap = {action, type, icv_bytes, static_cast<uint16_t>(hex.size() / 2)}};
    std::ranges::copy(from_hex(hex), actions.crypto_encap.encap_data);
    return actions;
}

class FlowCrypto : public Cabled {
protected:
    void associate(uint32_t id, const Link& link, doca_flow_crypto_sn_offload_type offload) {
        std::array<uint32_t, 8> key{};
        std::memcpy(key.data(), link.key().data(), link.key_bytes);
        share(flow.port, DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, id,
              {.ipsec_sa_cfg = {
                   .key_cfg = {link.key_bytes == 16 ? DOCA_FLOW_CRYPTO_KEY_128
                                                    : DOCA_FLOW_CRYPTO_KEY_256,
                               key.data()},
                   .salt = 0x0a0b0c0d,
                   .implicit_iv = 0x1122334455667788,
                   .icv_len = static_cast<doca_flow_crypto_icv_len>(link.icv_bytes / 4 - 2),
                   .sn_offload_type = offload,
                   .esn_en = link.extended,
                   .sn_initial = link.first,
                   .lifetime_threshold = link.lifetime}});
    }

    static doca_flow_actions esp_headers(const Link& link, bool adds) {
        const auto action =
            adds ? DOCA_FLOW_CRYPTO_REFORMAT_ENCAP : DOCA_FLOW_CRYPTO_REFORMAT_DECAP;
        if (link.mode == "transport")
            return reformatting(action, DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV4, link.icv_bytes,
                                adds ? esp_header : "");
        if (link.mode == "udp")
            return reformatting(action, DOCA_FLOW_CRYPTO_HEADER_UDP_ESP_OVER_IPV4, link.icv_bytes,
                                adds ? std::string("1194119400000000") + esp_header : "");
        const std::string outer =
            std::string(link.mode == "tunnel4" ? ip4_tunnel : ip6_tunnel) + esp_header;
        return reformatting(action, DOCA_FLOW_CRYPTO_HEADER_ESP_TUNNEL, link.icv_bytes,
                            macs + (adds ? outer : "0800"));
    }

    static doca_flow_crypto_action esp(doca_flow_crypto_action_type action, uint32_t id) {
        return {.action_type = action,
                .resource_type = DOCA_FLOW_CRYPTO_RESOURCE_IPSEC_SA,
                .ipsec_sa = {true},
                .crypto_id = id};
    }

    static auto in_domain(doca_flow_pipe_domain domain) {
        return [domain](doca_flow_pipe_cfg* config) {
            OK(doca_flow_pipe_cfg_set_domain(config, domain));
        };
    }

    /// What the sender sends now passes these actions, and reaches the receiver as it is.
    void send_through(const doca_flow_actions& actions, const doca_flow_fwd& next = to_port(1)) {
        doca_flow_port_pipes_flush(flow.port);
        receive_everything();
        flow.add(flow.pipe({.actions = actions,
                            .forward = next,
                            .configure = in_domain(DOCA_FLOW_PIPE_DOMAIN_SECURE_EGRESS)},
                           far_port()));
        OK(doca_flow_entries_process(far_port(), 0, 0, 0));
    }

    void encrypt(const Link& link) {
        doca_flow_port_pipes_flush(far_port());
        associate(1, link, DOCA_FLOW_CRYPTO_SN_OFFLOAD_INC);
        doca_flow_actions actions = esp_headers(link, true);
        actions.crypto = esp(DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, 1);
        send_through(actions);
    }

    /// Sound frames lose their headers. The others arrive with their syndromes as metadata.
    void receive_through(const doca_flow_crypto_action& crypto, const doca_flow_actions& removal) {
        for (doca_flow_port* port : {flow.port, far_port()}) doca_flow_port_pipes_flush(port);
        doca_flow_match any{};
        any.parser_meta.ipsec_syndrome = any.parser_meta.ipsec_ar_syndrome =
            any.parser_meta.psp_syndrome = 0xff;
        doca_flow_pipe* faults = flow.pipe({.root = false,
                                            .match = any,
                                            .actions = {.meta = {.pkt_meta = UINT32_MAX}},
                                            .forward = receiver.forward()});
        for (const uint32_t label : {0x100, 0x200, 0x010, 0x020, 0x030, 0x001, 0x002}) {
            const doca_flow_match match{
                .parser_meta = {.ipsec_syndrome = static_cast<uint8_t>(label >> 8),
                                .ipsec_ar_syndrome = static_cast<uint8_t>(label >> 4 & 15),
                                .psp_syndrome = static_cast<uint8_t>(label & 15)}};
            const doca_flow_actions actions{.meta = {.pkt_meta = DOCA_HTOBE32(label)}};
            flow.add(faults, match, &actions);
        }
        doca_flow_pipe* sound = flow.pipe({.root = false,
                                           .match = any,
                                           .actions = removal,
                                           .forward = receiver.forward(),
                                           .miss = to_pipe(faults)});
        flow.add(sound);
        flow.add(flow.pipe({.actions = {.crypto = crypto},
                            .forward = to_pipe(sound),
                            .configure = in_domain(DOCA_FLOW_PIPE_DOMAIN_SECURE_INGRESS)}));
    }

    void decrypt(const Link& link) {
        associate(2, link, DOCA_FLOW_CRYPTO_SN_OFFLOAD_AR);
        receive_through(esp(DOCA_FLOW_CRYPTO_ACTION_DECRYPT, 2), esp_headers(link, false));
    }

    uint32_t syndromes_of(const std::string& frame) { return through(frame).metadata; }
};

TEST_F(FlowCrypto, EspAgreesWithScapyInBothDirections) {
    const std::vector<Link> links{{},
                                  {"tunnel6", 32},
                                  {"transport", 16, 12},
                                  {"udp", 32, 8},
                                  {"tunnel4", 16, 16, true, 0x5fffffffe}};
    std::vector<std::string> plain;
    for (const size_t size : {0, 1, 2, 1403})
        plain.push_back(Packet{.tcp = size == 1, .payload = pattern(size)}.bytes());
    std::string requests;
    for (const Link& link : links) {
        encrypt(link);
        for (size_t i = 0; i < plain.size(); ++i) {
            const Receiver::Arrival sealed =
                through(plain[i] + std::string(i, '\0'));  // With padding.
            EXPECT_TRUE(sealed.l3_ok != 0 && sealed.bytes.size() % 4 == 2) << link.mode;
            requests += link.request("open", link.first + i, sealed.bytes) +
                        link.request("seal", link.first + i, plain[i]);
        }
    }
    const std::vector<std::string> answers = peer_answers(requests);
    ASSERT_EQ(answers.size(), 2 * links.size() * plain.size());
    auto answer = answers.begin();
    for (const Link& link : links) {
        decrypt(link);
        for (const std::string& frame : plain) {
            EXPECT_EQ(framed(*answer++), frame) << link.mode;
            EXPECT_EQ(through(framed(*answer++)).bytes, frame) << link.mode;
        }
    }
    EXPECT_SILENT("flow-crypto-mismatch", "flow-action-domain");
}

TEST_F(FlowCrypto, DamageAndReplaysGiveSyndromesAndMoveNoWindow) {
    const Link link{.lifetime = 60};
    encrypt(link);
    std::vector<std::string> numbered{""};
    while (numbered.size() <= 60) numbered.push_back(through(Packet{}.bytes()).bytes);
    decrypt(link);
    for (const size_t byte :
         {size_t{34}, size_t{41}, size_t{45}, size_t{60}, numbered[59].size() - 1}) {
        std::string damaged = numbered[59];
        damaged[byte] ^= 1;
        const Receiver::Arrival arrival = through(damaged);
        EXPECT_EQ(arrival.metadata, 0x100) << byte;
        EXPECT_EQ(arrival.bytes, damaged);
    }
    EXPECT_EQ(syndromes_of(numbered[1].substr(0, 70)), 0x200);
    EXPECT_EQ(syndromes_of(Packet{}.bytes()), 0x200);
    EXPECT_THAT(trace_of(numbered[1]), HasSubstr("remove ESP tunnel"));
    for (const auto& [number, syndromes] : std::vector<std::pair<size_t, uint32_t>>{{1, 0},
                                                                                    {1, 0x10},
                                                                                    {40, 0},
                                                                                    {8, 0x20},
                                                                                    {9, 0},
                                                                                    {9, 0x10},
                                                                                    {40, 0x10},
                                                                                    {60, 0x30},
                                                                                    {39, 0}})
        EXPECT_EQ(syndromes_of(numbered[number]), syndromes) << number;
    const std::string shown = trace_of(numbered[9]) + output_of(softdpu({"flow"}));
    EXPECT_THAT(
        shown,
        HasSubstr("decrypt with SA 2 (at number 40; 7 damaged, 5 out of sequence): replayed"));
    EXPECT_THAT(shown, Not(HasSubstr(in_hex(link.key()).substr(0, 8))));
    uint32_t id = 2;
    doca_flow_resource_query state{};
    OK(doca_flow_shared_resources_query(DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, &id, &state, 1));
    EXPECT_EQ(state.ipsec_sa.current_sn, 40);
}

TEST_F(FlowCrypto, TheProgramMayFrameAndNumberPacketsItself) {
    const Link link{.extended = true, .first = 0x700000000};
    std::string frame =
        sent_through(esp_headers(link, true), Packet{}.bytes()).replace(41, 1, "\x09");
    associate(1, {.extended = true}, DOCA_FLOW_CRYPTO_SN_OFFLOAD_INC);
    OK(doca_flow_crypto_ipsec_update_sn(1, link.first + 8));
    doca_flow_actions actions{.crypto = esp(DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, 1)};
    actions.crypto.ipsec_sa.sn_en = false;
    send_through(actions);
    const std::string sealed = through(frame).bytes;
    const std::string overpadded = through(frame.replace(frame.size() - 18, 1, "\xf0")).bytes;
    decrypt(link);
    EXPECT_EQ(syndromes_of(overpadded), 0x200);
    EXPECT_EQ(through(sealed).bytes, Packet{}.bytes());
}

TEST_F(FlowCrypto, NothingLeavesInTheClearOrUnderAUsedNumber) {
    encrypt({.first = UINT32_MAX});
    OK(sender.send(Packet{}.bytes().replace(12, 2, "\x08\x06")));
    await_in_flow("dropped 1 (malformed)");
    EXPECT_EQ(in_hex(through(Packet{}.bytes()).bytes.substr(38, 4)), "ffffffff");
    OK(sender.send(Packet{}.bytes()));
    await_in_flow("dropped 1 (no-key)");

    doca_flow_port_pipes_flush(far_port());
    send_through({.crypto = esp(DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, 3)});
    OK(sender.send(Packet{}.bytes()));
    await_in_flow("dropped 2 (no-key)");
    EXPECT_THAT(await_finding("flow-resource-unconfigured"), HasSubstr("security association 3"));
}

TEST_F(FlowCrypto, APipeMayLeaveTheSizeOfTheIcvToItsEntries) {
    doca_flow_actions actions = esp_headers({.icv_bytes = 12}, true);
    const std::string expected = sent_through(actions, Packet{}.bytes());
    doca_flow_port_pipes_flush(far_port());
    actions.crypto_encap.icv_size = UINT16_MAX;
    doca_flow_pipe* pipe = flow.pipe({.actions = actions,
                                      .forward = to_port(1),
                                      .configure = in_domain(DOCA_FLOW_PIPE_DOMAIN_SECURE_EGRESS)},
                                     far_port());
    EXPECT_REFUSED(
        doca_flow_pipe_add_entry(0, pipe, nullptr, nullptr, nullptr, nullptr, 0, nullptr, nullptr),
        DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    actions.crypto_encap.icv_size = 12;
    flow.add(pipe, {}, &actions);
    OK(doca_flow_entries_process(far_port(), 0, 0, 0));
    EXPECT_EQ(through(Packet{}.bytes()).bytes, expected);
}

TEST_F(FlowCrypto, ACycleOfUpkeepEndsAtOnce) {
    EXPECT_EQ(doca_flow_crypto_ipsec_resource_handle(flow.port, 1000, 0), -1);
}

TEST_F(FlowCrypto, AMarkerComesAndGoesAfterUdp) {
    const auto marker = [](auto action) {
        return reformatting(action, DOCA_FLOW_CRYPTO_HEADER_NON_ESP_MARKER, 0,
                            std::string(16, '0'));
    };
    const auto without_checksum = [](const Packet& packet) {
        return packet.bytes().replace(40, 2, 2, '\0');
    };
    const std::string marked = without_checksum({.payload = std::string(8, '\0') + "hello"});
    EXPECT_EQ(
        sent_through(marker(DOCA_FLOW_CRYPTO_REFORMAT_ENCAP), Packet{.payload = "hello"}.bytes()),
        marked);
    EXPECT_EQ(sent_through(marker(DOCA_FLOW_CRYPTO_REFORMAT_DECAP), marked),
              without_checksum({.payload = "hello"}));
}

TEST_F(FlowCrypto, ActionsThatDisagreeWithTheirSettingsAreReported) {
    associate(1, {.icv_bytes = 12}, DOCA_FLOW_CRYPTO_SN_OFFLOAD_INC);
    doca_flow_actions actions = esp_headers({}, true);
    actions.crypto = esp(DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, 1);
    send_through(actions);
    EXPECT_FINDINGS("flow-crypto-mismatch");
    flow.pipe({.root = false, .actions = actions, .configure = in_egress});
    EXPECT_FINDINGS("flow-action-domain");
    receive_through(esp(DOCA_FLOW_CRYPTO_ACTION_DECRYPT, 1), {});
    EXPECT_FINDINGS("flow-crypto-mismatch");
    actions.crypto_encap.icv_size = 128;
    EXPECT_THROW(flow.pipe({.actions = actions}), std::exception);
    actions = esp_headers({}, true);
    actions.crypto_encap.data_size = DOCA_FLOW_CRYPTO_HEADER_LEN_MAX + 1;
    EXPECT_THROW(flow.pipe({.actions = actions}), std::exception);
    EXPECT_FINDINGS("argument-invalid");
}

class FlowPsp : public FlowCrypto {
protected:
    struct Session {
        uint32_t spi = 0;
        std::array<uint32_t, 8> key{};
        doca_flow_crypto_key_type type;
    };

    Session new_session(doca_flow_crypto_key_type type) {
        const Own bulk(query(doca_flow_crypto_psp_spi_key_bulk_alloc, flow.port, type, 2),
                       doca_flow_crypto_psp_spi_key_bulk_free);
        Session session{.type = type};
        OK(doca_flow_crypto_psp_spi_key_bulk_generate(bulk));
        OK(doca_flow_crypto_psp_spi_key_wipe(bulk, 0));
        OK(doca_flow_crypto_psp_spi_key_bulk_get(bulk, 1, &session.spi, session.key.data()));
        EXPECT_REFUSED(
            doca_flow_crypto_psp_spi_key_bulk_get(bulk, 0, &session.spi, session.key.data()),
            DOCA_ERROR_BAD_STATE, "object-state");
        return session;
    }

    /// Two words stay readable. A later pipe sets the sampling bit.
    std::string sealed(Session session, bool tunnel) {
        doca_flow_port_pipes_flush(far_port());
        share(flow.port, DOCA_FLOW_SHARED_RESOURCE_PSP, 1,
              {.psp_cfg = {{session.type, session.key.data()}}});
        const std::string header = fmt::format("000003e800000000040102{:02x}{:08x}{:016x}",
                                               1 + 4 * session.type, session.spi, 0);
        doca_flow_actions actions = reformatting(
            DOCA_FLOW_CRYPTO_REFORMAT_ENCAP,
            tunnel ? DOCA_FLOW_CRYPTO_HEADER_PSP_TUNNEL : DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV4, 16,
            tunnel ? macs + std::string(ip4_tunnel).replace(22, 2, "11") + header : header);
        actions.crypto = {DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, DOCA_FLOW_CRYPTO_RESOURCE_PSP, {}, 1};
        doca_flow_actions sampling{.tun = {.type = DOCA_FLOW_TUN_PSP}};
        sampling.tun.psp.s_d_ver_v = static_cast<uint8_t>(0x81 + 4 * session.type);
        doca_flow_pipe* last =
            flow.pipe({.root = false, .actions = sampling, .configure = in_egress}, far_port());
        flow.add(last);
        send_through(actions, to_pipe(last));
        return through(Packet{}.bytes()).bytes;
    }

    void decrypt_psp(bool tunnel) {
        receive_through({DOCA_FLOW_CRYPTO_ACTION_DECRYPT,
                         DOCA_FLOW_CRYPTO_RESOURCE_PSP,
                         {},
                         DOCA_FLOW_PSP_DECRYPTION_ID},
                        reformatting(DOCA_FLOW_CRYPTO_REFORMAT_DECAP,
                                     tunnel ? DOCA_FLOW_CRYPTO_HEADER_PSP_TUNNEL
                                            : DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV4,
                                     16, tunnel ? macs + std::string("0800") : ""));
    }
};

TEST_F(FlowPsp, AnotherImplementationReadsWhatTheReceiverReads) {
    std::string requests;
    for (const bool tunnel : {true, false}) {
        const Session session =
            new_session(tunnel ? DOCA_FLOW_CRYPTO_KEY_128 : DOCA_FLOW_CRYPTO_KEY_256);
        std::string frame = sealed(session, tunnel);
        EXPECT_NE(sealed(session, tunnel).substr(50, 8), frame.substr(50, 8)) << "the IV";
        EXPECT_EQ(frame.substr(58, 8), Packet{}.bytes().substr(tunnel ? 14 : 34, 8));
        EXPECT_EQ(frame[45] & 0x80, 0x80);
        requests +=
            fmt::format("open-psp {} {}\n", in_hex(as_text(session.key.data(), tunnel ? 16 : 32)),
                        in_hex(frame.substr(42)));
        decrypt_psp(tunnel);
        EXPECT_EQ(through(frame).bytes, Packet{}.bytes());
        EXPECT_EQ(syndromes_of(frame.substr(0, 70)), 2);
        frame[60] ^= 1;
        EXPECT_EQ(syndromes_of(frame), 1);
    }
    EXPECT_THAT(peer_answers(requests),
                ElementsAre(Packet{}.bytes().substr(14), Packet{}.bytes().substr(34)));
}

TEST_F(FlowPsp, AKeyOutlivesOneRotationButNotTwo) {
    const std::string old = sealed(new_session(DOCA_FLOW_CRYPTO_KEY_128), true);
    OK(doca_flow_crypto_psp_master_key_rotate(flow.port));
    const std::string recent = sealed(new_session(DOCA_FLOW_CRYPTO_KEY_128), true);
    decrypt_psp(true);
    EXPECT_EQ(syndromes_of(old), 0);
    OK(doca_flow_crypto_psp_master_key_rotate(flow.port));
    EXPECT_EQ(syndromes_of(old), 1);
    EXPECT_EQ(syndromes_of(recent), 0);
}

}  // namespace
}  // namespace softdpu::test
