#pragma once

#include <vector>

#include "lexer.hpp"

namespace softdpu::nvcc {

/// NVIDIA's compiler binds a reference to a member of a packed structure. GCC does so only if a
/// pragma has packed it, so this puts one in the attribute's place where the layout is the same.
void pack_by_pragma(std::vector<Token>& tokens);

}  // namespace softdpu::nvcc
