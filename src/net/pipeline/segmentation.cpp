#include "net/pipeline/segmentation.hpp"

#include <algorithm>

namespace softdpu::net {

void make_segment(Frame& frame, Bytes headers, Bytes payload, size_t offset, size_t mss) {
    const Bytes part = payload.subspan(offset, std::min(mss, payload.size() - offset));
    uint8_t* bytes = frame.reset(static_cast<uint32_t>(headers.size() + part.size()));
    std::copy(part.begin(), part.end(), std::copy(headers.begin(), headers.end(), bytes));

    const uint8_t* payload_start = bytes + headers.size();
    const auto rest_from = [&](const uint8_t* header) {
        return static_cast<uint64_t>(bytes + frame.length() - header);
    };
    const auto add = [&](const Field& field, uint64_t amount) {
        if (uint64_t old = 0; frame.read(field, old)) frame.write(field, old + amount);
    };
    if (const uint8_t* ip = frame.find(Layer::ip4); ip != nullptr && ip + 20 <= payload_start) {
        frame.write({Layer::ip4, 2, 2}, rest_from(ip));
        add({Layer::ip4, 4, 2}, offset / mss);
    } else if (ip = frame.find(Layer::ip6); ip != nullptr && ip + 40 <= payload_start) {
        frame.write({Layer::ip6, 4, 2}, rest_from(ip + 40));
    } else {
        return;
    }
    if (const uint8_t* tcp = frame.find(Layer::tcp); tcp != nullptr && tcp + 20 <= payload_start) {
        constexpr uint8_t fin_and_push = 0x09, window_reduced = 0x80;
        uint8_t& flags = bytes[tcp + 13 - bytes];
        if (offset + part.size() < payload.size()) flags &= ~fin_and_push;
        if (offset != 0) flags &= ~window_reduced;
        add({Layer::tcp, 4, 4}, offset);
    }
    if (const uint8_t* udp = frame.find(Layer::udp); udp != nullptr && udp + 8 <= payload_start)
        frame.write({Layer::udp, 4, 2}, rest_from(udp));
    frame.fill_checksums(true, true);
}

}  // namespace softdpu::net
