#pragma once

#include <memory>

#include "device/units/counter.hpp"
#include "doca/common/object/handle.hpp"

struct doca_dpa;

namespace softdpu::doca {

/// What core objects need of a DPA context. The DPA library has the rest.
class DpaContext {
public:
    using CType = doca_dpa;

    DpaContext() = default;
    DpaContext(const DpaContext&) = delete;
    DpaContext& operator=(const DpaContext&) = delete;
    virtual ~DpaContext() = default;

    /// Refuses a range that is not inside one block of the heap.
    virtual void check_heap_range(Range range) const = 0;
    /// A block of the heap that may outlive the context.
    virtual std::shared_ptr<std::byte> allocate_shared(size_t size) = 0;
    /// If the context becomes fatal, waits on `counter` end with an error.
    virtual void interrupt_on_fault(const std::shared_ptr<device::Counter>& counter) = 0;

    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
