// For code that times the program, and must not hold the cost of our findings against it.
#pragma once

#include <cstdint>

namespace softdpu::diag {

/// How often this thread has called `report`, repeats included.
uint64_t reports_by_this_thread();

}  // namespace softdpu::diag
