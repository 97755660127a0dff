#include "net/rss.hpp"

#include <algorithm>
#include <bit>

namespace softdpu::net {

uint32_t Frame::hash() {
    return rss != nullptr ? rss->hash(*this) : 0;
}

uint32_t Rss::hash(Frame& frame) const {
    const bool tunnelled = inner != 0 && frame.tunnel_payload() != 0;
    const uint32_t inputs = tunnelled || outer == 0 ? inner : outer;
    std::array<uint8_t, 36> input{};
    size_t length = 0;
    const auto add_pair = [&](const uint8_t* pair, size_t half) {
        const bool swap = symmetric && std::memcmp(pair, pair + half, half) > 0;
        std::copy_n(pair + (swap ? half : 0), half, &input[length]);
        std::copy_n(pair + (swap ? 0 : half), half, &input[length + half]);
        length += 2 * half;
    };
    const auto header = [&](Inputs wanted, Layer layer) {
        return (inputs & wanted) != 0 ? frame.find(inside(layer, tunnelled)) : nullptr;
    };
    if (const uint8_t* ip = header(ip4, Layer::ip4)) add_pair(ip + 12, 4);
    if (const uint8_t* ip = header(ip6, Layer::ip6)) add_pair(ip + 8, 16);
    if (frame.facts(tunnelled).fragmented == 0) {
        if (const uint8_t* ports = header(udp, Layer::udp)) add_pair(ports, 2);
        if (const uint8_t* ports = header(tcp, Layer::tcp)) add_pair(ports, 2);
    }
    if (const uint8_t* index = tunnelled ? nullptr : header(esp, Layer::esp)) {
        std::copy_n(index, 4, &input[length]);
        length += 4;
    }
    uint32_t result = 0;
    for (size_t at = 0; at < length; at += 4) {
        const uint64_t window = load(&key[at], 8);
        for (uint64_t bits = load(&input[at], 4); bits != 0; bits &= bits - 1)
            result ^= static_cast<uint32_t>(window >> (std::countr_zero(bits) + 1));
    }
    return result;
}

}  // namespace softdpu::net
