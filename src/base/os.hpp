// Owners for descriptors and mappings, and the few system calls that several layers need.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace softdpu {

/// Throws std::system_error for errno. `action` completes "cannot ...".
[[noreturn]] void throw_errno(std::string_view action);

template <class Result>
Result checked(Result result, std::string_view action) {
    if (result < 0) throw_errno(action);
    return result;
}

/// Owns a descriptor. A forked child loses all of them: locks and sockets tell who is alive, and
/// a child that kept them would keep its dead parent looking alive.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd);
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)), epoch_(other.epoch_) {}
    Fd& operator=(Fd&& other) noexcept;
    ~Fd() { reset(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    void reset();

private:
    int fd_ = -1;
    uint32_t epoch_ = 0;
};

class Mapping {
public:
    Mapping() = default;
    static Mapping shared(int fd, uint64_t offset, size_t size);
    /// Zeroed private memory that costs nothing until it is touched.
    static Mapping anonymous(size_t size);
    Mapping(Mapping&& other) noexcept { swap(other); }
    Mapping& operator=(Mapping&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Mapping();

    std::byte* data() const { return data_; }
    size_t size() const { return size_; }

private:
    Mapping(void* data, size_t size);
    void swap(Mapping& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }
    std::byte* data_ = nullptr;
    size_t size_ = 0;
};

/// A sparse memory file whose size nobody can change, so that no access to it raises SIGBUS.
Fd make_memory_file(const char* name, uint64_t size);
Fd make_eventfd();
void signal_eventfd(int fd);
void drain_eventfd(int fd);

/// A non-blocking pipe can stand in for an eventfd, with this to drain it.
void drain_pipe(int fd);

/// Not std::filesystem's iterator, which ends the program if memory runs out.
std::vector<std::string> list_directory(const std::string& path);
std::string read_file(const std::string& path);
/// Returns false, with errno set, if not all of `bytes` could be written.
bool write_all(int fd, std::string_view bytes);

size_t page_size();
uint64_t random_word();
/// The variable's value, or an empty string.
std::string environment(const char* name);

/// Starts a detached thread that takes none of the program's signals, only its own faults.
void start_thread(const char* name, std::function<void()> body);

}  // namespace softdpu
