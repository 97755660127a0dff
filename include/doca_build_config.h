/* Which side of the card a program is built for. */
#ifndef SOFTDPU_DOCA_BUILD_CONFIG_H
#define SOFTDPU_DOCA_BUILD_CONFIG_H

/* `softdpu run --side dpu` puts a directory with this marker on CPATH. The choice thus travels in
 * the environment, and both sides can build at once against the same headers. */
#if !defined(DOCA_ARCH_HOST) && !defined(DOCA_ARCH_DPU)
#if __has_include(<softdpu_side_dpu.h>)
#define DOCA_ARCH_DPU
#else
#define DOCA_ARCH_HOST
#endif
#endif

#define DOCA_COMPAT_HELPERS

/* An ELF note records the side, so that running on the other one can be explained. */
#if !defined(__DPA__) && !defined(__CUDACC__) && !defined(SOFTDPU_EITHER_SIDE)
#ifdef DOCA_ARCH_DPU
#define SOFTDPU_SIDE_NOTE_TYPE "2"
#else
#define SOFTDPU_SIDE_NOTE_TYPE "1"
#endif
__asm__(
    ".pushsection .note.softdpu, \"a\", %note\n"
    ".balign 4\n"
    ".long 8, 0, " SOFTDPU_SIDE_NOTE_TYPE
    "\n"
    ".asciz \"SoftDPU\"\n"
    ".popsection");
#if defined(DOCA_ARCH_DPU) && defined(__x86_64__)
#include <softdpu/arm_counter.h>
#endif
#endif

#endif
