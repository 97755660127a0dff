#pragma once

#include <doca_devemu_pci_type.h>

#include "doca/common/dev/dev.hpp"
#include "lab/emulated_function.hpp"

namespace softdpu::doca {

class PciType {
public:
    using CType = doca_devemu_pci_type;

    explicit PciType(const char* name);

    /// One that the card has built in. It is started, and stays so.
    PciType(const lab::PciLayout& layout, const Dev& manager);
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
    void set_defaults(uint8_t bar, uint64_t start, const void* values, uint64_t size) const;

    /// A doca_devemu_pci_dev holds this for as long as it exists.
    std::shared_ptr<void> add_device() const;

    doca_dev_rep* create_representor() const;
    bool describes(const lab::EmulatedFunction& function) const {
        return function.layout().type_name == layout_.type_name;
    }

    doca_dev* dev = nullptr;
    Handle<CType> handle{this};

private:
    void check_device_open() const;

    lab::PciLayout layout_;
    bool built_in_ = false;
    std::unique_ptr<lab::RegisteredType> registered_;
    const std::shared_ptr<void> devices_ = std::make_shared<char>();
    mutable std::atomic<doca_dev_rep*> last_representor_{nullptr};
};

/// For a call that breaks a rule for which the reference names no error. The call goes on.
void warn_of_order(diag::Subject subject, const std::string& message, std::string_view fix);

/// The index of the region that starts exactly there.
size_t require_region(const lab::PciLayout& layout, lab::BarRegion::Kind kind, uint8_t bar,
                      uint64_t start);

/// Sets all of a stateful region's defaults. Bytes that `values` lacks are cleared.
void set_register_defaults(const lab::PciLayout& layout, lab::RegisterDefaults& defaults,
                           uint8_t bar, uint64_t start, const void* values, uint64_t size);

/// Refuses a representor that is not of an emulated function, or whose function is destroyed.
const std::shared_ptr<lab::EmulatedFunction>& emulated_function(const doca_dev_rep* representor);
void destroy_function(doca_dev_rep* representor);

}  // namespace softdpu::doca
