#include "doca/common/memory/dmabuf.hpp"

#include "device/memory/dmabuf.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

void check_dmabuf_range(int fd, uint64_t offset, Range range) {
    if (device::Dmabuf::is_kernels(fd)) return;  // The program's word is taken for its addresses.
    const auto dmabuf = device::Dmabuf::at(fd);
    if (!dmabuf) refuse_argument(fmt::format("the descriptor {} is not a dma-buf", fd));
    if (!Range{0, dmabuf->range.length}.contains(offset, range.length)) {
        refuse_argument(fmt::format("{} bytes at offset {} are not inside the dma-buf's {} bytes",
                                    range.length, offset, dmabuf->range.length));
    }
    if (!dmabuf->of_this_process || dmabuf->range.begin + offset != range.begin)
        refuse_unsupported("a dma-buf at other addresses than its own");
}

}  // namespace softdpu::doca
