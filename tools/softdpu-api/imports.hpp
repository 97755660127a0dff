#pragma once

#include <set>
#include <string>

namespace softdpu::api {

/// The DOCA and FlexIO functions that a program, library, archive or object file needs from
/// elsewhere, with those of the DPA images inside it.
std::set<std::string> imports_of(const std::string& path);

}  // namespace softdpu::api
