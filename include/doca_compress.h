/* Deflate in both directions, and LZ4 decompression. Checksums are of the uncompressed data. */
#ifndef SOFTDPU_DOCA_COMPRESS_H
#define SOFTDPU_DOCA_COMPRESS_H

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

struct doca_compress;
struct doca_compress_task_compress_deflate;
struct doca_compress_task_decompress_deflate;
struct doca_compress_task_decompress_lz4_block;
struct doca_compress_task_decompress_lz4_stream;

DOCA_EXPERIMENTAL doca_error_t doca_compress_create(struct doca_dev* dev,
                                                    struct doca_compress** compress);
DOCA_EXPERIMENTAL doca_error_t doca_compress_destroy(struct doca_compress* compress);
DOCA_EXPERIMENTAL struct doca_ctx* doca_compress_as_ctx(struct doca_compress* compress);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_get_max_num_tasks(struct doca_compress* compress,
                                                                   uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t
doca_compress_cap_task_compress_deflate_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_compress_deflate_get_max_buf_size(
    const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_compress_deflate_get_max_buf_list_len(
    const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_compress_cap_task_decompress_deflate_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_deflate_get_max_buf_size(
    const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_deflate_get_max_buf_list_len(
    const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_compress_cap_task_decompress_lz4_block_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_lz4_block_get_max_buf_size(
    const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_lz4_block_get_max_buf_list_len(
    const struct doca_devinfo* devinfo, uint32_t* length);
DOCA_EXPERIMENTAL doca_error_t
doca_compress_cap_task_decompress_lz4_stream_is_supported(const struct doca_devinfo* devinfo);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_lz4_stream_get_max_buf_size(
    const struct doca_devinfo* devinfo, uint64_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_compress_cap_task_decompress_lz4_stream_get_max_buf_list_len(
    const struct doca_devinfo* devinfo, uint32_t* length);

/* ---- Compression to raw deflate ---- */

typedef void (*doca_compress_task_compress_deflate_completion_cb_t)(
    struct doca_compress_task_compress_deflate* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_compress_task_compress_deflate_set_conf(
    struct doca_compress* compress, doca_compress_task_compress_deflate_completion_cb_t succeeded,
    doca_compress_task_compress_deflate_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_compress_task_compress_deflate_alloc_init(
    struct doca_compress* compress, const struct doca_buf* source, struct doca_buf* destination,
    union doca_data user_data, struct doca_compress_task_compress_deflate** task);
DOCA_EXPERIMENTAL struct doca_task* doca_compress_task_compress_deflate_as_task(
    struct doca_compress_task_compress_deflate* task);
DOCA_EXPERIMENTAL void doca_compress_task_compress_deflate_set_src(
    struct doca_compress_task_compress_deflate* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_compress_task_compress_deflate_get_src(
    const struct doca_compress_task_compress_deflate* task);
DOCA_EXPERIMENTAL void doca_compress_task_compress_deflate_set_dst(
    struct doca_compress_task_compress_deflate* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_compress_task_compress_deflate_get_dst(
    const struct doca_compress_task_compress_deflate* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_compress_deflate_get_crc_cs(
    const struct doca_compress_task_compress_deflate* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_compress_deflate_get_adler_cs(
    const struct doca_compress_task_compress_deflate* task);

/* ---- Decompression of raw deflate ---- */

typedef void (*doca_compress_task_decompress_deflate_completion_cb_t)(
    struct doca_compress_task_decompress_deflate* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_deflate_set_conf(
    struct doca_compress* compress, doca_compress_task_decompress_deflate_completion_cb_t succeeded,
    doca_compress_task_decompress_deflate_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_deflate_alloc_init(
    struct doca_compress* compress, const struct doca_buf* source, struct doca_buf* destination,
    union doca_data user_data, struct doca_compress_task_decompress_deflate** task);
DOCA_EXPERIMENTAL struct doca_task* doca_compress_task_decompress_deflate_as_task(
    struct doca_compress_task_decompress_deflate* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_deflate_set_src(
    struct doca_compress_task_decompress_deflate* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_compress_task_decompress_deflate_get_src(
    const struct doca_compress_task_decompress_deflate* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_deflate_set_dst(
    struct doca_compress_task_decompress_deflate* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_compress_task_decompress_deflate_get_dst(
    const struct doca_compress_task_decompress_deflate* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_deflate_get_crc_cs(
    const struct doca_compress_task_decompress_deflate* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_deflate_get_adler_cs(
    const struct doca_compress_task_decompress_deflate* task);

/* ---- One LZ4 block, without its size ---- */

typedef void (*doca_compress_task_decompress_lz4_block_completion_cb_t)(
    struct doca_compress_task_decompress_lz4_block* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_lz4_block_set_conf(
    struct doca_compress* compress,
    doca_compress_task_decompress_lz4_block_completion_cb_t succeeded,
    doca_compress_task_decompress_lz4_block_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_lz4_block_alloc_init(
    struct doca_compress* compress, const struct doca_buf* source, struct doca_buf* destination,
    union doca_data user_data, struct doca_compress_task_decompress_lz4_block** task);
DOCA_EXPERIMENTAL struct doca_task* doca_compress_task_decompress_lz4_block_as_task(
    struct doca_compress_task_decompress_lz4_block* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_block_set_src(
    struct doca_compress_task_decompress_lz4_block* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_compress_task_decompress_lz4_block_get_src(
    const struct doca_compress_task_decompress_lz4_block* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_block_set_dst(
    struct doca_compress_task_decompress_lz4_block* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_compress_task_decompress_lz4_block_get_dst(
    const struct doca_compress_task_decompress_lz4_block* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_lz4_block_get_crc_cs(
    const struct doca_compress_task_decompress_lz4_block* task);
/** XXH32, in big-endian byte order. */
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_lz4_block_get_xxh_cs(
    const struct doca_compress_task_decompress_lz4_block* task);

/* ---- The blocks of an LZ4 frame, without the frame's header and footer ---- */

typedef void (*doca_compress_task_decompress_lz4_stream_completion_cb_t)(
    struct doca_compress_task_decompress_lz4_stream* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_lz4_stream_set_conf(
    struct doca_compress* compress,
    doca_compress_task_decompress_lz4_stream_completion_cb_t succeeded,
    doca_compress_task_decompress_lz4_stream_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_compress_task_decompress_lz4_stream_alloc_init(
    struct doca_compress* compress, uint8_t block_checksums, uint8_t independent_blocks,
    const struct doca_buf* source, struct doca_buf* destination, union doca_data user_data,
    struct doca_compress_task_decompress_lz4_stream** task);
DOCA_EXPERIMENTAL struct doca_task* doca_compress_task_decompress_lz4_stream_as_task(
    struct doca_compress_task_decompress_lz4_stream* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_stream_set_src(
    struct doca_compress_task_decompress_lz4_stream* task, const struct doca_buf* source);
DOCA_EXPERIMENTAL const struct doca_buf* doca_compress_task_decompress_lz4_stream_get_src(
    const struct doca_compress_task_decompress_lz4_stream* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_stream_set_dst(
    struct doca_compress_task_decompress_lz4_stream* task, struct doca_buf* destination);
DOCA_EXPERIMENTAL struct doca_buf* doca_compress_task_decompress_lz4_stream_get_dst(
    const struct doca_compress_task_decompress_lz4_stream* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_stream_set_has_block_checksum(
    struct doca_compress_task_decompress_lz4_stream* task, uint8_t block_checksums);
DOCA_EXPERIMENTAL uint8_t doca_compress_task_decompress_lz4_stream_get_has_block_checksum(
    const struct doca_compress_task_decompress_lz4_stream* task);
DOCA_EXPERIMENTAL void doca_compress_task_decompress_lz4_stream_set_are_blocks_independent(
    struct doca_compress_task_decompress_lz4_stream* task, uint8_t independent_blocks);
DOCA_EXPERIMENTAL uint8_t doca_compress_task_decompress_lz4_stream_get_are_blocks_independent(
    const struct doca_compress_task_decompress_lz4_stream* task);
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_lz4_stream_get_crc_cs(
    const struct doca_compress_task_decompress_lz4_stream* task);
/** XXH32, in big-endian byte order. */
DOCA_EXPERIMENTAL uint32_t doca_compress_task_decompress_lz4_stream_get_xxh_cs(
    const struct doca_compress_task_decompress_lz4_stream* task);

#ifdef __cplusplus
}
#endif

#endif
