// NVIDIA's nvcc compiles a source twice, and defines __CUDA_ARCH__ only for the GPU. We compile it
// once, and so must choose.
#pragma once

#include <string>
#include <string_view>

namespace softdpu::nvcc {

/// The first directive of each kind in the program's own files, as "file:line", or nothing.
struct ArchitectureUse {
    std::string needs_it;    ///< It compares the value, or has code only for where it is defined.
    std::string forbids_it;  ///< It has code for the host, where it is not defined.
};

/// Reads the files that `preprocessed` was made from.
ArchitectureUse find_architecture_use(std::string_view preprocessed);

}  // namespace softdpu::nvcc
