// A virtio-fs function, whose registers the card answers itself (virtio 1.2, section 4.1).
//
// A driver selects a queue and at once reads its registers, so each store is carried out in the
// driver's own process. The controller learns the outcome from the same memory.
#pragma once

#include <linux/virtio_config.h>
#include <linux/virtio_pci.h>

#include "lab/emulated_function.hpp"

namespace softdpu::lab {

/// What the device offers to any driver.
struct VirtioOffer {
    static constexpr uint16_t max_queues = PciLayout::max_vectors - 1;
    static constexpr uint64_t indirect_descriptors = uint64_t{1} << 28;
    static constexpr uint64_t required_features = uint64_t{1} << VIRTIO_F_VERSION_1;
    static constexpr uint64_t optional_features =
        indirect_descriptors | uint64_t{1} << VIRTIO_F_ACCESS_PLATFORM;

    /// The registers that are particular to a file system.
    struct Device {
        std::array<char, 36> tag{"softdpu"};
        uint32_t request_queues = 1;
        uint32_t notify_buffer_size = 0;
    };

    uint64_t features = required_features | optional_features;
    uint16_t queues = 2;
    uint16_t queue_size = 256;
    Device device;
};

/// What the driver has written while this queue was selected.
struct VirtioQueueSetting {
    uint64_t descriptors = 0;
    uint64_t available = 0;
    uint64_t used = 0;
    uint16_t size = 0;
    uint16_t vector = VIRTIO_MSI_NO_VECTOR;
    uint16_t enabled = 0;
};

/// The start of BAR 0. The driver is told only of `common_`, `isr_` and the offer's `device`, and
/// can change only the first. An FLR puts a fresh one in its place.
class VirtioRegisters {
public:
    static constexpr uint8_t bar = 0;
    static constexpr size_t doorbell_region = 3;
    static constexpr Range doorbells{0x3000, 0x1000};
    static constexpr uint32_t doorbell_stride = 4;
    static Range common_place();
    static Range isr_place();
    static Range device_place();

    static PciLayout layout();
    static void make_defaults(RegisterDefaults& defaults, const VirtioOffer& offer);

    /// Null if the function is not of that layout.
    static VirtioRegisters* of(const EmulatedFunction& function);

    // For the driver's process. Both are safe in a signal handler.
    void store(const EmulatedFunction& function, uint64_t offset, std::span<const std::byte> bytes);
    /// Finishes a reset that waits for a controller which has gone.
    void check_controller(const EmulatedFunction& function);

    // For the controller.
    void set_offer(const VirtioOffer& offer);

    /// Names the time from DRIVER_OK to the next reset, in which the queues are fixed. Otherwise 0.
    uint64_t session() const { return __atomic_load_n(&session_, __ATOMIC_SEQ_CST); }
    void end_session() { __atomic_store_n(&session_, 0, __ATOMIC_SEQ_CST); }
    /// Whether a controller has been here before in this session.
    bool join_session() { return __atomic_exchange_n(&joined_, 1, __ATOMIC_SEQ_CST) != 0; }

    /// The driver has ended a session, and reads the old status until `finish_reset`.
    bool reset_asked() const { return __atomic_load_n(&reset_asked_, __ATOMIC_SEQ_CST) != 0; }
    void finish_reset();

    /// False if it was set already.
    bool set_needs_reset();
    uint8_t status() const { return __atomic_load_n(&common_.device_status, __ATOMIC_SEQ_CST); }
    uint16_t config_vector() const { return common_.msix_config; }
    uint64_t driver_features() const { return driver_features_; }
    VirtioQueueSetting queue(uint16_t index) const { return queues_.at(index); }

private:
    void reset();
    void show_selected();
    VirtioQueueSetting* selected_queue();
    void store_status(const EmulatedFunction& function, uint8_t status);

    virtio_pci_common_cfg common_{};
    alignas(64) uint8_t isr_ = 0;
    VirtioOffer offer_;
    uint64_t driver_features_ = 0;
    uint64_t session_ = 0;
    uint8_t joined_ = 0;
    uint8_t reset_asked_ = 0;
    std::array<VirtioQueueSetting, VirtioOffer::max_queues> queues_{};
};

}  // namespace softdpu::lab
