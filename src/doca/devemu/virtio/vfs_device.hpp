// A virtio-fs device: a PCI device whose doorbells, interrupts and rings the library serves.
#pragma once

#include "doca/devemu/device.hpp"
#include "doca/devemu/virtio/dispatcher.hpp"
#include "doca/devemu/virtio/vfs_type.hpp"

namespace softdpu::doca {

class VfsDevice final : public PciDevice {
public:
    using CType = doca_devemu_vfs_dev;

    VfsDevice(const VfsType& type, std::shared_ptr<lab::EmulatedFunction> function,
              ProgressEngine& engine);
    ~VfsDevice() override;
    diag::Subject subject() const override { return handle.subject(); }

    /// Refuses a context that is not idle.
    lab::VirtioOffer& configure_offer();
    const lab::VirtioOffer& offer() const { return offer_; }
    void set_tag(const char* tag);
    void set_features(uint64_t features);
    void set_queue_size(uint16_t size);
    void set_required_io_count(uint32_t count);
    uint32_t required_io_count() const { return required_io_count_; }
    uint16_t enabled_queues() const;

    void on_virtio_reset(doca_devemu_virtio_dev_event_reset_handler_cb_t handler, doca_data data);
    void complete_reset();

    /// Runs `job` in a later progress call, unless the context stops first. One at a time.
    void defer(std::function<bool()> job);

    Handle<CType> handle{this};
    Facet<VfsDevice, doca_devemu_virtio_dev> as_virtio{*this};
    lab::VirtioRegisters& registers;
    const std::shared_ptr<virtio::Dispatcher> dispatcher;

private:
    enum class VirtioEvent { readers_changed = first_derived_event, reset_asked, deferred };

    struct Notifier final : device::DoorbellListener {
        Notifier(const virtio::Dispatcher& dispatcher, uint16_t queue)
            : dispatcher(dispatcher), queue(queue) {}
        Time rang() override;
        Time check(Time /*now*/) override { return never; }
        bool idle() override { return true; }

        const virtio::Dispatcher& dispatcher;
        uint16_t queue;
    };

    bool on_start() override;
    void on_stopping() override;
    bool busy() const override { return dispatcher->started_readers() != 0; }
    void on_stopped() override;
    bool on_notice(const device::Completion& notice) override;
    bool runs_on_dpa() const override { return false; }
    bool takes_late_hotplug_handler() const override { return true; }
    device::PciController::Events controller_events() override;
    bool follow_readers();
    bool handle_virtio_reset();

    lab::VirtioOffer offer_;
    uint32_t required_io_count_ = 0;
    std::deque<Notifier> notifiers_;
    doca_devemu_virtio_dev_event_reset_handler_cb_t reset_handler_ = nullptr;
    doca_data reset_data_{};
    bool awaits_reset_complete_ = false;
    std::function<bool()> deferred_;
};

}  // namespace softdpu::doca
