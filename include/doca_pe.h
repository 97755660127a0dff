/* The progress engine, tasks and batches. Callbacks run only inside doca_pe_progress. */
#ifndef SOFTDPU_DOCA_PE_H
#define SOFTDPU_DOCA_PE_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_ctx;
struct doca_pe;
struct doca_task;
struct doca_task_batch;

enum doca_pe_event_mode {
    DOCA_PE_EVENT_MODE_PROGRESS_SELECTIVE, /**< The program clears each notification. */
    DOCA_PE_EVENT_MODE_PROGRESS_ALL        /**< Requesting a notification clears the last. */
};

enum doca_task_submit_flag {
    DOCA_TASK_SUBMIT_FLAG_NONE = 0,
    DOCA_TASK_SUBMIT_FLAG_FLUSH = 1,           /**< Start this task, and those held before it. */
    DOCA_TASK_SUBMIT_FLAG_OPTIMIZE_REPORTS = 2 /**< Its callback may wait for a later task. */
};

enum doca_task_batch_max_tasks_number {
    DOCA_TASK_BATCH_MAX_TASKS_NUMBER_16,
    DOCA_TASK_BATCH_MAX_TASKS_NUMBER_32,
    DOCA_TASK_BATCH_MAX_TASKS_NUMBER_64,
    DOCA_TASK_BATCH_MAX_TASKS_NUMBER_128
};

enum doca_event_batch_events_number {
    DOCA_EVENT_BATCH_EVENTS_NUMBER_1,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_2,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_4,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_8,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_16,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_32,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_64,
    DOCA_EVENT_BATCH_EVENTS_NUMBER_128
};

typedef void (*doca_task_completion_cb_t)(struct doca_task* task, union doca_data task_user_data,
                                          union doca_data ctx_user_data);

DOCA_STABLE doca_error_t doca_pe_create(struct doca_pe** pe);

/** IN_USE until its contexts are destroyed. */
DOCA_STABLE doca_error_t doca_pe_destroy(struct doca_pe* pe);
DOCA_STABLE doca_error_t doca_pe_connect_ctx(struct doca_pe* pe, struct doca_ctx* ctx);

/** Runs at most one callback. Returns 1 if it ran one or changed a state. */
DOCA_STABLE uint8_t doca_pe_progress(struct doca_pe* pe);
DOCA_STABLE doca_error_t doca_pe_get_num_inflight_tasks(const struct doca_pe* pe, size_t* count);

/* ---- Sleeping until there is work ---- */

/** A descriptor for poll or epoll, which the engine owns. */
DOCA_STABLE doca_error_t doca_pe_get_notification_handle(const struct doca_pe* pe,
                                                         doca_notification_handle_t* handle);

/** Makes the handle readable once: at the next completion, or now if one waits. */
DOCA_STABLE doca_error_t doca_pe_request_notification(struct doca_pe* pe);
DOCA_STABLE doca_error_t doca_pe_clear_notification(struct doca_pe* pe,
                                                    doca_notification_handle_t handle);
DOCA_EXPERIMENTAL doca_error_t doca_pe_set_event_mode(struct doca_pe* pe,
                                                      enum doca_pe_event_mode mode);

/** For Windows; not supported. */
DOCA_EXPERIMENTAL doca_error_t doca_pe_set_notification_handle(struct doca_pe* pe,
                                                               doca_notification_handle_t handle);

/* ---- Tasks ---- */

/** Flushes. A task that is wrong is accepted, and fails later. */
DOCA_STABLE doca_error_t doca_task_submit(struct doca_task* task);
DOCA_EXPERIMENTAL doca_error_t doca_task_submit_ex(struct doca_task* task, uint32_t flags);

/** Refuses a task that is wrong. */
DOCA_STABLE doca_error_t doca_task_try_submit(struct doca_task* task);
DOCA_STABLE void doca_task_free(struct doca_task* task);
DOCA_STABLE doca_error_t doca_task_get_status(const struct doca_task* task);
DOCA_STABLE struct doca_ctx* doca_task_get_ctx(const struct doca_task* task);
DOCA_STABLE void doca_task_set_user_data(struct doca_task* task, union doca_data user_data);
DOCA_STABLE union doca_data doca_task_get_user_data(const struct doca_task* task);

/* ---- Batches, from the libraries that offer them ---- */

DOCA_EXPERIMENTAL doca_error_t doca_task_batch_submit(struct doca_task_batch* batch);
DOCA_EXPERIMENTAL doca_error_t doca_task_batch_try_submit(struct doca_task_batch* batch);
DOCA_EXPERIMENTAL void doca_task_batch_free(struct doca_task_batch* batch);
DOCA_EXPERIMENTAL doca_error_t doca_task_batch_get_status(const struct doca_task_batch* batch);
DOCA_EXPERIMENTAL uint16_t doca_task_batch_get_tasks_num(struct doca_task_batch* batch);
DOCA_EXPERIMENTAL struct doca_ctx* doca_task_batch_get_ctx(const struct doca_task_batch* batch);
DOCA_EXPERIMENTAL union doca_data doca_task_batch_get_ctx_user_data(
    const struct doca_task_batch* batch);
DOCA_EXPERIMENTAL void doca_task_batch_set_user_data(struct doca_task_batch* batch,
                                                     union doca_data user_data);
DOCA_EXPERIMENTAL union doca_data doca_task_batch_get_user_data(
    const struct doca_task_batch* batch);

#ifdef __cplusplus
}
#endif

#endif
