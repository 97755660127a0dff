// Memory of our own. None of it is locked by the program's mlockall(MCL_FUTURE).
#pragma once

#include <sys/mman.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/fd.hpp"

namespace softdpu {

class Mapping {
public:
    Mapping() = default;
    static Mapping shared(int fd, uint64_t offset, size_t size,
                          int protection = PROT_READ | PROT_WRITE);
    /// Zeroed private memory that costs nothing until it is touched.
    static Mapping anonymous(size_t size, int protection = PROT_READ | PROT_WRITE);
    Mapping(Mapping&& other) noexcept { swap(other); }
    Mapping& operator=(Mapping&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Mapping();

    std::byte* data() const { return data_; }
    size_t size() const { return size_; }
    /// Leaves the memory mapped for good.
    void release() { data_ = nullptr; }

private:
    Mapping(size_t size, int protection, int flags, int fd, uint64_t offset);
    void swap(Mapping& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }

    std::byte* data_ = nullptr;
    size_t size_ = 0;
};

/// A large mapping that is used from its start on. The rest stays closed, so that neither
/// mlockall(MCL_CURRENT) nor a limit on data counts it.
class Reservation {
public:
    Reservation() = default;
    /// `closed` allows no writing yet.
    explicit Reservation(Mapping closed) : memory_(std::move(closed)) {}

    std::byte* data() const { return memory_.data(); }
    size_t size() const { return memory_.size(); }
    void release() { memory_.release(); }
    uint64_t open_length() const { return open_.load(std::memory_order_acquire); }

    /// Makes at least the first `length` bytes usable, from any thread. False if it cannot.
    bool try_open(uint64_t length) const;
    /// The same, but it throws.
    void open(uint64_t length) const;

private:
    Mapping memory_;
    mutable std::atomic<uint64_t> open_{0};
};

/// A sparse memory file whose size nobody can change, so that no access to it raises SIGBUS.
Fd make_memory_file(const char* name, uint64_t size);

}  // namespace softdpu
