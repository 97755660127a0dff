#include "base/guarded.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <atomic>
#include <csetjmp>
#include <cstring>
#include <mutex>

#include "base/fatal_fault.hpp"
#include "base/os.hpp"
#include "base/signals.hpp"
#include "base/tsan.hpp"

#ifdef SOFTDPU_SHORT_MOVE
// guarded::detail::move_short and fold. Saving a way back would cost more than their work, so they
// are leaves with no frame, which the handler resumes at `softdpu_short_move_failed`. The move
// loads everything before it stores, as the two ranges may overlap. The fold keeps Fletcher's two
// sums.
asm(R"(
    .pushsection .text
    .p2align 5
    .globl _ZN7softdpu7guarded6detail10move_shortEPSt4bytePKS2_m
    .type _ZN7softdpu7guarded6detail10move_shortEPSt4bytePKS2_m, @function
_ZN7softdpu7guarded6detail10move_shortEPSt4bytePKS2_m:
softdpu_short_move:
    .cfi_startproc
    endbr64
    mov $1, %eax
    cmp $16, %rdx
    ja 3f
    cmp $8, %rdx
    jb 1f
    mov (%rsi), %rcx
    je 0f
    mov -8(%rsi,%rdx), %r8
    mov %rcx, (%rdi)
    mov %r8, -8(%rdi,%rdx)
    ret
0:  mov %rcx, (%rdi)
    ret
1:  cmp $4, %rdx
    jb 2f
    mov (%rsi), %ecx
    je 0f
    mov -4(%rsi,%rdx), %r8d
    mov %ecx, (%rdi)
    mov %r8d, -4(%rdi,%rdx)
    ret
0:  mov %ecx, (%rdi)
    ret
2:  cmp $1, %rdx
    jb 9f
    movzbl (%rsi), %ecx
    je 0f
    movzwl -2(%rsi,%rdx), %r8d
    mov %cl, (%rdi)
    mov %r8w, -2(%rdi,%rdx)
    ret
0:  mov %cl, (%rdi)
    ret
3:  movups (%rsi), %xmm0
    movups -16(%rsi,%rdx), %xmm1
    cmp $32, %rdx
    jbe 5f
    movups 16(%rsi), %xmm2
    movups -32(%rsi,%rdx), %xmm3
    cmp $64, %rdx
    jbe 4f
    movups 32(%rsi), %xmm4
    movups 48(%rsi), %xmm5
    movups -64(%rsi,%rdx), %xmm6
    movups -48(%rsi,%rdx), %xmm7
    movups %xmm4, 32(%rdi)
    movups %xmm5, 48(%rdi)
    movups %xmm6, -64(%rdi,%rdx)
    movups %xmm7, -48(%rdi,%rdx)
4:  movups %xmm2, 16(%rdi)
    movups %xmm3, -32(%rdi,%rdx)
5:  movups %xmm0, (%rdi)
    movups %xmm1, -16(%rdi,%rdx)
9:  ret

    .macro softdpu_fold_in from:vararg
    movups \from, %xmm2
    paddq %xmm2, %xmm0
    paddq %xmm0, %xmm1
    .endm
    .p2align 5
    .globl _ZN7softdpu7guarded6detail4foldEPKSt4bytemm
    .type _ZN7softdpu7guarded6detail4foldEPKSt4bytemm, @function
_ZN7softdpu7guarded6detail4foldEPKSt4bytemm:
    endbr64
    pxor %xmm0, %xmm0
    pxor %xmm1, %xmm1
    lea -16(%rdi,%rsi), %rsi
    cmp $16, %rdx
    je 1f
    .irp offset, 0, 16, 32
    softdpu_fold_in \offset(%rdi)
    softdpu_fold_in -\offset(%rsi)
    .endr
    add $48, %rdi
    sub $48, %rsi
1:  softdpu_fold_in (%rdi)
    add %rdx, %rdi
    cmp %rsi, %rdi
    jb 1b
    softdpu_fold_in (%rsi)
    psllq $13, %xmm1
    paddq %xmm1, %xmm0
    movq %xmm0, %rax
    punpckhqdq %xmm0, %xmm0
    movq %xmm0, %rcx
    movabs $0x9e3779b97f4a7c15, %rdx
    imul %rdx, %rcx
    rol $23, %rcx
    add %rdx, %rax
    add %rcx, %rax
    ret
softdpu_short_move_failed:
    xor %eax, %eax
    ret
    .cfi_endproc
    .size _ZN7softdpu7guarded6detail10move_shortEPSt4bytePKS2_m, . - softdpu_short_move
    .popsection
)");
extern "C" [[gnu::visibility("hidden")]] const char softdpu_short_move[];
extern "C" [[gnu::visibility("hidden")]] const char softdpu_short_move_failed[];
#endif

