// The C library's calls by which libibverbs and librdmacm reach the kernel, and the list of
// devices.
#include "preload/interposed.hpp"

#include <fmt/format.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fabric/remote/transport.hpp"
#include "verbs/cm/channel.hpp"
#include "verbs/direct.hpp"

using namespace softdpu;
using namespace softdpu::preload;

std::optional<long> preload::open_file(const char* path, int flags) {
    if (!std::string_view(path).starts_with("/dev/infiniband/") || fabric::looking_for_real_devices)
        return std::nullopt;
    return locked([&]() -> long {
        if (path == std::string_view("/dev/infiniband/rdma_cm"))
            return verbs::open_connection_channel(flags);
        for (const lab::Function& function : verbs::devices()) {
            if (path == fmt::format("/dev/infiniband/uverbs{}", function.index))
                return verbs::Context::open(function);
        }
        return -ENOENT;
    });
}

namespace {
constinit thread_local bool asked_for_netlink = false;
}

bool verbs::stands_in_for_kernel() {
    constexpr int no_such_type = -1;
    reinterpret_cast<decltype(&::socket)>(dlsym(RTLD_DEFAULT, "socket"))(AF_NETLINK, no_such_type,
                                                                         NETLINK_RDMA);
    return asked_for_netlink;
}

// The libraries look in sysfs only if the kernel does not answer here.
INTERPOSED int socket(int domain, int type, int protocol) noexcept {
    if (domain != AF_NETLINK || protocol != NETLINK_RDMA)
        return ORIGINAL(socket)(domain, type, protocol);
    asked_for_netlink = true;
    return static_cast<int>(to_errno(-EPROTONOSUPPORT));
}

// The library lists them as the lab's file system does, and programs take the first.
INTERPOSED ibv_device** ibv_get_device_list(int* count) {
    // Not the next definition, since a plugin may have loaded the library only for itself.
    static void* const library = dlopen("libibverbs.so.1", RTLD_NOW);
    int found = 0;
    errno = ENOSYS;
    ibv_device** list =
        library == nullptr
            ? nullptr
            : reinterpret_cast<decltype(&ibv_get_device_list)>(dlsym(library, __func__))(&found);
    if (list != nullptr) {
        std::sort(list, list + found, [](const ibv_device* a, const ibv_device* b) {
            return strverscmp(a->dev_name, b->dev_name) < 0;
        });
    }
    if (count != nullptr) *count = found;
    return list;
}

INTERPOSED ssize_t read(int fd, void* bytes, size_t count) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? to_errno(file->read({static_cast<std::byte*>(bytes), count}))
                : ORIGINAL(read)(fd, bytes, count);
}

INTERPOSED ssize_t __read_chk(int fd, void* bytes, size_t count, size_t room) {
    if (count > room) std::abort();
    return read(fd, bytes, count);
}

INTERPOSED ssize_t write(int fd, const void* bytes, size_t count) {
    const std::shared_ptr<File> file = find_file(fd);
    return file ? to_errno(file->write({static_cast<const std::byte*>(bytes), count}))
                : ORIGINAL(write)(fd, bytes, count);
}

INTERPOSED int fstat(int fd, struct stat* info) noexcept {
    const int result = ORIGINAL(fstat)(fd, info);
    if (result != 0) return result;
    std::shared_ptr<File> file = find_file(fd);
    // This is how ibv_import_device begins, with a duplicate of a context's memory file.
    if (!file && info->st_nlink == 0 && S_ISREG(info->st_mode) && (file = find_original(fd)))
        adopt(fd, file);
    if (file && file->device_number() != 0) {
        info->st_mode = S_IFCHR | 0666;
        info->st_rdev = file->device_number();
    }
    return result;
}

// On a 64-bit system the two structures are the same.
INTERPOSED int fstat64(int fd, struct stat64* info) noexcept {
    return fstat(fd, reinterpret_cast<struct stat*>(info));
}

INTERPOSED int __fxstat(int /*version*/, int fd, struct stat* info) noexcept {
    return fstat(fd, info);
}

INTERPOSED [[gnu::alias("__fxstat")]] int __fxstat64(int, int, struct stat*) noexcept;
