/* FlexIO's device calls: threads, messages and windows.
 *
 * There are two generations. The older passes the thread's context first; from 25.1 that is left
 * out, or is a window's entity. The macros here take either, whatever FLEXIO_DEV_VER_USED says. */
#ifndef SOFTDPU_FLEXIO_DEV_H
#define SOFTDPU_FLEXIO_DEV_H

#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev_ver.h>
#include <softdpu/flexio_types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum flexio_dev_status {
    FLEXIO_DEV_STATUS_SUCCESS,
    FLEXIO_DEV_STATUS_FAILED
} flexio_dev_status_t;

/** A thread can have this many windows open at once. */
enum flexio_dev_window_entity {
    FLEXIO_DEV_WINDOW_ENTITY_0,
    FLEXIO_DEV_WINDOW_ENTITY_1,
    FLEXIO_DEV_WINDOW_ENTITY_NUM
};

struct flexio_dev_thread_ctx;

typedef void flexio_dev_event_handler_t(uint64_t argument);
typedef uint64_t flexio_dev_rpc_handler_t(uint64_t argument);
typedef uint64_t flexio_dev_async_rpc_handler_t(uint64_t argument);

/* NOLINTBEGIN(bugprone-reserved-identifier): the interface's names. */
#define __FLEXIO_ENTRY_POINT_START
#define __FLEXIO_ENTRY_POINT_END
/* NOLINTEND(bugprone-reserved-identifier) */

#pragma GCC visibility push(default)

/** Returns 0. */
int flexio_dev_get_thread_ctx(struct flexio_dev_thread_ctx** context);
uint32_t flexio_dev_get_thread_id(uintptr_t context);
flexio_uintptr_t flexio_dev_get_thread_local_storage(uintptr_t context);

/* These three are for event handlers, and do not return. */
/** The next event enters the handler from the top. */
void flexio_dev_thread_reschedule(void);
/** The handler is entered again at once. */
void flexio_dev_thread_retrigger(void);
/** No event enters it again. */
void flexio_dev_thread_finish(void);

/** Wakes another handler, as an event would. */
void flexio_dev_event_handler_activate(uint32_t activation_id);

int flexio_dev_msg(int stream_id, flexio_msg_dev_level level, const char* format, ...)
    __attribute__((format(printf, 3, 4)));
#define flexio_dev_msg_dflt(level, ...) \
    flexio_dev_msg(FLEXIO_MSG_DEV_DEFAULT_STREAM_ID, level, __VA_ARGS__)
#define flexio_dev_print(...) flexio_dev_msg_dflt(FLEXIO_MSG_DEV_INFO, __VA_ARGS__)

/** Changes nothing: a kernel can ring any queue of its process. */
flexio_dev_status_t flexio_dev_outbox_config(struct flexio_dev_thread_ctx* context, uint16_t id);

/** Points the thread's window at the host memory that `mkey` covers. */
flexio_dev_status_t flexio_dev_window_config(uintptr_t entity, uint16_t window_id, uint32_t mkey);
/** The same, for the window that it has configured already. */
flexio_dev_status_t flexio_dev_window_mkey_config(uintptr_t entity, uint32_t mkey);
/** Gives the kernel's pointer for an address of that memory. */
flexio_dev_status_t flexio_dev_window_ptr_acquire(uintptr_t entity, uint64_t host_address,
                                                  flexio_uintptr_t* pointer);
/** These two need no write-back and no invalidate. */
flexio_dev_status_t flexio_dev_window_copy_to_host(uintptr_t entity, uint64_t host_address,
                                                   const void* from, uint32_t size);
flexio_dev_status_t flexio_dev_window_copy_from_host(uintptr_t entity, void* to,
                                                     uint64_t host_address, uint32_t size);

#pragma GCC visibility pop

/* NOLINTBEGIN(bugprone-macro-parentheses): with no argument, these cast +0. */
#define flexio_dev_get_thread_id(...) flexio_dev_get_thread_id((uintptr_t)__VA_ARGS__ + 0)
#define flexio_dev_get_thread_local_storage(...) \
    flexio_dev_get_thread_local_storage((uintptr_t)__VA_ARGS__ + 0)
/* NOLINTEND(bugprone-macro-parentheses) */
#define flexio_dev_window_config(first, ...) \
    flexio_dev_window_config((uintptr_t)(first), __VA_ARGS__)
#define flexio_dev_window_mkey_config(first, ...) \
    flexio_dev_window_mkey_config((uintptr_t)(first), __VA_ARGS__)
#define flexio_dev_window_ptr_acquire(first, ...) \
    flexio_dev_window_ptr_acquire((uintptr_t)(first), __VA_ARGS__)
#define flexio_dev_window_copy_to_host(first, ...) \
    flexio_dev_window_copy_to_host((uintptr_t)(first), __VA_ARGS__)
#define flexio_dev_window_copy_from_host(first, ...) \
    flexio_dev_window_copy_from_host((uintptr_t)(first), __VA_ARGS__)

struct spinlock_s {
    uint32_t locked;
};

#define spin_init(lock) __atomic_store_n(&(lock)->locked, 0, __ATOMIC_SEQ_CST)
/** 0 if it took the lock. */
#define spin_trylock(lock) __atomic_exchange_n(&(lock)->locked, 1, __ATOMIC_SEQ_CST)
#define spin_lock(lock) \
    do {                \
    } while (spin_trylock(lock))
#define spin_unlock(lock) spin_init(lock)

#ifdef __cplusplus
}
#endif

#endif
