#pragma once

#include "lexer.hpp"

namespace softdpu::nvcc {

/// Changes what differs inside kernels and __device__ functions: loops that may wait, assertions,
/// the clock and PTX. It removes __device__.
void rewrite_device_code(std::vector<Token>& tokens);

}  // namespace softdpu::nvcc
