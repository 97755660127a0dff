// The host's half of an emulated function, for as long as a driver has it open.
#pragma once

#include <span>

#include "device/memory/iommu.hpp"
#include "lab/virtio_function.hpp"
#include "vfio/config_space.hpp"

namespace softdpu::vfio {

class Driver {
public:
    /// Resets the function, as does dropping the result's last copy. Null if it has another driver.
    static std::shared_ptr<Driver> open(std::shared_ptr<lab::EmulatedFunction> function,
                                        std::shared_ptr<device::Iommu> iommu);
    Driver(std::shared_ptr<lab::EmulatedFunction> function, std::shared_ptr<device::Iommu> iommu,
           Fd role);

    const lab::EmulatedFunction& function() const { return *function_; }
    uint16_t vectors() const { return static_cast<uint16_t>(eventfds_.size()); }

    /// A store by the driver. Safe in a signal handler.
    void store(uint8_t bar, uint64_t offset, std::span<const std::byte> bytes) const;

    /// A load that does not go through a mapping.
    void load(uint8_t bar, uint64_t offset, std::span<std::byte> bytes) const;

    const ConfigSpace& config() const { return config_; }
    void write_config(uint64_t offset, std::span<const std::byte> bytes);

    /// `eventfd` is duplicated; -1 takes the vector's away. False if it is not a descriptor.
    bool set_interrupt(uint16_t vector, int eventfd);
    void trigger(uint16_t vector);

    /// Returns once the controller has handled it.
    void reset() const;

private:
    void close();
    void ring(size_t region, uint64_t offset, std::span<const std::byte> bytes) const;
    void relay_interrupts();

    std::shared_ptr<lab::EmulatedFunction> function_;
    lab::FunctionState& state_;
    lab::VirtioRegisters* virtio_;  ///< Null for any other function.
    std::shared_ptr<device::Iommu> iommu_;
    Fd role_;
    Fd controller_bell_;
    Fd own_bell_;
    ConfigSpace config_;
    SpinLock eventfds_lock_;
    std::vector<Fd> eventfds_;
    pid_t opener_;
};

}  // namespace softdpu::vfio
