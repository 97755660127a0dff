#pragma once

#include <doca_error.h>

#include <string>

namespace softdpu::test {

/// Told when a DOCA call begins and ends, so that only SoftDPU's own needs go unmet.
using Bracket = void (*)(bool inside);

struct Outcome {
    doca_error_t error = DOCA_SUCCESS;
    const char* call = "";
};

/// Starts what a typical host program starts, as far as the first error, and takes it down again.
/// With a `descriptor`, it also imports that and connects to the Comch server.
Outcome start_up(const std::string& descriptor, Bracket bracket);

}  // namespace softdpu::test
