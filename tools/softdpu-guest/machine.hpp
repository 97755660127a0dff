// Running QEMU, and carrying the command's streams and status.
#pragma once

#include "base/os.hpp"
#include "base/subprocess.hpp"
#include "softdpu-guest/parts.hpp"

namespace softdpu::guest {

struct Machine {
    static constexpr int timeout_status = 124;
    static constexpr int failure_status = 125;

    /// Returns the command's status. If there is none, it shows the guest's console and returns one
    /// of the two above.
    int run(const Fd& image) const;

    Path qemu;
    Path kernel;
    std::vector<std::string> functions;  ///< Their addresses on the host.
    std::vector<std::string> qemu_arguments;
    unsigned memory_mib = 512;
    unsigned processors = 1;
    bool kvm = false;
    double timeout_seconds = 120;

    /// The command gets our terminal, and only the boot is timed.
    bool interactive = false;
};

}  // namespace softdpu::guest
