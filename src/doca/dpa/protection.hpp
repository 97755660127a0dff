// Keeps the host's hands off the DPA heap, under --check strict and where the processor has
// protection keys. Elsewhere all of this does nothing.
#pragma once

#include <csignal>

#include "base/bytes.hpp"

namespace softdpu::doca::protection {

bool active();

/// These take the whole pages that `range` touches.
void close_to_host(Range range);
void open_to_host(Range range);

/// While it lives, the calling thread may touch closed pages. A new thread inherits whatever
/// rights its creator had at that moment, so ours never rely on that.
class DeviceRights {
public:
    DeviceRights();
    DeviceRights(const DeviceRights&) = delete;
    DeviceRights& operator=(const DeviceRights&) = delete;
    ~DeviceRights();

private:
    int before_ = 0;
};

/// Whether a fault was an access to a closed page.
bool caused(const siginfo_t& fault);

}  // namespace softdpu::doca::protection
