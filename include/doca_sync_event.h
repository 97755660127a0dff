/* Sync events: 64-bit counters that the CPU, the DPA and peers change and wait for. */
#ifndef SOFTDPU_DOCA_SYNC_EVENT_H
#define SOFTDPU_DOCA_SYNC_EVENT_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>
#include <softdpu/dpa_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf;
struct doca_ctx;
struct doca_dev;
struct doca_devinfo;
struct doca_dpa;
struct doca_gpu;
struct doca_sync_event;
struct doca_sync_event_remote_net;
struct doca_sync_event_task_get;
struct doca_sync_event_task_notify_add;
struct doca_sync_event_task_notify_set;
struct doca_sync_event_task_wait_eq;
struct doca_sync_event_task_wait_neq;
struct doca_task;

typedef uint64_t doca_gpu_dev_sync_event_t;
typedef uint64_t doca_gpu_dev_sync_event_remote_net_t;

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_create(struct doca_sync_event** event);

/** An event that was started alone need not be stopped first. */
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_destroy(struct doca_sync_event* event);

/** Starts it alone. To use tasks, start it as a context. */
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_start(struct doca_sync_event* event);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_stop(struct doca_sync_event* event);
DOCA_EXPERIMENTAL struct doca_ctx* doca_sync_event_as_ctx(struct doca_sync_event* event);

/** Keeps the value in the program's own memory. */
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_set_addr(struct doca_sync_event* event,
                                                        uint64_t* address);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_set_doca_buf(struct doca_sync_event* event,
                                                            struct doca_buf* buf);

