#include "base/fd.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <optional>
#include <utility>

namespace softdpu {
namespace {

// All eventfds and epolls share one inode, so fstat cannot tell ours from the program's. Ours carry
// a mark instead: the signal for O_ASYNC, which means nothing to a file without that flag.
constexpr int our_mark = 61;
/// The lowest bit of a serial. The kernel may refuse the mark, as it does for O_PATH.
constexpr uint32_t marked = 1;

/// Fixed in size, so that taking over a descriptor cannot fail and lose it.
struct OpenDescriptors {
    std::mutex mutex;
    /// The serial of the Fd that has each number, for as many as Linux allows by default. They
    /// are used through atomic_ref: clang will not construct so many atomics at compile time.
    std::array<uint32_t, size_t{1} << 20> serials{};
    size_t end = 0;
    uint32_t last_serial = 0;
};

constinit OpenDescriptors open_descriptors;
constinit std::atomic<int> closed_by_program{-1};

std::optional<std::atomic_ref<uint32_t>> serial_of(int descriptor) {
    const auto fd = static_cast<size_t>(descriptor);
    if (fd >= open_descriptors.serials.size()) return std::nullopt;
    return std::atomic_ref(open_descriptors.serials[fd]);
}

bool has_lost_mark(int fd, uint32_t serial) {
    if ((serial & marked) == 0) return false;
    const int saved_errno = errno;
    const int mark = fcntl(fd, F_GETSIG);
    const bool lost = mark >= 0 ? mark != our_mark : errno == EBADF;
    errno = saved_errno;
    return lost;
}

void close_descriptors_in_child() {
    for (size_t fd = 0; fd < open_descriptors.end; ++fd) {
        const uint32_t serial = std::exchange(open_descriptors.serials[fd], 0);
        if (serial != 0 && !has_lost_mark(static_cast<int>(fd), serial))
            close(static_cast<int>(fd));
    }
    closed_by_program = -1;
    open_descriptors.mutex.unlock();
}

// Registered early, so that its lock is taken after those of other fork handlers.
[[gnu::constructor(102)]] void watch_descriptors_across_fork() {
    pthread_atfork([] { open_descriptors.mutex.lock(); }, [] { open_descriptors.mutex.unlock(); },
                   close_descriptors_in_child);
}

}  // namespace

Fd::Fd(int fd) : fd_(fd) {
    if (fd < 0) return;
    const int saved_errno = errno;
    if (fd <= STDERR_FILENO) {
        fd_ = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(fd);
        if (fd_ < 0) return;
    }
    const bool took_mark = fcntl(fd_, F_SETSIG, our_mark) == 0;
    errno = saved_errno;
    const std::lock_guard lock(open_descriptors.mutex);
    do open_descriptors.last_serial += 2;
    while (open_descriptors.last_serial == 0);
    serial_ = open_descriptors.last_serial | (took_mark ? marked : 0);
    if (const auto entry = serial_of(fd_)) {
        if (entry->exchange(serial_) != 0) closed_by_program = fd_;
        open_descriptors.end = std::max(open_descriptors.end, static_cast<size_t>(fd_) + 1);
    }
}

bool Fd::ours() const {
    const auto entry = serial_of(fd_);
    if (entry && entry->load() != serial_) return false;
    if (!has_lost_mark(fd_, serial_)) return true;
    closed_by_program = fd_;
    return false;
}

int Fd::get() const {
    return fd_ >= 0 && ours() ? fd_ : -1;
}

void Fd::reset() {
    if (fd_ < 0) return;
    const std::lock_guard lock(open_descriptors.mutex);
    const bool open = ours();
    if (const auto entry = serial_of(fd_); entry && entry->load() == serial_) entry->store(0);
    if (open) close(fd_);
    fd_ = -1;
}

int descriptor_closed_by_program() {
    return closed_by_program;
}

}  // namespace softdpu
