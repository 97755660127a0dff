/* Reed-Solomon erasure codes. A buffer holds blocks of one size, a multiple of 64 bytes. */
#ifndef SOFTDPU_DOCA_ERASURE_CODING_H
#define SOFTDPU_DOCA_ERASURE_CODING_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_pe.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_ec;
struct doca_ec_matrix;
struct doca_ec_task_galois_mul;
struct doca_ec_task_create;
struct doca_ec_task_update;
struct doca_ec_task_recover;

enum doca_ec_matrix_type {
    DOCA_EC_MATRIX_TYPE_CAUCHY = 1,
    DOCA_EC_MATRIX_TYPE_VANDERMONDE = 2,
};

DOCA_EXPERIMENTAL doca_error_t doca_ec_create(struct doca_dev* dev, struct doca_ec** ec);
DOCA_EXPERIMENTAL doca_error_t doca_ec_destroy(struct doca_ec* ec);
DOCA_EXPERIMENTAL struct doca_ctx* doca_ec_as_ctx(struct doca_ec* ec);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_ec_cap_task_galois_mul_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_ec_cap_task_create_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_ec_cap_task_update_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_ec_cap_task_recover_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_ec_cap_get_max_block_size(const struct doca_devinfo* devinfo,
                                                              uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_ec_cap_get_max_buf_list_len(const struct doca_devinfo* devinfo,
                                                                uint32_t* length);

/* ---- Matrices. Indices ascend, and redundancy blocks are numbered after the data blocks ---- */

DOCA_EXPERIMENTAL doca_error_t doca_ec_matrix_create(struct doca_ec* ec,
                                                     enum doca_ec_matrix_type type,
                                                     size_t data_blocks, size_t redundancy_blocks,
                                                     struct doca_ec_matrix** matrix);
/** Data block d counts towards redundancy block r with `values[d * redundancy_blocks + r]`. */
DOCA_EXPERIMENTAL doca_error_t doca_ec_matrix_create_from_raw(struct doca_ec* ec, uint8_t* values,
                                                              size_t data_blocks,
                                                              size_t redundancy_blocks,
                                                              struct doca_ec_matrix** matrix);
DOCA_EXPERIMENTAL doca_error_t doca_ec_matrix_create_update(struct doca_ec* ec,
                                                            const struct doca_ec_matrix* coding,
                                                            uint32_t* changed, size_t count,
                                                            struct doca_ec_matrix** matrix);
DOCA_EXPERIMENTAL doca_error_t doca_ec_matrix_create_recover(struct doca_ec* ec,
                                                             const struct doca_ec_matrix* coding,
                                                             uint32_t* missing, size_t count,
                                                             struct doca_ec_matrix** matrix);
DOCA_EXPERIMENTAL doca_error_t doca_ec_matrix_destroy(struct doca_ec_matrix* matrix);

/* ---- Blocks times any matrix ---- */

typedef void (*doca_ec_task_galois_mul_completion_cb_t)(struct doca_ec_task_galois_mul* task,
                                                        union doca_data task_user_data,
                                                        union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_ec_task_galois_mul_set_conf(
    struct doca_ec* ec, doca_ec_task_galois_mul_completion_cb_t succeeded,
    doca_ec_task_galois_mul_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_ec_task_galois_mul_allocate_init(
    struct doca_ec* ec, const struct doca_ec_matrix* matrix, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_ec_task_galois_mul** task);
DOCA_EXPERIMENTAL struct doca_task* doca_ec_task_galois_mul_as_task(
    struct doca_ec_task_galois_mul* task);
DOCA_EXPERIMENTAL void doca_ec_task_galois_mul_set_src_buf(struct doca_ec_task_galois_mul* task,
                                                           const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_ec_task_galois_mul_get_src_buf(
    const struct doca_ec_task_galois_mul* task);
DOCA_EXPERIMENTAL void doca_ec_task_galois_mul_set_dst_buf(struct doca_ec_task_galois_mul* task,
                                                           struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_ec_task_galois_mul_get_dst_buf(
    const struct doca_ec_task_galois_mul* task);
DOCA_EXPERIMENTAL void doca_ec_task_galois_mul_set_coding_matrix(
    struct doca_ec_task_galois_mul* task, const struct doca_ec_matrix* matrix);
DOCA_EXPERIMENTAL const struct doca_ec_matrix* doca_ec_task_galois_mul_get_coding_matrix(
    const struct doca_ec_task_galois_mul* task);

/* ---- Data blocks give redundancy blocks ---- */

typedef void (*doca_ec_task_create_completion_cb_t)(struct doca_ec_task_create* task,
                                                    union doca_data task_user_data,
                                                    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_ec_task_create_set_conf(struct doca_ec* ec, doca_ec_task_create_completion_cb_t succeeded,
                             doca_ec_task_create_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_ec_task_create_allocate_init(
    struct doca_ec* ec, const struct doca_ec_matrix* matrix, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_ec_task_create** task);
DOCA_EXPERIMENTAL struct doca_task* doca_ec_task_create_as_task(struct doca_ec_task_create* task);
DOCA_EXPERIMENTAL void doca_ec_task_create_set_original_data_blocks(
    struct doca_ec_task_create* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_ec_task_create_get_original_data_blocks(
    const struct doca_ec_task_create* task);
DOCA_EXPERIMENTAL void doca_ec_task_create_set_rdnc_blocks(struct doca_ec_task_create* task,
                                                           struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_ec_task_create_get_rdnc_blocks(
    const struct doca_ec_task_create* task);
DOCA_EXPERIMENTAL void doca_ec_task_create_set_coding_matrix(struct doca_ec_task_create* task,
                                                             const struct doca_ec_matrix* matrix);
DOCA_EXPERIMENTAL const struct doca_ec_matrix* doca_ec_task_create_get_coding_matrix(
    const struct doca_ec_task_create* task);

/* ---- Each changed block, old and new, and then the old redundancy, give the new redundancy ----
 */

typedef void (*doca_ec_task_update_completion_cb_t)(struct doca_ec_task_update* task,
                                                    union doca_data task_user_data,
                                                    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_ec_task_update_set_conf(struct doca_ec* ec, doca_ec_task_update_completion_cb_t succeeded,
                             doca_ec_task_update_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_ec_task_update_allocate_init(
    struct doca_ec* ec, const struct doca_ec_matrix* matrix, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_ec_task_update** task);
DOCA_EXPERIMENTAL struct doca_task* doca_ec_task_update_as_task(struct doca_ec_task_update* task);
DOCA_EXPERIMENTAL void doca_ec_task_update_set_original_updated_and_rdnc_blocks(
    struct doca_ec_task_update* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_ec_task_update_get_original_updated_and_rdnc_blocks(
    const struct doca_ec_task_update* task);
DOCA_EXPERIMENTAL void doca_ec_task_update_set_updated_rdnc_blocks(struct doca_ec_task_update* task,
                                                                   struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_ec_task_update_get_updated_rdnc_blocks(
    const struct doca_ec_task_update* task);
DOCA_EXPERIMENTAL void doca_ec_task_update_set_update_matrix(struct doca_ec_task_update* task,
                                                             const struct doca_ec_matrix* matrix);
DOCA_EXPERIMENTAL const struct doca_ec_matrix* doca_ec_task_update_get_update_matrix(
    const struct doca_ec_task_update* task);

/* ---- The first remaining blocks, as many as there were data blocks, give the missing ones ---- */

typedef void (*doca_ec_task_recover_completion_cb_t)(struct doca_ec_task_recover* task,
                                                     union doca_data task_user_data,
                                                     union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_ec_task_recover_set_conf(struct doca_ec* ec, doca_ec_task_recover_completion_cb_t succeeded,
                              doca_ec_task_recover_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_ec_task_recover_allocate_init(
    struct doca_ec* ec, const struct doca_ec_matrix* matrix, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_ec_task_recover** task);
DOCA_EXPERIMENTAL struct doca_task* doca_ec_task_recover_as_task(struct doca_ec_task_recover* task);
DOCA_EXPERIMENTAL void doca_ec_task_recover_set_available_blocks(struct doca_ec_task_recover* task,
                                                                 const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_ec_task_recover_get_available_blocks(
    const struct doca_ec_task_recover* task);
DOCA_EXPERIMENTAL void doca_ec_task_recover_set_recovered_data_blocks(
    struct doca_ec_task_recover* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_ec_task_recover_get_recovered_data(
    const struct doca_ec_task_recover* task);
DOCA_EXPERIMENTAL void doca_ec_task_recover_set_recover_matrix(struct doca_ec_task_recover* task,
                                                               const struct doca_ec_matrix* matrix);
DOCA_EXPERIMENTAL const struct doca_ec_matrix* doca_ec_task_recover_get_recover_matrix(
    const struct doca_ec_task_recover* task);

#ifdef __cplusplus
}
#endif

#endif
