// The Internet checksum. It does not depend on byte order, so words are added as they lie.
#pragma once

#include <endian.h>

#include <bit>
#include <cstdint>
#include <cstring>

namespace softdpu::net {

class Checksum {
public:
    /// Only the last part may have an odd length.
    [[gnu::always_inline]] Checksum& add(const uint8_t* bytes, size_t size) {
        if (size >= 2 * block_bytes) {
            const size_t whole = size - size % block_bytes;
            add_word(sum_of_blocks(bytes, whole));
            bytes += whole;
            size -= whole;
        }
        for (; size >= 8; size -= 8) take<uint64_t>(bytes);
        if ((size & 4) != 0) take<uint32_t>(bytes);
        if ((size & 2) != 0) take<uint16_t>(bytes);
        if ((size & 1) != 0) add_number(static_cast<uint16_t>(*bytes << 8));
        return *this;
    }

    Checksum& add_number(uint16_t number) { return add_word(htobe16(number)); }

    /// What belongs in the checksum's field, or 0 if the sum included a field that is right.
    uint16_t value() const {
        const uint32_t half = (sum_ + std::rotl(sum_, 32)) >> 32;
        return be16toh(static_cast<uint16_t>(~(half + std::rotl(half, 16)) >> 16));
    }

private:
    static constexpr size_t block_bytes = 64;
    static uint64_t sum_of_blocks(const uint8_t* bytes, size_t size);

    Checksum& add_word(uint64_t word) {
        sum_ += word;
        sum_ += sum_ < word;
        return *this;
    }

    template <class Word>
    void take(const uint8_t*& bytes) {
        Word word = 0;
        std::memcpy(&word, bytes, sizeof word);
        bytes += sizeof word;
        add_word(word);
    }

    uint64_t sum_ = 0;
};

}  // namespace softdpu::net
