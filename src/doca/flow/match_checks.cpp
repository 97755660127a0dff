#include "doca/flow/match_checks.hpp"

#include <bit>

#include "diag/rules/net.hpp"
#include "doca/flow/definitions.hpp"
#include "doca/flow/pipe.hpp"
#include "net/pipeline/custom_headers.hpp"
#include "net/pipeline/frame.hpp"
#include "net/wire/tables.hpp"

namespace softdpu::doca {
namespace {

struct Conflict {
    std::string message;
    const char* fix = "";
    std::optional<diag::Severity> severity{};
};

void report(const FlowPipe& pipe, const std::optional<Conflict>& conflict) {
    if (!conflict) return;
    diag::report({.rule = diag::flow_match_conflict,
                  .message = fmt::format("in '{}', {}", pipe.table->name, conflict->message),
                  .subject = pipe.handle.subject(),
                  .severity = conflict->severity,
                  .fix = conflict->fix});
}

/// Programs fill these in from habit, whether or not they mean to test them.
bool is_parser_meta(const FlowField& source) {
    return std::string_view(source.field.name).starts_with("parser_meta.");
}

/// A tunnel's type stands for its UDP port, and an option's words only mark its length.
bool is_implied(const FlowField& source, const neutral::Match& match) {
    return source.field.layer == net::Layer::geneve_option ||
           (source.field.layer == net::Layer::udp && match.tun.type != DOCA_FLOW_TUN_NONE);
}

std::optional<Conflict> rival_selectors(const neutral::Match& match, const neutral::Match& mask) {
    // Values above `last` are all ones, or stand for several protocols.
    const auto differ = [](uint32_t first, uint32_t second, uint32_t last) {
        return first != 0 && second != 0 && first != second && std::max(first, second) <= last;
    };
    const char* name = nullptr;
    for (const auto part : {&neutral::Match::outer, &neutral::Match::inner}) {
        if (differ((match.*part).l3_type, (mask.*part).l3_type, DOCA_FLOW_L3_TYPE_IP6))
            name = "l3_type";
        if (differ((match.*part).l4_type, (mask.*part).l4_type, DOCA_FLOW_L4_TYPE_EXT_ICMP6))
            name = "l4_type_ext";
    }
    if (differ(match.tun.type, mask.tun.type, DOCA_FLOW_TUN_IP_IN_IP)) name = "tun.type";
    if (name == nullptr) return std::nullopt;
    return Conflict{fmt::format("the match and its mask give different values of {}", name),
                    "give both the same type"};
}

/// The header that a field needs, against the one that `parser_meta` asks for.
bool ruled_out(const FlowField& source, const neutral::Match& match, const neutral::Match* mask) {
    using net::Layer;
    for (const bool inner : {false, true}) {
        const auto part = inner ? &neutral::ParserMeta::inner : &neutral::ParserMeta::outer;
        const auto asked = [&](uint32_t neutral::Facts::*type) -> uint32_t {
            const bool tested = mask == nullptr || (mask->parser.*part.*type & 0xff) == 0xff;
            const uint32_t value = match.parser.*part.*type;
            return tested && value != UINT32_MAX ? value : 0;
        };
        const uint32_t l3 = asked(&neutral::Facts::l3_type);
        const uint32_t l4 = asked(&neutral::Facts::l4_type);
        const auto rival = [&](Layer layer, uint32_t wanted, uint32_t own) {
            return source.field.layer == inside(layer, inner) && wanted != 0 && wanted != own;
        };
        if (rival(Layer::ip4, l3, DOCA_FLOW_L3_META_IPV4) ||
            rival(Layer::ip6, l3, DOCA_FLOW_L3_META_IPV6) ||
            rival(Layer::tcp, l4, DOCA_FLOW_L4_META_TCP) ||
            rival(Layer::udp, l4, DOCA_FLOW_L4_META_UDP))
            return true;
    }
    return false;
}

std::optional<Conflict> against_mask(const FlowField& source, const neutral::Match& match,
                                     const neutral::Match& mask) {
    const char* name = source.field.name;
    // All ones under a mask of 0 is how programs write a wildcard, so entries are judged instead.
    if (source.zero(match) || source.all_ones(match) || is_parser_meta(source) ||
        is_implied(source, match))
        return std::nullopt;
    if (source.zero(mask))
        return Conflict{
            fmt::format("the match gives {}, but its mask is 0, so it is ignored", name),
            "set the field in the mask too, or pass no mask"};
    if (source.member_size > 8) return std::nullopt;
    const uint64_t value = source.in(match);
    const uint64_t bits = source.in(mask);
    // An address may have host bits. Those of a swapped prefix lie at the wrong end.
    const bool swapped_prefix = source.field.size == 4 && (value & ~bits) != 0 &&
                                std::has_single_bit(bits + 1) &&
                                (value & ~(__builtin_bswap64(bits) >> 32)) == 0;
    if (value == 0 || ((value & bits) != 0 && !swapped_prefix)) return std::nullopt;
    return Conflict{
        fmt::format("{} is {:#x}, which does not fit its mask {:#x}", name, value, bits),
        "give the value and the mask in the same byte order, big-endian"};
}

std::optional<Conflict> first_conflict(const neutral::Match& match, const neutral::Match* mask) {
    if (auto rivals = mask != nullptr ? rival_selectors(match, *mask) : std::nullopt) return rivals;
    if (match.parser.port == UINT16_MAX)
        return Conflict{"port_meta is 0xffff, which is a constant that no port has",
                        "it has 32 bits, so use UINT32_MAX to leave it to each entry"};
    for (const neutral::Match* given : {&match, mask}) {
        const char* selector =
            given != nullptr ? missing_selector(*given, {&match, mask}) : nullptr;
        if (selector != nullptr)
            return Conflict{
                fmt::format("fields are filled in but ignored, as {} is not set", selector),
                "set that type, which chooses the member of the union"};
    }
    for (const FlowField& source : fields_of({&match, mask})) {
        if (!source.zero(mask != nullptr ? *mask : match) && ruled_out(source, match, mask))
            return Conflict{fmt::format("{} is matched, but parser_meta asks for another protocol, "
                                        "so no packet can hit",
                                        source.field.name),
                            "name the same protocol in parser_meta and in the header's type"};
        if (auto conflict = mask != nullptr ? against_mask(source, match, *mask) : std::nullopt)
            return conflict;
    }
    return std::nullopt;
}

std::optional<Conflict> entry_conflict(const FlowPipe& pipe, const neutral::Match& match) {
    constexpr const char* make_changeable =
        "set the field to all ones in the pipe's match, so that each entry gives its value";
    const neutral::Match& of_pipe = pipe.settings.match;
    const neutral::Match* mask = or_null(pipe.settings.mask);
    std::optional<Conflict> left_zero;
    for (const FlowField& source : fields_of({&of_pipe, mask, &match})) {
        const char* name = source.field.name;
        const bool tested = !source.zero(mask != nullptr ? *mask : of_pipe);
        const bool changeable = tested && (source.zero(of_pipe) || source.all_ones(of_pipe));
        if (source.zero(match)) {
            if (changeable && is_address_or_port(source) &&
                (mask == nullptr || source.all_ones(*mask)))
                left_zero = {fmt::format("the entry leaves {} at 0, which matches only 0", name),
                             "give the value; to match any, leave the field out of the pipe",
                             diag::Severity::note};
            continue;
        }
        if (is_parser_meta(source) || changeable) continue;
        if (!tested && source.all_ones(of_pipe) && !source.all_ones(match) &&
            !is_implied(source, of_pipe))
            return Conflict{
                fmt::format("the entry gives {}, but the pipe's mask for it is 0, so it is ignored",
                            name),
                "set the field in the mask too, or pass no mask"};
        if (!tested && source.zero(of_pipe) && !pipe.has_key())
            return Conflict{fmt::format("the entry gives {}, which the pipe does not match", name),
                            make_changeable};
        const uint64_t bits = mask != nullptr ? source.in(*mask) : UINT64_MAX;
        if (tested && ((source.in(match) ^ source.in(of_pipe)) & bits) != 0)
            return Conflict{
                fmt::format("the entry gives {} as {:#x}, but the pipe fixes it at {:#x}", name,
                            source.in(match), source.in(of_pipe)),
                make_changeable};
    }
    return left_zero;
}

}  // namespace

void check_match(const FlowPipe& pipe, const neutral::Match& match, const neutral::Match* mask) {
    report(pipe, first_conflict(match, mask));
    for (const FlowField& source : defined_fields()) {
        if (!source.zero(mask != nullptr ? *mask : match)) check_sampled(pipe, source.field);
    }
}

void check_sampled(const FlowPipe& pipe, const net::Field& field) {
    if (field.layer != net::Layer::sampled && field.layer != net::Layer::sample_present) return;
    if (const net::TableReading reading; net::has_sampler(field.option)) return;
    diag::report(
        {.rule = diag::flow_resource_unconfigured,
         .message = fmt::format("'{}' uses {}, whose header is in no graph that is bound",
                                pipe.table->name, field.name),
         .subject = pipe.handle.subject(),
         .fix = "lead an arc to the header, and call doca_flow_custom_header_graph_bind first"});
}

void check_entry_match(const FlowPipe& pipe, const neutral::Match& match) {
    report(pipe, entry_conflict(pipe, match));
}

bool matches_geneve_options(const neutral::Match& match) {
    return match.tun.type == DOCA_FLOW_TUN_GENEVE && match.tun.geneve.options[0] != 0;
}

}  // namespace softdpu::doca
