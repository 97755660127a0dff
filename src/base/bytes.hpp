// Arithmetic on addresses and ranges that cannot overflow, and a hash for names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace softdpu {

inline constexpr uint64_t KiB = 1024;
inline constexpr uint64_t MiB = 1024 * KiB;
inline constexpr uint64_t GiB = 1024 * MiB;

struct Range {
    uint64_t begin = 0;
    uint64_t length = 0;

    constexpr uint64_t end() const { return begin + length; }
    constexpr bool contains(uint64_t address, uint64_t count) const {
        // An address below `begin` wraps round to far beyond `length`.
        return address - begin <= length && count <= length - (address - begin);
    }
    constexpr bool overlaps(Range other) const {
        return begin < other.end() && other.begin < end();
    }
};

constexpr uint64_t align_down(uint64_t value, uint64_t power_of_two) {
    return value & ~(power_of_two - 1);
}

constexpr uint64_t align_up(uint64_t value, uint64_t power_of_two) {
    return align_down(value + power_of_two - 1, power_of_two);
}

inline uint64_t address_of(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

template <class T = std::byte>
T* pointer_to(uint64_t address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// FNV-1a. It catches accidents, not attacks.
constexpr uint64_t hash(std::string_view bytes) {
    uint64_t value = 0xcbf29ce484222325;
    for (const char byte : bytes) value = (value ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    return value;
}

}  // namespace softdpu
