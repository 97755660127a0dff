#include "doca/flow/crypto/steps.hpp"

#include "diag/rules/net.hpp"
#include "doca/flow/fields.hpp"
#include "doca/flow/port.hpp"

namespace softdpu::doca {
namespace {

net::Reformat layout_of(const neutral::Crypto& crypto) {
    using Protocol = net::Reformat::Protocol;
    const uint32_t icv = crypto.icv_size;
    switch (crypto.header_type) {
        case DOCA_FLOW_CRYPTO_HEADER_ESP_TUNNEL: return {Protocol::esp, true, icv};
        case DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV4:
        case DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV6: return {Protocol::esp, false, icv};
        case DOCA_FLOW_CRYPTO_HEADER_UDP_ESP_OVER_IPV4:
        case DOCA_FLOW_CRYPTO_HEADER_UDP_ESP_OVER_IPV6: return {Protocol::esp_in_udp, false, icv};
        case DOCA_FLOW_CRYPTO_HEADER_PSP_TUNNEL: return {Protocol::psp, true, icv};
        case DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV4:
        case DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV6: return {Protocol::psp, false, icv};
        case DOCA_FLOW_CRYPTO_HEADER_NON_ESP_MARKER: return {Protocol::marker};
        case DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_LAN: refuse_unsupported(missing_crypto);
        default:
            refuse_argument(
                fmt::format("{} is not a net_type of crypto_encap", crypto.header_type));
    }
}

size_t least_data(const net::Reformat& layout, bool adds) {
    using Protocol = net::Reformat::Protocol;
    constexpr size_t ethernet = 14, ip = 20, udp = 8;
    if (layout.protocol == Protocol::marker) return DOCA_FLOW_ESP_HEADER_MARKER_LEN_4B;
    if (!adds) return layout.tunnel ? ethernet : 0;
    return (layout.tunnel ? ethernet + ip : 0) + (layout.protocol != Protocol::esp ? udp : 0) +
           net::esp_header_bytes;
}

constexpr uint32_t icv_of_each_entry = UINT16_MAX;

uint32_t icv_bytes_for(const neutral::Crypto& of_pipe, const neutral::Crypto* of_entry) {
    if (of_pipe.icv_size != icv_of_each_entry) return of_pipe.icv_size;
    return of_entry != nullptr ? of_entry->icv_size : 0;
}

void check_icv(const net::Reformat& layout) {
    if (layout.protocol == net::Reformat::Protocol::marker) return;
    const bool psp = layout.protocol == net::Reformat::Protocol::psp;
    if (layout.icv_bytes != 16 && (psp || (layout.icv_bytes != 8 && layout.icv_bytes != 12)))
        refuse_argument(fmt::format("crypto_encap.icv_size is {}, but must be {} bytes",
                                    layout.icv_bytes, psp ? "16" : "8, 12 or 16"));
}

net::Action reformat_step(const neutral::Crypto& of_pipe, const neutral::Crypto* of_entry) {
    auto reformat = std::make_shared<net::Reformat>(layout_of(of_pipe));
    if (of_pipe.icv_size == icv_of_each_entry) {
        reformat->icv_bytes = icv_bytes_for(of_pipe, of_entry);
        check_icv(*reformat);
    }
    const net::Bytes fixed(of_pipe.data.data(), of_pipe.data_size);
    const bool changeable = std::ranges::all_of(fixed, [](uint8_t byte) { return byte == 0xff; });
    const uint8_t* data = changeable && of_entry != nullptr ? of_entry->data.data() : fixed.data();
    reformat->headers.assign(data, data + fixed.size());
    return net::action::Reframe{std::move(reformat),
                                of_pipe.reformat == DOCA_FLOW_CRYPTO_REFORMAT_ENCAP};
}

void mismatch(const std::string& message, const char* fix) {
    diag::report({.rule = diag::flow_crypto_mismatch, .message = message, .fix = fix});
}

void check_association(const neutral::Crypto& action, uint32_t icv_bytes, uint32_t id,
                       const neutral::Association& settings) {
    const bool encrypts = action.action == DOCA_FLOW_CRYPTO_ACTION_ENCRYPT;
    if (action.reformat != DOCA_FLOW_CRYPTO_REFORMAT_NONE && icv_bytes != settings.icv_bytes)
        mismatch(fmt::format("the action's icv_size is {} bytes, and SA {} has an ICV of {}",
                             icv_bytes, id, settings.icv_bytes),
                 "give icv_size in bytes, to agree with the SA's icv_len");
    if (action.numbers && encrypts == settings.checks_replays)
        mismatch(fmt::format("the action {} with sn_en, and SA {} is set up to {}",
                             encrypts ? "encrypts" : "decrypts", id,
                             encrypts ? "check for replays" : "number packets"),
                 "set the SA's sn_offload_type to INC for encrypting, and to AR for decrypting");
}

net::Action cipher_step(const neutral::Crypto& of_pipe, const neutral::Crypto* of_entry,
                        const FlowPort& port) {
    const bool encrypts = of_pipe.action == DOCA_FLOW_CRYPTO_ACTION_ENCRYPT;
    const bool deferred = of_pipe.id == UINT32_MAX || of_pipe.id_is_dummy;
    const uint32_t id = deferred && of_entry != nullptr ? of_entry->id : of_pipe.id;
    if (of_pipe.resource == DOCA_FLOW_CRYPTO_RESOURCE_PSP) {
        if (!encrypts) return net::action::Cipher{port.psp_receiver()};
        return net::action::Cipher{port.use_shared(DOCA_FLOW_SHARED_RESOURCE_PSP, id)->psp};
    }
    const auto association = port.use_shared(DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, id)->association;
    if (const auto settings = association->settings())
        check_association(of_pipe, icv_bytes_for(of_pipe, of_entry), id, *settings);
    if (of_pipe.numbers && !port.numbers_packets)
        mismatch(
            "the action has sn_en, which does nothing as the port's offload of sequence numbers is "
            "disabled",
            "clear sn_en, or do not call doca_flow_port_cfg_set_ipsec_sn_offload_disable");
    return net::action::Cipher{
        std::make_shared<EspStep>(association, encrypts, of_pipe.numbers && port.numbers_packets)};
}

}  // namespace

void check_crypto(const neutral::Crypto& of_pipe) {
    if (in_range(of_pipe.action, 0, DOCA_FLOW_CRYPTO_ACTION_DECRYPT, "crypto.action_type") != 0)
        check_range(of_pipe.resource, DOCA_FLOW_CRYPTO_RESOURCE_IPSEC_SA,
                    DOCA_FLOW_CRYPTO_RESOURCE_PSP, "crypto.resource_type");
    if (in_range(of_pipe.reformat, 0, DOCA_FLOW_CRYPTO_REFORMAT_DECAP,
                 "crypto_encap.action_type") == 0)
        return;
    const net::Reformat layout = layout_of(of_pipe);
    check_range(of_pipe.data_size,
                least_data(layout, of_pipe.reformat == DOCA_FLOW_CRYPTO_REFORMAT_ENCAP),
                of_pipe.data.size(), "crypto_encap.data_size");
    if (of_pipe.icv_size != icv_of_each_entry) check_icv(layout);
}

void append_opening(std::vector<net::Action>& steps, const neutral::Crypto& of_pipe,
                    const neutral::Crypto* of_entry, const FlowPort& port) {
    if (of_pipe.action == DOCA_FLOW_CRYPTO_ACTION_DECRYPT) {
        steps.push_back(cipher_step(of_pipe, of_entry, port));
        if (port.release.replays_in_meta && of_pipe.numbers &&
            of_pipe.resource == DOCA_FLOW_CRYPTO_RESOURCE_IPSEC_SA)
            steps.emplace_back(
                net::action::Move{field_named({"meta.data", 32}, 8).second,
                                  field_named({"parser_meta.ipsec.ar_syndrome"}, 8).second});
    }
    if (of_pipe.reformat == DOCA_FLOW_CRYPTO_REFORMAT_DECAP)
        steps.push_back(reformat_step(of_pipe, of_entry));
}

void append_sealing(std::vector<net::Action>& steps, const neutral::Crypto& of_pipe,
                    const neutral::Crypto* of_entry, const FlowPort& port) {
    if (of_pipe.reformat == DOCA_FLOW_CRYPTO_REFORMAT_ENCAP)
        steps.push_back(reformat_step(of_pipe, of_entry));
    if (of_pipe.action == DOCA_FLOW_CRYPTO_ACTION_ENCRYPT)
        steps.push_back(cipher_step(of_pipe, of_entry, port));
}

}  // namespace softdpu::doca
