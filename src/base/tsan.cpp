#include "base/tsan.hpp"

#include <cstdlib>
#include <utility>

extern "C" {
[[gnu::weak]] void __tsan_release(void* address);
// In ThreadSanitizer these cover writes too.
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
}

namespace softdpu::tsan {
namespace {

// The sanitizer aborts if the thread that calls exit is not being watched.
[[gnu::constructor]] void watch_again_at_exit() {
    if (is_programs()) std::atexit([] { detail::watch_this_thread(true); });
}

}  // namespace

void detail::release(const void* address) noexcept {
    __tsan_release(const_cast<void*>(address));
}

void detail::acquire(const void* address) noexcept {
    __tsan_acquire(const_cast<void*>(address));
}

bool detail::watch_this_thread(bool watched) noexcept {
    static constinit thread_local bool is_watched = true;
    if (watched != is_watched)
        (watched ? AnnotateIgnoreReadsEnd : AnnotateIgnoreReadsBegin)(__FILE__, __LINE__);
    return std::exchange(is_watched, watched);
}

}  // namespace softdpu::tsan
