/* Buffer arrays: equal slices of one mmap, for device code. */
#ifndef SOFTDPU_DOCA_BUF_ARRAY_H
#define SOFTDPU_DOCA_BUF_ARRAY_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <softdpu/dpa_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf_arr;
struct doca_dpa;
struct doca_gpu;
struct doca_gpu_buf_arr;
struct doca_mmap;

DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_create(size_t count, struct doca_buf_arr** array);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_destroy(struct doca_buf_arr* array);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_set_params(struct doca_buf_arr* array,
                                                       struct doca_mmap* mmap, size_t element_size,
                                                       uint64_t offset);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_set_target_dpa(struct doca_buf_arr* array,
                                                           struct doca_dpa* dpa);

/** Needs a target and a started mmap. */
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_start(struct doca_buf_arr* array);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_stop(struct doca_buf_arr* array);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_get_dpa_handle(const struct doca_buf_arr* array,
                                                           doca_dpa_dev_buf_arr_t* handle);

DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_set_target_gpu(struct doca_buf_arr* array,
                                                           struct doca_gpu* gpu);
DOCA_EXPERIMENTAL doca_error_t doca_buf_arr_get_gpu_handle(const struct doca_buf_arr* array,
                                                           struct doca_gpu_buf_arr** handle);

#ifdef __cplusplus
}
#endif

#endif
