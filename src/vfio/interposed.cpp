// The C library's calls by which a driver reaches a device's regions.
#include "preload/interposed.hpp"

#include <sys/mman.h>
#include <unistd.h>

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
