/* For kernels: threads, completions, logs and hash tables. A wrong call makes the context fatal. */
#ifndef SOFTDPU_DOCA_DPA_DEV_H
#define SOFTDPU_DOCA_DPA_DEV_H

#include <stddef.h>
#include <stdint.h>

#include <softdpu/dpa_types.h>
#include <softdpu/release.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef DOCA_DPA_DEVICE
#define DOCA_DPA_DEVICE
#endif

#define DOCA_DPA_DEV_API __attribute__((visibility("default")))

#ifndef __forceinline
#define __forceinline static inline __attribute__((always_inline))
#endif

typedef uint64_t doca_dpa_dev_completion_element_t;

typedef enum {
    DOCA_DPA_DEV_COMP_SEND = 0,
    DOCA_DPA_DEV_COMP_RECV_RDMA_WRITE_IMM = 1,
    DOCA_DPA_DEV_COMP_RECV_SEND = 2,
    DOCA_DPA_DEV_COMP_RECV_SEND_IMM = 3,
    DOCA_DPA_DEV_COMP_SEND_ERR = 13,
    DOCA_DPA_DEV_COMP_RECV_ERR = 14
} doca_dpa_dev_completion_type_t;

enum doca_dpa_dev_submit_flag {
    DOCA_DPA_DEV_SUBMIT_FLAG_NONE = 0,
    DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH = 1,           /**< Start this post, and those held before it. */
    DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS = 2 /**< No completion element if it succeeds. */
};

/* ---- The running kernel ---- */

DOCA_DPA_DEV_API unsigned int doca_dpa_dev_thread_rank(void);
DOCA_DPA_DEV_API unsigned int doca_dpa_dev_num_threads(void);

/** Selects a context or one of its extensions. */
DOCA_DPA_DEV_API void doca_dpa_dev_device_set(doca_dpa_dev_t dpa);

/** Lets other kernels run. */
DOCA_DPA_DEV_API void doca_dpa_dev_yield(void);

/* ---- Threads ---- */

/** Ends this activation, as returning does. It does not return. */
DOCA_DPA_DEV_API void doca_dpa_dev_thread_reschedule(void);

/** Ends this activation and allows no other. It does not return. */
DOCA_DPA_DEV_API void doca_dpa_dev_thread_finish(void);
DOCA_DPA_DEV_API doca_dpa_dev_uintptr_t doca_dpa_dev_thread_get_local_storage(void);

/** Activates a thread; if it is running, once more afterwards. */
DOCA_DPA_DEV_API void doca_dpa_dev_thread_notify(doca_dpa_dev_notification_completion_t completion);

/* ---- Completions ---- */

/** Returns 1 and the next element, which is valid until it is acknowledged, or 0. */
DOCA_DPA_DEV_API int doca_dpa_dev_get_completion(doca_dpa_dev_completion_t completion,
                                                 doca_dpa_dev_completion_element_t* element);

/** Frees the oldest elements that have been read. */
DOCA_DPA_DEV_API void doca_dpa_dev_completion_ack(doca_dpa_dev_completion_t completion,
                                                  uint64_t count);

/** Arms it for one activation, which comes at once if an element is unread. */
DOCA_DPA_DEV_API void doca_dpa_dev_completion_request_notification(
    doca_dpa_dev_completion_t completion);
DOCA_DPA_DEV_API doca_dpa_dev_completion_type_t
doca_dpa_dev_get_completion_type(doca_dpa_dev_completion_element_t element);
DOCA_DPA_DEV_API uint32_t
doca_dpa_dev_get_completion_immediate(doca_dpa_dev_completion_element_t element);

/** The connection id for RDMA, and the user data for async operations. */
DOCA_DPA_DEV_API uint32_t
doca_dpa_dev_get_completion_user_data(doca_dpa_dev_completion_element_t element);

#if SOFTDPU_DECLARE_SINCE(304)
/** Ends this activation, and begins another at once. It does not return. */
DOCA_DPA_DEV_API void doca_dpa_dev_thread_retrigger(void);
#endif

#if SOFTDPU_DECLARE_SINCE(303)
/** Nanoseconds of the time of day for a queue of DOCA Verbs, and 0 for others. */
DOCA_DPA_DEV_API uint64_t
doca_dpa_dev_completion_element_get_timestamp(doca_dpa_dev_completion_element_t element);
DOCA_DPA_DEV_API uint32_t
doca_dpa_dev_completion_element_get_received_bytes(doca_dpa_dev_completion_element_t element);
/** How many requests were posted to the element's queue before this one. */
DOCA_DPA_DEV_API uint32_t
doca_dpa_dev_completion_element_get_wqe_counter(doca_dpa_dev_completion_element_t element);
#endif

/* ---- Hash tables ---- */

DOCA_DPA_DEV_API void doca_dpa_dev_hash_table_add(doca_dpa_dev_hash_table_t table, uint32_t key,
                                                  uint64_t value);
DOCA_DPA_DEV_API void doca_dpa_dev_hash_table_remove(doca_dpa_dev_hash_table_t table, uint32_t key);

/** Returns 1 if the key is there. */
DOCA_DPA_DEV_API int doca_dpa_dev_hash_table_find(doca_dpa_dev_hash_table_t table, uint32_t key,
                                                  uint64_t* value);

/* ---- Logs and traces ---- */

DOCA_DPA_DEV_API void doca_dpa_dev_trace(uint64_t first, uint64_t second, uint64_t third,
                                         uint64_t fourth, uint64_t fifth);

/** Traces are written as they come, so none is ever waiting. */
DOCA_DPA_DEV_API void doca_dpa_dev_trace_flush(void);

/** As printf; the format brings its own newline. */
DOCA_DPA_DEV_API void doca_dpa_dev_log(doca_dpa_dev_log_level_t level, const char* format, ...);

#define DOCA_DPA_DEV_LOG_ERR(...) doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_ERROR, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_WARN(...) doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_WARNING, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_INFO(...) doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_INFO, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_DBG(...) doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_DEBUG, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
