#include "device/queue/receive_buffers.hpp"

#include <algorithm>

#include "diag/finding.hpp"

namespace softdpu::device {

bool ReceiveBuffers::grow(size_t size_class, bool needed) {
    constexpr uint64_t most_bytes = 16 * MiB;
    // One line more, or the starts of all buffers would compete for the same cache sets.
    const uint64_t stride = (smallest << size_class) + PostedReceive::buffer_unit;
    const uint32_t count = std::clamp(made_[size_class], 8U, 256U);
    if (bytes_ >= most_bytes && !needed) return false;
    spare_[size_class].reserve(made_[size_class] + count);  // So that giving back cannot fail.
    try {
        blocks_.emplace_back(count * stride);
    } catch (const diag::Failure&) {
        if (needed) throw;
        bytes_ = most_bytes;
        return false;
    }
    for (uint32_t i = count; i-- != 0;) {
        spare_[size_class].push_back(static_cast<uint32_t>(
            (blocks_.back().range().begin + i * stride) / PostedReceive::buffer_unit));
    }
    made_[size_class] += count;
    bytes_ += count * stride;
    return true;
}

}  // namespace softdpu::device
