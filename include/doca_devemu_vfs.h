/* Emulated virtio-fs devices. The library is the device, and the program answers its requests. */
#ifndef SOFTDPU_DOCA_DEVEMU_VFS_H
#define SOFTDPU_DOCA_DEVEMU_VFS_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_devemu_vfs_type.h>
#include <doca_devemu_virtio.h>
#include <doca_error.h>
#include <softdpu/release.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_vfs_cfg;
struct doca_devemu_vfs_dev;

/** A tag's greatest length, with its terminator. */
#define DOCA_VFS_TAG_SIZE 21

/* ---- The library's settings ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_create(struct doca_devemu_vfs_cfg** config);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_destroy(struct doca_devemu_vfs_cfg* config);
/** Each request brings an area of this size for the program's own use. */
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_vfs_cfg_set_vfs_req_user_data_size(struct doca_devemu_vfs_cfg* config, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_get_vfs_req_user_data_size(
    const struct doca_devemu_vfs_cfg* config, uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_set_notification_req_user_data_size(
    struct doca_devemu_vfs_cfg* config, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_get_notification_req_user_data_size(
    const struct doca_devemu_vfs_cfg* config, uint32_t* size);
/** Call it once, before making devices and IO contexts. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_init(struct doca_devemu_vfs_cfg* config);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_teardown(void);

/* ---- Devices. The setters need an idle context ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_create(struct doca_devemu_vfs_type* type,
                                                          struct doca_dev_rep* representor,
                                                          struct doca_pe* pe,
                                                          struct doca_devemu_vfs_dev** device);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_destroy(struct doca_devemu_vfs_dev* device);
DOCA_EXPERIMENTAL struct doca_ctx* doca_devemu_vfs_dev_as_ctx(struct doca_devemu_vfs_dev* device);
DOCA_EXPERIMENTAL struct doca_devemu_pci_dev* doca_devemu_vfs_dev_as_pci_dev(
    struct doca_devemu_vfs_dev* device);
DOCA_EXPERIMENTAL struct doca_devemu_virtio_dev* doca_devemu_vfs_dev_as_virtio_dev(
    struct doca_devemu_vfs_dev* device);
/** The name under which the host mounts it. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_set_tag(struct doca_devemu_vfs_dev* device,
                                                           const char* tag);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_get_tag(const struct doca_devemu_vfs_dev* device,
                                                           char tag[DOCA_VFS_TAG_SIZE]);
/** They follow queue 0, which is for urgent requests. */
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_vfs_dev_set_num_request_queues(struct doca_devemu_vfs_dev* device, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_get_num_request_queues(
    const struct doca_devemu_vfs_dev* device, uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_vfs_dev_set_notify_buf_size(struct doca_devemu_vfs_dev* device, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_vfs_dev_get_notify_buf_size(const struct doca_devemu_vfs_dev* device, uint32_t* size);
/** A request's source domain is the number of its queue. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_get_req_src_domain_id_range(
    const struct doca_devemu_vfs_dev* device, uint16_t* least, uint16_t* most);

#if SOFTDPU_DECLARE_SINCE(301)
/** Names a device that will do DMA with the requests' buffers. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_add_dev(struct doca_devemu_vfs_cfg* config,
                                                           struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_set_vfs_fuse_req_user_data_size(
    struct doca_devemu_vfs_cfg* config, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_cfg_get_vfs_fuse_req_user_data_size(
    const struct doca_devemu_vfs_cfg* config, uint32_t* size);

enum doca_devemu_vfs_fuse_client_arch { DOCA_DEVEMU_VFS_FUSE_CLIENT_ARCH_X86_64 };

DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_dev_set_fuse_client_arch(
    struct doca_devemu_vfs_dev* device, enum doca_devemu_vfs_fuse_client_arch architecture);
#endif

#ifdef __cplusplus
}
#endif

#endif
