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
        if (segment.key != key_) {
            const fabric::Peer& self = fabric::self();
            const device::KeyEntry& entry = device::key_entry(self, segment.key);
            const device::RemoteKey key = entry.key.load(std::memory_order_relaxed);
            key_ = 0;
            if (static_cast<device::Key>(key) != segment.key || !pin_.hold_own(entry.key, key))
                return nullptr;
            key_ = segment.key;
            region_ = &entry.region;
        }
        const bool usable = key_ != 0 && region_->kind == device::Region::Kind::memory &&
                            (region_->rights & rights) == rights &&
                            region_->range.contains(segment.address, segment.length);
        return usable ? pointer_to<uint8_t>(region_->location +
                                            (segment.address - region_->range.begin))
                      : nullptr;
    }

    fabric::Pin pin_;
    device::Key key_ = 0;
    const device::Region* region_ = nullptr;
};

}  // namespace softdpu::net
