/* Authenticated encryption with AES-GCM. */
#ifndef SOFTDPU_DOCA_AES_GCM_H
#define SOFTDPU_DOCA_AES_GCM_H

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

struct doca_aes_gcm;
struct doca_aes_gcm_key;
struct doca_aes_gcm_task_decrypt;
struct doca_aes_gcm_task_encrypt;

enum doca_aes_gcm_key_type {
    DOCA_AES_GCM_KEY_128 = 1,
    DOCA_AES_GCM_KEY_256 = 2,
};

DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_create(struct doca_dev* dev,
                                                   struct doca_aes_gcm** aes_gcm);
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_destroy(struct doca_aes_gcm* aes_gcm);
DOCA_EXPERIMENTAL struct doca_ctx* doca_aes_gcm_as_ctx(struct doca_aes_gcm* aes_gcm);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_cap_get_max_num_tasks(struct doca_aes_gcm* aes_gcm,
                                                                  uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_encrypt_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_cap_task_encrypt_is_key_type_supported(
    const struct doca_devinfo* devinfo, enum doca_aes_gcm_key_type type);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_encrypt_is_tag_96_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_encrypt_is_tag_128_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_encrypt_get_max_iv_len(const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_encrypt_get_max_buf_size(const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_cap_task_encrypt_get_max_list_buf_num_elem(
    const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_decrypt_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_cap_task_decrypt_is_key_type_supported(
    const struct doca_devinfo* devinfo, enum doca_aes_gcm_key_type type);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_decrypt_is_tag_96_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_decrypt_is_tag_128_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_decrypt_get_max_iv_len(const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_aes_gcm_cap_task_decrypt_get_max_buf_size(const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_cap_task_decrypt_get_max_list_buf_num_elem(
    const struct doca_devinfo* devinfo, uint32_t* length);

/* ---- Keys, which must be destroyed before their context ---- */

DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_key_create(struct doca_aes_gcm* aes_gcm,
                                                       const void* raw,
                                                       enum doca_aes_gcm_key_type type,
                                                       struct doca_aes_gcm_key** key);
/** Wipes the library's copy. */
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_key_destroy(struct doca_aes_gcm_key* key);

/* ---- Additional data and plaintext become additional data, ciphertext and tag ---- */

typedef void (*doca_aes_gcm_task_encrypt_completion_cb_t)(struct doca_aes_gcm_task_encrypt* task,
                                                          union doca_data task_user_data,
                                                          union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_task_encrypt_set_conf(
    struct doca_aes_gcm* aes_gcm, doca_aes_gcm_task_encrypt_completion_cb_t succeeded,
    doca_aes_gcm_task_encrypt_completion_cb_t failed, uint32_t count);
/** The IV is read at each submit. */
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_task_encrypt_alloc_init(
    struct doca_aes_gcm* aes_gcm, const struct doca_buf* source, struct doca_buf* destination,
    struct doca_aes_gcm_key* key, const uint8_t* iv, uint32_t iv_length, uint32_t tag_size,
    uint32_t aad_size, union doca_data user_data, struct doca_aes_gcm_task_encrypt** task);
DOCA_EXPERIMENTAL struct doca_task* doca_aes_gcm_task_encrypt_as_task(
    struct doca_aes_gcm_task_encrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_src(struct doca_aes_gcm_task_encrypt* task,
                                                         const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_aes_gcm_task_encrypt_get_src(
    const struct doca_aes_gcm_task_encrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_dst(struct doca_aes_gcm_task_encrypt* task,
                                                         struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_aes_gcm_task_encrypt_get_dst(
    const struct doca_aes_gcm_task_encrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_key(struct doca_aes_gcm_task_encrypt* task,
                                                         struct doca_aes_gcm_key* key);
DOCA_EXPERIMENTAL struct doca_aes_gcm_key* doca_aes_gcm_task_encrypt_get_key(
    const struct doca_aes_gcm_task_encrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_iv(struct doca_aes_gcm_task_encrypt* task,
                                                        const uint8_t* iv, uint32_t length);
DOCA_EXPERIMENTAL const uint8_t* doca_aes_gcm_task_encrypt_get_iv(
    const struct doca_aes_gcm_task_encrypt* task, uint32_t* length);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_tag_size(
    struct doca_aes_gcm_task_encrypt* task, uint32_t tag_size);
DOCA_EXPERIMENTAL uint32_t
doca_aes_gcm_task_encrypt_get_tag_size(const struct doca_aes_gcm_task_encrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_encrypt_set_aad_size(
    struct doca_aes_gcm_task_encrypt* task, uint32_t aad_size);
DOCA_EXPERIMENTAL uint32_t
doca_aes_gcm_task_encrypt_get_aad_size(const struct doca_aes_gcm_task_encrypt* task);

/* ---- Additional data, ciphertext and tag become additional data and plaintext ---- */

typedef void (*doca_aes_gcm_task_decrypt_completion_cb_t)(struct doca_aes_gcm_task_decrypt* task,
                                                          union doca_data task_user_data,
                                                          union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_task_decrypt_set_conf(
    struct doca_aes_gcm* aes_gcm, doca_aes_gcm_task_decrypt_completion_cb_t succeeded,
    doca_aes_gcm_task_decrypt_completion_cb_t failed, uint32_t count);
/** The IV is read at each submit. */
DOCA_EXPERIMENTAL doca_error_t doca_aes_gcm_task_decrypt_alloc_init(
    struct doca_aes_gcm* aes_gcm, const struct doca_buf* source, struct doca_buf* destination,
    struct doca_aes_gcm_key* key, const uint8_t* iv, uint32_t iv_length, uint32_t tag_size,
    uint32_t aad_size, union doca_data user_data, struct doca_aes_gcm_task_decrypt** task);
DOCA_EXPERIMENTAL struct doca_task* doca_aes_gcm_task_decrypt_as_task(
    struct doca_aes_gcm_task_decrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_src(struct doca_aes_gcm_task_decrypt* task,
                                                         const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_aes_gcm_task_decrypt_get_src(
    const struct doca_aes_gcm_task_decrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_dst(struct doca_aes_gcm_task_decrypt* task,
                                                         struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_aes_gcm_task_decrypt_get_dst(
    const struct doca_aes_gcm_task_decrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_key(struct doca_aes_gcm_task_decrypt* task,
                                                         struct doca_aes_gcm_key* key);
DOCA_EXPERIMENTAL struct doca_aes_gcm_key* doca_aes_gcm_task_decrypt_get_key(
    const struct doca_aes_gcm_task_decrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_iv(struct doca_aes_gcm_task_decrypt* task,
                                                        const uint8_t* iv, uint32_t length);
DOCA_EXPERIMENTAL const uint8_t* doca_aes_gcm_task_decrypt_get_iv(
    const struct doca_aes_gcm_task_decrypt* task, uint32_t* length);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_tag_size(
    struct doca_aes_gcm_task_decrypt* task, uint32_t tag_size);
DOCA_EXPERIMENTAL uint32_t
doca_aes_gcm_task_decrypt_get_tag_size(const struct doca_aes_gcm_task_decrypt* task);
DOCA_EXPERIMENTAL void doca_aes_gcm_task_decrypt_set_aad_size(
    struct doca_aes_gcm_task_decrypt* task, uint32_t aad_size);
DOCA_EXPERIMENTAL uint32_t
doca_aes_gcm_task_decrypt_get_aad_size(const struct doca_aes_gcm_task_decrypt* task);

#ifdef __cplusplus
}
#endif

#endif
