// Requests that the library parses, as releases after 3.0 have them.
#include "doca/common/object/entry.hpp"
#include "doca/devemu/virtio/fuse_handler.hpp"

using namespace softdpu;
using namespace softdpu::doca;

uint32_t doca_devemu_vfs_fuse_req_get_datain_list_len(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).in.elements; });
}

uint32_t doca_devemu_vfs_fuse_req_get_datain_data_len(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).in.bytes; });
}

uint32_t doca_devemu_vfs_fuse_req_get_dataout_list_len(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.elements; });
}

uint32_t doca_devemu_vfs_fuse_req_get_dataout_data_len(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint32_t { return owner_of<VfsRequest>(request).out.bytes; });
}

uint64_t doca_devemu_vfs_fuse_req_get_id(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint64_t { return owner_of<VfsRequest>(request).origin.id; });
}

uint16_t doca_devemu_vfs_fuse_req_get_src_domain_id(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__,
                       [&]() -> uint16_t { return owner_of<VfsRequest>(request).origin.queue; });
}

doca_devemu_vfs_io* doca_devemu_vfs_fuse_req_get_vfs_io(doca_devemu_vfs_fuse_req* request) {
    return entry_value(__func__, [&]() -> doca_devemu_vfs_io* {
        return owner_of<VfsRequest>(request).io.handle.get();
    });
}

void doca_devemu_vfs_fuse_req_complete(doca_devemu_vfs_fuse_req* request, doca_error_t status) {
    entry(__func__, [&] { owner_of<VfsRequest>(request).complete_frame(status); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_init_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_init_req_notice_handler_cb_t handler) {
    return entry(__func__, [&] { live<VfsIo>(io).on_operation(FUSE_INIT, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_destroy_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_destroy_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_DESTROY, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_lookup_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_lookup_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_LOOKUP, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_forget_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_forget_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_FORGET, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_getattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_getattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_GETATTR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_setattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_setattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_SETATTR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readlink_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readlink_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_READLINK, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_symlink_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_symlink_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_SYMLINK, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_mknod_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_mknod_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_MKNOD, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_mkdir_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_mkdir_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_MKDIR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_unlink_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_unlink_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_UNLINK, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rmdir_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rmdir_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_RMDIR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rename_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rename_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_RENAME, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rename2_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rename2_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_RENAME2, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_link_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_link_req_notice_handler_cb_t handler) {
    return entry(__func__, [&] { live<VfsIo>(io).on_operation(FUSE_LINK, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_create_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_create_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_CREATE, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_open_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_open_req_notice_handler_cb_t handler) {
    return entry(__func__, [&] { live<VfsIo>(io).on_operation(FUSE_OPEN, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_read_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_read_req_notice_handler_cb_t handler) {
    return entry(__func__, [&] { live<VfsIo>(io).on_operation(FUSE_READ, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_write_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_write_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_WRITE, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_flush_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_flush_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_FLUSH, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_fsync_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_fsync_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_FSYNC, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_fallocate_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_fallocate_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_FALLOCATE, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_ioctl_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_ioctl_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_IOCTL, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_release_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_release_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_RELEASE, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_opendir_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_opendir_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_OPENDIR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readdir_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readdir_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_READDIR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readdirplus_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readdirplus_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_READDIRPLUS, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_releasedir_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_releasedir_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_RELEASEDIR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_statfs_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_statfs_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_STATFS, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_syncfs_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_syncfs_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_SYNCFS, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_setxattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_setxattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_SETXATTR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_getxattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_getxattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_GETXATTR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_LISTXATTR, fuse_handler(handler)); });
}

doca_error_t doca_devemu_vfs_io_event_vfs_fuse_removexattr_req_handler_register(
    doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_removexattr_req_notice_handler_cb_t handler) {
    return entry(__func__,
                 [&] { live<VfsIo>(io).on_operation(FUSE_REMOVEXATTR, fuse_handler(handler)); });
}
