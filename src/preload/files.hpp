// The kernel's files, as a preloaded library stands in for them. Each such library has its own copy
// of this folder, and passes on to the next whatever is not its own.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace softdpu::preload {

/// Its calls return what the kernel would: a result, or minus an errno.
class File : public std::enable_shared_from_this<File> {
public:
    virtual ~File() = default;
    virtual long ioctl(unsigned long /*request*/, void* /*argument*/) { return -ENOTTY; }
    /// pread and pwrite.
    virtual long transfer(bool /*writing*/, uint64_t /*offset*/, std::span<std::byte> /*bytes*/) {
        return -EINVAL;
    }
    virtual long map(void* /*address*/, size_t /*length*/, int /*protection*/, int /*flags*/,
                     uint64_t /*offset*/) {
        return -ENODEV;
    }
    // These two may block, so they are called without the lock.
    virtual long read(std::span<std::byte> /*bytes*/) { return -EINVAL; }
    virtual long write(std::span<const std::byte> /*bytes*/) { return -EINVAL; }
    /// Unless 0, it is a character device with this number.
    virtual dev_t device_number() const { return 0; }
};

// The library defines these two.
/// Opens one of its files. Nothing if the path is another's business.
std::optional<long> open_file(const char* path, int flags);
/// Where its own copy of a path in /sys or /dev lies. Empty if the path is another's business.
std::string redirected(const char* path);

/// Gives the program `fd`, which is a real descriptor or -1 with errno set, for `file`.
long adopt(int fd, std::shared_ptr<File> file);
/// Takes no lock, so it costs other descriptors next to nothing.
bool may_be_ours(int fd);
/// Null unless `fd` is still the descriptor that was adopted.
std::shared_ptr<File> find_file(int fd);
/// The same, where `fd` may also be the program's duplicate of such a descriptor.
std::shared_ptr<File> find_original(int fd);
void forget_file(int fd);

/// Runs `action` under the lock that serves all files. An exception becomes a finding and EIO.
long locked(const std::function<long()>& action);

/// A File's result as the C library gives it.
inline long to_errno(long result) {
    if (result >= 0) return result;
    errno = static_cast<int>(-result);
    return -1;
}

}  // namespace softdpu::preload
