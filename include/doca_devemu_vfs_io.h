/* IO contexts, which hand a virtio-fs device's requests to the program. */
#ifndef SOFTDPU_DOCA_DEVEMU_VFS_IO_H
#define SOFTDPU_DOCA_DEVEMU_VFS_IO_H

#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_devemu_vfs.h>
#include <doca_devemu_virtio_io.h>
#include <doca_error.h>
#include <doca_types.h>
#include <softdpu/release.h>
#if SOFTDPU_DECLARE_SINCE(301)
#include <softdpu/vfs_fuse.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_vfs_io;
struct doca_devemu_vfs_notification_req;
struct doca_devemu_vfs_req;

/** The request and its private area are the program's until it completes the request. */
typedef void (*doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_req* request, void* request_data, union doca_data user_data);
typedef void (*doca_devemu_vfs_io_event_vfs_notification_req_notice_handler_cb_t)(
    struct doca_devemu_vfs_notification_req* request, void* request_data,
    union doca_data user_data);

/** Make one for each thread. The device's queues are dealt among those that run. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_create(struct doca_devemu_vfs_dev* device,
                                                         struct doca_pe* pe,
                                                         struct doca_devemu_vfs_io** io);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_destroy(struct doca_devemu_vfs_io* io);
DOCA_EXPERIMENTAL struct doca_ctx* doca_devemu_vfs_io_as_ctx(struct doca_devemu_vfs_io* io);
DOCA_EXPERIMENTAL struct doca_devemu_virtio_io* doca_devemu_vfs_io_as_virtio_io(
    struct doca_devemu_vfs_io* io);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_req_notice_register(
    struct doca_devemu_vfs_io* io, doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t handler,
    union doca_data user_data);

/* ---- Requests ----
 * `datain` is what the host wrote, and `dataout` the room for the reply, both with FUSE's headers.
 * Each is a list of buffers in the host's memory, for DMA, or null if it is empty. The data length
 * of a buffer of `dataout` is its room, so reset it before copying to it. */

DOCA_EXPERIMENTAL struct doca_buf* doca_devemu_vfs_req_get_datain(
    struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_req_get_datain_list_len(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_req_get_datain_data_len(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL struct doca_buf* doca_devemu_vfs_req_get_dataout(
    struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_req_get_dataout_list_len(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint32_t
doca_devemu_vfs_req_get_dataout_data_len(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint64_t doca_devemu_vfs_req_get_id(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL uint16_t
doca_devemu_vfs_req_get_src_domain_id(struct doca_devemu_vfs_req* request);
DOCA_EXPERIMENTAL void doca_devemu_vfs_req_complete(struct doca_devemu_vfs_req* request,
                                                    uint32_t written);

/* ---- The notification queue. SoftDPU does not offer it, so no such request arrives ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_io_event_vfs_notification_req_notice_register(
    struct doca_devemu_vfs_io* io,
    doca_devemu_vfs_io_event_vfs_notification_req_notice_handler_cb_t handler,
    union doca_data user_data);
DOCA_EXPERIMENTAL struct doca_buf* doca_devemu_vfs_notification_req_get_dataout(
    struct doca_devemu_vfs_notification_req* request);
DOCA_EXPERIMENTAL uint32_t doca_devemu_vfs_notification_req_get_dataout_list_len(
    struct doca_devemu_vfs_notification_req* request);
DOCA_EXPERIMENTAL uint32_t doca_devemu_vfs_notification_req_get_dataout_data_len(
    struct doca_devemu_vfs_notification_req* request);
DOCA_EXPERIMENTAL uint64_t
doca_devemu_vfs_notification_req_get_id(struct doca_devemu_vfs_notification_req* request);
DOCA_EXPERIMENTAL uint16_t doca_devemu_vfs_notification_req_get_src_domain_id(
    struct doca_devemu_vfs_notification_req* request);
DOCA_EXPERIMENTAL void doca_devemu_vfs_notification_req_complete(
    struct doca_devemu_vfs_notification_req* request, uint32_t written);

#ifdef __cplusplus
}
#endif

#endif
