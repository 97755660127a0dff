/* The DPA compiler's intrinsics. Every fence is a full barrier. Its arguments matter only to the
 * checks: one that orders reads beyond the heap invalidates windows, and one that orders writes
 * writes them back. */
#ifndef SOFTDPU_DPAINTRIN_H
#define SOFTDPU_DPAINTRIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Address spaces. */
#define __DPA_HEAP 1
#define __DPA_MEMORY 2
#define __DPA_MMIO 4
#define __DPA_SYSTEM 7

/* Kinds of access. */
#define __DPA_R 1
#define __DPA_W 2
#define __DPA_RW 3

#define DPA_INTRIN_VERSION(major, minor) (1000 * (major) + (minor))

#pragma GCC visibility push(default)
void softdpu_dpa_fence(int spaces, int accesses);
uint64_t softdpu_dpa_nanoseconds(void);
uint64_t softdpu_dpa_thread_nanoseconds(void);
uint32_t softdpu_dpa_reciprocal(uint32_t value);
int32_t softdpu_dpa_logarithm(uint32_t value);
uint32_t softdpu_dpa_power_of_two(int32_t value);
#pragma GCC visibility pop

#define __dpa_thread_fence(space, before, after) softdpu_dpa_fence(space, (before) | (after))
#define __dpa_thread_memory_fence(before, after) __dpa_thread_fence(__DPA_MEMORY, before, after)
#define __dpa_thread_outbox_fence(before, after) __dpa_thread_fence(__DPA_MMIO, before, after)
#define __dpa_thread_window_fence(before, after) __dpa_thread_fence(__DPA_MMIO, before, after)
#define __dpa_thread_system_fence() __dpa_thread_fence(__DPA_SYSTEM, __DPA_RW, __DPA_RW)
#define __dpa_thread_memory_writeback() __dpa_thread_fence(__DPA_MEMORY, __DPA_W, __DPA_W)
#define __dpa_thread_window_writeback() __dpa_thread_fence(__DPA_MMIO, __DPA_W, __DPA_W)
#define __dpa_thread_window_read_inv() __dpa_thread_fence(__DPA_MMIO, __DPA_R, __DPA_R)
#define __dpa_compiler_barrier() __asm__ __volatile__("" : : : "memory")

/* On numbers with 16 bits of fraction. A result that does not fit is the nearest that does. */
#define __dpa_fxp_rcp(value) softdpu_dpa_reciprocal(value)
#define __dpa_fxp_log2(value) softdpu_dpa_logarithm(value)
#define __dpa_fxp_pow2(value) softdpu_dpa_power_of_two(value)

/* These follow this machine's clocks, and say nothing about a card's speed. In congestion control
 * the first two follow the link's virtual clock. */
/** Elapsed time, in ticks of 1.8 GHz. */
#define __dpa_thread_cycles() (softdpu_dpa_nanoseconds() * 9 / 5)
/** Elapsed time, in microseconds. */
#define __dpa_thread_time() (softdpu_dpa_nanoseconds() / 1000)
/** An estimate: one instruction for each tick during which the thread ran. */
#define __dpa_thread_inst_ret() (softdpu_dpa_thread_nanoseconds() * 9 / 5)

#ifdef __cplusplus
}
#endif

#endif
