// What a GPU of compute capability 8.0 allows a kernel, with CUDA 12.8.
#pragma once

#include "base/bytes.hpp"
#include "cudart/block.hpp"

namespace softdpu::cudart {

inline constexpr unsigned most_threads = 1024;
inline constexpr size_t usual_shared_bytes = 48 * KiB;
/// For a kernel that cudaFuncSetAttribute allows it.
inline constexpr size_t most_shared_bytes = 163 * KiB;
inline constexpr size_t most_constant_bytes = 64 * KiB;

// These are our own: each holds `most_threads` at a time.
inline constexpr unsigned multiprocessors = 8;
inline constexpr unsigned most_resident_blocks = 32;

/// A kernel's address is not known at its launch, so this counts for all of them.
void allow_dynamic_shared(size_t bytes);
size_t allowed_dynamic_shared();

/// Reports what is wrong with a launch, and returns the error if a GPU would refuse it.
cudaError_t check_launch(const Grid& grid);

/// Reports, once for each launch, a block that has met too many bytes of __shared__ variables.
void check_static_shared(Grid& grid, size_t bytes, diag::Site declaration);

/// Reports a store beyond the launch's part of `memory`, which began as zeroes.
void check_dynamic_shared(Grid& grid, const std::byte* memory);

}  // namespace softdpu::cudart
