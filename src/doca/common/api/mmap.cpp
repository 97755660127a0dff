#include <doca_mmap.h>

#include "doca/common/dev/dpa_context.hpp"
#include "doca/common/memory/dmabuf.hpp"
#include "doca/common/memory/mmap.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_mmap_create(doca_mmap** mmap) {
    return entry(__func__, [&] { create<Mmap>(mmap); });
}

doca_error_t doca_mmap_destroy(doca_mmap* mmap) {
    return entry(__func__, [&] { destroy<Mmap>(mmap); });
}

doca_error_t doca_mmap_start(doca_mmap* mmap) {
    return entry(__func__, [&] { live<Mmap>(mmap).start(); });
}

doca_error_t doca_mmap_stop(doca_mmap* mmap) {
    return entry(__func__, [&] { live<Mmap>(mmap).stop(); });
}

doca_error_t doca_mmap_set_memrange(doca_mmap* mmap, void* address, size_t length) {
    return entry(__func__, [&] {
        live<Mmap>(mmap).set_range({address_of(address), length}, false);
    });
}

doca_error_t doca_mmap_set_dpa_memrange(doca_mmap* mmap, doca_dpa* dpa, uint64_t address,
                                        size_t length) {
    return entry(__func__, [&] {
        Mmap& map = live<Mmap>(mmap);
        live<DpaContext>(dpa).check_heap_range({address, length});
        map.set_range({address, length}, true);
    });
}

doca_error_t doca_mmap_set_dmabuf_memrange(doca_mmap* mmap, int dmabuf_fd, void* address,
                                           size_t dmabuf_offset, size_t length) {
    LACKS("a dma-buf at other addresses than its own");
    return entry(__func__, [&] {
        Mmap& map = live<Mmap>(mmap);
        const Range range = usable_range({address_of(address), length});
        check_dmabuf_range(dmabuf_fd, dmabuf_offset, range);
        map.set_range(range, false);
    });
}

doca_error_t doca_mmap_set_permissions(doca_mmap* mmap, uint32_t access_flags) {
    return entry(__func__, [&] { live<Mmap>(mmap).set_permissions(access_flags); });
}

doca_error_t doca_mmap_set_free_cb(doca_mmap* mmap, doca_mmap_memrange_free_cb_t* callback,
                                   void* cookie) {
    return entry(__func__, [&] { live<Mmap>(mmap).set_free_callback(callback, cookie); });
}

doca_error_t doca_mmap_set_max_num_devices(doca_mmap* mmap, uint32_t count) {
    return entry(__func__, [&] { live<Mmap>(mmap).set_max_devices(count); });
}

doca_error_t doca_mmap_set_user_data(doca_mmap* mmap, doca_data user_data) {
    return entry(__func__, [&] { live<Mmap>(mmap).configure().user_data = user_data; });
}

doca_error_t doca_mmap_add_dev(doca_mmap* mmap, doca_dev* dev) {
    return entry(__func__, [&] { live<Mmap>(mmap).add_device(live<Dev>(dev)); });
}

doca_error_t doca_mmap_rm_dev(doca_mmap* mmap, doca_dev* dev) {
    return entry(__func__, [&] { live<Mmap>(mmap).remove_device(live<Dev>(dev)); });
}

doca_error_t doca_mmap_enable_thread_safety(doca_mmap* mmap) {
    return entry(__func__, [&] { live<Mmap>(mmap).enable_thread_safety(); });
}

doca_error_t doca_mmap_export_pci(doca_mmap* mmap, const doca_dev* dev, const void** descriptor,
                                  size_t* length) {
    LACKS("exporting the mmap of an emulated function");
    return entry(__func__, [&] {
        hand_out(live<Mmap>(mmap).export_over(device::Descriptor::Kind::pci_memory, live<Dev>(dev)),
                 descriptor, length);
    });
}

doca_error_t doca_mmap_export_rdma(doca_mmap* mmap, const doca_dev* dev, const void** descriptor,
                                   size_t* length) {
    LACKS("exporting the mmap of an emulated function");
    return entry(__func__, [&] {
        hand_out(
            live<Mmap>(mmap).export_over(device::Descriptor::Kind::rdma_memory, live<Dev>(dev)),
            descriptor, length);
    });
}

doca_error_t doca_mmap_create_from_export(const doca_data* user_data, const void* descriptor,
                                          size_t length, doca_dev* dev, doca_mmap** mmap) {
    return entry(__func__, [&] {
        const Dev& device = live<Dev>(dev);
        using Kind = device::Descriptor::Kind;
        create<Mmap>(
            mmap,
            device::open_descriptor(descriptor, length, {Kind::pci_memory, Kind::rdma_memory}),
            device, user_data != nullptr ? *user_data : doca_data{});
    });
}

doca_error_t doca_mmap_dev_get_dpa_handle(doca_mmap* mmap, const doca_dev* dev,
                                          doca_dpa_dev_mmap_t* handle) {
    return entry(__func__, [&] { out(handle) = live<Mmap>(mmap).own_key_of(live<Dev>(dev)); });
}

doca_error_t doca_mmap_get_memrange(const doca_mmap* mmap, void** address, size_t* length) {
    return entry(__func__, [&] {
        const Range range = live<Mmap>(mmap).range();
        out(length);
        out(address) = pointer_to(range.begin);
        *length = range.length;
    });
}

doca_error_t doca_mmap_get_exported(const doca_mmap* mmap, uint8_t* exported) {
    return entry(__func__, [&] { out(exported) = live<Mmap>(mmap).exported(); });
}

doca_error_t doca_mmap_get_from_export(const doca_mmap* mmap, uint8_t* imported) {
    return entry(__func__, [&] { out(imported) = live<Mmap>(mmap).imported(); });
}

doca_error_t doca_mmap_get_max_num_devices(const doca_mmap* mmap, uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<Mmap>(mmap).max_devices(); });
}

doca_error_t doca_mmap_get_num_bufs(const doca_mmap* mmap, uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<Mmap>(mmap).buf_count(); });
}

doca_error_t doca_mmap_get_user_data(const doca_mmap* mmap, doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<Mmap>(mmap).config().user_data; });
}

doca_error_t doca_mmap_cap_is_export_pci_supported(const doca_devinfo* devinfo,
                                                   uint8_t* supported) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(supported) = 1;
    });
}

doca_error_t doca_mmap_cap_is_create_from_export_pci_supported(const doca_devinfo* devinfo,
                                                               uint8_t* supported) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(supported) = 1;
    });
}
