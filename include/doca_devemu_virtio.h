/* What all emulated virtio devices have in common. */
#ifndef SOFTDPU_DOCA_DEVEMU_VIRTIO_H
#define SOFTDPU_DOCA_DEVEMU_VIRTIO_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_devemu_pci.h>
#include <doca_devemu_virtio_type.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_virtio_dev;
struct doca_devemu_virtio_queue_stats;

/** DMA is off by now. Complete every request, and then complete the reset or stop the context. */
typedef void (*doca_devemu_virtio_dev_event_reset_handler_cb_t)(
    struct doca_devemu_virtio_dev* device, union doca_data user_data);
typedef void (*doca_devemu_virtio_queue_stats_list_populate_done_cb_t)(
    struct doca_devemu_virtio_queue_stats** list, union doca_data user_data, doca_error_t result);

DOCA_EXPERIMENTAL struct doca_ctx* doca_devemu_virtio_dev_as_ctx(
    struct doca_devemu_virtio_dev* device);
DOCA_EXPERIMENTAL struct doca_devemu_pci_dev* doca_devemu_virtio_dev_as_pci_dev(
    struct doca_devemu_virtio_dev* device);

/* ---- Settings, for an idle context ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_dev_set_num_queues(struct doca_devemu_virtio_dev* device, uint16_t count);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_dev_get_num_queues(const struct doca_devemu_virtio_dev* device, uint16_t* count);
/** The most that the driver may choose. It is a power of two. */
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_dev_set_queue_size(struct doca_devemu_virtio_dev* device, uint16_t size);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_dev_get_queue_size(const struct doca_devemu_virtio_dev* device, uint16_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_set_device_features_63_0(
    struct doca_devemu_virtio_dev* device, uint64_t features);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_device_features_63_0(
    const struct doca_devemu_virtio_dev* device, uint64_t* features);
/** The context stays STARTING until so many IO contexts run. The default is 0. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_set_num_required_running_virtio_io_ctxs(
    struct doca_devemu_virtio_dev* device, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_num_required_running_virtio_io_ctxs(
    const struct doca_devemu_virtio_dev* device, uint32_t* count);

/* ---- What the driver has done ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_device_status(
    const struct doca_devemu_virtio_dev* device, uint8_t* status);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_driver_features_63_0(
    const struct doca_devemu_virtio_dev* device, uint64_t* features);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_config_msix_vector(
    const struct doca_devemu_virtio_dev* device, uint16_t* vector);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_num_enabled_queues(
    const struct doca_devemu_virtio_dev* device, uint16_t* count);
/** Always 0, since no register of the device changes while it runs. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_get_config_generation(
    const struct doca_devemu_virtio_dev* device, uint8_t* generation);

/* ---- Resets. There is an event only if the driver had set DRIVER_OK ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_dev_event_reset_register(
    struct doca_devemu_virtio_dev* device, doca_devemu_virtio_dev_event_reset_handler_cb_t handler,
    union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_dev_reset_complete(struct doca_devemu_virtio_dev* device);

/* ---- Statistics: a list with an element for each queue ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_create_list(
    struct doca_devemu_virtio_dev* device, struct doca_devemu_virtio_queue_stats*** list,
    uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_queue_stats_destroy_list(struct doca_devemu_virtio_queue_stats** list);
/** `done` runs in the device's progress engine. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_populate_list(
    struct doca_devemu_virtio_queue_stats** list,
    doca_devemu_virtio_queue_stats_list_populate_done_cb_t done, union doca_data user_data);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_virtio_queue_stats_get_id(struct doca_devemu_virtio_queue_stats* stats, uint16_t* id);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_size(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_enabled(
    struct doca_devemu_virtio_queue_stats* stats, uint8_t* enabled);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_inflights(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_hw_avail_idx(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* index);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_hw_used_idx(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* index);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_driver_avail_idx(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* index);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_virtio_queue_stats_get_driver_used_idx(
    struct doca_devemu_virtio_queue_stats* stats, uint16_t* index);

#ifdef __cplusplus
}
#endif

#endif
