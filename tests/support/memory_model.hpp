// A program that uses its memory in every way at random while a peer reaches into it, and compares
// it with a plain model of the bytes. The two talk over Comch.
#pragma once

#include <stdexcept>

#include "support/comch.hpp"

namespace softdpu::test {

/// Not a runtime_error, which is what a failed call or a lost peer gives.
struct WrongBytes : std::logic_error {
    using logic_error::logic_error;
};

/// On the host. Takes `steps` steps, and throws WrongBytes at the first difference.
void use_memory_at_random(Comch& peer, unsigned seed, int steps);

/// On the DPU. Carries out the owner's next order.
void reach_into_memory(Comch& owner, Dma& dma);

}  // namespace softdpu::test
