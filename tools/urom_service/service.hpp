// The UROM service: it lists plugins, and keeps a worker process alive while a host has a lease on
// it.
#pragma once

#include "base/os.hpp"

namespace softdpu::urom {

/// With `first_host`, the line to the program that started it, the service is one on demand: it
/// ends when unused. Otherwise it runs until SIGINT or SIGTERM. Returns the exit status.
int run_service(Fd first_host);

}  // namespace softdpu::urom
