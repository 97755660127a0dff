#include "net/pipeline/reformat.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "net/pipeline/actions.hpp"

namespace softdpu::net {
namespace {

using Protocol = Reformat::Protocol;

/// Offsets in a frame.
struct IpPacket {
    bool ip6;
    uint32_t start;
    uint32_t protocol;  ///< The byte that says what the payload is.
    uint32_t payload;
    uint32_t end;
};

/// Nothing unless the outer IP packet is sound. Only a tunnel can carry a fragment.
std::optional<IpPacket> ip_packet(Frame& frame, bool fragment_allowed = false) {
    const Facts& facts = frame.facts();
    if (facts.l3_ok == 0 || (facts.fragmented != 0 && !fragment_allowed)) return std::nullopt;
    const uint8_t* bytes = frame.data();
    const bool ip6 = facts.l3 == Facts::ip6;
    const uint32_t start = frame.offset_of(ip6 ? Layer::ip6 : Layer::ip4);
    IpPacket ip{ip6, start, start + (ip6 ? 6 : 9), start + (ip6 ? 40 : 4 * (bytes[start] & 15U)),
                frame.ip_end()};
    while (ip6 && (bytes[ip.protocol] == IPPROTO_HOPOPTS || bytes[ip.protocol] == IPPROTO_ROUTING ||
                   bytes[ip.protocol] == IPPROTO_DSTOPTS)) {
        if (ip.payload + 8 > ip.end) return std::nullopt;
        ip.protocol = ip.payload;
        ip.payload += 8 * (bytes[ip.payload + 1] + 1U);
    }
    return ip.payload <= ip.end ? std::optional(ip) : std::nullopt;
}

/// Makes the outer IP packet reach the end of the frame.
bool fit_ip_length(Frame& frame) {
    const uint32_t ip4 = frame.offset_of(Layer::ip4);
    const uint32_t ip6 = frame.offset_of(Layer::ip6);
    if (ip4 != 0) frame.write({Layer::ip4, 2, 2}, frame.length() - ip4);
    if (ip6 != 0) frame.write({Layer::ip6, 4, 2}, frame.length() - ip6 - 40);
    frame.fill_checksums(true, false);
    return ip4 != 0 || ip6 != 0;
}

/// The same for a UDP header around ESP or PSP, which has no checksum.
void fit_udp_length(Frame& frame) {
    if (const uint32_t udp = frame.offset_of(Layer::udp); udp != 0)
        frame.write({Layer::udp, 4, 4}, (frame.length() - udp) << 16);
}

/// Puts `header`, which begins with the EtherType, in place of the packet's own.
bool replace_ip_header(Frame& frame, const IpPacket& ip, Bytes header) {
    const bool has_checksum =
        frame.facts().l4 == Facts::udp && load(frame.find(Layer::udp) + 6, 2) != 0;
    if (!frame.resize(ip.end) || !frame.splice(ip.start - 2, ip.payload - ip.start + 2, header))
        return false;
    fit_ip_length(frame);
    frame.fill_checksums(false, true, ip.ip6 && !has_checksum);  // IPv6 needs one in UDP.
    return true;
}

/// Pads as RFC 4303 says, and leaves room for the ICV.
bool add_trailer(Frame& frame, const IpPacket& ip, const Reformat& with, uint8_t next_header) {
    const uint32_t payload = ip.end - (with.tunnel ? ip.start : ip.payload);
    const uint32_t trailer = with.protocol == Protocol::psp ? 0 : 2 + (2 - payload) % 4;
    if (!frame.resize(ip.end + trailer + with.icv_bytes)) return false;
    uint8_t* end = frame.edit() + ip.end;
    std::fill_n(end + trailer, with.icv_bytes, 0);
    if (trailer == 0) return true;
    std::iota(end, end + trailer - 2, uint8_t{1});
    store(end + trailer - 2, 2, (trailer - 2) << 8 | next_header);
    return true;
}

/// What ESP or PSP protects, in a frame that has been decrypted.
struct Protected {
    uint32_t start;
    uint32_t end;
    uint8_t next_header;
};

std::optional<Protected> find_protected(Frame& frame, const IpPacket& ip, const Reformat& with) {
    const bool psp = with.protocol == Protocol::psp;
    const uint32_t header = frame.offset_of(psp ? Layer::psp : Layer::esp);
    if (header == 0) return std::nullopt;
    const uint8_t* bytes = frame.data();
    const uint32_t start = header + (psp ? 8 * (bytes[header + 1] + 1U) : esp_header_bytes);
    if (start + (psp ? 0 : 2) + with.icv_bytes > ip.end) return std::nullopt;
    const uint32_t icv = ip.end - with.icv_bytes;
    if (psp) {
        if (start < header + psp_header_bytes) return std::nullopt;
        return Protected{start, icv, bytes[header]};
    }
    const uint32_t trailer = 2U + bytes[icv - 2];
    if (start + trailer > icv) return std::nullopt;
    return Protected{start, icv - trailer, bytes[icv - 1]};
}

/// It follows UDP's header if there is one, and otherwise IP's.
bool splice_marker(Frame& frame, const IpPacket& ip, uint32_t removed, Bytes inserted) {
    const uint32_t at = ip.payload + (frame.facts().l4 == Facts::udp ? 8 : 0);
    if (at + removed > ip.end || !frame.resize(ip.end) || !frame.splice(at, removed, inserted))
        return false;
    fit_ip_length(frame);
    fit_udp_length(frame);
    return true;
}

}  // namespace

bool translate_to_ip6(Frame& frame) {
    if (frame.facts().l3 != Facts::ip4) return true;
    const std::optional<IpPacket> ip = ip_packet(frame);
    if (!ip) return false;
    const uint8_t* old = frame.data() + ip->start;
    std::array<uint8_t, 42> header{0x86, 0xdd};
    store(&header[2], 4, 6U << 28 | uint32_t{old[1]} << 20);
    header[8] = old[9];
    header[9] = old[8];
    for (const size_t end : {0, 1}) {
        store(&header[10 + 16 * end], 4, 0x0064ff9b);
        std::copy_n(old + 12 + 4 * end, 4, &header[22 + 16 * end]);
    }
    return replace_ip_header(frame, *ip, header);
}

bool translate_to_ip4(Frame& frame) {
    if (frame.facts().l3 != Facts::ip6) return true;
    const std::optional<IpPacket> ip = ip_packet(frame);
    if (!ip) return false;
    const uint8_t* old = frame.data() + ip->start;
    std::array<uint8_t, 22> header{0x08, 0x00, 0x45, static_cast<uint8_t>(load(old, 2) >> 4)};
    header[10] = old[7];
    header[11] = frame.data()[ip->protocol];
    for (const size_t end : {0, 1}) std::copy_n(old + 20 + 16 * end, 4, &header[14 + 4 * end]);
    return replace_ip_header(frame, *ip, header);
}

bool Reformat::add_to(Frame& frame) const {
    const std::optional<IpPacket> ip = ip_packet(frame, tunnel);
    if (!ip) return false;
    if (protocol == Protocol::marker) return splice_marker(frame, *ip, 0, headers);
    const uint8_t whole_packet = ip->ip6 ? IPPROTO_IPV6 : IPPROTO_IPIP;
    const uint8_t next_header = tunnel ? whole_packet : frame.data()[ip->protocol];
    const uint16_t source_port = protocol == Protocol::psp ? entropy(frame) : 0;
    if (!add_trailer(frame, *ip, *this, next_header) ||
        !(tunnel ? frame.splice(0, ip->start, headers) : frame.splice(ip->payload, 0, headers)))
        return false;
    if (!tunnel) frame.edit()[ip->protocol] = protocol == Protocol::esp ? IPPROTO_ESP : IPPROTO_UDP;
    if (!fit_ip_length(frame)) return false;
    fit_udp_length(frame);
    if (protocol != Protocol::psp) return true;
    if (uint64_t given = 0; frame.read({Layer::udp, 0, 2}, given) && given == 0)
        frame.write({Layer::udp, 0, 2}, source_port);
    return tunnel || frame.write({Layer::psp, 0}, next_header);
}

bool Reformat::remove_from(Frame& frame) const {
    const std::optional<IpPacket> ip = ip_packet(frame);
    if (!ip) return false;
    if (protocol == Protocol::marker)
        return splice_marker(frame, *ip, static_cast<uint32_t>(headers.size()), {});
    const std::optional<Protected> inside = find_protected(frame, *ip, *this);
    if (!inside || !frame.resize(inside->end)) return false;
    if (tunnel) return frame.splice(0, inside->start, headers);
    frame.edit()[ip->protocol] = inside->next_header;
    return frame.splice(ip->payload, inside->start - ip->payload, {}) && fit_ip_length(frame);
}

}  // namespace softdpu::net
