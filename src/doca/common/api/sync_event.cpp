#include <doca_sync_event.h>

#include "doca/common/event/sync_event.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_sync_event_create(doca_sync_event** event) {
    return entry(__func__, [&] { create<SyncEvent>(event); });
}

doca_error_t doca_sync_event_destroy(doca_sync_event* event) {
    return entry(__func__, [&] { destroy<SyncEvent>(event); });
}

doca_error_t doca_sync_event_start(doca_sync_event* event) {
    return entry(__func__, [&] { live<SyncEvent>(event).start_alone(); });
}

doca_error_t doca_sync_event_stop(doca_sync_event* event) {
    return entry(__func__, [&] { live<SyncEvent>(event).stop_alone(); });
}

doca_ctx* doca_sync_event_as_ctx(doca_sync_event* event) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<SyncEvent>(event).context_handle(); });
}

doca_error_t doca_sync_event_set_addr(doca_sync_event* event, uint64_t* address) {
    return entry(__func__, [&] { live<SyncEvent>(event).set_word(address, sizeof *address); });
}

doca_error_t doca_sync_event_set_doca_buf(doca_sync_event* event, doca_buf* buf) {
    LACKS("sync events in imported memory");
    return entry(__func__, [&] { live<SyncEvent>(event).set_buffer(live<Buf>(buf).held()); });
}

doca_error_t doca_sync_event_add_publisher_location_cpu(doca_sync_event* event, doca_dev* dev) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        live<SyncEvent>(event).configure().cpu = true;
    });
}

doca_error_t doca_sync_event_add_subscriber_location_cpu(doca_sync_event* event, doca_dev* dev) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        live<SyncEvent>(event).configure().cpu = true;
    });
}

doca_error_t doca_sync_event_add_publisher_location_dpa(doca_sync_event* event, doca_dpa* dpa) {
    return entry(__func__, [&] {
        SyncEvent::Config& config = live<SyncEvent>(event).configure();
        config.publishing_dpas.push_back(live<DpaContext>(dpa).handle.get());
        config.dpa = true;
    });
}

doca_error_t doca_sync_event_add_subscriber_location_dpa(doca_sync_event* event, doca_dpa* dpa) {
    return entry(__func__, [&] {
        live<DpaContext>(dpa);
        live<SyncEvent>(event).configure().dpa = true;
    });
}

doca_error_t doca_sync_event_add_publisher_location_remote_pci(doca_sync_event* event) {
    return entry(__func__, [&] { live<SyncEvent>(event).configure().remote_pci = true; });
}

doca_error_t doca_sync_event_add_subscriber_location_remote_pci(doca_sync_event* event) {
    return entry(__func__, [&] { live<SyncEvent>(event).configure().remote_pci = true; });
}

doca_error_t doca_sync_event_add_publisher_location_remote_net(doca_sync_event* event) {
    return entry(__func__, [&] { live<SyncEvent>(event).configure().remote_net = true; });
}

doca_error_t doca_sync_event_get(doca_sync_event* event, uint64_t* value) {
    return entry(__func__, [&] { out(value) = live<SyncEvent>(event).counter()->get(); });
}

doca_error_t doca_sync_event_update_set(doca_sync_event* event, uint64_t value) {
    return entry(__func__, [&] { live<SyncEvent>(event).counter()->set(value); });
}

doca_error_t doca_sync_event_update_add(doca_sync_event* event, uint64_t value, uint64_t* before) {
    return entry(__func__, [&] {
        const uint64_t old = live<SyncEvent>(event).counter()->add(value);
        if (before != nullptr) *before = old;
    });
}

doca_error_t doca_sync_event_wait_gt(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::greater, value, mask});
    });
}

doca_error_t doca_sync_event_wait_gt_yield(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::greater, value, mask});
    });
}

doca_error_t doca_sync_event_wait_eq(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::equal, value, mask});
    });
}

doca_error_t doca_sync_event_wait_eq_yield(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::equal, value, mask});
    });
}

doca_error_t doca_sync_event_wait_neq(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::unequal, value, mask});
    });
}

