#pragma once

#include <doca_devemu_pci_type.h>

#include "doca/common/dev/dev.hpp"
#include "lab/emulated_function.hpp"

namespace softdpu::doca {

class PciType {
public:
    using CType = doca_devemu_pci_type;

    explicit PciType(const char* name);
    void check_destroyable() const;

    lab::PciLayout& configure();
    const lab::PciLayout& layout() const { return layout_; }
    void set_device(const Dev& manager);
    void set_bar(uint8_t id, lab::Bar bar);
    void set_region(const lab::BarRegion& region);

    void start();
    void stop();
    bool started() const { return registered_ != nullptr; }

    /// Refuses a type that is not started.
    lab::RegisterDefaults& defaults() const;

    std::shared_ptr<lab::EmulatedFunction> create_function() const;
    bool describes(const lab::EmulatedFunction& function) const {
        return function.layout().type_name == layout_.type_name;
    }

    doca_dev* dev = nullptr;
    Handle<CType> handle{this};

private:
    lab::PciLayout layout_;
    std::unique_ptr<lab::RegisteredType> registered_;
};

/// The index of the region that starts exactly there.
size_t require_region(const lab::PciLayout& layout, lab::BarRegion::Kind kind, uint8_t bar,
                      uint64_t start);

/// Sets the leading `size` bytes of a stateful region's defaults, and clears the rest.
void set_register_defaults(const lab::PciLayout& layout, lab::RegisterDefaults& defaults,
                           uint8_t bar, uint64_t start, const void* values, uint64_t size);

/// Refuses a representor that is not of an emulated function, or whose function is destroyed.
const std::shared_ptr<lab::EmulatedFunction>& emulated_function(const doca_dev_rep* representor);
void destroy_function(doca_dev_rep* representor);

}  // namespace softdpu::doca
