// VFIO's three kinds of file. Calls return what the kernel would: a result, or minus an errno.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <functional>

#include "vfio/driver.hpp"

namespace softdpu::vfio {

class File : public std::enable_shared_from_this<File> {
public:
    virtual ~File() = default;
    virtual long ioctl(unsigned long request, void* argument) = 0;
    virtual long transfer(bool /*writing*/, uint64_t /*offset*/, std::span<std::byte> /*bytes*/) {
        return -EINVAL;
    }
    virtual long map(void* /*address*/, size_t /*length*/, int /*protection*/, int /*flags*/,
                     uint64_t /*offset*/) {
        return -ENODEV;
    }
};

/// Opens one of ours. Nothing if the path is another's business.
std::optional<long> open_file(const char* path);

/// Takes no lock, so it costs other descriptors next to nothing.
bool is_ours(int fd);
long with_file(int fd, const std::function<long(File&)>& action);
void forget_file(int fd);

}  // namespace softdpu::vfio
