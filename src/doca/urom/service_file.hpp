// DOCA_UROM_SERVICE_FILE, which says whose service a device uses.
#pragma once

#include <string>

#include "lab/topology.hpp"

namespace softdpu::urom {

struct Placement {
    unsigned node = 0;
    std::string net_devices;  ///< For the workers' UCX_NET_DEVICES; empty for no preference.
};

/// The device's own DPU if there is no file. Throws a Failure if the file has no line for it.
Placement place_service(const lab::Function& device);

}  // namespace softdpu::urom
