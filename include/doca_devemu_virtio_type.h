/* Types of emulated virtio devices. */
#ifndef SOFTDPU_DOCA_DEVEMU_VIRTIO_TYPE_H
#define SOFTDPU_DOCA_DEVEMU_VIRTIO_TYPE_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_devemu_pci_type.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_virtio_type;

DOCA_EXPERIMENTAL struct doca_devemu_pci_type* doca_devemu_virtio_type_as_pci_type(
    struct doca_devemu_virtio_type* type);

/* ---- What a new device of the type offers ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_type_get_num_queues(const struct doca_devemu_virtio_type* type, uint16_t* count);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_type_get_queue_size(const struct doca_devemu_virtio_type* type, uint16_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_type_get_device_features_63_0(
    const struct doca_devemu_virtio_type* type, uint64_t* features);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_type_get_config_generation(
    const struct doca_devemu_virtio_type* type, uint8_t* generation);

/* ---- Limits ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_cap_default_type_get_max_num_queues(
    const struct doca_devemu_virtio_type* type, uint16_t* count);
/** The features that a device may offer or leave out. */
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_cap_default_type_get_configurable_device_features_63_0(
    const struct doca_devemu_virtio_type* type, uint64_t* features);

#ifdef __cplusplus
}
#endif

#endif
