/* Pools: equal slices of one mmap, handed out as buffers. */
#ifndef SOFTDPU_DOCA_BUF_POOL_H
#define SOFTDPU_DOCA_BUF_POOL_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf_pool;
struct doca_mmap;

DOCA_STABLE doca_error_t doca_buf_pool_create(size_t count, size_t element_size,
                                              const struct doca_mmap* mmap,
                                              struct doca_buf_pool** pool);

/** IN_USE while buffers are out. */
DOCA_STABLE doca_error_t doca_buf_pool_destroy(struct doca_buf_pool* pool);

/** The mmap must be started. */
DOCA_STABLE doca_error_t doca_buf_pool_start(struct doca_buf_pool* pool);
DOCA_STABLE doca_error_t doca_buf_pool_stop(struct doca_buf_pool* pool);

/** Gives a buffer with no data, or EMPTY. */
DOCA_STABLE doca_error_t doca_buf_pool_buf_alloc(struct doca_buf_pool* pool, struct doca_buf** buf);
DOCA_STABLE doca_error_t doca_buf_pool_set_element_alignment(struct doca_buf_pool* pool,
                                                             size_t alignment);
DOCA_STABLE doca_error_t doca_buf_pool_get_element_alignment(const struct doca_buf_pool* pool,
                                                             size_t* alignment);
DOCA_STABLE doca_error_t doca_buf_pool_get_num_elements(const struct doca_buf_pool* pool,
                                                        uint32_t* count);
DOCA_STABLE doca_error_t doca_buf_pool_get_num_free_elements(const struct doca_buf_pool* pool,
                                                             uint32_t* count);
DOCA_STABLE doca_error_t doca_buf_pool_set_user_data(struct doca_buf_pool* pool,
                                                     union doca_data user_data);
DOCA_STABLE doca_error_t doca_buf_pool_get_user_data(const struct doca_buf_pool* pool,
                                                     union doca_data* user_data);

#ifdef __cplusplus
}
#endif

#endif
