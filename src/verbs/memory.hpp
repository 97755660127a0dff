// Protection domains, and the regions and windows whose keys work in them.
#pragma once

#include "device/format/mlx5_wqe.hpp"
#include "device/memory/pinning.hpp"
#include "verbs/object.hpp"

namespace softdpu::verbs {

class ProtectionDomain final : public Object {
public:
    static constexpr ObjectKind kind{"ibv_pd", limit::domains};

    explicit ProtectionDomain(Context& context);
    ~ProtectionDomain() override;

    /// Makes it the domain that DOCA's objects on this device are in. It must still be empty.
    void become_docas();
    device::Domain domain() const { return domain_; }

private:
    device::Domain domain_;
};

/// The rights that libibverbs' access flags stand for.
uint32_t rights_of(uint32_t access);

class MemoryRegion final : public Object {
public:
    static constexpr ObjectKind kind{"ibv_mr", limit::regions};

    struct Shape {
        ProtectionDomain* pd = nullptr;
        Range memory;
        uint64_t first_address = 0;  ///< As requests name it.
        uint32_t access = 0;
    };

    MemoryRegion(Context& context, const Shape& shape);
    ~MemoryRegion() override;

    const Shape& shape() const { return shape_; }
    /// It keeps its key.
    void reshape(const Shape& shape);
    device::Key key() const { return key_.key(); }
    const device::Region& region() const { return key_.entry().region; }

private:
    void unbind_windows();

    Shape shape_;
    std::optional<Use<ProtectionDomain>> pd_;
    device::MemoryKey key_;
    std::optional<device::LockedMemory> locked_;
};

class MemoryWindow final : public Object {
public:
    static constexpr ObjectKind kind{"ibv_mw", limit::windows};

    MemoryWindow(Context& context, ProtectionDomain& pd, bool of_type_2);
    ~MemoryWindow() override;

    device::Key key() const { return key_.key(); }

    /// Does what a queue pair's request asks, on any thread. Returns why it cannot, if so.
    static std::optional<std::string> change(const device::mlx5::Binding& binding,
                                             device::Domain domain, uint32_t queue_pair);

private:
    friend MemoryRegion;

    std::optional<std::string> bind(const device::mlx5::Binding& binding, uint32_t queue_pair);
    void unbind(uint8_t tag);

    Use<ProtectionDomain> pd_;
    const bool of_type_2_;
    device::MemoryKey key_;
    const MemoryRegion* bound_to_ = nullptr;
};

/// Pinned memory that has a number and no key. DevX's rings lie in it, and it calls it a UMEM.
class UserMemory final : public Object {
public:
    static constexpr ObjectKind kind{"mlx5dv_devx_umem", limit::user_memories};

    UserMemory(Context& context, Range memory, uint32_t access);

    /// The address of `part`, which must lie inside. `name` is for the refusal.
    uint64_t address_of(Range part, const char* name) const;

private:
    const Range range_;
    device::LockedMemory locked_;
};

/// The memory that a part of a dma-buf stands for.
Range part_of_dmabuf(int fd, Range part);

/// libmlx5 keeps the address itself, and copies it into each request.
class AddressHandle final : public Object {
public:
    static constexpr ObjectKind kind{"ibv_ah", limit::address_handles};

    AddressHandle(Context& context, ProtectionDomain& pd) : Object(context, kind), pd_(&pd) {}

private:
    Use<ProtectionDomain> pd_;
};

/// Opens all of this process's memory to its own requests, for the data that lies inside a WQE.
device::Key inline_data_key();

}  // namespace softdpu::verbs
