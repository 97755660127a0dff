// A ring or a doorbell record, as the card reaches it. It is the program's memory, and may be a
// GPU's, which the host can reach only through a copier.
#pragma once

#include "base/guarded.hpp"
#include "device/format/big_endian.hpp"
#include "device/memory/gpu_memory.hpp"

namespace softdpu::verbs {

class RingMemory {
public:
    /// Refuses memory that the card could not use. `name` is for that message.
    RingMemory(Range range, uint64_t alignment, const char* name);

    uint64_t address() const { return address_; }
    bool needs_copier() const { return copier_ != nullptr; }

    // These two are false if the memory has gone.
    [[nodiscard]] bool read(uint64_t offset, void* into, uint64_t length) const {
        return copier_ == nullptr ? guarded::move(into, pointer_to(address_ + offset), length)
                                  : copy(false, offset, into, length);
    }
    [[nodiscard]] bool write(uint64_t offset, const void* from, uint64_t length) const {
        return copier_ == nullptr ? guarded::move(pointer_to(address_ + offset), from, length)
                                  : copy(true, offset, const_cast<void*>(from), length);
    }

    /// A big-endian word; `otherwise` if the memory has gone.
    uint32_t word(uint64_t offset, uint32_t otherwise) const {
        uint32_t value = 0;
        return read(offset, &value, sizeof value) ? device::byte_swapped(value) : otherwise;
    }

private:
    bool copy(bool to_gpu, uint64_t offset, void* local, uint64_t length) const;

    uint64_t address_;
    device::GpuCopier* copier_ = nullptr;
    std::shared_ptr<device::GpuBlock> block_;  ///< Held, as the card's driver pins it.
};

}  // namespace softdpu::verbs