namespace softdpu {
namespace {

template <class Word>
bool move_word(std::byte* to, const std::byte* from, uint64_t length) {
    if (length != sizeof(Word) || (address_of(to) | address_of(from)) % sizeof(Word) != 0)
        return false;
    __atomic_store_n(reinterpret_cast<Word*>(to),
                     __atomic_load_n(reinterpret_cast<const Word*>(from), __ATOMIC_ACQUIRE),
                     __ATOMIC_RELEASE);
    return true;
}

// ThreadSanitizer holds a lock of its own during an atomic, which a fault would leave taken.
__attribute__((no_sanitize("thread", "address"))) void touch(uint64_t address, bool to_write) {
    if (!to_write) return static_cast<void>(*pointer_to<volatile char>(address));
#ifdef __x86_64__
    asm volatile("lock orb $0, (%0)" : : "r"(address) : "memory", "cc");
#else
    __atomic_fetch_or(pointer_to<volatile char>(address), 0, __ATOMIC_RELAXED);
#endif
}

constinit thread_local sigjmp_buf* way_back = nullptr;
constinit SignalChain memory_faults;

}  // namespace

constinit std::atomic<void (*)(uint64_t)> explain_fatal_fault{nullptr};

void move_bytes(std::byte* to, const std::byte* from, uint64_t length) {
    if (length > 8 ||
        (!move_word<uint64_t>(to, from, length) && !move_word<uint32_t>(to, from, length) &&
         !move_word<uint8_t>(to, from, length))) {
        std::memmove(to, from, length);
    }
}

void guarded::prepare() {
    static std::once_flag once;
    std::call_once(once, [] {
        for (const int signal : {SIGSEGV, SIGBUS}) {
            memory_faults.install(signal, [](int number, siginfo_t* info, void* context) {
                if (recover(*info, context)) return;
                if (const auto explain = explain_fatal_fault.load();
                    explain != nullptr && info->si_code > 0)
                    explain(address_of(info->si_addr));
                memory_faults.pass_on(number, info, context);
            });
        }
    });
}

bool guarded::recover(const siginfo_t& fault, void* context) {
    const bool of_memory = fault.si_signo == SIGBUS || fault.si_signo == SIGSEGV;
    if (!of_memory || fault.si_code <= 0) return false;
    auto& interrupted = *static_cast<ucontext_t*>(context);
#ifdef SOFTDPU_SHORT_MOVE
    greg_t& next = interrupted.uc_mcontext.gregs[REG_RIP];
    const uint64_t failed = address_of(softdpu_short_move_failed);
    if (const auto at = static_cast<uint64_t>(next);
        at >= address_of(softdpu_short_move) && at < failed) {
        next = static_cast<greg_t>(failed);
        return true;
    }
#endif
    if (way_back == nullptr) return false;
    pthread_sigmask(SIG_SETMASK, &interrupted.uc_sigmask, nullptr);
    siglongjmp(*way_back, 1);
}

bool guarded::detail::call(void (*body)(const void*), const void* argument) {
    const tsan::Watching stands_for_the_card(false);
    sigjmp_buf here;
    sigjmp_buf* const outer = way_back;
    if (sigsetjmp(here, 0) != 0) {
        way_back = outer;
        return false;
    }
    way_back = &here;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    body(argument);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    way_back = outer;
    return true;
}

bool guarded::detail::move_any(std::byte* to, const std::byte* from, uint64_t length) {
    return run([&] {
#ifndef SOFTDPU_SHORT_MOVE
        if (length != 0) touch(address_of(from), false);
        if (length != 0) touch(address_of(to), true);
#endif
        move_bytes(to, from, length);
    });
}

bool guarded::accessible(Range range, bool to_write) {
    const uint64_t page = page_size();
    return run([&] {
        for (uint64_t at = range.begin; at < range.end(); at = align_down(at, page) + page)
            touch(at, to_write);
    });
}

}  // namespace softdpu
