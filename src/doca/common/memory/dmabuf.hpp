#pragma once

#include "base/bytes.hpp"

namespace softdpu::doca {

/// Refuses `range` unless it is the part of the dma-buf `fd` that begins at `offset`.
void check_dmabuf_range(int fd, uint64_t offset, Range range);

}  // namespace softdpu::doca
