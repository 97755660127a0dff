/* From release 3.1 the library can parse FUSE, with a handler for each operation.
 *
 * The structures that a handler gets are local copies. Names and data stay in the host's memory, as
 * `datain` and `dataout`, which are null if empty. An operation with no handler is answered with
 * ENOSYS, and BATCH_FORGET arrives as FORGETs. */
#ifndef SOFTDPU_VFS_FUSE_H
#define SOFTDPU_VFS_FUSE_H

#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_vfs_io;
struct doca_devemu_vfs_fuse_req;
struct fuse_attr_out;
struct fuse_create_in;
struct fuse_entry_out;
struct fuse_fallocate_in;
struct fuse_flush_in;
struct fuse_forget_in;
struct fuse_fsync_in;
struct fuse_getattr_in;
struct fuse_getxattr_in;
struct fuse_getxattr_out;
struct fuse_in_header;
struct fuse_init_in;
struct fuse_init_out;
struct fuse_ioctl_in;
struct fuse_ioctl_out;
struct fuse_link_in;
struct fuse_mkdir_in;
struct fuse_mknod_in;
struct fuse_open_in;
struct fuse_open_out;
struct fuse_out_header;
struct fuse_read_in;
struct fuse_release_in;
struct fuse_rename2_in;
struct fuse_rename_in;
struct fuse_setattr_in;
struct fuse_setxattr_in;
struct fuse_statfs_out;
struct fuse_syncfs_in;
struct fuse_write_in;
struct fuse_write_out;

DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_fuse_req_get_datain_list_len(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_fuse_req_get_datain_data_len(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_fuse_req_get_dataout_list_len(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_fuse_req_get_dataout_data_len(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL uint64_t
doca_devemu_vfs_fuse_req_get_id(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL uint16_t
doca_devemu_vfs_fuse_req_get_src_domain_id(struct doca_devemu_vfs_fuse_req* request);
DOCA_EXPERIMENTAL struct doca_devemu_vfs_io* doca_devemu_vfs_fuse_req_get_vfs_io(
    struct doca_devemu_vfs_fuse_req* request);
/** Sends as much as the out header's `len` says. A failure sends that header's errno, or EIO. */
DOCA_EXPERIMENTAL void doca_devemu_vfs_fuse_req_complete(struct doca_devemu_vfs_fuse_req* request,
                                                         doca_error_t status);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_init_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_init_in* init_in, struct fuse_out_header* out, struct fuse_init_out* init_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_init_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_init_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_destroy_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_destroy_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_destroy_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_lookup_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct doca_buf* datain, struct fuse_out_header* out, struct fuse_entry_out* entry_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_lookup_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_lookup_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_forget_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_forget_in* forget_in);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_forget_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_forget_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_getattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_getattr_in* getattr_in, struct fuse_out_header* out,
    struct fuse_attr_out* attr_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_getattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_getattr_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_setattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_setattr_in* setattr_in, struct fuse_out_header* out,
    struct fuse_attr_out* attr_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_setattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_setattr_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_readlink_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_out_header* out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readlink_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readlink_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_symlink_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct doca_buf* datain, struct fuse_out_header* out, struct fuse_entry_out* entry_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_symlink_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_symlink_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_mknod_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_mknod_in* mknod_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_entry_out* entry_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_mknod_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_mknod_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_mkdir_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_mkdir_in* mkdir_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_entry_out* entry_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_mkdir_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_mkdir_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_unlink_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_unlink_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_unlink_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_rmdir_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rmdir_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rmdir_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_rename_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_rename_in* rename_in, struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rename_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rename_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_rename2_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_rename2_in* rename2_in, struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_rename2_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_rename2_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_link_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_link_in* link_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_entry_out* entry_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_link_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_link_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_create_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_create_in* create_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_entry_out* entry_out, struct fuse_open_out* open_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_create_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_create_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_open_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_open_in* open_in, struct fuse_out_header* out, struct fuse_open_out* open_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_open_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_open_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_read_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_read_in* read_in, struct fuse_out_header* out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_read_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_read_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_write_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_write_in* write_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_write_out* write_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_write_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_write_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_flush_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_flush_in* flush_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_flush_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_flush_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_fsync_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_fsync_in* fsync_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_fsync_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_fsync_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_fallocate_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_fallocate_in* fallocate_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_fallocate_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_fallocate_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_ioctl_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_ioctl_in* ioctl_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_ioctl_out* ioctl_out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_ioctl_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_ioctl_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_release_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_release_in* release_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_release_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_release_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_opendir_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_open_in* open_in, struct fuse_out_header* out, struct fuse_open_out* open_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_opendir_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_opendir_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_readdir_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_read_in* read_in, struct fuse_out_header* out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readdir_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readdir_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_readdirplus_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_read_in* read_in, struct fuse_out_header* out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_readdirplus_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_readdirplus_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_releasedir_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_release_in* release_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_releasedir_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_releasedir_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_statfs_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_out_header* out, struct fuse_statfs_out* statfs_out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_statfs_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_statfs_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_syncfs_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_syncfs_in* syncfs_in, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_syncfs_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_syncfs_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_setxattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_setxattr_in* setxattr_in, struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_setxattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_setxattr_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_getxattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_getxattr_in* getxattr_in, struct doca_buf* datain, struct fuse_out_header* out,
    struct fuse_getxattr_out* getxattr_out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_getxattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_getxattr_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct fuse_getxattr_in* getxattr_in, struct fuse_out_header* out,
    struct fuse_getxattr_out* getxattr_out, struct doca_buf* dataout);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_notice_handler_cb_t handler);

typedef void (*doca_devemu_vfs_io_event_vfs_fuse_removexattr_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_fuse_req* request, void* request_data, struct fuse_in_header* in,
    struct doca_buf* datain, struct fuse_out_header* out);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_fuse_removexattr_req_handler_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_fuse_removexattr_req_notice_handler_cb_t handler);

#ifdef __cplusplus
}
#endif

#endif