doca_error_t doca_sync_event_wait_neq_yield(doca_sync_event* event, uint64_t value, uint64_t mask) {
    return entry(__func__, [&] {
        live<SyncEvent>(event).wait({device::Condition::Test::unequal, value, mask});
    });
}

doca_error_t doca_sync_event_get_dpa_handle(doca_sync_event* event, doca_dpa* dpa,
                                            doca_dpa_dev_sync_event_t* handle) {
    return entry(__func__,
                 [&] { out(handle) = live<SyncEvent>(event).dpa_handle(live<DpaContext>(dpa)); });
}

doca_error_t doca_sync_event_export_to_remote_pci(doca_sync_event* event, doca_dev* dev,
                                                  const uint8_t** descriptor, size_t* length) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        hand_out(live<SyncEvent>(event).export_over(device::Descriptor::Kind::pci_event),
                 descriptor, length);
    });
}

doca_error_t doca_sync_event_create_from_export(doca_dev* dev, const uint8_t* descriptor,
                                                size_t length, doca_sync_event** event) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        create<SyncEvent>(event, device::open_descriptor(descriptor, length,
                                                         {device::Descriptor::Kind::pci_event}));
    });
}

doca_error_t doca_sync_event_export_to_remote_net(doca_sync_event* event,
                                                  const uint8_t** descriptor, size_t* length) {
    return entry(__func__, [&] {
        hand_out(live<SyncEvent>(event).export_over(device::Descriptor::Kind::net_event),
                 descriptor, length);
    });
}

doca_error_t doca_sync_event_remote_net_create_from_export(doca_dev* dev, const uint8_t* descriptor,
                                                           size_t length,
                                                           doca_sync_event_remote_net** event) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        create<RemoteEvent>(event, device::open_descriptor(descriptor, length,
                                                           {device::Descriptor::Kind::net_event}));
    });
}

doca_error_t doca_sync_event_remote_net_destroy(doca_sync_event_remote_net* event) {
    return entry(__func__, [&] { destroy<RemoteEvent>(event); });
}

doca_error_t doca_sync_event_remote_net_get_dpa_handle(
    doca_sync_event_remote_net* event, doca_dpa* dpa,
    doca_dpa_dev_sync_event_remote_net_t* handle) {
    return entry(__func__, [&] {
        live<DpaContext>(dpa);
        out(handle) = live<RemoteEvent>(event).dpa_handle();
    });
}

doca_error_t doca_sync_event_add_publisher_location_gpu(doca_sync_event* event, doca_gpu* gpu) {
    return entry(__func__, [&] {
        live<GpuContext>(gpu);
        live<SyncEvent>(event).configure().gpu = true;
    });
}

doca_error_t doca_sync_event_add_subscriber_location_gpu(doca_sync_event* event, doca_gpu* gpu) {
    return entry(__func__, [&] {
        live<GpuContext>(gpu);
        live<SyncEvent>(event).configure().gpu = true;
    });
}

doca_error_t doca_sync_event_get_gpu_handle(doca_sync_event* event, doca_gpu* gpu,
                                            doca_gpu_dev_sync_event_t** handle) {
    return entry(__func__,
                 [&] { out(handle) = live<SyncEvent>(event).gpu_handle(live<GpuContext>(gpu)); });
}

doca_error_t doca_sync_event_remote_net_get_gpu_handle(
    doca_sync_event_remote_net* /*event*/, doca_gpu* /*gpu*/,
    doca_gpu_dev_sync_event_remote_net_t* /*handle*/) {
    return UNSUPPORTED("remote events on a GPU");
}

doca_error_t doca_sync_event_cap_is_create_from_export_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_is_export_to_dpa_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_is_export_to_gpu_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_is_export_to_remote_net_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_is_export_to_remote_pci_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_remote_net_is_create_from_export_supported(
    const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_remote_net_is_export_to_dpa_supported(
    const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_remote_net_is_export_to_gpu_supported(
    const doca_devinfo* devinfo) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        return DOCA_ERROR_NOT_SUPPORTED;
    });
}

doca_error_t doca_sync_event_cap_task_get_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_task_notify_add_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_task_notify_set_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_task_wait_eq_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_sync_event_cap_task_wait_neq_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}
