// What the SOFTDPU_ variables and the configuration file say about this process.
#pragma once

#include <string>
#include <string_view>

#include "lab/topology.hpp"

namespace softdpu::lab {

/// The ways in which this process may reach another's memory. Asking the owner always works.
struct Routes {
    bool shared = true;     ///< Map the file of memory that is born shareable.
    bool direct = true;     ///< process_vm_readv and process_vm_writev.
    bool deferred = false;  ///< Ask the owner for everything, even when it is this process.
    bool network = false;   ///< RDMA goes over the network, even within this process.
};

struct Settings {
    /// Throws a `config-invalid` Failure.
    static Settings from_environment();

    Side side = Side::host;
    std::string lab = "default";
    unsigned node = 0;
    Routes routes;
    Topology topology;
};

/// Read at first use, and fixed from then on.
const Settings& settings();

inline const Limits& limits() {
    return settings().topology.limits;
}

/// Applies a configuration file's `text`. Errors name `path` and the line.
void apply_config(std::string_view text, const std::string& path, Topology& topology);

}  // namespace softdpu::lab
