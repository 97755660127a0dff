// Finds the program's own line behind a call that has come through rdma-core.
#pragma once

#include "diag/finding.hpp"

namespace softdpu::verbs {

/// For a command, which comes from some frames inside the libraries.
diag::Site programs_call();

/// For a call that returns to `site`. That is the program's own line, unless an inline function of
/// rdma-core's headers was compiled as a function, as it is without optimisation.
diag::Site programs_call(diag::Site site);

}  // namespace softdpu::verbs
