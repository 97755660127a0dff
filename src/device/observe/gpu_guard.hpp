// Keeps the host's hands off the device memory of CUDA on the CPU, under --check strict.
#pragma once

#include "base/protection_key.hpp"
#include "device/memory/gpu_memory.hpp"

namespace softdpu::device {

/// Kernels and the runtime's copies hold its rights.
const ProtectionKey& gpu_guard();

/// Closes `pages` to the host, and returns the copier by which the card still reaches them. Where
/// the guard is not active it does nothing, and returns null.
std::shared_ptr<GpuCopier> close_gpu_pages(Range pages);

}  // namespace softdpu::device
