#pragma once

#include "base/guarded.hpp"
#include "device/memory/resolve.hpp"
#include "device/transport/requester.hpp"

namespace softdpu::net {

/// Copies frames from and to the registered memory of one protection domain.
class FrameMemory {
public:
    using Status = device::Status;

    explicit FrameMemory(device::Domain domain) : domain_(domain) {}

    /// `needs_owner` unless it is plain memory of this process. The caller may then wait for
    /// `device::read_memory`, once it holds no lock.
    [[gnu::always_inline]] Status read(const device::Segment& source, uint8_t* into) const {
        device::Access access;
        const Status status = resolve(access, self_, domain_, source, 0);
        if (access.pointer == nullptr) return status != Status::ok ? status : Status::needs_owner;
        return guarded::move(into, access.pointer, source.length) ? Status::ok
                                                                  : Status::inaccessible;
    }

    [[gnu::always_inline]] Status write(const device::Segment& destination,
                                        const uint8_t* from) const {
        device::Access access;
        const Status status =
            resolve(access, self_, domain_, destination, device::destination_rights);
        if (access.pointer == nullptr)
            return status != Status::ok ? status : device::write_memory(destination, from);
        return guarded::move(access.pointer, from, destination.length) ? Status::ok
                                                                       : Status::inaccessible;
    }

private:
    fabric::Peer& self_ = fabric::self();
    device::Domain domain_;
};

}  // namespace softdpu::net
