// What a program's ThreadSanitizer must be told. It sees our calls of the C library, such as
// memmove and free, but not the atomics that order them. So it is kept from watching what stands
// for the card, which it could not watch on a real one either, and it is told of our locks.
#pragma once

#if defined(__SANITIZE_THREAD__)
#define SOFTDPU_THREAD_SANITIZED
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SOFTDPU_THREAD_SANITIZED
#endif
#endif

extern "C" __attribute__((weak)) void __tsan_acquire(void* address);

namespace softdpu::tsan {

/// Whether the program has the sanitizer and we were built without. Otherwise it is checking us.
inline bool is_programs() {
#ifdef SOFTDPU_THREAD_SANITIZED
    return false;
#else
    return __builtin_expect(static_cast<long>(__tsan_acquire != nullptr), 0) != 0;
#endif
}

namespace detail {
[[gnu::cold]] void release(const void* address) noexcept;
[[gnu::cold]] void acquire(const void* address) noexcept;
/// Returns the setting before.
[[gnu::cold]] bool watch_this_thread(bool watched) noexcept;
}  // namespace detail

/// What a thread did before `release` comes before what any does after a later `acquire`.
inline void release(const void* address) {
    if (is_programs()) detail::release(address);
}
inline void acquire(const void* address) {
    if (is_programs()) detail::acquire(address);
}

/// Says whether this thread's accesses are watched, until it is destroyed.
class Watching {
public:
    explicit Watching(bool watched) {
        if (is_programs()) before_ = detail::watch_this_thread(watched);
    }
    Watching(const Watching&) = delete;
    Watching& operator=(const Watching&) = delete;
    ~Watching() {
        if (is_programs()) detail::watch_this_thread(before_);
    }

private:
    bool before_ = true;
};

}  // namespace softdpu::tsan
