// IO contexts, and requests that the program takes whole.
#include "doca/devemu/virtio/vfs_io.hpp"

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_ctx* doca_devemu_virtio_io_as_ctx(doca_devemu_virtio_io* io) {
    return entry_value(__func__, [&]() -> doca_ctx* { return owner_of<VfsIo>(io).as_ctx.get(); });
}

doca_error_t doca_devemu_vfs_io_create(doca_devemu_vfs_dev* device, doca_pe* pe,
                                       doca_devemu_vfs_io** io) {
    return entry(__func__,
                 [&] { create<VfsIo>(io, live<VfsDevice>(device), live<ProgressEngine>(pe)); });
}

doca_error_t doca_devemu_vfs_io_destroy(doca_devemu_vfs_io* io) {
    return entry(__func__, [&] { destroy<VfsIo>(io); });
}

doca_ctx* doca_devemu_vfs_io_as_ctx(doca_devemu_vfs_io* io) {
    return entry_value(__func__, [&]() -> doca_ctx* { return live<VfsIo>(io).as_ctx.get(); });
}

doca_devemu_virtio_io* doca_devemu_vfs_io_as_virtio_io(doca_devemu_vfs_io* io) {
    return entry_value(__func__, [&]() -> doca_devemu_virtio_io* {
        return live<VfsIo>(io).as_virtio.handle.get();
    });
}

doca_error_t doca_devemu_vfs_io_event_vfs_req_notice_register(
    doca_devemu_vfs_io* io, doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t handler,
    doca_data user_data) {
    return entry(__func__, [&] { live<VfsIo>(io).on_request(handler, user_data); });
}

doca_buf* doca_devemu_vfs_req_get_datain(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> doca_buf* { return owner_of<VfsRequest>(request).in.head; });
}

uint32_t doca_devemu_vfs_req_get_datain_list_len(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).in.elements; });
}

uint32_t doca_devemu_vfs_req_get_datain_data_len(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).in.bytes; });
}

doca_buf* doca_devemu_vfs_req_get_dataout(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> doca_buf* { return owner_of<VfsRequest>(request).out.head; });
}

uint32_t doca_devemu_vfs_req_get_dataout_list_len(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.elements; });
}

uint32_t doca_devemu_vfs_req_get_dataout_data_len(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.bytes; });
}

uint64_t doca_devemu_vfs_req_get_id(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return owner_of<VfsRequest>(request).origin.id; });
}

uint16_t doca_devemu_vfs_req_get_src_domain_id(doca_devemu_vfs_req* request) {
    return entry_value(__func__,
                       [&]() -> uint16_t { return owner_of<VfsRequest>(request).origin.queue; });
}

void doca_devemu_vfs_req_complete(doca_devemu_vfs_req* request, uint32_t written) {
    entry(__func__, [&] { owner_of<VfsRequest>(request).complete_whole(written); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_notification_req_notice_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_notification_req_notice_handler_cb_t handler,
    doca_data /*user_data*/) {
    IGNORE_SETTING("the handler, since there is no notification queue");
    return entry(__func__, [&] {
        live<VfsIo>(io).require_idle();
        non_null(handler, "the handler");
    });
}

doca_buf* doca_devemu_vfs_notification_req_get_dataout(doca_devemu_vfs_notification_req* request) {
    return entry_value(__func__,
                       [&]() -> doca_buf* { return owner_of<VfsRequest>(request).out.head; });
}

uint32_t doca_devemu_vfs_notification_req_get_dataout_list_len(
    doca_devemu_vfs_notification_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.elements; });
}

uint32_t doca_devemu_vfs_notification_req_get_dataout_data_len(
    doca_devemu_vfs_notification_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.bytes; });
}

uint64_t doca_devemu_vfs_notification_req_get_id(doca_devemu_vfs_notification_req* request) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return owner_of<VfsRequest>(request).origin.id; });
}

uint16_t doca_devemu_vfs_notification_req_get_src_domain_id(
    doca_devemu_vfs_notification_req* request) {
    return entry_value(__func__,
                       [&]() -> uint16_t { return owner_of<VfsRequest>(request).origin.queue; });
}

void doca_devemu_vfs_notification_req_complete(doca_devemu_vfs_notification_req* request,
                                               uint32_t written) {
    entry(__func__, [&] { owner_of<VfsRequest>(request).complete_whole(written); });
}
