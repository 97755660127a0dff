// A virtio device's dealings with its driver, from DRIVER_OK to the next reset.
#pragma once

#include <deque>

#include "device/units/pci_controller.hpp"
#include "doca/devemu/virtio/virtqueue.hpp"

namespace softdpu::virtio {

class Session final : public DriverMemory {
public:
    struct Function {
        std::shared_ptr<lab::EmulatedFunction> emulated;
        lab::VirtioRegisters* registers;
        std::shared_ptr<device::DriverLink> link;
        diag::Subject subject;
        device::Domains devices;  ///< Those that may do DMA with its driver.
    };

    struct Counts {
        uint16_t next_available = 0;
        uint16_t next_used = 0;
        uint16_t drivers_available = 0;
        uint16_t drivers_used = 0;
    };

    Session(Function function, uint64_t name, const lab::VirtioOffer& offer);

    uint64_t name() const { return name_; }
    device::Domains devices() const { return function_.devices; }

    /// It reaches the driver's memory until the session is over.
    device::Key key() const { return key_.key(); }

    /// Runs `action`, which may use this memory and returns nothing. False if it failed. If that
    /// was the driver's fault, the device now needs a reset.
    template <class Action>
    bool attempt(uint16_t queue, Action action) {
        try {
            action();
            return true;
        } catch (const RingFault& fault) {
            break_down(queue, fault);
        } catch (const OutOfReach&) {
            return false;
        }
        return false;
    }

    // Any thread may call these.
    std::optional<Chain> take(uint16_t queue);
    void give_back(uint16_t queue, uint16_t head, uint32_t written);
    Counts counts(uint16_t queue);

    void check(Range range, bool writing) override;
    void read(uint64_t address, std::span<std::byte> into) override;
    void write(uint64_t address, std::span<const std::byte> from) override;

    /// Those that the driver and the program agreed in FUSE's INIT.
    std::atomic<uint32_t> init_flags{0};

private:
    /// The driver has gone or is resetting, which is nobody's mistake.
    struct OutOfReach : std::exception {};

    struct Queue {
        std::mutex mutex;
        std::optional<Virtqueue> ring;  ///< From its first use.
    };

    template <class Action>
    void use_ring(uint16_t queue, Action action);
    void judge(device::Status status, Range range, bool writing) const;
    void break_down(uint16_t queue, const RingFault& fault);
    void interrupt(uint16_t vector) const;

    const Function function_;
    const uint64_t name_;
    const uint16_t max_size_;
    const bool resumes_;
    const std::shared_ptr<device::BusWindow> window_;
    const device::MemoryKey key_;
    std::deque<Queue> queues_;
};

}  // namespace softdpu::virtio
