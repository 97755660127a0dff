// The process's resource limits: living within them, and naming the one that is in the way.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/fd.hpp"

namespace softdpu {

/// How much of `wanted` bytes to reserve for a table that can do with less: all of them, unless
/// that is more than a small part of a limited address space.
uint64_t affordable_reservation(uint64_t wanted);

/// The largest file that this process may make. Memory files count too.
uint64_t largest_file();

/// These throw std::system_error, with the limit and the size needed. `action` completes
/// "cannot ...".
void require_file_size(uint64_t size, std::string_view action);
void resize_file(const Fd& file, uint64_t size, std::string_view action);
/// For errno, after `size` more bytes of memory were refused.
[[noreturn]] void throw_memory_shortage(std::string_view action, uint64_t size);

}  // namespace softdpu
