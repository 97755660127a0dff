#include "verbs/event_file.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/guarded.hpp"
#include "base/os.hpp"
#include "base/scope_exit.hpp"

namespace softdpu::verbs {

long EventFile::open(bool blocking) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (blocking ? 0 : SOCK_NONBLOCK), 0,
                   ends.data()) != 0)
        return -errno;
    our_end_ = Fd(ends[0]);
    programs_end_ = Fd(ends[1]);
    return preload::adopt(fcntl(programs_end_.get(), F_DUPFD_CLOEXEC, 0), shared_from_this());
}

long EventFile::wait() {
    ++waiters_;
    const ScopeExit left([&] { --waiters_; });
    char byte = 0;
    const ssize_t got = recv(programs_end_.get(), &byte, 1, MSG_PEEK);
    if (got == 0) return -EIO;  // The program has closed our end.
    return got < 0 ? -errno : 0;
}

void EventFile::set_readable(bool readable) {
    if (std::exchange(readable_, readable) == readable) return;
    // These are cancellation points, and our callers hold locks and have work half done.
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    char byte = 0;
    readable ? send(our_end_.get(), &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL)
             : recv(programs_end_.get(), &byte, 1, MSG_DONTWAIT);
    pthread_setcancelstate(before, nullptr);
}

long QueueEvents::read(std::span<std::byte> bytes) {
    const size_t size = (kind_ == Kind::completions ? 1 : 2) * sizeof(uint64_t);
    if (bytes.size() < size) return -EINVAL;
    for (;;) {
        if (const auto event = pop([](const QueueEvent& taken) { ++*taken.delivered; })) {
            const std::array words{event->user_handle, event->type};
            return guarded::move(bytes.data(), words.data(), size) ? static_cast<long>(size)
                                                                   : -EFAULT;
        }
        if (const long error = wait(); error != 0) return error;
    }
}

void QueueEvents::forget(const uint32_t& delivered) {
    remove_if([&](const QueueEvent& event) { return event.delivered == &delivered; });
}

}  // namespace softdpu::verbs
