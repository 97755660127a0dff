#pragma once

#include "base/wait.hpp"

namespace softdpu::net {

/// Somewhere that frames go: a receive queue, a ring to another port, or a capture file. A burst
/// takes its lock for the first frame, and keeps it for the rest.
class Outlet {
public:
    /// Makes the frames known to whoever reads them. The lock is still held.
    virtual void end_burst() {}

    SpinLock outlet_lock;

protected:
    ~Outlet() = default;
};

}  // namespace softdpu::net
