#include "base/fork.hpp"

#include <pthread.h>

#include <new>

namespace softdpu {

uint32_t fork_epoch = 1;

std::recursive_mutex& detail::per_process_mutex() {
    static std::recursive_mutex mutex;
    return mutex;
}

namespace {

[[gnu::constructor(102)]] void count_forks() {
    pthread_atfork(nullptr, nullptr, [] {
        ++fork_epoch;
        // A thread that does not exist here may have held it.
        new (&detail::per_process_mutex()) std::recursive_mutex;
    });
}

}  // namespace
}  // namespace softdpu
