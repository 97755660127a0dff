/* For kernels: buffers, copies, and pointers to memory outside the DPA. */
#ifndef SOFTDPU_DOCA_DPA_DEV_BUF_H
#define SOFTDPU_DOCA_DPA_DEV_BUF_H

#include <doca_dpa_dev.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t doca_dpa_dev_buf_t;

#define SOFTDPU_DEV_BUF(buf) ((struct doca_dpa_dev_buf*)(uintptr_t)(buf))

__forceinline doca_dpa_dev_buf_t doca_dpa_dev_buf_array_get_buf(doca_dpa_dev_buf_arr_t array,
                                                                uint64_t index) {
    return (uintptr_t)(((struct doca_dpa_dev_buf_arr*)(uintptr_t)array)->bufs + index);
}

__forceinline uintptr_t doca_dpa_dev_buf_get_addr(doca_dpa_dev_buf_t buf) {
    return SOFTDPU_DEV_BUF(buf)->addr;
}

__forceinline uint64_t doca_dpa_dev_buf_get_len(doca_dpa_dev_buf_t buf) {
    return SOFTDPU_DEV_BUF(buf)->len;
}

__forceinline doca_dpa_dev_mmap_t doca_dpa_dev_buf_get_mmap(doca_dpa_dev_buf_t buf) {
    return SOFTDPU_DEV_BUF(buf)->mmap;
}

__forceinline void doca_dpa_dev_buf_set_addr(doca_dpa_dev_buf_t buf, uintptr_t address) {
    SOFTDPU_DEV_BUF(buf)->addr = address;
}

__forceinline void doca_dpa_dev_buf_set_len(doca_dpa_dev_buf_t buf, size_t length) {
    SOFTDPU_DEV_BUF(buf)->len = length;
}

__forceinline void doca_dpa_dev_buf_set_mmap(doca_dpa_dev_buf_t buf, doca_dpa_dev_mmap_t mmap) {
    SOFTDPU_DEV_BUF(buf)->mmap = mmap;
}

/** A pointer through which the kernel can load and store. Stores need
 * __dpa_thread_window_writeback(). */
DOCA_DPA_DEV_API doca_dpa_dev_uintptr_t doca_dpa_dev_mmap_get_external_ptr(doca_dpa_dev_mmap_t mmap,
                                                                           uint64_t address);
DOCA_DPA_DEV_API doca_dpa_dev_uintptr_t doca_dpa_dev_buf_get_external_ptr(doca_dpa_dev_buf_t buf);

/** Ends in an element of the completion context that `operations` is attached to. */
DOCA_DPA_DEV_API void doca_dpa_dev_post_memcpy(doca_dpa_dev_async_ops_t operations,
                                               doca_dpa_dev_mmap_t to_mmap, uint64_t to,
                                               doca_dpa_dev_mmap_t from_mmap, uint64_t from,
                                               size_t length, uint32_t flags);
DOCA_DPA_DEV_API void doca_dpa_dev_post_buf_memcpy(doca_dpa_dev_async_ops_t operations,
                                                   doca_dpa_dev_buf_t to, doca_dpa_dev_buf_t from,
                                                   uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif
