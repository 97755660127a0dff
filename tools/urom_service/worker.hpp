// A worker process: it carries commands from its hosts to its plugins, and notifications back.
#pragma once

#include <span>
#include <string>

namespace softdpu::urom {

/// Serves until the service closes the socket that is standard input. `plugins` are pairs of an id
/// and a file. Returns the exit status.
int run_worker(uint64_t cpus, std::span<const std::string> plugins);

}  // namespace softdpu::urom
