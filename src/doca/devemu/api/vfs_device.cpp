// A virtio-fs device, as itself and as a virtio device.
#include "doca/devemu/virtio/vfs_device.hpp"

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_devemu_vfs_dev_create(doca_devemu_vfs_type* type, doca_dev_rep* representor,
                                        doca_pe* pe, doca_devemu_vfs_dev** device) {
    return entry(__func__, [&] {
        create<VfsDevice>(device, live<VfsType>(type), emulated_function(representor),
                          live<ProgressEngine>(pe));
    });
}

doca_error_t doca_devemu_vfs_dev_destroy(doca_devemu_vfs_dev* device) {
    return entry(__func__, [&] { destroy<VfsDevice>(device); });
}

doca_ctx* doca_devemu_vfs_dev_as_ctx(doca_devemu_vfs_dev* device) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<VfsDevice>(device).as_ctx.get(); });
}

doca_devemu_pci_dev* doca_devemu_vfs_dev_as_pci_dev(doca_devemu_vfs_dev* device) {
    return entry_value(__func__, [&]() -> doca_devemu_pci_dev* {
        return live<VfsDevice>(device).PciDevice::handle.get();
    });
}

doca_devemu_virtio_dev* doca_devemu_vfs_dev_as_virtio_dev(doca_devemu_vfs_dev* device) {
    return entry_value(__func__, [&]() -> doca_devemu_virtio_dev* {
        return live<VfsDevice>(device).as_virtio.handle.get();
    });
}

doca_error_t doca_devemu_vfs_dev_set_tag(doca_devemu_vfs_dev* device, const char* tag) {
    return entry(__func__, [&] { live<VfsDevice>(device).set_tag(tag); });
}

doca_error_t doca_devemu_vfs_dev_get_tag(const doca_devemu_vfs_dev* device,
                                         char tag[DOCA_VFS_TAG_SIZE]) {
    return entry(__func__, [&] {
        copy_text(live<VfsDevice>(device).offer().device.tag.data(), tag, DOCA_VFS_TAG_SIZE);
    });
}

doca_error_t doca_devemu_vfs_dev_set_num_request_queues(doca_devemu_vfs_dev* device,
                                                        uint32_t count) {
    return entry(__func__, [&] {
        live<VfsDevice>(device).configure_offer().device.request_queues =
            in_range(count, 1, lab::VirtioOffer::max_queues, "the number of request queues");
    });
}

doca_error_t doca_devemu_vfs_dev_get_num_request_queues(const doca_devemu_vfs_dev* device,
                                                        uint32_t* count) {
    return entry(__func__,
                 [&] { out(count) = live<VfsDevice>(device).offer().device.request_queues; });
}

doca_error_t doca_devemu_vfs_dev_set_notify_buf_size(doca_devemu_vfs_dev* device, uint32_t size) {
    return entry(__func__, [&] {
        lab::VirtioOffer& offer = live<VfsDevice>(device).configure_offer();
        if ((size & (size - 1)) != 0) refuse_argument("the size is neither 0 nor a power of two");
        offer.device.notify_buffer_size = size;
    });
}

doca_error_t doca_devemu_vfs_dev_get_notify_buf_size(const doca_devemu_vfs_dev* device,
                                                     uint32_t* size) {
    return entry(__func__,
                 [&] { out(size) = live<VfsDevice>(device).offer().device.notify_buffer_size; });
}

doca_error_t doca_devemu_vfs_dev_get_req_src_domain_id_range(const doca_devemu_vfs_dev* device,
                                                             uint16_t* least, uint16_t* most) {
    return entry(__func__, [&] {
        out(least);
        out(most) = static_cast<uint16_t>(live<VfsDevice>(device).offer().queues - 1);
        *least = 0;
    });
}

doca_error_t doca_devemu_vfs_dev_set_fuse_client_arch(
    doca_devemu_vfs_dev* device, enum doca_devemu_vfs_fuse_client_arch architecture) {
    LACKS("hosts other than x86-64");
    return entry(__func__, [&] {
        live<VfsDevice>(device).require_idle();
        if (architecture != DOCA_DEVEMU_VFS_FUSE_CLIENT_ARCH_X86_64)
            refuse_unsupported("hosts other than x86-64");
    });
}

doca_ctx* doca_devemu_virtio_dev_as_ctx(doca_devemu_virtio_dev* device) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return owner_of<VfsDevice>(device).as_ctx.get(); });
}

