/* SHA-1, SHA-256 and SHA-512, of a whole message or of one in parts. */
#ifndef SOFTDPU_DOCA_SHA_H
#define SOFTDPU_DOCA_SHA_H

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

struct doca_sha;
struct doca_sha_task_hash;
struct doca_sha_task_partial_hash;

enum doca_sha_algorithm {
    DOCA_SHA_ALGORITHM_SHA1,
    DOCA_SHA_ALGORITHM_SHA256,
    DOCA_SHA_ALGORITHM_SHA512,
};

DOCA_EXPERIMENTAL doca_error_t doca_sha_create(struct doca_dev* dev, struct doca_sha** sha);
DOCA_EXPERIMENTAL doca_error_t doca_sha_destroy(struct doca_sha* sha);
DOCA_EXPERIMENTAL struct doca_ctx* doca_sha_as_ctx(struct doca_sha* sha);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_get_max_num_tasks(struct doca_sha* sha,
                                                              uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_task_hash_get_supported(
    const struct doca_devinfo* devinfo, enum doca_sha_algorithm algorithm);
DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_task_partial_hash_get_supported(
    const struct doca_devinfo* devinfo, enum doca_sha_algorithm algorithm);
DOCA_EXPERIMENTAL doca_error_t
doca_sha_cap_get_max_list_buf_num_elem(const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_get_max_src_buf_size(const struct doca_devinfo* devinfo,
                                                                 uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_get_min_dst_buf_size(const struct doca_devinfo* devinfo,
                                                                 enum doca_sha_algorithm algorithm,
                                                                 uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_sha_cap_get_partial_hash_block_size(
    const struct doca_devinfo* devinfo, enum doca_sha_algorithm algorithm, uint32_t* size);

/* ---- A whole message. The digest is appended to the destination ---- */

typedef void (*doca_sha_task_hash_completion_cb_t)(struct doca_sha_task_hash* task,
                                                   union doca_data task_user_data,
                                                   union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t
doca_sha_task_hash_set_conf(struct doca_sha* sha, doca_sha_task_hash_completion_cb_t succeeded,
                            doca_sha_task_hash_completion_cb_t failed, uint8_t log_count);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_hash_alloc_init(
    struct doca_sha* sha, enum doca_sha_algorithm algorithm, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data, struct doca_sha_task_hash** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sha_task_hash_as_task(struct doca_sha_task_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_hash_set_src(struct doca_sha_task_hash* task,
                                                          const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_sha_task_hash_get_src(
    const struct doca_sha_task_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_hash_set_dst(struct doca_sha_task_hash* task,
                                                          struct doca_buf* destination);
DOCA_EXPERIMENTAL const struct doca_buf* doca_sha_task_hash_get_dst(
    const struct doca_sha_task_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_hash_set_algorithm(struct doca_sha_task_hash* task,
                                                                enum doca_sha_algorithm algorithm);
DOCA_EXPERIMENTAL enum doca_sha_algorithm doca_sha_task_hash_get_algorithm(
    const struct doca_sha_task_hash* task);

/* ---- A message in parts, with one task. All but the final part are whole blocks ---- */

typedef void (*doca_sha_task_partial_hash_completion_cb_t)(struct doca_sha_task_partial_hash* task,
                                                           union doca_data task_user_data,
                                                           union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_sha_task_partial_hash_set_conf(
    struct doca_sha* sha, doca_sha_task_partial_hash_completion_cb_t succeeded,
    doca_sha_task_partial_hash_completion_cb_t failed, uint8_t log_count);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_partial_hash_alloc_init(
    struct doca_sha* sha, enum doca_sha_algorithm algorithm, const struct doca_buf* source,
    struct doca_buf* destination, union doca_data user_data,
    struct doca_sha_task_partial_hash** task);
DOCA_EXPERIMENTAL struct doca_task* doca_sha_task_partial_hash_as_task(
    struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_partial_hash_set_src(
    struct doca_sha_task_partial_hash* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_sha_task_partial_hash_get_src(
    const struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_partial_hash_set_dst(
    struct doca_sha_task_partial_hash* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL const struct doca_buf* doca_sha_task_partial_hash_get_dst(
    const struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL doca_error_t doca_sha_task_partial_hash_set_algorithm(
    struct doca_sha_task_partial_hash* task, enum doca_sha_algorithm algorithm);
DOCA_EXPERIMENTAL enum doca_sha_algorithm doca_sha_task_partial_hash_get_algorithm(
    const struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL doca_error_t
doca_sha_task_partial_hash_set_is_final_buf(struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL uint8_t
doca_sha_task_partial_hash_get_is_final(const struct doca_sha_task_partial_hash* task);
DOCA_EXPERIMENTAL uint8_t
doca_sha_task_partial_hash_get_has_result(const struct doca_sha_task_partial_hash* task);
/** Forgets the message, so that the task can begin another. */
DOCA_EXPERIMENTAL doca_error_t
doca_sha_task_partial_hash_reset(struct doca_sha_task_partial_hash* task);

#ifdef __cplusplus
}
#endif

#endif
