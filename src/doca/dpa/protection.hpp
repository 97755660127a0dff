// Keeps the host's hands off the DPA heap, under --check strict.
#pragma once

#include "base/protection_key.hpp"

namespace softdpu::doca::protection {

const ProtectionKey& heap_key();

inline bool active() {
    return heap_key().active();
}
inline void close_to_host(Range range) {
    heap_key().close(range);
}
inline void open_to_host(Range range) {
    heap_key().open(range);
}
inline bool caused(const siginfo_t& fault) {
    return heap_key().caused(fault);
}

struct DeviceRights : ProtectionKey::Rights {
    DeviceRights() : Rights(heap_key()) {}
};

}  // namespace softdpu::doca::protection
