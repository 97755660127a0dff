// Stands for a dma-buf: a descriptor that names a range of a GPU's memory in this process.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace softdpu::device {

/// The program owns the descriptor.
int export_dmabuf(Range range);

struct Dmabuf {
    /// Nothing unless `export_dmabuf` has made `fd`.
    static std::optional<Dmabuf> at(int fd);
    /// One of the kernel's does not tell its addresses.
    static bool is_kernels(int fd);

    Range range;
    bool of_this_process;
};

}  // namespace softdpu::device
