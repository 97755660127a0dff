#pragma once

#include "device/memory/gpu_memory.hpp"

namespace softdpu::cudart {

size_t total_memory();

/// Null for the host's ordinary memory. A range that runs off the end of its block is refused.
std::shared_ptr<device::GpuBlock> block_of(const void* memory, size_t size);

void free_all_memory();

}  // namespace softdpu::cudart
