#include "net/pipeline/frame.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <ctime>

#include "net/pipeline/checksum.hpp"
#include "net/pipeline/custom_headers.hpp"

namespace softdpu::net {

/// Every header is checked against the end of the frame before any of it is read.
template <bool Inner>
class Parser {
public:
    Parser(Frame& frame, uint32_t end) : frame_(frame), bytes_(frame.data()), end_(end) {}

    void ethernet(uint32_t at) {
        if (!mark(Layer::ethernet, at, 14)) return;
        at += 12;
        for (const Layer tag : {Layer::vlan0, Layer::vlan1}) {
            if ((number(at) != 0x8100 && number(at) != 0x88a8) || !mark(tag, at + 2, 4)) break;
            facts().l2 = tag == Layer::vlan0 ? Facts::one_vlan : Facts::several_vlans;
            at += 4;
        }
        mark(Layer::ether_type, at, 2);
        by_ether_type(number(at), at + 2);
    }

    void by_ether_type(uint16_t type, uint32_t at) {
        if (type == ip4_type) ip4(at);
        if (type == ip6_type) ip6(at);
    }

private:
    static constexpr uint16_t ip4_type = 0x0800, ip6_type = 0x86dd, bridged_type = 0x6558;

    uint16_t number(uint32_t at) const { return static_cast<uint16_t>(load(bytes_ + at, 2)); }
    Facts& facts() { return frame_.facts_[Inner]; }

    bool mark(Layer layer, uint32_t at, uint32_t size) {
        if (at + size > end_) return false;
        frame_.offsets_[static_cast<size_t>(inside(layer, Inner))] = static_cast<uint16_t>(at);
        return true;
    }

    void limit_to(uint32_t least, uint32_t end) {
        facts().l3_ok = end >= least && end <= end_;
        if (facts().l3_ok != 0) end_ = end;
        frame_.l3_end_[Inner] = static_cast<uint16_t>(end_);
    }

    void ip4(uint32_t at) {
        if (at + 20 > end_ || bytes_[at] >> 4 != 4) return;
        const uint32_t size = 4 * (bytes_[at] & 15U);
        if (size < 20 || !mark(Layer::ip4, at, size)) return;
        facts().l3 = Facts::ip4;
        facts().fragmented = (number(at + 6) & 0x3fff) != 0;
        limit_to(at + size, at + number(at + 2));
        if ((number(at + 6) & 0x1fff) == 0) transport(bytes_[at + 9], at + size);
    }

    void ip6(uint32_t at) {
        if (at + 40 > end_ || bytes_[at] >> 4 != 6) return;
        mark(Layer::ip6, at, 40);
        facts().l3 = Facts::ip6;
        limit_to(at + 40, at + 40 + number(at + 4));
        uint8_t next = bytes_[at + 6];
        for (at += 40; next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING ||
                       next == IPPROTO_DSTOPTS || next == IPPROTO_FRAGMENT;) {
            if (at + 8 > end_) return;
            const bool fragment = next == IPPROTO_FRAGMENT;
            facts().fragmented |= fragment;
            if (fragment && (number(at + 2) & 0xfff8) != 0) return;
            next = bytes_[at];
            at += fragment ? 8 : 8 * (bytes_[at + 1] + 1U);
        }
        transport(next, at);
    }

    void transport(uint8_t protocol, uint32_t at) {
        // `length` is what the header says of itself or its datagram, of which a fragment has part.
        const auto found = [&](Facts::L4 kind, uint32_t length = 0, uint32_t least = 0) {
            facts().l4 = kind;
            facts().l4_ok = facts().l3_ok != 0 && length >= least &&
                            (at + length <= end_ || facts().fragmented != 0);
            frame_.l4_start_[Inner] = static_cast<uint16_t>(at);
        };
        if (protocol == IPPROTO_TCP && mark(Layer::tcp, at, 20)) {
            mark(Layer::ports, at, 4);
            found(Facts::tcp, 4 * (bytes_[at + 12] >> 4), 20);
        } else if (protocol == IPPROTO_UDP && mark(Layer::udp, at, 8)) {
            mark(Layer::ports, at, 4);
            found(Facts::udp, number(at + 4), 8);
            if (!Inner && facts().fragmented == 0) udp_tunnel(number(at + 2), at + 8);
        } else if ((protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) &&
                   mark(Layer::icmp, at, 8)) {
            found(Facts::icmp);
        } else if (protocol == IPPROTO_ESP && (Inner ? at + 8 <= end_ : mark(Layer::esp, at, 8))) {
            found(Facts::esp);
        } else if (Inner) {
            return;
        } else if (protocol == IPPROTO_GRE) {
            gre(at);
        } else if (protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6) {
            enter_ip(at);
        }
    }

