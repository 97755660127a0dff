#pragma once

namespace softdpu::cli {

/// Lists the devices of the side that the environment names.
void print_devices(bool as_json);

}  // namespace softdpu::cli
