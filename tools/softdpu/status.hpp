#pragma once

namespace softdpu::cli {

/// Asks every process of the lab what it is doing, and prints the answers.
void print_status(bool as_json);

}  // namespace softdpu::cli
