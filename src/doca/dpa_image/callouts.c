/* Linked into every device image. dpacc compiles device code with -fsanitize=thread, which puts a
 * call before each load and store, and binds those calls to these hidden functions in place of the
 * sanitizer's. This file has no debug information, so a fault here is blamed on its caller. */
#include <softdpu/dpa_app.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the compiler's names. */

__attribute__((visibility("default"))) struct softdpu_dpa_hooks softdpu_dpa_hooks;

/* Inlined into each call-out, so that the return address and the frame are that call's. */
#define INLINED __attribute__((always_inline)) static inline

INLINED int window_involved(uint64_t address) {
    const struct softdpu_dpa_hooks* hooks = &softdpu_dpa_hooks;
    return address - hooks->window_begin < hooks->window_size ||
           __atomic_load_n(&hooks->unsent_stores, __ATOMIC_RELAXED) != 0;
}

INLINED int plainly_good(uint64_t address, uint64_t size) {
    const struct softdpu_dpa_hooks* hooks = &softdpu_dpa_hooks;
    const struct softdpu_dpa_stack* stack =
        (const void*)((const char*)__builtin_thread_pointer() + hooks->stack_offset);
    const uint64_t frame = (uintptr_t)__builtin_frame_address(0);
    const uint64_t offset = address - hooks->heap_begin;
    if (frame < stack->floor) return 0;
    if (offset < hooks->heap_size)
        return size <= 64 && offset % 64 + size <= hooks->heap_shadow[offset / 64];
    return address - frame < stack->top - frame || address - hooks->image_begin < hooks->image_size;
}

__attribute__((noinline)) static void before_window(uint64_t address, uint64_t size, int is_store,
                                                    uint64_t site) {
    softdpu_dpa_hooks.access(address, size, is_store);
    if (softdpu_dpa_hooks.check != NULL) softdpu_dpa_hooks.check(address, size, is_store, site);
}

INLINED void before(const volatile void* pointer, uint64_t size, int is_store) {
    const uint64_t address = (uintptr_t)pointer;
    if (__builtin_expect(window_involved(address), 0)) {
        before_window(address, size, is_store, (uintptr_t)__builtin_return_address(0));
    } else if (softdpu_dpa_hooks.check != NULL &&
               __builtin_expect(!plainly_good(address, size), 0)) {
        softdpu_dpa_hooks.check(address, size, is_store, (uintptr_t)__builtin_return_address(0));
    }
}

static inline void send_stores(void) {
    if (window_involved(0)) softdpu_dpa_hooks.access(0, 0, 1);
}

void __tsan_init(void) {}
void __tsan_func_entry(void* caller) {
    (void)caller;
}
void __tsan_func_exit(void) {}

#define PLAIN_ACCESSES(size)                      \
    void __tsan_read##size(void* at) {            \
        before(at, size, 0);                      \
    }                                             \
    void __tsan_write##size(void* at) {           \
        before(at, size, 1);                      \
    }                                             \
    void __tsan_unaligned_read##size(void* at) {  \
        before(at, size, 0);                      \
    }                                             \
    void __tsan_unaligned_write##size(void* at) { \
        before(at, size, 1);                      \
    }

PLAIN_ACCESSES(1)
PLAIN_ACCESSES(2)
PLAIN_ACCESSES(4)
PLAIN_ACCESSES(8)
PLAIN_ACCESSES(16)

void __tsan_read_range(void* at, size_t size) {
    before(at, size, 0);
}
void __tsan_write_range(void* at, size_t size) {
    before(at, size, 1);
}

void* __real_memmove(void* to, const void* from, size_t size);
void* __real_memset(void* to, int value, size_t size);
int __real_memcmp(const void* left, const void* right, size_t size);

INLINED void* move(void* to, const void* from, size_t size) {
    /* The store goes first, as in a structure copy, which may be what is calling. */
    const uintptr_t distance = (uintptr_t)to > (uintptr_t)from ? (uintptr_t)to - (uintptr_t)from
                                                               : (uintptr_t)from - (uintptr_t)to;
    if (distance < size) before(from, size, 0);
    before(to, size, 1);
    if (distance >= size) before(from, size, 0);
    __real_memmove(to, from, size);
    send_stores();
    return to;
}

