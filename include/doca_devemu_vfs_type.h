/* The type of virtio-fs devices that the card has built in. */
#ifndef SOFTDPU_DOCA_DEVEMU_VFS_TYPE_H
#define SOFTDPU_DOCA_DEVEMU_VFS_TYPE_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_dev.h>
#include <doca_devemu_virtio_type.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_vfs_type;

/** The feature of a notification queue, which SoftDPU does not offer. */
#define DOCA_DEVEMU_VIRTIOFS_NOTIFICATION_QUEUE_BIT_IN_DEVICE_FEATURES (1ULL << 0)

DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_is_default_vfs_type_supported(
    const struct doca_devinfo* devinfo, uint8_t* supported);
/** The type is started, and the program neither stops nor destroys it. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_find_default_vfs_type_by_dev(
    struct doca_dev* dev, struct doca_devemu_vfs_type** type);
DOCA_EXPERIMENTAL struct doca_devemu_pci_type* doca_devemu_vfs_type_as_pci_type(
    struct doca_devemu_vfs_type* type);
DOCA_EXPERIMENTAL struct doca_devemu_virtio_type* doca_devemu_vfs_type_as_virtio_type(
    struct doca_devemu_vfs_type* type);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_vfs_type_get_num_request_queues(
    const struct doca_devemu_vfs_type* type, uint32_t* count);

#ifdef __cplusplus
}
#endif

#endif
