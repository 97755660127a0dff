#pragma once

#include <string>
#include <string_view>

namespace softdpu::nvcc {

/// Turns preprocessed CUDA into C++, with every token on the line where it was. Throws a
/// std::runtime_error that starts with the file and line if the source uses what we lack.
std::string rewrite(std::string_view source);

}  // namespace softdpu::nvcc
