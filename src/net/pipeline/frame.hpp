// A frame on its way through the card, and where its headers lie.
#pragma once

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace softdpu::net {

using Bytes = std::span<const uint8_t>;
using Mac = std::array<uint8_t, 6>;

inline constexpr uint32_t min_frame = 14;
inline constexpr uint32_t max_frame = 16384;

/// Big-endian numbers of 1 to 8 bytes.
inline uint64_t load(const uint8_t* bytes, unsigned size) {
    const auto as = [bytes]<class Word>(Word word, unsigned offset = 0) {
        std::memcpy(&word, bytes + offset, sizeof word);
        return word;
    };
    if (size == 2) return be16toh(as(uint16_t{}));
    if (size == 4) return be32toh(as(uint32_t{}));
    if (size == 6) return uint64_t{be32toh(as(uint32_t{}))} << 16 | be16toh(as(uint16_t{}, 4));
    if (size == 1) return bytes[0];
    uint64_t value = 0;
    for (unsigned i = 0; i < size; ++i) value = value << 8 | bytes[i];
    return value;
}

inline void store(uint8_t* bytes, unsigned size, uint64_t value) {
    const auto put = [bytes](auto word, unsigned offset = 0) {
        std::memcpy(bytes + offset, &word, sizeof word);
    };
    if (size == 2) return put(htobe16(static_cast<uint16_t>(value)));
    if (size == 4) return put(htobe32(static_cast<uint32_t>(value)));
    if (size == 6) {
        put(htobe32(static_cast<uint32_t>(value >> 16)));
        return put(htobe16(static_cast<uint16_t>(value)), 4);
    }
    for (unsigned i = size; i-- > 0; value >>= 8) bytes[i] = static_cast<uint8_t>(value);
}

enum class Layer : uint8_t {
    // These come twice: add `inner` for the ones inside a tunnel.
    ethernet,
    vlan0,
    vlan1,
    ether_type,
    ip4,
    ip6,
    ports,
    tcp,
    udp,
    icmp,
    facts,  ///< What the parser found out; see `Facts`.
    inner,
    vxlan = 2 * inner,
    geneve,
    geneve_option,
    gtp,
    gtp_extension,
    gre,
    gre_key,
    esp,
    mpls,
    psp,
    roce,
    meta,            ///< See `Meta`.
    clock,           ///< The time of day: 32 bits of seconds, and 32 of nanoseconds.
    sampled,         ///< Part of a program's own header; see custom_headers.hpp.
    sample_present,  ///< Whether the frame has that part.
    count,
};

constexpr Layer inside(Layer layer, bool inner) {
    return static_cast<Layer>(static_cast<uint8_t>(layer) +
                              (inner ? static_cast<uint8_t>(Layer::inner) : 0));
}

struct Facts {
    enum L2 : uint8_t { no_vlan, several_vlans, one_vlan };
    enum L3 : uint8_t { no_l3, ip4, ip6 };
    enum L4 : uint8_t { no_l4, tcp, udp, icmp, esp };

    uint8_t l2, l3, l4, fragmented, l3_ok, l4_ok;

    /// Only after `Frame::verify_checksums`. IPv6, which has no checksum, passes just the first.
    uint8_t l3_checksum_ok, ip4_checksum_ok, l4_checksum_ok;
};

enum class Colour : uint8_t { red, yellow, green };

/// What decryption has found. It drops nothing: that is left to later pipes.
enum class Syndrome : uint8_t { none, bad_icv, bad_trailer };
enum class ReplaySyndrome : uint8_t { none, replayed, behind_window, past_lifetime };

/// Travels beside a frame inside one card. All of it is big-endian.
struct Meta {
    std::array<uint8_t, 44> words;
    std::array<uint8_t, 4> mark;
    std::array<uint8_t, 2> port;
    std::array<uint8_t, 2> random;
    Colour colour;
    Syndrome ipsec;
    ReplaySyndrome replay;
    Syndrome psp;
    std::array<uint8_t, 8> time;  ///< 0 until something reads `Layer::clock`.
};

/// Up to 64 bits of a header.
struct Field {
    uint64_t all_ones() const { return UINT64_MAX >> (64 - bits); }
    bool operator==(const Field&) const = default;

    Layer layer = Layer::meta;
    uint8_t offset = 0;
    uint8_t size = 1;  ///< The bytes that hold it.
    uint8_t shift = 0;
    uint8_t bits = static_cast<uint8_t>(8 * size);
    uint32_t option = 0;  ///< A Geneve option's class and type, or a sampler's number.
    const char* name = "";
};

/// It looks at bytes where they lie, and copies them to its own buffer only to change them.
class Frame {
public:
    static constexpr uint32_t headroom = 1024;

    /// If another process changes the bytes after they were parsed, a header's length may lead this
    /// far past the end. So that much must be readable behind a view of shared memory.
    static constexpr uint32_t overreach = 512;

    Frame() = default;
    Frame(const Frame&) = delete;

    /// Starts again with `bytes`, which must stay until the frame has gone.
    void view(Bytes bytes) {
        data_ = bytes.data();
        length_ = static_cast<uint32_t>(bytes.size());
        owned_ = parsed_ = verified_ = false;
        meta = {.colour = Colour::green};
        rss = nullptr;
        sealed_by = nullptr;
    }

    /// Starts again with `length` bytes of its own, which the caller fills.
    uint8_t* reset(uint32_t length) {
        view({&buffer_[headroom], length});
        owned_ = true;
        return &buffer_[headroom];
    }

    /// A frame as it once was, from which copies are made.
    struct Snapshot {
        std::vector<uint8_t> bytes;
        Meta meta;
        class Transform* sealed_by;
    };
    Snapshot snapshot() const { return {{data_, data_ + length_}, meta, sealed_by}; }
    void restore(const Snapshot& earlier);

    const uint8_t* data() const { return data_; }
    Bytes bytes() const { return {data_, length_}; }
    uint32_t length() const { return length_; }

    /// The bytes, to be changed. What `find` returned before may no longer point into them.
    uint8_t* edit() {
        if (!owned_) copy_to_buffer();
        return const_cast<uint8_t*>(data_);
    }

    /// Null if the frame has no such header, or only part of one.
    const uint8_t* find(Layer layer) {
        if (layer == Layer::meta) return reinterpret_cast<const uint8_t*>(&meta);
        parse();
        if (is_facts(layer)) return &facts_[layer != Layer::facts].l2;
        return header(layer);
    }

    const uint8_t* find(const Field& field) {
        if ((irregular_layers >> static_cast<unsigned>(field.layer) & 1) != 0)
            return find_irregular(field);
        parse();
        const uint16_t offset = offsets_[static_cast<size_t>(field.layer)];
        return offset != absent ? data_ + offset + field.offset : nullptr;
    }

    const Facts& facts(bool inner = false) { return parse(), facts_[inner]; }

    /// Where the frame or IP packet inside a tunnel starts; 0 if there is none.
    uint32_t tunnel_payload() { return parse(), tunnel_payload_; }

    /// Where the outer IP packet ends, before any padding. It must have one.
    uint32_t ip_end() { return parse(), l3_end_[0]; }

    /// 0 if the frame has no such header, which must not be the first.
    uint32_t offset_of(Layer layer) {
        const uint8_t* found = find(layer);
        return found != nullptr ? static_cast<uint32_t>(found - data_) : 0;
    }

    bool read(const Field& field, uint64_t& value) {
        const uint8_t* bytes = find(field);
        value = bytes != nullptr ? load(bytes, field.size) >> field.shift & field.all_ones() : 0;
        return bytes != nullptr;
    }
    bool write(const Field& field, uint64_t value);

    /// Replaces `removed` bytes at `offset`. False if the frame would be too long or too short.
    bool splice(uint32_t offset, uint32_t removed, Bytes inserted);

    /// Cuts the end off, or adds bytes there for the caller to fill. False as for `splice`.
    bool resize(uint32_t length);

    /// For one who has changed headers through `edit`.
    void forget_headers() { parsed_ = false; }

    void verify_checksums();

    /// Fills in the outer headers' checksums, where those headers parse. With `keep_absent`, a UDP
    /// checksum of 0 stays so.
    void fill_checksums(bool l3, bool l4, bool keep_absent = false);

    /// The hash that chose its queue. It is worked out only for those who ask.
    uint32_t hash();

    Meta meta{};
    const struct Rss* rss = nullptr;
    Transform* sealed_by = nullptr;  ///< What has encrypted it with PSP, on this card.

private:
    template <bool Inner>
    friend class Parser;
    static constexpr uint16_t absent = UINT16_MAX;

    /// Those whose fields are not simply at a fixed place in a header of the frame.
    static constexpr uint64_t irregular_layers = [] {
        uint64_t bits = 0;
        for (const Layer layer :
             {Layer::facts, inside(Layer::facts, true), Layer::geneve_option, Layer::mpls,
              Layer::psp, Layer::meta, Layer::clock, Layer::sampled, Layer::sample_present})
            bits |= uint64_t{1} << static_cast<unsigned>(layer);
        return bits;
    }();

    static bool is_facts(Layer layer) {
        return layer == Layer::facts || layer == inside(Layer::facts, true);
    }
    const uint8_t* find_irregular(const Field& field);
    const uint8_t* time_of_day();
    void copy_to_buffer();
    void parse() {
        if (!parsed_) parse_now();
    }
    void parse_now();

    // These need the frame parsed.
    const uint8_t* header(Layer layer) const {
        const uint16_t offset = offsets_[static_cast<size_t>(layer)];
        return offset != absent ? data_ + offset : nullptr;
    }
    uint16_t l4_checksum(bool inner) const;
    const uint8_t* l4_checksum_field(bool inner) const;
    void verify_checksums(bool inner);

    const uint8_t* data_ = nullptr;
    uint32_t length_ = 0;
    bool owned_ = false;
    bool parsed_ = false;
    bool verified_ = false;
    uint32_t tunnel_payload_ = 0;
    std::array<uint16_t, static_cast<size_t>(Layer::count)> offsets_{};
    std::array<Facts, 2> facts_{};
    std::array<uint16_t, 2> l4_start_{};
    std::array<uint16_t, 2> l3_end_{};
    alignas(64) std::array<uint8_t, headroom + max_frame + overreach> buffer_{};
};

}  // namespace softdpu::net
