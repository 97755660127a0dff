// Stands for a dma-buf: a descriptor that names a range of a GPU's memory in this process.
#pragma once

#include "base/bytes.hpp"

namespace softdpu::doca {

/// The program owns the descriptor.
int export_dmabuf(Range range);

/// Refuses `range` unless it is the part of `fd` that begins at `offset`.
void check_dmabuf_range(int fd, uint64_t offset, Range range);

}  // namespace softdpu::doca
