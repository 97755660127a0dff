// A libcuda.so.1 with two GPUs, at 0000:17:00.0 and 0000:65:00.0. The host cannot touch their
// memory, and a stream's copies happen only when it is waited for.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

/// The library exports one, as `stand_in`.
struct StandInDriver {
    std::atomic<int> waits_for_kernels{0};  ///< Calls that would wait for a resident kernel.
    std::atomic<int> mistakes{0};           ///< Calls that break a rule of the driver's.
    std::atomic<int> stream_waits{0};
    std::atomic<int> waits_after_reads{0};  ///< Those of them that fetch from a GPU.
    std::atomic<int> contexts{0};           ///< Retained, and not yet released.
    std::atomic<int> blocks{0};
    std::atomic<size_t> room{SIZE_MAX};  ///< For more device memory.
    std::atomic<bool> broken{false};     ///< As after a kernel's crash.

    /// As cudaMalloc on the given GPU.
    char* (*allocate)(size_t size, int device);
    /// Where the bytes of device memory really are.
    char* (*behind)(const void* address);
};
