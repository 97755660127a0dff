#pragma once

#include <doca_devemu_pci.h>

#include "device/units/pci_controller.hpp"
#include "doca/common/task/context.hpp"
#include "doca/devemu/type.hpp"

namespace softdpu::doca {

class PciDevice;

struct RegisterWriteEvent {
    using CType = doca_devemu_pci_dev_event_bar_stateful_region_driver_write;

    doca_devemu_pci_dev* device = nullptr;
    lab::BarRegion region;
    doca_devemu_pci_dev_event_bar_stateful_region_driver_write_handler_cb_t handler = nullptr;
    doca_data user_data{};
    Handle<CType> handle{this};
};

struct PciEndpoint {
    using CType = doca_devemu_pci_ep;

    PciDevice& device;
    Handle<CType> handle{this};
};

class PciDevice : public Context {
public:
    using CType = doca_devemu_pci_dev;

    struct Handler {
        void (*function)(doca_devemu_pci_dev*, doca_data) = nullptr;
        doca_data user_data{};
    };

    PciDevice(const PciType& type, std::shared_ptr<lab::EmulatedFunction> function,
              ProgressEngine& engine);
    ~PciDevice() override;
    diag::Subject subject() const override { return handle.subject(); }
    void check_destroyable() const;

    lab::PciIdentity& configure();
    void limit_doorbells(uint16_t count);
    uint16_t doorbell_limit() const {
        return doorbell_limit_.value_or(function->layout().doorbells);
    }
    void on_hotplug(Handler handler);
    void on_reset(Handler handler);
    void on_write(uint8_t bar, uint64_t start, decltype(RegisterWriteEvent::handler) handler,
                  doca_data user_data);

    void plug();
    void unplug();
    bool in_reset() const { return in_reset_; }

    void require_started() const;
    /// Warns if the context is not started.
    const PciDevice& for_started_call() const;

    /// A doorbell or an MSI-X object holds this for as long as it exists.
    struct Membership {
        std::shared_ptr<void> of_device = std::make_shared<char>();
        std::shared_ptr<void> since_reset = std::make_shared<char>();
    };
    const Membership& membership() const { return members_; }

    /// Checks that the bytes are in one stateful region.
    std::byte* registers(uint8_t bar, uint64_t offset, uint64_t size) const;

    /// Refuses a context that is not running.
    const std::shared_ptr<device::PciController>& controller() const;
    using Context::require_running_on_dpa;

    const std::shared_ptr<lab::EmulatedFunction> function;
    const std::shared_ptr<device::DriverLink> link;
    PciEndpoint endpoint{*this};
    Handle<CType> handle{this};

protected:
    enum class Event { hotplug = 1, written, reset };
    static constexpr int first_derived_event = 4;

    bool on_start() override;
    void on_stopping() override {}
    void on_stopped() override;
    bool on_notice(const device::Completion& notice) override;
    bool runs_on_dpa() const override { return true; }
    virtual bool takes_late_hotplug_handler() const { return false; }
    virtual device::PciController::Events controller_events();
    void drop_controller();

    std::shared_ptr<device::PciController> controller_;

private:
    bool finish_hotplug();
    void handle_reset();

    Fd existence_;
    std::shared_ptr<void> of_type_;
    Membership members_;
    std::weak_ptr<void> made_before_reset_;
    Handler hotplug_handler_;
    Handler reset_handler_;
    std::map<size_t, RegisterWriteEvent> write_events_;
    std::optional<uint16_t> doorbell_limit_;
    bool in_reset_ = false;
    bool in_handler_ = false;
};

/// Copies registers so that a driver which reads meanwhile sees no aligned word in two parts.
void copy_registers(std::byte* to, const std::byte* from, uint64_t size);

}  // namespace softdpu::doca