/* ---- Who takes part. Any of them may both update and wait ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_publisher_location_cpu(struct doca_sync_event* event, struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_subscriber_location_cpu(struct doca_sync_event* event, struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_publisher_location_dpa(struct doca_sync_event* event, struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_subscriber_location_dpa(struct doca_sync_event* event, struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_publisher_location_remote_pci(struct doca_sync_event* event);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_subscriber_location_remote_pci(struct doca_sync_event* event);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_publisher_location_remote_net(struct doca_sync_event* event);

/* ---- Using the value. Waits compare it after masking ---- */

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_get(struct doca_sync_event* event, uint64_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_update_set(struct doca_sync_event* event,
                                                          uint64_t value);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_update_add(struct doca_sync_event* event,
                                                          uint64_t value, uint64_t* before);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_gt(struct doca_sync_event* event,
                                                       uint64_t value, uint64_t mask);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_gt_yield(struct doca_sync_event* event,
                                                             uint64_t value, uint64_t mask);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_eq(struct doca_sync_event* event,
                                                       uint64_t value, uint64_t mask);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_eq_yield(struct doca_sync_event* event,
                                                             uint64_t value, uint64_t mask);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_neq(struct doca_sync_event* event,
                                                        uint64_t value, uint64_t mask);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_wait_neq_yield(struct doca_sync_event* event,
                                                              uint64_t value, uint64_t mask);

/* ---- Sharing ---- */

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_get_dpa_handle(struct doca_sync_event* event,
                                                              struct doca_dpa* dpa,
                                                              doca_dpa_dev_sync_event_t* handle);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_export_to_remote_pci(struct doca_sync_event* event,
                                                                    struct doca_dev* dev,
                                                                    const uint8_t** descriptor,
                                                                    size_t* length);

/** The other side's event. It must be started like any other. */
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_create_from_export(struct doca_dev* dev,
                                                                  const uint8_t* descriptor,
                                                                  size_t length,
                                                                  struct doca_sync_event** event);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_export_to_remote_net(struct doca_sync_event* event,
                                                                    const uint8_t** descriptor,
                                                                    size_t* length);

/** A peer's event, for RDMA tasks and kernels. */
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_remote_net_create_from_export(
    struct doca_dev* dev, const uint8_t* descriptor, size_t length,
    struct doca_sync_event_remote_net** event);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_remote_net_destroy(struct doca_sync_event_remote_net* event);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_remote_net_get_dpa_handle(
    struct doca_sync_event_remote_net* event, struct doca_dpa* dpa,
    doca_dpa_dev_sync_event_remote_net_t* handle);

/* ---- GPUs. A remote_net event has no handle there ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_publisher_location_gpu(struct doca_sync_event* event, struct doca_gpu* gpu);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_add_subscriber_location_gpu(struct doca_sync_event* event, struct doca_gpu* gpu);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_get_gpu_handle(struct doca_sync_event* event,
                                                              struct doca_gpu* gpu,
                                                              doca_gpu_dev_sync_event_t** handle);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_remote_net_get_gpu_handle(
    struct doca_sync_event_remote_net* event, struct doca_gpu* gpu,
    doca_gpu_dev_sync_event_remote_net_t* handle);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_is_create_from_export_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_is_export_to_dpa_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_is_export_to_gpu_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_is_export_to_remote_net_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_is_export_to_remote_pci_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_remote_net_is_create_from_export_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_remote_net_is_export_to_dpa_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_remote_net_is_export_to_gpu_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_task_get_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_task_notify_add_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_task_notify_set_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_task_wait_eq_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_sync_event_cap_task_wait_neq_is_supported(const struct doca_devinfo* devinfo);

/* ---- The task that reads the value ---- */

typedef void (*doca_sync_event_task_get_completion_cb_t)(struct doca_sync_event_task_get* task,
                                                         union doca_data task_user_data,
                                                         union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_get_set_conf(
    struct doca_sync_event* event, doca_sync_event_task_get_completion_cb_t succeeded,
    doca_sync_event_task_get_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_get_alloc_init(
    struct doca_sync_event* event, uint64_t* value, union doca_data user_data,
    struct doca_sync_event_task_get** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sync_event_task_get_as_doca_task(
    struct doca_sync_event_task_get* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_get_set_ret_val_ptr(
    struct doca_sync_event_task_get* task, uint64_t* old_value);
DOCA_EXPERIMENTAL uint64_t* doca_sync_event_task_get_get_ret_val_ptr(
    const struct doca_sync_event_task_get* task);

/* ---- The task that sets the value ---- */

typedef void (*doca_sync_event_task_notify_set_completion_cb_t)(
    struct doca_sync_event_task_notify_set* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_notify_set_set_conf(
    struct doca_sync_event* event, doca_sync_event_task_notify_set_completion_cb_t succeeded,
    doca_sync_event_task_notify_set_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_notify_set_alloc_init(
    struct doca_sync_event* event, uint64_t value, union doca_data user_data,
    struct doca_sync_event_task_notify_set** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sync_event_task_notify_set_as_doca_task(
    struct doca_sync_event_task_notify_set* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_notify_set_set_set_val(
    struct doca_sync_event_task_notify_set* task, uint64_t operand);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_notify_set_get_set_val(const struct doca_sync_event_task_notify_set* task);

/* ---- The task that adds to the value ---- */

typedef void (*doca_sync_event_task_notify_add_completion_cb_t)(
    struct doca_sync_event_task_notify_add* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_notify_add_set_conf(
    struct doca_sync_event* event, doca_sync_event_task_notify_add_completion_cb_t succeeded,
    doca_sync_event_task_notify_add_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_notify_add_alloc_init(
    struct doca_sync_event* event, uint64_t value, uint64_t* before, union doca_data user_data,
    struct doca_sync_event_task_notify_add** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sync_event_task_notify_add_as_doca_task(
    struct doca_sync_event_task_notify_add* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_notify_add_set_inc_val(
    struct doca_sync_event_task_notify_add* task, uint64_t operand);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_notify_add_get_inc_val(const struct doca_sync_event_task_notify_add* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_notify_add_set_fetched_val_ptr(
    struct doca_sync_event_task_notify_add* task, uint64_t* old_value);
DOCA_EXPERIMENTAL uint64_t* doca_sync_event_task_notify_add_get_fetched_val_ptr(
    const struct doca_sync_event_task_notify_add* task);

/* ---- The task that waits for a value ---- */

typedef void (*doca_sync_event_task_wait_eq_completion_cb_t)(
    struct doca_sync_event_task_wait_eq* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_wait_eq_set_conf(
    struct doca_sync_event* event, doca_sync_event_task_wait_eq_completion_cb_t succeeded,
    doca_sync_event_task_wait_eq_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_wait_eq_alloc_init(
    struct doca_sync_event* event, uint64_t value, uint64_t mask, union doca_data user_data,
    struct doca_sync_event_task_wait_eq** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sync_event_task_wait_eq_as_doca_task(
    struct doca_sync_event_task_wait_eq* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_wait_eq_set_wait_val(
    struct doca_sync_event_task_wait_eq* task, uint64_t value);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_wait_eq_get_wait_val(const struct doca_sync_event_task_wait_eq* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_wait_eq_set_mask(
    struct doca_sync_event_task_wait_eq* task, uint64_t mask);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_wait_eq_get_mask(const struct doca_sync_event_task_wait_eq* task);

/* ---- The task that waits for any other value ---- */

typedef void (*doca_sync_event_task_wait_neq_completion_cb_t)(
    struct doca_sync_event_task_wait_neq* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_wait_neq_set_conf(
    struct doca_sync_event* event, doca_sync_event_task_wait_neq_completion_cb_t succeeded,
    doca_sync_event_task_wait_neq_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_sync_event_task_wait_neq_alloc_init(
    struct doca_sync_event* event, uint64_t value, uint64_t mask, union doca_data user_data,
    struct doca_sync_event_task_wait_neq** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sync_event_task_wait_neq_as_doca_task(
    struct doca_sync_event_task_wait_neq* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_wait_neq_set_wait_val(
    struct doca_sync_event_task_wait_neq* task, uint64_t value);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_wait_neq_get_wait_val(const struct doca_sync_event_task_wait_neq* task);
DOCA_EXPERIMENTAL void doca_sync_event_task_wait_neq_set_mask(
    struct doca_sync_event_task_wait_neq* task, uint64_t mask);
DOCA_EXPERIMENTAL uint64_t
doca_sync_event_task_wait_neq_get_mask(const struct doca_sync_event_task_wait_neq* task);

#ifdef __cplusplus
}
#endif

#endif
