#pragma once

#include "base/guarded.hpp"
#include "device/memory/keys.hpp"
#include "device/transport/requester.hpp"
#include "fabric/local/pin.hpp"
#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// Copies frames to and from registered memory. It keeps its last key pinned, so a burst from one
/// mmap is checked cheaply. It lives on the stack, as pins do.
class KeyedMemory {
public:
    device::Status read(const device::Segment& source, uint8_t* into) {
        const uint8_t* bytes = locate(source, 0);
        if (bytes == nullptr) return device::read_memory(source, into);
        return guarded::move(into, bytes, source.length) ? device::Status::ok
                                                         : device::Status::inaccessible;
    }

    device::Status write(const device::Segment& destination, const uint8_t* from) {
        uint8_t* bytes = locate(destination, device::local_write);
        if (bytes == nullptr) return device::write_memory(destination, from);
        return guarded::move(bytes, from, destination.length) ? device::Status::ok
                                                              : device::Status::inaccessible;
    }

private:
    /// Null unless it is plain memory of this process, and the access is allowed.
    uint8_t* locate(const device::Segment& segment, uint32_t rights) {
        resolve(access_, fabric::self(), device::all_domains, segment, rights);
        return reinterpret_cast<uint8_t*>(access_.pointer);
    }

    device::Access access_;
};

}  // namespace softdpu::net
