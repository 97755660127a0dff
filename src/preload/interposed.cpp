// The C library's calls for paths and files. Whatever is not ours goes to the original untouched.
#include "preload/interposed.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "preload/files.hpp"

using namespace softdpu::preload;

namespace {

class Path {
public:
    explicit Path(const char* path) : path_(path), copy_(path != nullptr ? redirected(path) : "") {}
    operator const char*() const { return copy_.empty() ? path_ : copy_.c_str(); }

private:
    const char* path_;
    std::string copy_;
};

int open_path(int directory, const char* path, int flags, mode_t mode) {
    if (const auto result = path != nullptr ? open_file(path, flags) : std::nullopt)
        return static_cast<int>(to_errno(*result));
    return ORIGINAL(openat)(directory, Path(path), flags, mode);
}

mode_t mode_argument(int flags, va_list arguments) {
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t)
                                                                      : 0;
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
    if (may_be_ours(fd)) forget_file(fd);
    return ORIGINAL(close)(fd);
}

INTERPOSED int ioctl(int fd, unsigned long request, ...) noexcept {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    std::shared_ptr<File> file = find_file(fd);
    if (!file || request == FIONBIO) return ORIGINAL(ioctl)(fd, request, argument);
    return static_cast<int>(to_errno(locked([&] {
        return std::exchange(file, nullptr)->ioctl(static_cast<uint32_t>(request), argument);
    })));
}

INTERPOSED ssize_t readlink(const char* path, char* target, size_t size) noexcept {
    return ORIGINAL(readlink)(Path(path), target, size);
}

INTERPOSED ssize_t __readlink_chk(const char* path, char* target, size_t size,
                                  size_t room) noexcept {
    if (size > room) std::abort();
    return readlink(path, target, size);
}

INTERPOSED ssize_t readlinkat(int directory, const char* path, char* target, size_t size) noexcept {
    return ORIGINAL(readlinkat)(directory, Path(path), target, size);
}

INTERPOSED FILE* fopen(const char* path, const char* mode) {
    return ORIGINAL(fopen)(Path(path), mode);
}

INTERPOSED DIR* opendir(const char* path) {
    return ORIGINAL(opendir)(Path(path));
}

INTERPOSED int access(const char* path, int mode) noexcept {
    return ORIGINAL(access)(Path(path), mode);
}

INTERPOSED int faccessat(int directory, const char* path, int mode, int flags) noexcept {
    return ORIGINAL(faccessat)(directory, Path(path), mode, flags);
}

INTERPOSED int euidaccess(const char* path, int mode) noexcept {
    return ORIGINAL(euidaccess)(Path(path), mode);
}

INTERPOSED ssize_t getxattr(const char* path, const char* name, void* value, size_t size) noexcept {
    return ORIGINAL(getxattr)(Path(path), name, value, size);
}

INTERPOSED ssize_t lgetxattr(const char* path, const char* name, void* value,
                             size_t size) noexcept {
    return ORIGINAL(lgetxattr)(Path(path), name, value, size);
}

INTERPOSED int fstatat(int directory, const char* path, struct stat* info, int flags) noexcept {
    return ORIGINAL(fstatat)(directory, Path(path), info, flags);
}

INTERPOSED int fstatat64(int directory, const char* path, struct stat64* info, int flags) noexcept {
    return ORIGINAL(fstatat64)(directory, Path(path), info, flags);
}

INTERPOSED int stat(const char* path, struct stat* info) noexcept {
    return ORIGINAL(stat)(Path(path), info);
}

INTERPOSED int stat64(const char* path, struct stat64* info) noexcept {
    return ORIGINAL(stat64)(Path(path), info);
}

INTERPOSED int lstat(const char* path, struct stat* info) noexcept {
    return ORIGINAL(lstat)(Path(path), info);
}

INTERPOSED int lstat64(const char* path, struct stat64* info) noexcept {
    return ORIGINAL(lstat64)(Path(path), info);
}

INTERPOSED char* realpath(const char* path, char* resolved) noexcept {
    // An unversioned look-up finds the form of before 2003, which needs a buffer.
    if (resolved == nullptr) return canonicalize_file_name(Path(path));
    return ORIGINAL(realpath)(Path(path), resolved);
}

INTERPOSED char* __realpath_chk(const char* path, char* resolved, size_t room) noexcept {
    if (room < PATH_MAX) std::abort();
    return realpath(path, resolved);
}

INTERPOSED int scandir(const char* path, dirent*** entries, int (*wanted)(const dirent*),
                       int (*order)(const dirent**, const dirent**)) {
    return ORIGINAL(scandir)(Path(path), entries, wanted, order);
}

INTERPOSED int statx(int directory, const char* path, int flags, unsigned mask,
                     struct statx* info) noexcept {
    return ORIGINAL(statx)(directory, Path(path), flags, mask, info);
}

// Programs that were built for a C library before 2.33 call these.
INTERPOSED int __xstat(int /*version*/, const char* path, struct stat* info) noexcept {
    return stat(path, info);
}

INTERPOSED int __lxstat(int /*version*/, const char* path, struct stat* info) noexcept {
    return lstat(path, info);
}

// On a 64-bit system these are the same functions.
INTERPOSED [[gnu::alias("open")]] int open64(const char*, int, ...);
INTERPOSED [[gnu::alias("openat")]] int openat64(int, const char*, int, ...);
INTERPOSED [[gnu::alias("__open_2")]] int __open64_2(const char*, int);
INTERPOSED [[gnu::alias("__openat_2")]] int __openat64_2(int, const char*, int);
INTERPOSED [[gnu::alias("fopen")]] FILE* fopen64(const char*, const char*);
INTERPOSED [[gnu::alias("__xstat")]] int __xstat64(int, const char*, struct stat*) noexcept;
INTERPOSED [[gnu::alias("__lxstat")]] int __lxstat64(int, const char*, struct stat*) noexcept;
