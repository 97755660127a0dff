// The odd processes that a library finds itself in.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "support/test.hpp"

namespace softdpu::test {

inline void run_on_small_stack(void (*body)()) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // Some processors' least is larger.
    ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::max<size_t>(64 * KiB, PTHREAD_STACK_MIN)),
              0);
    pthread_attr_setguardsize(&attributes, 1 * MiB);  // So that no large frame steps over it.
    const auto start = [](void* function) -> void* {
        EXPECT_NO_THROW((*static_cast<void (**)()>(function))());
        return nullptr;
    };
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

/// Closes standard output and standard error while it lives. A child's input is its channel.
class ClosedOutput {
public:
    ClosedOutput() {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
    }
    ClosedOutput(const ClosedOutput&) = delete;
    ~ClosedOutput() {
        dup2(output_.get(), STDOUT_FILENO);
        dup2(errors_.get(), STDERR_FILENO);
    }

    /// Whether a write to either still fails as it does on a closed stream.
    static bool leads_nowhere() {
        const auto closed = [](int fd) {
            const int flags = fcntl(fd, F_GETFL);
            return flags < 0 || (flags & O_PATH) != 0;
        };
        return closed(STDOUT_FILENO) && closed(STDERR_FILENO);
    }

private:
    Fd output_{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    Fd errors_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
};

}  // namespace softdpu::test
