#include "diag/schedule.hpp"

#include <cstring>

#include "diag/options.hpp"

namespace softdpu::diag {
namespace {

// The finaliser of SplitMix64. A counter through it needs no state that threads would share.
uint64_t scrambled(uint64_t word) {
    word += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

}  // namespace

uint64_t seeded_word(uint64_t stream, uint64_t index) {
    return scrambled(scrambled(scrambled(options().seed) ^ stream) ^ index);
}

Duration Delays::draw() {
    if (on(lateness)) return 1ms;
    // Half go at once, and the rest spread evenly over the powers of two from 4 to 512 us.
    const uint64_t word = seeded_word(stream_, drawn_++);
    return word % 2 == 0 ? 0us : 4us * (1 << (word / 2 % 8));
}

void poison(void* memory, size_t length) {
    if (on(lateness)) std::memset(memory, poison_byte, length);
}

}  // namespace softdpu::diag
