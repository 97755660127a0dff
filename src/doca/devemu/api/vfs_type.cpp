// The virtio-fs type, and the library's settings.
#include "doca/devemu/virtio/vfs_type.hpp"

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_devemu_pci_type* doca_devemu_virtio_type_as_pci_type(doca_devemu_virtio_type* type) {
    return entry_value(__func__, [&]() -> doca_devemu_pci_type* {
        return owner_of<VfsType>(type).pci.handle.get();
    });
}

doca_error_t doca_devemu_virtio_type_get_num_queues(const doca_devemu_virtio_type* type,
                                                    uint16_t* count) {
    return entry(__func__, [&] { out(count) = owner_of<VfsType>(type).defaults.queues; });
}

doca_error_t doca_devemu_virtio_type_get_queue_size(const doca_devemu_virtio_type* type,
                                                    uint16_t* size) {
    return entry(__func__, [&] { out(size) = owner_of<VfsType>(type).defaults.queue_size; });
}

doca_error_t doca_devemu_virtio_type_get_device_features_63_0(const doca_devemu_virtio_type* type,
                                                              uint64_t* features) {
    return entry(__func__, [&] { out(features) = owner_of<VfsType>(type).defaults.features; });
}

doca_error_t doca_devemu_virtio_type_get_config_generation(const doca_devemu_virtio_type* type,
                                                           uint8_t* generation) {
    return entry(__func__, [&] {
        owner_of<VfsType>(type);
        out(generation) = 0;
    });
}

doca_error_t doca_devemu_virtio_cap_default_type_get_max_num_queues(
    const doca_devemu_virtio_type* type, uint16_t* count) {
    return entry(__func__, [&] {
        owner_of<VfsType>(type);
        out(count) = lab::VirtioOffer::max_queues;
    });
}

doca_error_t doca_devemu_virtio_cap_default_type_get_configurable_device_features_63_0(
    const doca_devemu_virtio_type* type, uint64_t* features) {
    return entry(__func__, [&] {
        owner_of<VfsType>(type);
        out(features) = lab::VirtioOffer::optional_features;
    });
}

doca_error_t doca_devemu_vfs_is_default_vfs_type_supported(const doca_devinfo* devinfo,
                                                           uint8_t* supported) {
    return entry(__func__, [&] { out(supported) = live<DevInfo>(devinfo).can_emulate(); });
}

doca_error_t doca_devemu_vfs_find_default_vfs_type_by_dev(doca_dev* dev,
                                                          doca_devemu_vfs_type** type) {
    return entry(__func__, [&] {
        doca_devemu_vfs_type*& result = out(type);
        result = VfsType::of(live<Dev>(dev)).handle.get();
    });
}

doca_devemu_pci_type* doca_devemu_vfs_type_as_pci_type(doca_devemu_vfs_type* type) {
    return entry_value(
        __func__, [&]() -> doca_devemu_pci_type* { return live<VfsType>(type).pci.handle.get(); });
}

doca_devemu_virtio_type* doca_devemu_vfs_type_as_virtio_type(doca_devemu_vfs_type* type) {
    return entry_value(__func__, [&]() -> doca_devemu_virtio_type* {
        return live<VfsType>(type).as_virtio.handle.get();
    });
}

doca_error_t doca_devemu_vfs_type_get_num_request_queues(const doca_devemu_vfs_type* type,
                                                         uint32_t* count) {
    return entry(__func__,
                 [&] { out(count) = live<VfsType>(type).defaults.device.request_queues; });
}

doca_error_t doca_devemu_vfs_cfg_create(doca_devemu_vfs_cfg** config) {
    return entry(__func__, [&] { create<VfsConfig>(config); });
}

doca_error_t doca_devemu_vfs_cfg_destroy(doca_devemu_vfs_cfg* config) {
    return entry(__func__, [&] { destroy<VfsConfig>(config); });
}

doca_error_t doca_devemu_vfs_cfg_set_vfs_req_user_data_size(doca_devemu_vfs_cfg* config,
                                                            uint32_t size) {
    return entry(__func__, [&] { live<VfsConfig>(config).settings.request_data_size = size; });
}

doca_error_t doca_devemu_vfs_cfg_get_vfs_req_user_data_size(const doca_devemu_vfs_cfg* config,
                                                            uint32_t* size) {
    return entry(__func__, [&] { out(size) = live<VfsConfig>(config).settings.request_data_size; });
}

doca_error_t doca_devemu_vfs_cfg_set_notification_req_user_data_size(doca_devemu_vfs_cfg* config,
                                                                     uint32_t size) {
    return entry(__func__, [&] { live<VfsConfig>(config).settings.notification_data_size = size; });
}

doca_error_t doca_devemu_vfs_cfg_get_notification_req_user_data_size(
    const doca_devemu_vfs_cfg* config, uint32_t* size) {
    return entry(__func__,
                 [&] { out(size) = live<VfsConfig>(config).settings.notification_data_size; });
}

doca_error_t doca_devemu_vfs_init(doca_devemu_vfs_cfg* config) {
    return entry(__func__, [&] { live<VfsConfig>(config).settings.install(); });
}

doca_error_t doca_devemu_vfs_teardown() {
    return entry(__func__, [&] { VfsSettings::uninstall(); });
}

doca_error_t doca_devemu_vfs_cfg_add_dev(doca_devemu_vfs_cfg* config, doca_dev* dev) {
    return entry(__func__, [&] {
        live<VfsConfig>(config).settings.devices |= device_bit(live<Dev>(dev).function());
    });
}

doca_error_t doca_devemu_vfs_cfg_set_vfs_fuse_req_user_data_size(doca_devemu_vfs_cfg* config,
                                                                 uint32_t size) {
    return entry(__func__, [&] { live<VfsConfig>(config).settings.fuse_request_data_size = size; });
}

doca_error_t doca_devemu_vfs_cfg_get_vfs_fuse_req_user_data_size(const doca_devemu_vfs_cfg* config,
                                                                 uint32_t* size) {
    return entry(__func__,
                 [&] { out(size) = live<VfsConfig>(config).settings.fuse_request_data_size; });
}
