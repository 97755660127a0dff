#include "net/pipeline/checksum.hpp"

namespace softdpu::net {

// Each lane sums whole words, and their upper halves again; the difference is the lower halves'
// sum. No frame is long enough for either to overflow.
uint64_t Checksum::sum_of_blocks(const uint8_t* bytes, size_t size) {
    using Lanes = uint32_t __attribute__((vector_size(16)));
    Lanes words{};
    Lanes uppers{};
    for (const uint8_t* end = bytes + size; bytes != end; bytes += block_bytes) {
        const auto part = [bytes](size_t index) {
            Lanes lanes;
            std::memcpy(&lanes, bytes + index * sizeof lanes, sizeof lanes);
            return lanes;
        };
        const Lanes a = part(0), b = part(1), c = part(2), d = part(3);
        words += (a + b) + (c + d);
        uppers += ((a >> 16) + (b >> 16)) + ((c >> 16) + (d >> 16));
    }
    const Lanes sums = words - (uppers << 16) + uppers;
    return uint64_t{sums[0]} + sums[1] + sums[2] + sums[3];
}

}  // namespace softdpu::net
