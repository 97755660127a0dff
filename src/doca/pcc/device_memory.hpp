#pragma once

#include <cstring>

#include "doca/dpa/program.hpp"

namespace softdpu::doca::pcc {

/// Zeroed values in a block of the DPA's heap, which both sides use. A block of its own for each
/// thing lets the checks see a handler run off its end.
template <class T>
class DeviceMemory {
public:
    DeviceMemory() = default;
    explicit DeviceMemory(Program& program, size_t count = 1) : count_(count) {
        const size_t bytes = std::max<size_t>(count * sizeof(T), 1);
        block_ = program.allocate_shared(bytes);
        program.before_host_write({address_of(block_.get()), bytes});
        std::memset(block_.get(), 0, bytes);
    }

    T* get() const { return reinterpret_cast<T*>(block_.get()); }
    T& operator*() const { return *get(); }
    T* operator->() const { return get(); }
    T& operator[](size_t index) const { return get()[index]; }
    size_t size() const { return count_; }

private:
    std::shared_ptr<std::byte> block_;
    size_t count_ = 0;
};

}  // namespace softdpu::doca::pcc
