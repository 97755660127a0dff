// Descriptors, in a process whose program may close, reuse or lack any of them.
#pragma once

#include <cstdint>
#include <utility>

namespace softdpu {

/// Owns a descriptor. A forked child loses all of them: locks and sockets tell who is alive, and
/// a child that kept them would keep its dead parent looking alive.
class Fd {
public:
    Fd() = default;
    /// A descriptor that took the place of a closed standard stream gets another number.
    explicit Fd(int fd);
    Fd(Fd&& other) noexcept { swap(other); }
    Fd& operator=(Fd&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Fd() { reset(); }

    /// -1 once the program has closed it, for then the number may be one of the program's own.
    /// It costs a system call, and is safe in a signal handler.
    int get() const;
    /// For comparing and showing, never for a system call.
    int number() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    void reset();

private:
    bool ours() const;
    void swap(Fd& other) noexcept {
        std::swap(fd_, other.fd_);
        std::swap(serial_, other.serial_);
    }

    int fd_ = -1;
    uint32_t serial_ = 0;
};

/// A descriptor of ours that the program is known to have closed, or -1.
int descriptor_closed_by_program();

}  // namespace softdpu
