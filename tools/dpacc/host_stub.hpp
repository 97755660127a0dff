#pragma once

#include "dpacc/checks.hpp"
#include "dpacc/signatures.hpp"

namespace softdpu::dpacc {

/// The C source of the archive's one object: the image, a symbol for each entry point, and code
/// that moves its arguments from a `va_list` to a call. The compiler thus applies the ABI, not we.
/// If there are findings, it must be compiled with debug information.
std::string host_stub(const std::string& app_name, const std::string& image_path,
                      const std::vector<EntryPoint>& entries, const Verdict& verdict);

/// `stub` with `app_header` in place of the line that includes it, so that it needs no -I.
std::string standing_alone(std::string stub, const std::string& app_header);

}  // namespace softdpu::dpacc
