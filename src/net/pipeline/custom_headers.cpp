#include "net/pipeline/custom_headers.hpp"

#include <algorithm>
#include <map>

#include "base/fork.hpp"

namespace softdpu::net {
namespace {

PerProcess<std::map<uint32_t, Sampler>> samplers;

std::optional<uint64_t> read_bits(Bytes bytes, const BitRange& range) {
    if (range.width == 0) return 0;
    const uint64_t end = uint64_t{range.offset} + range.width;
    const uint64_t first = range.offset / 8;
    const uint64_t last = (end + 7) / 8;
    if (last > bytes.size()) return std::nullopt;
    return load(&bytes[first], static_cast<unsigned>(last - first)) >> (8 * last - end) &
           UINT64_MAX >> (64 - range.width);
}

/// The header or option at the start of `bytes`. Empty if it is cut short.
Bytes measured(Bytes bytes, const LengthRule& rule) {
    const std::optional<uint64_t> units = read_bits(bytes, rule.field);
    if (!units) return {};
    const uint64_t size = rule.fixed_bits / 8 + *units * rule.unit_bytes;
    return size <= bytes.size() ? bytes.first(size) : Bytes();
}

Bytes find_option(Bytes header, const CustomHeader& layout, uint32_t type) {
    Bytes rest = header.subspan(std::min<size_t>(layout.options_offset_bits / 8, header.size()));
    for (;;) {
        const Bytes option = measured(rest, layout.option_length);
        if (option.empty() || read_bits(option, layout.option_type) == type) return option;
        rest = rest.subspan(option.size());
    }
}

}  // namespace

void add_sampler(uint32_t number, const Sampler& sampler) {
    samplers.get()[number] = sampler;
}

void remove_sampler(uint32_t number) {
    samplers.get().erase(number);
}

bool has_sampler(uint32_t number) {
    return samplers.get().contains(number);
}

const uint8_t* find_sample(Frame& frame, uint32_t number, uint32_t size) {
    const auto found = samplers.get().find(number);
    const uint32_t udp = frame.offset_of(Layer::udp);
    if (found == samplers.get().end() || udp == 0 || frame.facts().fragmented != 0) return nullptr;
    const Sampler& sampler = found->second;
    if (std::ranges::count(sampler.udp_ports, load(frame.data() + udp + 2, 2)) == 0) return nullptr;
    Bytes bytes =
        measured(frame.bytes().first(frame.ip_end()).subspan(udp + 8), sampler.header.length);
    if (sampler.option) bytes = find_option(bytes, sampler.header, *sampler.option);
    const uint64_t first = sampler.bits.offset / 8;
    const bool whole = uint64_t{sampler.bits.offset} + sampler.bits.width <= 8 * bytes.size() &&
                       first + size <= bytes.size();
    return whole ? &bytes[first] : nullptr;
}

}  // namespace softdpu::net
