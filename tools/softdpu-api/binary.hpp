#pragma once

#include <set>
#include <string>
#include <vector>

#include "diag/declaration.hpp"

namespace softdpu::api {

/// The DOCA and FlexIO functions of a program, library, archive or object file, with those of the
/// DPA images inside it.
struct Binary {
    std::set<std::string> imports;
    std::set<std::string> exports;
    std::vector<diag::Declaration> declarations;
};

Binary read_binary(const std::string& path);

}  // namespace softdpu::api
