#include "doca/flexio/match.hpp"

#include <algorithm>

#include "doca/common/object/violation.hpp"

namespace softdpu::doca::flexio {
namespace {

using net::Field;
using net::Layer;
using Tests = std::vector<net::Test>;

constexpr size_t part_bytes = 64;
constexpr size_t outer_part = 0, inner_part = 2;

/// A field of a part, and where a frame has it. An IP field lies elsewhere in IPv6.
struct MatchField {
    uint64_t in(const uint8_t* part) const {
        return net::load(part + given.offset, given.size) >> given.shift & given.all_ones();
    }

    Field given;
    Field in_frame;
    std::optional<Field> in_ip6{};
};

constexpr Field bytes_at(uint8_t offset, uint8_t size, uint8_t shift = 0, uint8_t bits = 0) {
    return {Layer::meta, offset, size, shift, bits != 0 ? bits : static_cast<uint8_t>(8 * size)};
}

constexpr Field vlan_present = bytes_at(18, 1, 7, 1);
constexpr Field ip_version = bytes_at(18, 1, 1, 4);
constexpr Field ether_type = bytes_at(6, 2);
constexpr Field header_ip6(uint8_t offset) {
    return {Layer::ip6, offset, 4};
}

const std::array<MatchField, 21> match_fields{{
    {bytes_at(0, 6), {Layer::ethernet, 6, 6}},
    {ether_type, {Layer::ether_type, 0, 2}},
    {bytes_at(8, 6), {Layer::ethernet, 0, 6}},
    {bytes_at(14, 2), {Layer::vlan0, 0, 2}},
    {bytes_at(16, 1), {Layer::ip4, 9, 1}, Field{Layer::ip6, 6, 1}},
    {bytes_at(17, 1), {Layer::ip4, 1, 1}, Field{Layer::ip6, 0, 2, 4, 8}},
    {bytes_at(18, 1, 5, 1), {Layer::facts, offsetof(net::Facts, fragmented), 1}},
    {bytes_at(18, 2, 0, 9), {Layer::tcp, 12, 2, 0, 9}},
    {bytes_at(20, 4), {Layer::tcp, 0, 4}},
    {bytes_at(27, 1), {Layer::ip4, 8, 1}, Field{Layer::ip6, 7, 1}},
    {bytes_at(28, 4), {Layer::udp, 0, 4}},
    {bytes_at(32, 4), header_ip6(8)},
    {bytes_at(36, 4), header_ip6(12)},
    {bytes_at(40, 4), header_ip6(16)},
    {bytes_at(44, 4), {Layer::ip4, 12, 4}, header_ip6(20)},
    {bytes_at(48, 4), header_ip6(24)},
    {bytes_at(52, 4), header_ip6(28)},
    {bytes_at(56, 4), header_ip6(32)},
    {bytes_at(60, 4), {Layer::ip4, 16, 4}, header_ip6(36)},
    // These have values of their own in our frames, and `tests_for_part` translates them.
    {vlan_present, {Layer::count}},
    {ip_version, {Layer::count}},
}};

uint64_t field_of(const Field& field, const uint8_t* part) {
    return MatchField{field, {}}.in(part);
}

net::Test test_of(Field field, bool inner, uint64_t mask, uint64_t value) {
    field.layer = net::inside(field.layer, inner);
    return {.bits = {field, 0, field.bits}, .mask = mask, .value = value};
}

/// Nothing if the part rules that version of IP out.
std::optional<Tests> tests_for_part(const uint8_t* mask, const uint8_t* value, bool inner,
                                    bool ip6) {
    Tests tests;
    for (const MatchField& field : match_fields) {
        const Field& in_frame = ip6 && field.in_ip6 ? *field.in_ip6 : field.in_frame;
        if (field.in(mask) == 0 || in_frame.layer == Layer::count) continue;
        if (!ip6 && in_frame.layer == Layer::ip6) {
            if (field.in(value) != 0) return std::nullopt;
            continue;
        }
        tests.push_back(test_of(in_frame, inner, field.in(mask), field.in(value)));
    }
    if (field_of(vlan_present, mask) != 0) {
        tests.push_back(test_of({Layer::facts, offsetof(net::Facts, l2), 1}, inner, UINT8_MAX,
                                net::Facts::no_vlan));
        if (field_of(vlan_present, value) != 0) tests.back().is = net::Test::Is::unequal;
    }
    if (const uint64_t wanted = field_of(ip_version, mask); wanted != 0) {
        if (((ip6 ? 6U : 4U) & wanted) != field_of(ip_version, value)) return std::nullopt;
        tests.push_back(test_of({Layer::facts, offsetof(net::Facts, l3), 1}, inner, UINT8_MAX,
                                ip6 ? net::Facts::ip6 : net::Facts::ip4));
    }
    return tests;
}

bool looks_at_ip(const uint8_t* mask) {
    return field_of(ip_version, mask) != 0 ||
           std::ranges::any_of(match_fields, [&](const MatchField& field) {
               return field.in(mask) != 0 && (field.in_ip6 || field.in_frame.layer == Layer::ip6);
           });
}

}  // namespace

MatchBytes match_bytes(device::SteeringBridge::Match given) {
    MatchBytes bytes{};
    check_range(given.size, 0, bytes.size(), "match_sz");
    if (given.size != 0) std::memcpy(bytes.data(), given.bytes, given.size);
    return bytes;
}

MatchBytes checked_mask(MatchBytes mask, uint8_t criteria) {
    for (size_t part = 0; part < mask.size() / part_bytes; ++part) {
        uint8_t* bytes = &mask[part * part_bytes];
        if ((criteria >> part & 1) == 0) std::fill_n(bytes, part_bytes, 0);
        std::array<uint8_t, part_bytes> known{};
        for (const MatchField& field : match_fields) {
            if (part != outer_part && part != inner_part) break;
            uint8_t* place = &known[field.given.offset];
            net::store(place, field.given.size,
                       net::load(place, field.given.size) | field.given.all_ones()
                                                                << field.given.shift);
        }
        for (size_t i = 0; i < part_bytes; ++i) {
            if (const int unknown = bytes[i] & ~known[i]; unknown != 0) {
                refuse_unsupported(fmt::format("matching on the bits {:#x} of the mask's byte {}",
                                               unknown, part * part_bytes + i));
            }
        }
    }
    return mask;
}

std::vector<Tests> tests_for(const MatchBytes& mask, const MatchBytes& value) {
    for (size_t i = 0; i < mask.size(); ++i) {
        if ((value[i] & ~mask[i]) == 0) continue;
        refuse_argument(
            fmt::format("the value's byte {} is {:#x}, but the matcher's mask there is {:#x}", i,
                        value[i], mask[i]));
    }
    std::vector<Tests> all(1);
    for (const size_t part : {outer_part, inner_part}) {
        const uint8_t* part_mask = &mask[part * part_bytes];
        std::vector<Tests> longer;
        for (const bool ip6 : {false, true}) {
            if (ip6 && !looks_at_ip(part_mask)) break;
            const auto more =
                tests_for_part(part_mask, &value[part * part_bytes], part == inner_part, ip6);
            for (Tests tests : more ? all : std::vector<Tests>()) {
                tests.insert(tests.end(), more->begin(), more->end());
                longer.push_back(std::move(tests));
            }
        }
        all = std::move(longer);
    }
    return all;
}

}  // namespace softdpu::doca::flexio
