#pragma once

#include <softdpu/executor.h>

#include <atomic>
#include <memory>

namespace softdpu::cuda {

inline constexpr size_t most_shared_bytes = size_t{96} * 1024;

struct Grid {
    const char* name = nullptr;
    std::unique_ptr<Closure> kernel;
    dim3 blocks;
    dim3 threads;
    std::atomic<uint64_t> next_block{0};
    std::atomic<bool> failed{false};
    std::atomic<bool> deserted{false};
};

/// Runs blocks of the grid on this thread, until none is left. The thread must be a new one, so
/// that its shared memory starts as zeroes.
void run_blocks(Grid& grid);

}  // namespace softdpu::cuda
