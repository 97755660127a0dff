#pragma once

#include "doca/argp/command.hpp"

namespace softdpu::doca {

/// Opens what a flag of type DEVICE or DEVICE_REP names, into `flag.devices`. A flag may name
/// several representors.
void open_named_devices(GivenFlag& flag);

}  // namespace softdpu::doca
