#pragma once

#include <softdpu/executor.h>

#include <atomic>
#include <memory>
#include <optional>

#include "base/bytes.hpp"
#include "diag/finding.hpp"

namespace softdpu::cudart {

struct Grid {
    uint64_t block_count() const { return uint64_t{blocks.x} * blocks.y * blocks.z; }
    unsigned thread_count() const { return threads.x * threads.y * threads.z; }
    bool failed() const { return error.load(std::memory_order_relaxed) != cudaSuccess; }

    const char* name = nullptr;
    std::unique_ptr<cuda::Closure> kernel;
    size_t parameter_bytes = 0;  ///< 0 in programs from an older nvcc.
    unsigned launch_bound = 0;
    std::optional<diag::Call> freed_an_argument{};
    diag::Site site = 0;  ///< Of the launch.
    dim3 blocks;
    dim3 threads;
    size_t dynamic_shared_bytes = 0;
    std::atomic<bool> shared_reported{false};
    std::atomic<bool> barrier_reported{false};
    std::atomic<cudaError_t> error{cudaSuccess};
    std::atomic<bool> deserted{false};
    alignas(64) std::atomic<uint64_t> next_block{0};
};

/// Runs blocks of the grid on this thread, until none is left. The thread must be a new one, so
/// that its shared memory starts as zeroes.
void run_blocks(Grid& grid);

using Hook = void (*)();
/// If set, a thread calls it whenever it resumes.
extern constinit thread_local Hook after_each_wait;

/// The launch that this thread's last call of a kernel has prepared.
Grid& prepared_grid();
/// Enqueues it, and leaves what is wrong in the last error.
cudaError_t launch_prepared(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                            diag::Site site);

}  // namespace softdpu::cudart
