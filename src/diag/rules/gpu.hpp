// The rules about what a CUDA kernel may ask of the GPU.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule gpu_limit{
    .id = "gpu-limit",
    .severity = Severity::warning,
    .cause =
        "CUDA code needs more threads, blocks, parameters, shared memory or constant memory than a "
        "GPU has",
    .hardware = "NVIDIA's nvcc refuses the program, or the launch fails and its kernel never runs",
    .fix = "keep large data in global memory, and divide the work among more blocks"};

inline constexpr Rule gpu_memory_freed{
    .id = "gpu-memory-freed",
    .severity = Severity::warning,
    .cause =
        "a kernel was launched with GPUNetIO memory that was freed, or with the handle of an "
        "object that is gone; or a queue uses GPU memory that was freed",
    .hardware = "the kernel fails with an illegal address, or uses memory that has another owner",
    .fix = "release it after the last kernel that uses it, and get handles anew after a restart"};

inline constexpr Rule gpu_pointer_on_host{
    .id = "gpu-pointer-on-host",
    .severity = Severity::error,
    .cause = "host code dereferenced an address from cudaMalloc, or one of DOCA_GPU_MEM_TYPE_GPU",
    .hardware = "the host cannot reach that memory, and the program crashes",
    .fix = "use cudaMemcpy, or memory that both can reach, such as DOCA_GPU_MEM_TYPE_CPU_GPU"};

inline constexpr Rule gpu_barrier_divergent{
    .id = "gpu-barrier-divergent",
    .severity = Severity::warning,
    .cause = "some threads of a block wait at a __syncthreads that others go past",
    .hardware = "CUDA leaves it undefined: the kernel may hang, or go on before the data is ready",
    .fix = "move the barrier out of the branch or loop, so that every thread reaches it"};

inline constexpr std::array gpu_rules{&gpu_limit, &gpu_memory_freed, &gpu_pointer_on_host,
                                      &gpu_barrier_divergent};

}  // namespace softdpu::diag
