/* The DPA from the host: contexts, memory, kernels, threads and completions. */
#ifndef SOFTDPU_DOCA_DPA_H
#define SOFTDPU_DOCA_DPA_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_sync_event.h>
#include <softdpu/dpa_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dpa;
struct doca_dpa_app;
struct doca_dpa_async_ops;
struct doca_dpa_completion;
struct doca_dpa_eu_affinity;
struct doca_dpa_hash_table;
struct doca_dpa_notification_completion;
struct doca_dpa_tg;
struct doca_dpa_thread;

/** The user data of async operations has this many bits. */
#define DOCA_DPA_COMPLETION_LOG_MAX_USER_DATA 24

/** Declare a kernel on the host with this type. The symbol only names it, and cannot be called. */
typedef void doca_dpa_func_t(void);

/* ---- The context ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_cap_is_supported(const struct doca_devinfo* devinfo);

/** On a port. Sub-functions take an extension. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_create(struct doca_dev* dev, struct doca_dpa** dpa);

/** The extension comes back started, and shares the code and the heap. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_device_extend(struct doca_dpa* dpa, struct doca_dev* dev,
                                                      struct doca_dpa** extension);

/** Needs no stop. A kernel that will not end is ended. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_destroy(struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_set_app(struct doca_dpa* dpa, struct doca_dpa_app* app);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_app(struct doca_dpa* dpa, struct doca_dpa_app** app);

/** `length` goes in as the room in `name`. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_app_get_name(struct doca_dpa_app* app, char* name,
                                                     uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_start(struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_stop(struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_dpa_handle(struct doca_dpa* dpa,
                                                       doca_dpa_dev_t* handle);

/** BAD_STATE, for good, once a kernel has faulted. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_peek_at_last_error(const struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_uar_id(const struct doca_dpa* dpa, uint32_t* id);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_core_num(struct doca_dpa* dpa, unsigned int* count);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_num_eus_per_core(struct doca_dpa* dpa,
                                                             unsigned int* count);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_total_num_eus_available(struct doca_dpa* dpa,
                                                                    unsigned int* count);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_max_threads_per_kernel(const struct doca_dpa* dpa,
                                                                   unsigned int* count);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_kernel_max_run_time(const struct doca_dpa* dpa,
                                                                unsigned long long* seconds);

/* ---- Device logs and traces, which go to stdout unless a file is set before the start ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_set_log_level(struct doca_dpa* dpa,
                                                      doca_dpa_dev_log_level_t level);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_get_log_level(struct doca_dpa* dpa,
                                                      doca_dpa_dev_log_level_t* level);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_log_file_set_path(struct doca_dpa* dpa, const char* path);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_log_file_get_path(struct doca_dpa* dpa, char* path,
                                                          uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_trace_file_set_path(struct doca_dpa* dpa, const char* path);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_trace_file_get_path(struct doca_dpa* dpa, char* path,
                                                            uint32_t* length);

/* ---- The heap. Copies block ---- */

/** The block is not zeroed. On failure `address` is 0. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_mem_alloc(struct doca_dpa* dpa, size_t size,
                                                  doca_dpa_dev_uintptr_t* address);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_mem_free(struct doca_dpa* dpa,
                                                 doca_dpa_dev_uintptr_t address);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_memset(struct doca_dpa* dpa, doca_dpa_dev_uintptr_t address,
                                               int value, size_t size);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_h2d_memcpy(struct doca_dpa* dpa, doca_dpa_dev_uintptr_t to,
                                                   void* from, size_t size);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_d2h_memcpy(struct doca_dpa* dpa, void* to,
                                                   doca_dpa_dev_uintptr_t from, size_t size);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_h2d_buf_memcpy(struct doca_dpa* dpa,
                                                       doca_dpa_dev_uintptr_t to,
                                                       struct doca_buf* from, size_t size);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_d2h_buf_memcpy(struct doca_dpa* dpa, struct doca_buf* to,
                                                       doca_dpa_dev_uintptr_t from, size_t size);

/* ---- Running kernels. The trailing arguments must have the types of the kernel's parameters ----
 */

