/* For kernels: sync events. */
#ifndef SOFTDPU_DOCA_DPA_DEV_SYNC_EVENT_H
#define SOFTDPU_DOCA_DPA_DEV_SYNC_EVENT_H

#include <doca_dpa_dev.h>

#ifdef __cplusplus
extern "C" {
#endif

DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_get(doca_dpa_dev_sync_event_t event, uint64_t* value);
DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_update_set(doca_dpa_dev_sync_event_t event,
                                                         uint64_t value);
DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_update_add(doca_dpa_dev_sync_event_t event,
                                                         uint64_t value);

/** Blocks until the masked value is greater than `value`. */
DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_wait_gt(doca_dpa_dev_sync_event_t event,
                                                      uint64_t value, uint64_t mask);

/** These return at once, and end in an element. Here `value` is at most 254. */
DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_post_wait_gt(doca_dpa_dev_async_ops_t operations,
                                                           doca_dpa_dev_sync_event_t event,
                                                           uint64_t value);
DOCA_DPA_DEV_API void doca_dpa_dev_sync_event_post_wait_ne(doca_dpa_dev_async_ops_t operations,
                                                           doca_dpa_dev_sync_event_t event,
                                                           uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
