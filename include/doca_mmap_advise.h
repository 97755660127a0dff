/* Advice to the card about memory. */
#ifndef SOFTDPU_DOCA_MMAP_ADVISE_H
#define SOFTDPU_DOCA_MMAP_ADVISE_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf;
struct doca_ctx;
struct doca_dev;
struct doca_devinfo;
struct doca_mmap_advise;
struct doca_mmap_advise_task_invalidate_cache;
struct doca_task;

typedef void (*doca_mmap_advise_task_invalidate_cache_completion_cb_t)(
    struct doca_mmap_advise_task_invalidate_cache* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_mmap_advise_create(struct doca_dev* dev,
                                                       struct doca_mmap_advise** advise);
DOCA_EXPERIMENTAL doca_error_t doca_mmap_advise_destroy(struct doca_mmap_advise* advise);
DOCA_EXPERIMENTAL struct doca_ctx* doca_mmap_advise_as_ctx(struct doca_mmap_advise* advise);

/* ---- Dropping a buffer from the processor's cache ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_mmap_advise_cap_task_cache_invalidate_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_mmap_advise_task_cache_invalidate_get_max_buf_size(
    const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_mmap_advise_task_invalidate_cache_set_conf(
    struct doca_mmap_advise* advise,
    doca_mmap_advise_task_invalidate_cache_completion_cb_t succeeded,
    doca_mmap_advise_task_invalidate_cache_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_mmap_advise_task_invalidate_cache_alloc_init(
    struct doca_mmap_advise* advise, struct doca_buf* buf, union doca_data user_data,
    struct doca_mmap_advise_task_invalidate_cache** task);
DOCA_EXPERIMENTAL struct doca_task* doca_mmap_advise_task_invalidate_cache_as_doca_task(
    struct doca_mmap_advise_task_invalidate_cache* task);
DOCA_EXPERIMENTAL void doca_mmap_advise_task_invalidate_cache_set_buf(
    struct doca_mmap_advise_task_invalidate_cache* task, struct doca_buf* buf);
DOCA_EXPERIMENTAL struct doca_buf* doca_mmap_advise_task_invalidate_cache_get_buf(
    const struct doca_mmap_advise_task_invalidate_cache* task);

#ifdef __cplusplus
}
#endif

#endif
