/* Buffers. A task reads a source's data section, and appends after a destination's. */
#ifndef SOFTDPU_DOCA_BUF_H
#define SOFTDPU_DOCA_BUF_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf;

/** Only a list's head is counted. `before` may be null. */
DOCA_STABLE doca_error_t doca_buf_inc_refcount(struct doca_buf* buf, uint16_t* before);

/** At 0 the buffer, and the list that it heads, is released. */
DOCA_STABLE doca_error_t doca_buf_dec_refcount(struct doca_buf* buf, uint16_t* before);
DOCA_STABLE doca_error_t doca_buf_get_refcount(const struct doca_buf* buf, uint16_t* count);

/** The whole buffer. */
DOCA_STABLE doca_error_t doca_buf_get_head(const struct doca_buf* buf, void** head);
DOCA_STABLE doca_error_t doca_buf_get_len(const struct doca_buf* buf, size_t* length);

/** Its data section, which the setters do not check. */
DOCA_STABLE doca_error_t doca_buf_get_data(const struct doca_buf* buf, void** data);
DOCA_STABLE doca_error_t doca_buf_get_data_len(const struct doca_buf* buf, size_t* length);
DOCA_STABLE doca_error_t doca_buf_set_data(struct doca_buf* buf, void* data, size_t length);
DOCA_STABLE doca_error_t doca_buf_set_data_len(struct doca_buf* buf, size_t length);
DOCA_STABLE doca_error_t doca_buf_reset_data_len(struct doca_buf* buf);

/* ---- Lists ---- */

/** Both are heads, and `appended` has one reference. */
DOCA_STABLE doca_error_t doca_buf_chain_list(struct doca_buf* list, struct doca_buf* appended);
DOCA_EXPERIMENTAL doca_error_t doca_buf_chain_list_tail(struct doca_buf* list,
                                                        struct doca_buf* tail,
                                                        struct doca_buf* appended);

/** `rest` becomes the head of its own list. */
DOCA_STABLE doca_error_t doca_buf_unchain_list(struct doca_buf* list, struct doca_buf* rest);

/** Gives null after the last. */
DOCA_STABLE doca_error_t doca_buf_get_next_in_list(struct doca_buf* buf, struct doca_buf** next);
DOCA_STABLE doca_error_t doca_buf_get_last_in_list(struct doca_buf* buf, struct doca_buf** last);
DOCA_STABLE doca_error_t doca_buf_get_list_len(const struct doca_buf* list, uint32_t* length);
DOCA_STABLE doca_error_t doca_buf_is_first_in_list(const struct doca_buf* buf, uint8_t* first);
DOCA_STABLE doca_error_t doca_buf_is_last_in_list(const struct doca_buf* buf, uint8_t* last);
DOCA_STABLE doca_error_t doca_buf_is_in_list(const struct doca_buf* buf, uint8_t* in_list);

#ifdef __cplusplus
}
#endif

#endif