INLINED void* fill(void* to, int value, size_t size) {
    before(to, size, 1);
    __real_memset(to, value, size);
    send_stores();
    return to;
}

int __wrap_memcmp(const void* left, const void* right, size_t size) {
    before(left, size, 0);
    before(right, size, 0);
    return __real_memcmp(left, right, size);
}

void* __wrap_memmove(void* to, const void* from, size_t size) {
    return move(to, from, size);
}
void* __wrap_memcpy(void* to, const void* from, size_t size) {
    return move(to, from, size);
}
void* __tsan_memcpy(void* to, const void* from, size_t size) {
    return move(to, from, size);
}
void* __tsan_memmove(void* to, const void* from, size_t size) {
    return move(to, from, size);
}
void* __wrap_memset(void* to, int value, size_t size) {
    return fill(to, value, size);
}
void* __tsan_memset(void* to, int value, size_t size) {
    return fill(to, value, size);
}

void __tsan_atomic_thread_fence(int order) {
    (void)order;
    send_stores();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void __tsan_atomic_signal_fence(int order) {
    (void)order;
}

INLINED void before_update(const volatile void* at, uint64_t size) {
    before(at, size, 0);
    before(at, size, 1);
}

#define ATOMIC_UPDATE(bits, name, builtin)                                                         \
    uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t* at, uint##bits##_t value, \
                                                int order) {                                       \
        (void)order;                                                                               \
        before_update(at, bits / 8);                                                               \
        const uint##bits##_t old = builtin(at, value, __ATOMIC_SEQ_CST);                           \
        send_stores();                                                                             \
        return old;                                                                                \
    }

#define ATOMIC_ACCESSES(bits)                                                                     \
    uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t* at, int order) {     \
        (void)order;                                                                              \
        before(at, bits / 8, 0);                                                                  \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                             \
    }                                                                                             \
    void __tsan_atomic##bits##_store(volatile uint##bits##_t* at, uint##bits##_t value,           \
                                     int order) {                                                 \
        (void)order;                                                                              \
        before(at, bits / 8, 1);                                                                  \
        __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                            \
        send_stores();                                                                            \
    }                                                                                             \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                    \
        volatile uint##bits##_t* at, uint##bits##_t expected, uint##bits##_t value, int order,    \
        int failure_order) {                                                                      \
        (void)order, (void)failure_order;                                                         \
        before_update(at, bits / 8);                                                              \
        __atomic_compare_exchange_n(at, &expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        send_stores();                                                                            \
        return expected;                                                                          \
    }                                                                                             \
    int __tsan_atomic##bits##_compare_exchange_strong(                                            \
        volatile uint##bits##_t* at, uint##bits##_t* expected, uint##bits##_t value, int order,   \
        int failure_order) {                                                                      \
        const uint##bits##_t wanted = *expected;                                                  \
        *expected =                                                                               \
            __tsan_atomic##bits##_compare_exchange_val(at, wanted, value, order, failure_order);  \
        return *expected == wanted;                                                               \
    }                                                                                             \
    int __tsan_atomic##bits##_compare_exchange_weak(                                              \
        volatile uint##bits##_t* at, uint##bits##_t* expected, uint##bits##_t value, int order,   \
        int failure_order) {                                                                      \
        return __tsan_atomic##bits##_compare_exchange_strong(at, expected, value, order,          \
                                                             failure_order);                      \
    }                                                                                             \
    ATOMIC_UPDATE(bits, exchange, __atomic_exchange_n)                                            \
    ATOMIC_UPDATE(bits, fetch_add, __atomic_fetch_add)                                            \
    ATOMIC_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                            \
    ATOMIC_UPDATE(bits, fetch_and, __atomic_fetch_and)                                            \
    ATOMIC_UPDATE(bits, fetch_or, __atomic_fetch_or)                                              \
    ATOMIC_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                            \
    ATOMIC_UPDATE(bits, fetch_nand, __atomic_fetch_nand)

ATOMIC_ACCESSES(8)
ATOMIC_ACCESSES(16)
ATOMIC_ACCESSES(32)
ATOMIC_ACCESSES(64)

/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
