// An accelerator's view of a request's memory: each list of segments as one run of bytes.
#pragma once

#include <memory>
#include <span>

#include "device/memory/resolve.hpp"
#include "device/queue/work_request.hpp"

namespace softdpu::device {

/// Plain memory of this process is used where it lies, and anything else through a copy. A failed
/// access throws its finding.
class Operands {
public:
    /// With `secret`, no other process can see the output before `commit`.
    Operands(const WorkView& work, bool secret);

    std::span<const uint8_t> input() const { return input_; }
    std::span<uint8_t> output() const { return output_; }

    /// Makes the first `length` bytes of the output those of the destinations.
    void commit(uint64_t length) const;

private:
    // Not vectors, which would clear them: most of a large destination is never touched.
    using Staging = std::unique_ptr<uint8_t[]>;  // NOLINT(modernize-avoid-c-arrays)

    std::span<const Segment> destinations_;
    Access source_;
    Access destination_;
    Staging gathered_;
    Staging staged_;
    std::span<uint8_t> input_;
    std::span<uint8_t> output_;
};

}  // namespace softdpu::device
