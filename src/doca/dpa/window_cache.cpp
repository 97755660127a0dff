#include "doca/dpa/window_cache.hpp"

#include <algorithm>
#include <bit>

namespace softdpu::doca {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The bits of the aligned word at `address` that lie in `range`.
uint64_t bits_within(uint64_t address, Range range) {
    const uint64_t below = range.begin > address ? range.begin - address : 0;
    const uint64_t above = range.end() < address + 8 ? address + 8 - range.end() : 0;
    return UINT64_MAX << 8 * below & UINT64_MAX >> 8 * above;
}

// The host may be storing to it, and its other bytes may belong to another object.
__attribute__((no_sanitize("address", "thread"))) uint64_t peek_word(uint64_t address) {
    return *pointer_to<const volatile uint64_t>(address);
}

}  // namespace

bool WindowCache::load_is_stale(Range range) {
    bool stale = false;
    for (uint64_t address = align_down(range.begin, 8); address < range.end(); address += 8) {
        const uint64_t bits = bits_within(address, range);
        const uint64_t epoch = epoch_.load(std::memory_order_relaxed);
        const uint64_t value = peek_word(address);  // Not under the lock: it may fault.
        const std::lock_guard lock(lock_);
        Word& word = word_for(address);
        if (word.address != address || word.epoch != epoch) word = {address, epoch, 0, 0};
        stale = stale || ((word.value ^ value) & word.known & bits) != 0;
        word.value = (word.value & ~bits) | (value & bits);
        word.known |= bits;
    }
    return stale;
}

void WindowCache::store(Range range) {
    const std::lock_guard lock(lock_);
    for (uint64_t address = align_down(range.begin, 8); address < range.end(); address += 8) {
        Word& word = word_for(address);
        if (word.address == address) word.known &= ~bits_within(address, range);
    }
}

}  // namespace softdpu::doca
