#pragma once

#include <cstdio>
#include <string>

#include "lab/directory.hpp"

namespace softdpu::cli {

/// How the names of the fresh labs begin that `pair` makes while the environment names this lab.
std::string pair_lab_prefix();

/// Asks every process of the environment's lab, and of its pairs, what it is doing.
void print_status(bool as_json);
/// The same for one lab, as text.
void print_status(const lab::Directory& lab, std::FILE* stream);

}  // namespace softdpu::cli
