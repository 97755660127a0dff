// The C library's file calls. Whatever is not ours goes to the original untouched.
#include "vfio/interposed.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "vfio/files.hpp"
#include "vfio/store_trap.hpp"
#include "vfio/sysfs.hpp"

using namespace softdpu;
using namespace softdpu::vfio;

namespace {

long to_errno(long result) {
    if (result >= 0) return result;
    errno = static_cast<int>(-result);
    return -1;
}

int open_path(int directory, const char* path, int flags, mode_t mode) {
    if (const auto result = open_file(path)) return static_cast<int>(to_errno(*result));
    return ORIGINAL(openat)(directory, SysfsPath(path), flags, mode);
}

mode_t mode_argument(int flags, va_list arguments) {
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t)
                                                                      : 0;
}

ssize_t transfer_bytes(int fd, bool writing, void* bytes, size_t count, off_t offset) {
    const std::span span(static_cast<std::byte*>(bytes), count);
    return to_errno(with_file(fd, [&](File& file) {
        return file.transfer(writing, static_cast<uint64_t>(offset), span);
    }));
}

Range pages_of(void* address, size_t length) {
    return {address_of(address), align_up(length, 4096)};
}

}  // namespace

INTERPOSED int openat(int directory, const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_path(directory, path, flags, mode);
}

INTERPOSED int open(const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_path(AT_FDCWD, path, flags, mode);
}

INTERPOSED int __open_2(const char* path, int flags) {
    return open_path(AT_FDCWD, path, flags, 0);
}

INTERPOSED int __openat_2(int directory, const char* path, int flags) {
    return open_path(directory, path, flags, 0);
}

INTERPOSED int close(int fd) {
    if (is_ours(fd)) forget_file(fd);
    return ORIGINAL(close)(fd);
}

INTERPOSED int ioctl(int fd, unsigned long request, ...) noexcept {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (!is_ours(fd)) return ORIGINAL(ioctl)(fd, request, argument);
    return static_cast<int>(to_errno(with_file(
        fd, [&](File& file) { return file.ioctl(static_cast<uint32_t>(request), argument); })));
}

INTERPOSED ssize_t pread(int fd, void* bytes, size_t count, off_t offset) {
    return is_ours(fd) ? transfer_bytes(fd, false, bytes, count, offset)
                       : ORIGINAL(pread)(fd, bytes, count, offset);
}

INTERPOSED ssize_t __pread_chk(int fd, void* bytes, size_t count, off_t offset, size_t room) {
    if (count > room) std::abort();
    return pread(fd, bytes, count, offset);
}

INTERPOSED ssize_t pwrite(int fd, const void* bytes, size_t count, off_t offset) {
    return is_ours(fd) ? transfer_bytes(fd, true, const_cast<void*>(bytes), count, offset)
                       : ORIGINAL(pwrite)(fd, bytes, count, offset);
}

INTERPOSED void* mmap(void* address, size_t length, int protection, int flags, int fd,
                      off_t offset) noexcept {
    if ((flags & MAP_FIXED) != 0) stop_trapping(pages_of(address, length));
    if (!is_ours(fd) || (flags & MAP_ANONYMOUS) != 0)
        return ORIGINAL(mmap)(address, length, protection, flags, fd, offset);
    return pointer_to(static_cast<uint64_t>(to_errno(with_file(fd, [&](File& file) {
        return file.map(address, length, protection, flags, static_cast<uint64_t>(offset));
    }))));
}

INTERPOSED int munmap(void* address, size_t length) noexcept {
    stop_trapping(pages_of(address, length));
    return ORIGINAL(munmap)(address, length);
}

INTERPOSED ssize_t readlink(const char* path, char* target, size_t size) noexcept {
    return ORIGINAL(readlink)(SysfsPath(path), target, size);
}

INTERPOSED ssize_t __readlink_chk(const char* path, char* target, size_t size,
                                  size_t room) noexcept {
    if (size > room) std::abort();
    return readlink(path, target, size);
}

INTERPOSED ssize_t readlinkat(int directory, const char* path, char* target, size_t size) noexcept {
    return ORIGINAL(readlinkat)(directory, SysfsPath(path), target, size);
}

INTERPOSED FILE* fopen(const char* path, const char* mode) {
    return ORIGINAL(fopen)(SysfsPath(path), mode);
}

INTERPOSED DIR* opendir(const char* path) {
    return ORIGINAL(opendir)(SysfsPath(path));
}

INTERPOSED int access(const char* path, int mode) noexcept {
    return ORIGINAL(access)(SysfsPath(path), mode);
}

INTERPOSED int stat(const char* path, struct stat* info) noexcept {
    return ORIGINAL(stat)(SysfsPath(path), info);
}

INTERPOSED int stat64(const char* path, struct stat64* info) noexcept {
    return ORIGINAL(stat64)(SysfsPath(path), info);
}

INTERPOSED int lstat(const char* path, struct stat* info) noexcept {
    return ORIGINAL(lstat)(SysfsPath(path), info);
}

INTERPOSED int lstat64(const char* path, struct stat64* info) noexcept {
    return ORIGINAL(lstat64)(SysfsPath(path), info);
}

// On a 64-bit system these are the same functions.
INTERPOSED [[gnu::alias("open")]] int open64(const char*, int, ...);
INTERPOSED [[gnu::alias("openat")]] int openat64(int, const char*, int, ...);
INTERPOSED [[gnu::alias("__open_2")]] int __open64_2(const char*, int);
INTERPOSED [[gnu::alias("__openat_2")]] int __openat64_2(int, const char*, int);
INTERPOSED [[gnu::alias("pread")]] ssize_t pread64(int, void*, size_t, off_t);
INTERPOSED [[gnu::alias("__pread_chk")]] ssize_t __pread64_chk(int, void*, size_t, off_t, size_t);
INTERPOSED [[gnu::alias("pwrite")]] ssize_t pwrite64(int, const void*, size_t, off_t);
INTERPOSED [[gnu::alias("mmap")]] void* mmap64(void*, size_t, int, int, int, off_t) noexcept;
INTERPOSED [[gnu::alias("fopen")]] FILE* fopen64(const char*, const char*);
