// What kernels see of an emulated PCI function. The DevEmu library owns these.
#pragma once

#include "doca/dpa/completion.hpp"

struct doca_dpa_dev_devemu_pci_db;
struct doca_dpa_dev_devemu_pci_db_completion;
struct doca_dpa_dev_devemu_pci_msix;

namespace softdpu::doca {

class KernelDoorbell {
public:
    /// False if it was not made for `queue`, or is in that state already.
    virtual bool set_bound(const ElementQueue& queue, bool bound) = 0;
    virtual void arm() = 0;
    virtual uint32_t value() const = 0;

protected:
    ~KernelDoorbell() = default;
};

struct KernelInterrupt {
    std::function<void()> raise;
    uint64_t user_data = 0;
};

}  // namespace softdpu::doca
