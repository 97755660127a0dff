#pragma once

#include "dpacc/signatures.hpp"

namespace softdpu::dpacc {

/// The C source of the archive's one object: the image, a symbol for each entry point, and code
/// that moves its arguments from a `va_list` to a call. The compiler thus applies the ABI, not we.
std::string host_stub(const std::string& app_name, const std::string& image_path,
                      const std::vector<EntryPoint>& entries);

}  // namespace softdpu::dpacc
