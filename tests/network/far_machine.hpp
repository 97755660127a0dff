#pragma once

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/os.hpp"

namespace softdpu::test {

/// For a child under two-machines, before it has used SoftDPU.
inline void move_to_far_machine() {
    const std::string far = "/proc/" + environment("FAR_MACHINE");
    const Fd network(open((far + "/ns/net").c_str(), O_RDONLY | O_CLOEXEC));
    checked(setns(network.get(), CLONE_NEWNET), "enter the far machine's network");
    // For its /sys. Unlike setns, this works with a sanitizer's thread running.
    checked(chroot((far + "/root").c_str()), "enter the far machine's files");
    setenv("SOFTDPU_NODE", "1", 1);
    setenv("SOFTDPU_RUNTIME_DIR", environment("FAR_RUNTIME_DIR").c_str(), 1);
}

}  // namespace softdpu::test
