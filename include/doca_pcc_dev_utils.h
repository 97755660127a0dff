/* For kernels: clocks, fences and arithmetic from congestion control, which other DPA programs
 * borrow. */
#ifndef SOFTDPU_DOCA_PCC_DEV_UTILS_H
#define SOFTDPU_DOCA_PCC_DEV_UTILS_H

#include <dpaintrin.h>
#include <stdint.h>

#ifndef ALWAYS_INLINE
#define ALWAYS_INLINE __attribute__((always_inline))
#endif
#ifndef FORCE_INLINE
#define FORCE_INLINE static inline __attribute__((always_inline))
#endif

/** The position of the highest bit that is set in 32, counted from 1. The value must not be 0. */
#define doca_pcc_dev_fls(value) (32 - __builtin_clz(value))
/** The whole product, in 64 bits. */
#define doca_pcc_dev_mult(left, right) ((uint64_t)(left) * (uint64_t)(right))
/** The product of two numbers that each have 16 bits of fraction, in the same form. */
#define doca_pcc_dev_fxp_mult(left, right) ((uint32_t)(doca_pcc_dev_mult(left, right) >> 16))
#define doca_pcc_dev_fxp_recip(value) __dpa_fxp_rcp(value)
#define doca_pcc_dev_fxp_log2(value) __dpa_fxp_log2(value)
#define doca_pcc_dev_fxp_power2(value) __dpa_fxp_pow2(value)

#define doca_pcc_dev_fence_all() __dpa_thread_system_fence()
#define doca_pcc_dev_fence_memory() __dpa_thread_memory_fence(__DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_io() __dpa_thread_outbox_fence(__DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_w_r() __dpa_thread_memory_fence(__DPA_W, __DPA_R)

/* Elapsed time, in microseconds. */
#define doca_pcc_dev_get_thread_time() __dpa_thread_time()

static inline uint64_t doca_pcc_dev_get_timer(void) {
    return __dpa_thread_time();
}

static inline uint32_t doca_pcc_dev_get_timer_lo(void) {
    return (uint32_t)__dpa_thread_time();
}

#endif