/** Runs a __dpa_rpc__ function and waits for its result. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_rpc(struct doca_dpa* dpa, doca_dpa_func_t* function,
                                            uint64_t* result, ...);

/** Returns at once. The kernel starts when `wait_event` is at least `threshold`; when its last
 * thread ends, `done_event` is updated. Both events are optional. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_kernel_launch_update_set(
    struct doca_dpa* dpa, struct doca_sync_event* wait_event, uint64_t threshold,
    struct doca_sync_event* done_event, uint64_t value, unsigned int threads,
    doca_dpa_func_t* function, ...);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_kernel_launch_update_add(
    struct doca_dpa* dpa, struct doca_sync_event* wait_event, uint64_t threshold,
    struct doca_sync_event* done_event, uint64_t value, unsigned int threads,
    doca_dpa_func_t* function, ...);

/* ---- Threads: configure, start, attach completions, run ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_create(struct doca_dpa* dpa,
                                                      struct doca_dpa_thread** thread);

/** Waits for the activation in progress. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_destroy(struct doca_dpa_thread* thread);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_set_func_arg(struct doca_dpa_thread* thread,
                                                            doca_dpa_func_t* function,
                                                            uint64_t argument);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_get_func_arg(struct doca_dpa_thread* thread,
                                                            doca_dpa_func_t** function,
                                                            uint64_t* argument);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_set_local_storage(struct doca_dpa_thread* thread,
                                                                 doca_dpa_dev_uintptr_t address);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_get_local_storage(struct doca_dpa_thread* thread,
                                                                 doca_dpa_dev_uintptr_t* address);

/** The affinity is copied. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_set_affinity(
    struct doca_dpa_thread* thread, const struct doca_dpa_eu_affinity* affinity);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_get_affinity(
    struct doca_dpa_thread* thread, const struct doca_dpa_eu_affinity** affinity);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_get_id(struct doca_dpa_thread* thread, uint32_t* id);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_start(struct doca_dpa_thread* thread);

/** Lets completions and notifications activate it. It does not enter the kernel. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_run(struct doca_dpa_thread* thread);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_stop(struct doca_dpa_thread* thread);

/* ---- Affinity ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_eu_affinity_create(struct doca_dpa* dpa,
                                                           struct doca_dpa_eu_affinity** affinity);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_eu_affinity_destroy(struct doca_dpa_eu_affinity* affinity);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_eu_affinity_set(struct doca_dpa_eu_affinity* affinity,
                                                        unsigned int unit);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_eu_affinity_get(struct doca_dpa_eu_affinity* affinity,
                                                        unsigned int* unit);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_eu_affinity_clear(struct doca_dpa_eu_affinity* affinity);

/* ---- Thread groups ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_create(struct doca_dpa* dpa, unsigned int size,
                                                            struct doca_dpa_tg** group);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_destroy(struct doca_dpa_tg* group);

/** Before the thread is started. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_set_thread(struct doca_dpa_tg* group,
                                                                struct doca_dpa_thread* thread,
                                                                unsigned int rank);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_get_num_threads(struct doca_dpa_tg* group,
                                                                     unsigned int* size);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_start(struct doca_dpa_tg* group);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_thread_group_stop(struct doca_dpa_tg* group);

/* ---- Completion contexts ---- */

/** The size is rounded up to a power of two. Overflowing it is fatal. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_create(struct doca_dpa* dpa, unsigned int size,
                                                          struct doca_dpa_completion** completion);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_destroy(struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_set_thread(
    struct doca_dpa_completion* completion, struct doca_dpa_thread* thread);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_get_thread(
    struct doca_dpa_completion* completion, struct doca_dpa_thread** thread);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_completion_get_queue_size(struct doca_dpa_completion* completion, unsigned int* size);

/** It starts armed. */
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_start(struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_stop(struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_completion_get_dpa_handle(
    struct doca_dpa_completion* completion, doca_dpa_dev_completion_t* handle);

/* ---- Notification completions, through which a kernel activates a thread ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_dpa_notification_completion_create(struct doca_dpa* dpa, struct doca_dpa_thread* thread,
                                        struct doca_dpa_notification_completion** completion);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_notification_completion_destroy(struct doca_dpa_notification_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_notification_completion_get_thread(
    struct doca_dpa_notification_completion* completion, struct doca_dpa_thread** thread);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_notification_completion_start(struct doca_dpa_notification_completion* completion);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_notification_completion_stop(struct doca_dpa_notification_completion* completion);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_notification_completion_get_dpa_handle(struct doca_dpa_notification_completion* completion,
                                                doca_dpa_dev_notification_completion_t* handle);

/* ---- Async operations: a thread's copies and event waits ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_create(struct doca_dpa* dpa, unsigned int size,
                                                         uint64_t user_data,
                                                         struct doca_dpa_async_ops** operations);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_destroy(struct doca_dpa_async_ops* operations);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_attach(struct doca_dpa_async_ops* operations,
                                                         struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_async_ops_get_queue_size(struct doca_dpa_async_ops* operations, unsigned int* size);
DOCA_EXPERIMENTAL doca_error_t
doca_dpa_async_ops_get_user_data(struct doca_dpa_async_ops* operations, uint64_t* user_data);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_start(struct doca_dpa_async_ops* operations);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_stop(struct doca_dpa_async_ops* operations);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_async_ops_get_dpa_handle(
    struct doca_dpa_async_ops* operations, doca_dpa_dev_async_ops_t* handle);

/* ---- Hash tables ---- */

DOCA_EXPERIMENTAL doca_error_t doca_dpa_hash_table_create(struct doca_dpa* dpa, unsigned int size,
                                                          struct doca_dpa_hash_table** table);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_hash_table_destroy(struct doca_dpa_hash_table* table);
DOCA_EXPERIMENTAL doca_error_t doca_dpa_hash_table_get_dpa_handle(
    struct doca_dpa_hash_table* table, doca_dpa_dev_hash_table_t* handle);

#ifdef __cplusplus
}
#endif

#endif
