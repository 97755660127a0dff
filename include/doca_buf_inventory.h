/* Inventories: buffers that can point anywhere in any mmap. */
#ifndef SOFTDPU_DOCA_BUF_INVENTORY_H
#define SOFTDPU_DOCA_BUF_INVENTORY_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf_inventory;
struct doca_mmap;

DOCA_STABLE doca_error_t doca_buf_inventory_create(size_t count,
                                                   struct doca_buf_inventory** inventory);

/** IN_USE while buffers are out. */
DOCA_STABLE doca_error_t doca_buf_inventory_destroy(struct doca_buf_inventory* inventory);
DOCA_STABLE doca_error_t doca_buf_inventory_start(struct doca_buf_inventory* inventory);
DOCA_STABLE doca_error_t doca_buf_inventory_stop(struct doca_buf_inventory* inventory);
DOCA_EXPERIMENTAL doca_error_t doca_buf_inventory_expand(struct doca_buf_inventory* inventory,
                                                         uint32_t count);

/** NO_MEMORY when the inventory is empty. */
DOCA_STABLE doca_error_t doca_buf_inventory_buf_get_by_args(struct doca_buf_inventory* inventory,
                                                            struct doca_mmap* mmap, void* address,
                                                            size_t length, void* data,
                                                            size_t data_length,
                                                            struct doca_buf** buf);

/** A buffer with no data yet: a destination. */
DOCA_STABLE doca_error_t doca_buf_inventory_buf_get_by_addr(struct doca_buf_inventory* inventory,
                                                            struct doca_mmap* mmap, void* address,
                                                            size_t length, struct doca_buf** buf);

/** A buffer that is all data: a source. */
DOCA_STABLE doca_error_t doca_buf_inventory_buf_get_by_data(struct doca_buf_inventory* inventory,
                                                            struct doca_mmap* mmap, void* data,
                                                            size_t length, struct doca_buf** buf);

/** New buffers for the same memory, for a whole list. */
DOCA_STABLE doca_error_t doca_buf_inventory_buf_dup(struct doca_buf_inventory* inventory,
                                                    const struct doca_buf* source,
                                                    struct doca_buf** copy);
DOCA_STABLE doca_error_t
doca_buf_inventory_get_num_elements(const struct doca_buf_inventory* inventory, uint32_t* count);
DOCA_STABLE doca_error_t doca_buf_inventory_get_num_free_elements(
    const struct doca_buf_inventory* inventory, uint32_t* count);
DOCA_STABLE doca_error_t doca_buf_inventory_set_user_data(struct doca_buf_inventory* inventory,
                                                          union doca_data user_data);
DOCA_STABLE doca_error_t doca_buf_inventory_get_user_data(
    const struct doca_buf_inventory* inventory, union doca_data* user_data);

#if SOFTDPU_DECLARE_SINCE(302)
/** These point a buffer at another range of its mmap, as if it had been got afresh. */
DOCA_EXPERIMENTAL doca_error_t doca_buf_inventory_buf_reuse_by_args(struct doca_buf* buf,
                                                                    void* address, size_t length,
                                                                    void* data, size_t data_length);
DOCA_EXPERIMENTAL doca_error_t doca_buf_inventory_buf_reuse_by_addr(struct doca_buf* buf,
                                                                    void* address, size_t length);
DOCA_EXPERIMENTAL doca_error_t doca_buf_inventory_buf_reuse_by_data(struct doca_buf* buf,
                                                                    void* data, size_t length);
#endif

#ifdef __cplusplus
}
#endif

#endif
