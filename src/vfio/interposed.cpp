// The C library's calls by which a driver reaches a device's regions.
#include "preload/interposed.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>

#include "preload/files.hpp"
#include "vfio/store_trap.hpp"

using namespace softdpu;
using namespace softdpu::preload;
using namespace softdpu::vfio;

namespace {

ssize_t transfer_bytes(File& file, bool writing, void* bytes, size_t count, off_t offset) {
    const std::span span(static_cast<std::byte*>(bytes), count);
    return to_errno(
        locked([&] { return file.transfer(writing, static_cast<uint64_t>(offset), span); }));
}

ssize_t transfer_at_position(File& file, int fd, bool writing, void* bytes, size_t count) {
    const ssize_t moved = transfer_bytes(file, writing, bytes, count, lseek(fd, 0, SEEK_CUR));
    if (moved > 0) lseek(fd, moved, SEEK_CUR);
    return moved;
}

/// `copy` is the result of duplicating `fd`, and may have been another file of ours.
int note_duplicate(int fd, int copy) {
    if (copy < 0 || copy == fd) return copy;
    if (std::shared_ptr<File> file = find_file(fd))
        return static_cast<int>(to_errno(adopt(copy, std::move(file))));
    if (may_be_ours(copy)) forget_file(copy);
    return copy;
}

Range pages_of(void* address, size_t length) {
    return {address_of(address), align_up(length, 4096)};
}

}  // namespace

INTERPOSED ssize_t pread(int fd, void* bytes, size_t count, off_t offset) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? transfer_bytes(*file, false, bytes, count, offset)
                : ORIGINAL(pread)(fd, bytes, count, offset);
}

INTERPOSED ssize_t __pread_chk(int fd, void* bytes, size_t count, off_t offset, size_t room) {
    if (count > room) std::abort();
    return pread(fd, bytes, count, offset);
}

INTERPOSED ssize_t pwrite(int fd, const void* bytes, size_t count, off_t offset) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? transfer_bytes(*file, true, const_cast<void*>(bytes), count, offset)
                : ORIGINAL(pwrite)(fd, bytes, count, offset);
}

INTERPOSED ssize_t read(int fd, void* bytes, size_t count) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? transfer_at_position(*file, fd, false, bytes, count)
                : ORIGINAL(read)(fd, bytes, count);
}

INTERPOSED ssize_t __read_chk(int fd, void* bytes, size_t count, size_t room) {
    if (count > room) std::abort();
    return read(fd, bytes, count);
}

INTERPOSED ssize_t write(int fd, const void* bytes, size_t count) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? transfer_at_position(*file, fd, true, const_cast<void*>(bytes), count)
                : ORIGINAL(write)(fd, bytes, count);
}

INTERPOSED int dup(int fd) noexcept {
    return note_duplicate(fd, ORIGINAL(dup)(fd));
}

INTERPOSED int dup2(int fd, int copy) noexcept {
    return note_duplicate(fd, ORIGINAL(dup2)(fd, copy));
}

INTERPOSED int dup3(int fd, int copy, int flags) noexcept {
    return note_duplicate(fd, ORIGINAL(dup3)(fd, copy, flags));
}

INTERPOSED int fcntl(int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    const int result = ORIGINAL(fcntl)(fd, command, argument);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? note_duplicate(fd, result) : result;
}

INTERPOSED void* mmap(void* address, size_t length, int protection, int flags, int fd,
                      off_t offset) noexcept {
    if ((flags & MAP_FIXED) != 0) stop_trapping(pages_of(address, length));
    const std::shared_ptr<File> file = (flags & MAP_ANONYMOUS) == 0 ? find_file(fd) : nullptr;
    if (!file) return ORIGINAL(mmap)(address, length, protection, flags, fd, offset);
    return pointer_to(static_cast<uint64_t>(to_errno(locked([&] {
        return file->map(address, length, protection, flags, static_cast<uint64_t>(offset));
    }))));
}

INTERPOSED int munmap(void* address, size_t length) noexcept {
    stop_trapping(pages_of(address, length));
    return ORIGINAL(munmap)(address, length);
}

// On a 64-bit system these are the same functions.
INTERPOSED [[gnu::alias("pread")]] ssize_t pread64(int, void*, size_t, off_t);
INTERPOSED [[gnu::alias("__pread_chk")]] ssize_t __pread64_chk(int, void*, size_t, off_t, size_t);
INTERPOSED [[gnu::alias("pwrite")]] ssize_t pwrite64(int, const void*, size_t, off_t);
INTERPOSED [[gnu::alias("mmap")]] void* mmap64(void*, size_t, int, int, int, off_t) noexcept;
INTERPOSED [[gnu::alias("fcntl")]] int fcntl64(int, int, ...);