doca_devemu_pci_dev* doca_devemu_virtio_dev_as_pci_dev(doca_devemu_virtio_dev* device) {
    return entry_value(__func__, [&]() -> doca_devemu_pci_dev* {
        return owner_of<VfsDevice>(device).PciDevice::handle.get();
    });
}

doca_error_t doca_devemu_virtio_dev_set_num_queues(doca_devemu_virtio_dev* device, uint16_t count) {
    return entry(__func__, [&] {
        owner_of<VfsDevice>(device).configure_offer().queues =
            in_range(count, 1, lab::VirtioOffer::max_queues, "the number of queues");
    });
}

doca_error_t doca_devemu_virtio_dev_get_num_queues(const doca_devemu_virtio_dev* device,
                                                   uint16_t* count) {
    return entry(__func__, [&] { out(count) = owner_of<VfsDevice>(device).offer().queues; });
}

doca_error_t doca_devemu_virtio_dev_set_queue_size(doca_devemu_virtio_dev* device, uint16_t size) {
    return entry(__func__, [&] { owner_of<VfsDevice>(device).set_queue_size(size); });
}

doca_error_t doca_devemu_virtio_dev_get_queue_size(const doca_devemu_virtio_dev* device,
                                                   uint16_t* size) {
    return entry(__func__, [&] { out(size) = owner_of<VfsDevice>(device).offer().queue_size; });
}

doca_error_t doca_devemu_virtio_dev_set_device_features_63_0(doca_devemu_virtio_dev* device,
                                                             uint64_t features) {
    LACKS("features other than VERSION_1, with ACCESS_PLATFORM and INDIRECT_DESC");
    return entry(__func__, [&] { owner_of<VfsDevice>(device).set_features(features); });
}

doca_error_t doca_devemu_virtio_dev_get_device_features_63_0(const doca_devemu_virtio_dev* device,
                                                             uint64_t* features) {
    return entry(__func__, [&] { out(features) = owner_of<VfsDevice>(device).offer().features; });
}

doca_error_t doca_devemu_virtio_dev_set_num_required_running_virtio_io_ctxs(
    doca_devemu_virtio_dev* device, uint32_t count) {
    return entry(__func__, [&] { owner_of<VfsDevice>(device).set_required_io_count(count); });
}

doca_error_t doca_devemu_virtio_dev_get_num_required_running_virtio_io_ctxs(
    const doca_devemu_virtio_dev* device, uint32_t* count) {
    return entry(__func__, [&] { out(count) = owner_of<VfsDevice>(device).required_io_count(); });
}

doca_error_t doca_devemu_virtio_dev_get_device_status(const doca_devemu_virtio_dev* device,
                                                      uint8_t* status) {
    return entry(__func__, [&] { out(status) = owner_of<VfsDevice>(device).registers.status(); });
}

doca_error_t doca_devemu_virtio_dev_get_driver_features_63_0(const doca_devemu_virtio_dev* device,
                                                             uint64_t* features) {
    return entry(__func__,
                 [&] { out(features) = owner_of<VfsDevice>(device).registers.driver_features(); });
}

doca_error_t doca_devemu_virtio_dev_get_config_msix_vector(const doca_devemu_virtio_dev* device,
                                                           uint16_t* vector) {
    return entry(__func__,
                 [&] { out(vector) = owner_of<VfsDevice>(device).registers.config_vector(); });
}

doca_error_t doca_devemu_virtio_dev_get_num_enabled_queues(const doca_devemu_virtio_dev* device,
                                                           uint16_t* count) {
    return entry(__func__, [&] { out(count) = owner_of<VfsDevice>(device).enabled_queues(); });
}

doca_error_t doca_devemu_virtio_dev_get_config_generation(const doca_devemu_virtio_dev* device,
                                                          uint8_t* generation) {
    return entry(__func__, [&] {
        owner_of<VfsDevice>(device);
        out(generation) = 0;
    });
}

doca_error_t doca_devemu_virtio_dev_event_reset_register(
    doca_devemu_virtio_dev* device, doca_devemu_virtio_dev_event_reset_handler_cb_t handler,
    doca_data user_data) {
    return entry(__func__,
                 [&] { owner_of<VfsDevice>(device).on_virtio_reset(handler, user_data); });
}

doca_error_t doca_devemu_virtio_dev_reset_complete(doca_devemu_virtio_dev* device) {
    return entry(__func__, [&] { owner_of<VfsDevice>(device).complete_reset(); });
}
