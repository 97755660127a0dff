// The part of PTX that code for a network card is written in: loads, stores, fences, moves, bitwise
// logic, byte permutations, and the registers for the lane and the time.
#pragma once

#include <stdexcept>
#include <string>

namespace softdpu::nvcc {

/// Its text is the statement.
struct UnknownPtx : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The processor's own assembly has no dot in its first word, unless that is a directive.
bool is_ptx(std::string_view code);

/// The variable that stands for the operand `%number`.
std::string ptx_operand(size_t number);

/// C++ statements on one line, over what softdpu/ptx.h declares.
std::string translate_ptx(std::string_view code, size_t operands);

}  // namespace softdpu::nvcc
