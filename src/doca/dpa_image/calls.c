/* Call-outs at a kernel's own calls: when a function begins, and when one is called through a
 * pointer. */
#include "callouts.h"

/* -pg puts a call of this in each function, once its frame is made. So a large frame is seen even
 * if the optimiser has left no access to it that calls out. GCC's call for x86-64 expects the
 * function's arguments to stay in their registers, so this only leaves a record. */
#ifdef __x86_64__
__attribute__((no_caller_saved_registers, target("general-regs-only"))) void mcount(void) {
#else
void _mcount(void) { /* NOLINT(bugprone-reserved-identifier): the compiler's name. */
#endif
    if (softdpu_hooks.check == NULL) return;
    struct softdpu_dpa_thread* thread =
        (void*)((char*)__builtin_thread_pointer() + softdpu_hooks.stack_offset);
    const uint64_t frame = (uintptr_t)__builtin_frame_address(0);
    if (LIKELY(frame >= thread->limit)) return;
    if (thread->deep_frame == 0) thread->deep_site = CALLER;
    if (thread->deep_frame == 0 || frame < thread->deep_frame) thread->deep_frame = frame;
    thread->stack.floor = UINT64_MAX;
}

#ifdef __x86_64__
__attribute__((used)) void softdpu_before_call(uint64_t target, uint64_t site) {
    if (softdpu_hooks.check != NULL) softdpu_hooks.check(target, 0, SOFTDPU_DPA_CALL, site);
}

/* The compilers' option for external thunks sends each indirect call to the one for its register.
 * A target outside the image's code is announced first, with the arguments put aside. */
__asm__(
    ".pushsection .text\n"
    ".hidden __ehdr_start, _etext\n"
    ".irp reg,rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15\n"
    "  .weak __x86_indirect_thunk_\\reg\n"
    "  .hidden __x86_indirect_thunk_\\reg\n"
    "__x86_indirect_thunk_\\reg:\n"
    "  .cfi_startproc\n"
    "  cmp softdpu_code_begin(%rip), %\\reg\n"
    "  jb 1f\n"
    "  cmp softdpu_code_end(%rip), %\\reg\n"
    "  jae 1f\n"
    "  jmp *%\\reg\n"
    "1:mov %\\reg, %r11\n"
    "  jmp softdpu_call_outside\n"
    "  .cfi_endproc\n"
    ".endr\n"

    "softdpu_call_outside:\n"
    "  .cfi_startproc\n"
    "  .irp reg,rax,rdi,rsi,rdx,rcx,r8,r9,r10,r11\n"
    "    push %\\reg\n"
    "    .cfi_adjust_cfa_offset 8\n"
    "  .endr\n"
    "  sub $128, %rsp\n"
    "  .cfi_adjust_cfa_offset 128\n"
    "  .irp n,0,1,2,3,4,5,6,7\n"
    "    movups %xmm\\n, 16*\\n(%rsp)\n"
    "  .endr\n"
    "  mov %r11, %rdi\n"
    "  mov 200(%rsp), %rsi\n"
    "  call softdpu_before_call\n"
    "  .irp n,0,1,2,3,4,5,6,7\n"
    "    movups 16*\\n(%rsp), %xmm\\n\n"
    "  .endr\n"
    "  add $128, %rsp\n"
    "  .cfi_adjust_cfa_offset -128\n"
    "  .irp reg,r11,r10,r9,r8,rcx,rdx,rsi,rdi,rax\n"
    "    pop %\\reg\n"
    "    .cfi_adjust_cfa_offset -8\n"
    "  .endr\n"
    "  jmp *%r11\n"
    "  .cfi_endproc\n"
    ".popsection\n"

    ".pushsection .data.rel.ro, \"aw\"\n"
    ".balign 8\n"
    "softdpu_code_begin: .quad __ehdr_start\n"
    "softdpu_code_end: .quad _etext\n"
    ".popsection\n");
#endif
