// When the card does its work: the policy behind --schedule and --seed.
#pragma once

#include <cstddef>

#include "base/wait.hpp"
#include "diag/switches.hpp"

namespace softdpu::diag {

/// Depends only on --seed and the arguments.
uint64_t seeded_word(uint64_t stream, uint64_t index);

/// The delays of one queue. Work is held back by time alone, so it never needs a progress call.
/// A queue must still keep its own order.
class Delays {
public:
    /// `stream` tells this queue from the process's others, and should be the same in every run.
    explicit Delays(uint64_t stream) : stream_(stream) {}

    /// How long after its post the next operation begins. Always 0 under `eager`.
    Duration next() { return on(delays) ? draw() : Duration::zero(); }

private:
    Duration draw();

    uint64_t stream_;
    uint64_t drawn_ = 0;
};

inline constexpr int poison_byte = 0xdb;

/// Under `late`, fills memory that the program must not read yet.
void poison(void* memory, size_t length);

}  // namespace softdpu::diag
