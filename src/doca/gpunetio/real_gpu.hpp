#pragma once

#include <memory>
#include <string>

namespace softdpu::doca {

/// A GPU under NVIDIA's driver, which is loaded only now. Our card cannot reach a GPU's own memory,
/// so all that kernels share with it is host memory, mapped at the same address.
class RealGpu {
public:
    /// Falls back on the first GPU if none has this address.
    explicit RealGpu(const std::string& pci_address);

    static std::shared_ptr<std::byte> allocate(const std::shared_ptr<RealGpu>& gpu, size_t size);

private:
    template <class... Arguments>
    int call(const char* function, Arguments... arguments) const;

    void* driver_;
    void* context_ = nullptr;
};

}  // namespace softdpu::doca
