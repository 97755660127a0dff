// Keys for a process's heap, and its windows onto the host.
#pragma once

#include "doca/flexio/directory.hpp"
#include "doca/flexio/process.hpp"

namespace softdpu::doca::flexio {

class HeapKey final : public Part {
public:
    using CType = flexio_mkey;
    HeapKey(Process& process, const flexio_mkey_attr& attributes);

    Handle<CType> handle{this};
    const device::MemoryKey key;
};

class Window final : public Part {
public:
    using CType = flexio_window;
    static constexpr Numbers numbers{"windows", 1, 0xfff};
    Window(Process& process, const ibv_pd* pd) : Part(process), domain(process.domain_of(pd)) {}

    /// Why a kernel cannot reach `bytes` through this window with their key, if it cannot. With no
    /// length, only the key is checked.
    std::optional<std::string> problem_with(const device::Segment& bytes) const;

    const device::Domain domain;
    const uint32_t number = Directory<Window>::draw();
    Handle<CType> handle{this};

private:
    Directory<Window>::Listing listing_{*this};
};

}  // namespace softdpu::doca::flexio