    void udp_tunnel(uint16_t port, uint32_t at) {
        if (port == 4789 && mark(Layer::vxlan, at, 8)) return enter(bridged_type, at + 8);
        if (port == 4790 && mark(Layer::vxlan, at, 8))
            return bytes_[at + 3] == 3 ? enter(bridged_type, at + 8) : enter_ip(at + 8);
        if (port == 6081 && at + 8 <= end_) {
            const uint32_t size = 8 + 4 * (bytes_[at] & 63U);
            if (mark(Layer::geneve, at, size)) enter(number(at + 2), at + size);
        }
        if (port == 2152) gtp(at);
        if (port == 6635 && mark(Layer::mpls, at, 4)) {
            while (at + 8 <= end_ && (bytes_[at + 2] & 1) == 0) at += 4;
            enter_ip(at + 4);
        }
        if (port == 1000 && mark(Layer::psp, at, 16) &&
            (bytes_[at] == IPPROTO_IPIP || bytes_[at] == IPPROTO_IPV6))
            enter_ip(at + 8 * (bytes_[at + 1] + 1U));
        // An SPI of 0 marks the key exchange, which shares the port (RFC 3948).
        if (port == 4500 && at + 8 <= end_ && load(bytes_ + at, 4) != 0) mark(Layer::esp, at, 8);
        if (port == 4791) mark(Layer::roce, at, 12);
    }

    void gtp(uint32_t at) {
        if (!mark(Layer::gtp, at, 8)) return;
        const uint8_t flags = bytes_[at];
        at += (flags & 7) != 0 ? 12 : 8;
        if ((flags & 4) != 0) {
            mark(Layer::gtp_extension, at - 1, 5);
            while (at < end_ && bytes_[at - 1] != 0 && bytes_[at] != 0) at += 4 * bytes_[at];
        }
        enter_ip(at);
    }

    void gre(uint32_t at) {
        if (!mark(Layer::gre, at, 4)) return;
        const uint8_t flags = bytes_[at];
        const uint16_t type = number(at + 2);
        at += (flags & 0x80) != 0 ? 8 : 4;
        if ((flags & 0x20) != 0) mark(Layer::gre_key, std::exchange(at, at + 4), 4);
        enter(type, at + ((flags & 0x10) != 0 ? 4 : 0));
    }

    void enter_ip(uint32_t at) {
        if (at < end_) enter(bytes_[at] >> 4 == 6 ? ip6_type : ip4_type, at);
    }

    void enter(uint16_t type, uint32_t at) {
        if (at >= end_) return;
        frame_.tunnel_payload_ = at;
        if constexpr (!Inner) parse_inside(frame_, end_, type, at);
    }

    [[gnu::noinline]] static void parse_inside(Frame& frame, uint32_t end, uint16_t type,
                                               uint32_t at) {
        Parser<true> inner(frame, end);
        type == bridged_type ? inner.ethernet(at) : inner.by_ether_type(type, at);
    }

