// What each library says of a device. The libraries are loaded as they are asked, since a build may
// lack some.
#pragma once

#include <doca_dev.h>

#include <string>
#include <vector>

namespace softdpu::caps {

struct Capability {
    const char* label;
    const char* function;
    std::string (*ask)(void* library, const std::string& function, doca_devinfo* device);
};

struct Library {
    /// Null if it is not installed.
    void* load() const;

    std::string name;
    std::vector<Capability> capabilities{};
};

const std::vector<Library>& libraries();

}  // namespace softdpu::caps
