#include "base/blocked.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "base/os.hpp"

namespace softdpu {
namespace {

/// Through the kernel, because the other thread may have returned and freed its array by now.
template <class T>
bool peek(uint64_t address, std::vector<T>& into) {
    const Fd memory(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
    const size_t length = into.size() * sizeof(T);
    return pread(memory.get(), into.data(), length, static_cast<off_t>(address)) ==
           static_cast<ssize_t>(length);
}

/// Whether `waited` is `fd`, or an epoll descriptor that leads to it.
bool leads_to(int waited, int fd, int depth = 0) {
    if (waited == fd) return true;
    std::ifstream info("/proc/thread-self/fdinfo/" + std::to_string(waited));
    for (std::string word; depth < 4 && info >> word;) {
        if (int watched = -1; word == "tfd:" && info >> watched && leads_to(watched, fd, depth + 1))
            return true;
    }
    return false;
}

bool call_waits_on(long call, uint64_t first, uint64_t second, int fd) {
    switch (call) {
#ifdef SYS_epoll_wait
        case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
        case SYS_epoll_pwait2:
#endif
        case SYS_epoll_pwait:
        case SYS_read: return leads_to(static_cast<int>(first), fd);
#ifdef SYS_poll
        case SYS_poll:
#endif
        case SYS_ppoll: {
            std::vector<pollfd> polled(std::min<uint64_t>(second, 4096));
            return peek(first, polled) &&
                   std::any_of(polled.begin(), polled.end(),
                               [&](const pollfd& one) { return leads_to(one.fd, fd); });
        }
#ifdef SYS_select
        case SYS_select:
#endif
        case SYS_pselect6: {
            std::vector<uint8_t> bits(static_cast<size_t>(fd) / 8 + 1);
            return fd < static_cast<int>(first) && peek(second, bits) &&
                   (bits.back() >> fd % 8 & 1) != 0;
        }
        default: return false;
    }
}

}  // namespace

bool some_thread_waits_on(int fd) {
    if (access("/proc/thread-self/syscall", R_OK) != 0) return true;
    std::error_code ignored;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        std::ifstream state(thread.path() / "syscall");
        long call = -1;
        uint64_t first = 0;
        uint64_t second = 0;
        if (state >> call >> std::hex >> first >> second && call_waits_on(call, first, second, fd))
            return true;
    }
    return false;
}

}  // namespace softdpu
