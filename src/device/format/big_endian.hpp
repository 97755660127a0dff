#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace softdpu::device {

/// Between this machine's order, which is little-endian, and the card's.
template <std::unsigned_integral Word>
constexpr Word byte_swapped(Word word) {
    if constexpr (sizeof word == 8) return __builtin_bswap64(word);
    if constexpr (sizeof word == 4) return __builtin_bswap32(word);
    if constexpr (sizeof word == 2) return __builtin_bswap16(word);
    return word;
}

template <std::unsigned_integral Word>
Word load_big(const std::byte* from) {
    Word word = 0;
    std::memcpy(&word, from, sizeof word);
    return byte_swapped(word);
}

template <std::unsigned_integral Word>
void store_big(std::byte* to, Word value) {
    value = byte_swapped(value);
    std::memcpy(to, &value, sizeof value);
}

}  // namespace softdpu::device