    Frame& frame_;
    const uint8_t* bytes_;
    uint32_t end_;
};

namespace {

[[gnu::always_inline]] inline uint16_t ip4_checksum(const uint8_t* header) {
    const size_t size = 4 * (header[0] & 15U);
    return size == 20 ? Checksum().add(header, 20).value() : Checksum().add(header, size).value();
}

}  // namespace

[[gnu::flatten, gnu::noinline]] void Frame::parse_now() {
    offsets_.fill(absent);
    facts_ = {};
    tunnel_payload_ = 0;
    parsed_ = true;
    verified_ = false;
    Parser<false>(*this, length_).ethernet(0);
}

void Frame::copy_to_buffer() {
    std::memcpy(&buffer_[headroom], data_, length_);
    data_ = &buffer_[headroom];
    owned_ = true;
}

void Frame::restore(const Snapshot& earlier) {
    std::ranges::copy(earlier.bytes, reset(static_cast<uint32_t>(earlier.bytes.size())));
    meta = earlier.meta;
    sealed_by = earlier.sealed_by;
}

// It is read once for a frame, so that two halves of it belong together.
const uint8_t* Frame::time_of_day() {
    if (load(meta.time.data(), 8) == 0) {
        timespec now{};
        clock_gettime(CLOCK_REALTIME, &now);
        store(meta.time.data(), 4, static_cast<uint64_t>(now.tv_sec));
        store(&meta.time[4], 4, static_cast<uint64_t>(now.tv_nsec));
    }
    return meta.time.data();
}

const uint8_t* Frame::find_irregular(const Field& field) {
    if (field.layer == Layer::meta) return find(Layer::meta) + field.offset;
    if (field.layer == Layer::clock) return time_of_day();
    if (field.layer == Layer::sampled) return find_sample(*this, field.option, field.size);
    if (field.layer == Layer::sample_present) {
        static constexpr std::array<uint8_t, 2> answers{0, 1};
        return &answers[find_sample(*this, field.option, 0) != nullptr ? 1 : 0];
    }
    if (field.layer == Layer::geneve_option) {
        const uint8_t* header = find(Layer::geneve);
        if (header == nullptr) return nullptr;
        const uint32_t end = 8 + 4 * (header[0] & 63U);
        for (uint32_t at = 8, size = 0; at < end; at += size) {
            size = 4 + 4 * (header[at + 3] & 31U);
            if (load(header + at, 3) == field.option && at + size <= end &&
                field.offset + field.size <= size)
                return header + at + field.offset;
        }
        return nullptr;
    }
    if (is_facts(field.layer) && field.offset >= offsetof(Facts, l3_checksum_ok))
        verify_checksums();
    const uint8_t* header = find(field.layer);
    // Label stacks and PSP headers vary in length, so the parser has checked only their start.
    const bool open_ended = field.layer == Layer::mpls || field.layer == Layer::psp;
    if (header == nullptr || (open_ended && header + field.offset + field.size > data() + length_))
        return nullptr;
    return header + field.offset;
}

bool Frame::write(const Field& field, uint64_t value) {
    if (field.layer == Layer::sample_present) return false;
    if (field.layer != Layer::meta) edit();
    auto* bytes = const_cast<uint8_t*>(find(field));
    if (bytes == nullptr) return false;
    const uint64_t mask = field.all_ones() << field.shift;
    store(bytes, field.size, (load(bytes, field.size) & ~mask) | (value << field.shift & mask));
    if (field.layer != Layer::meta) parsed_ = false;
    return true;
}

bool Frame::splice(uint32_t offset, uint32_t removed, Bytes inserted) {
    const auto added = static_cast<uint32_t>(inserted.size());
    const uint8_t* head = edit();
    const auto start = static_cast<uint32_t>(head - buffer_.data());
    if (offset + removed > length_ || added > start + removed) return false;
    const uint32_t length = length_ - removed + added;
    if (length < min_frame || length > max_frame) return false;
    data_ = head + removed - added;
    length_ = length;
    std::memmove(edit(), head, offset);
    std::copy(inserted.begin(), inserted.end(), edit() + offset);
    parsed_ = false;
    return true;
}

bool Frame::resize(uint32_t length) {
    const auto start = static_cast<uint32_t>(edit() - buffer_.data());
    if (length < min_frame || length > max_frame) return false;
    if (start + length > headroom + max_frame) {
        std::memmove(&buffer_[headroom], data_, length_);
        data_ = &buffer_[headroom];
    }
    length_ = length;
    parsed_ = false;
    return true;
}

inline const uint8_t* Frame::l4_checksum_field(bool inner) const {
    const Facts& found = facts_[inner];
    if (found.l4_ok == 0 || found.fragmented != 0 ||
        (found.l4 != Facts::tcp && found.l4 != Facts::udp))
        return nullptr;
    return data() + l4_start_[inner] + (found.l4 == Facts::tcp ? 16 : 6);
}

[[gnu::always_inline]] inline uint16_t Frame::l4_checksum(bool inner) const {
    const uint16_t length = l3_end_[inner] - l4_start_[inner];
    Checksum sum;
    if (const uint8_t* ip4 = header(inside(Layer::ip4, inner))) {
        sum.add(ip4 + 12, 8);
    } else {
        sum.add(header(inside(Layer::ip6, inner)) + 8, 32);
    }
    sum.add_number((facts_[inner].l4 == Facts::tcp ? IPPROTO_TCP : IPPROTO_UDP) + length);
    return sum.add(data() + l4_start_[inner], length).value();
}

[[gnu::always_inline]] inline void Frame::verify_checksums(bool inner) {
    Facts& found = facts_[inner];
    if (found.l3 == Facts::no_l3) return;  // The parser has left all of its verdicts at 0.
    const uint8_t* ip4 = header(inside(Layer::ip4, inner));
    const bool l3_right = found.l3_ok != 0 && (ip4 == nullptr || ip4_checksum(ip4) == 0);
    const uint8_t* field = l4_checksum_field(inner);
    found.l4_checksum_ok = field != nullptr && ((found.l4 == Facts::udp && load(field, 2) == 0) ||
                                                l4_checksum(inner) == 0);
    found.l3_checksum_ok = l3_right;
    found.ip4_checksum_ok = ip4 != nullptr && l3_right;
}

[[gnu::flatten]] void Frame::verify_checksums() {
    parse();
    if (std::exchange(verified_, true)) return;
    verify_checksums(false);
    verify_checksums(true);
}

void Frame::fill_checksums(bool l3, bool l4, bool keep_absent) {
    if (!l3 && !l4) return;
    edit();
    parse();
    verified_ = false;
    if (auto* ip4 = const_cast<uint8_t*>(l3 ? find(Layer::ip4) : nullptr)) {
        store(ip4 + 10, 2, 0);
        store(ip4 + 10, 2, ip4_checksum(ip4));
    }
    auto* field = const_cast<uint8_t*>(l4 ? l4_checksum_field(false) : nullptr);
    const bool udp = facts_[0].l4 == Facts::udp;
    if (field == nullptr || (keep_absent && udp && load(field, 2) == 0)) return;
    store(field, 2, 0);
    const uint16_t sum = l4_checksum(false);
    store(field, 2, udp && sum == 0 ? 0xffff : sum);
}

}  // namespace softdpu::net
