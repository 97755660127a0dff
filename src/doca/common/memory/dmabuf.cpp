#include "doca/common/memory/dmabuf.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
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

void check_dmabuf_range(int fd, uint64_t offset, Range range) {
    // One of the kernel's does not tell its addresses, so the program's word is taken for them.
    if (struct statfs system{}; fstatfs(fd, &system) == 0 && system.f_type == DMA_BUF_MAGIC) return;
    DmabufRecord record;
    if (pread(fd, &record, sizeof record, 0) != sizeof record || record.mark != dmabuf_mark)
        refuse_argument(fmt::format("the descriptor {} is not a dma-buf", fd));
    if (!Range{0, record.range.length}.contains(offset, range.length)) {
        refuse_argument(fmt::format("{} bytes at offset {} are not inside the dma-buf's {} bytes",
                                    range.length, offset, record.range.length));
    }
    if (record.process != getpid() || record.range.begin + offset != range.begin)
        refuse_unsupported("a dma-buf at other addresses than its own");
}

}  // namespace softdpu::doca
