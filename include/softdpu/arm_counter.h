/* Programs for the card's Arm cores tell the time with `mrs REGISTER, cntvct_el0`, and get its
 * frequency from cntfrq_el0. On x86-64 this assembler macro gives both, in nanoseconds of
 * CLOCK_MONOTONIC. It changes only that register and the flags, and steps over the red zone. */
#ifndef SOFTDPU_ARM_COUNTER_H
#define SOFTDPU_ARM_COUNTER_H

/* Link-time optimisation joins many sources, and a macro can be defined only once. */
__asm__(
    ".ifndef .Lsoftdpu_has_mrs\n"
    ".set .Lsoftdpu_has_mrs, 1\n"
    ".macro mrs target, source\n"
    ".ifc \\source,cntfrq_el0\n"
    "mov $1000000000, \\target\n"
    ".else\n"
    ".ifnc \\source,cntvct_el0\n"
    ".error \"of Arm's system registers, SoftDPU has only cntvct_el0 and cntfrq_el0\"\n"
    ".endif\n"
    "lea -144(%rsp), %rsp\n"
    "push %rax; push %rcx; push %rsi; push %rdi; push %r11\n"
    "mov $228, %eax; mov $1, %edi; lea 40(%rsp), %rsi\n" /* clock_gettime */
    "syscall\n"
    "imul $1000000000, (%rsi), %rax\n"
    "add %rax, 8(%rsi)\n"
    "pop %r11; pop %rdi; pop %rsi; pop %rcx; pop %rax\n"
    "mov 8(%rsp), \\target\n"
    "lea 144(%rsp), %rsp\n"
    ".endif\n"
    ".endm\n"
    ".endif");

#endif
