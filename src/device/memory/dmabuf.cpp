#include "device/memory/dmabuf.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os.hpp"

namespace softdpu::device {
namespace {

constexpr uint64_t dmabuf_mark = hash("softdpu-dmabuf");

/// The whole of the descriptor's file.
struct DmabufRecord {
    uint64_t mark = 0;
    int64_t process = 0;
    Range range;
};

}  // namespace

int export_dmabuf(Range range) {
    const DmabufRecord record{dmabuf_mark, getpid(), range};
    const int fd = checked(memfd_create("softdpu-dmabuf", MFD_CLOEXEC), "make a dma-buf");
    if (write_all(fd, {reinterpret_cast<const char*>(&record), sizeof record})) return fd;
    const int error = errno;
    close(fd);
    errno = error;
    throw_errno("make a dma-buf");
}

std::optional<Dmabuf> Dmabuf::at(int fd) {
    DmabufRecord record;
    if (pread(fd, &record, sizeof record, 0) != sizeof record || record.mark != dmabuf_mark)
        return std::nullopt;
    return Dmabuf{record.range, record.process == getpid()};
}

bool Dmabuf::is_kernels(int fd) {
    struct statfs system {};
    return fstatfs(fd, &system) == 0 && system.f_type == DMA_BUF_MAGIC;
}

}  // namespace softdpu::device
