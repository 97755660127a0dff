#pragma once

#include "doca/argp/command.hpp"

namespace softdpu::doca {

/// Opens what a flag of type DEVICE or DEVICE_REP names, into `flag.device`.
doca_argp_device_rep_ctx& open_named_device(GivenFlag& flag);

}  // namespace softdpu::doca
