#include "doca/common/memory/pinned_pages.hpp"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.hpp"
#include "device/memory/gpu_memory.hpp"
#include "diag/rules/memory.hpp"
#include "diag/switches.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

std::atomic<uint64_t> pinned_bytes{0};

// A kernel that lacks the request refuses it even for no bytes.
bool page_forbids(uint64_t page, int request) {
    return madvise(pointer_to(page), 1, request) != 0 && errno == EINVAL &&
           madvise(pointer_to(page), 0, request) == 0;
}

void check_pinnable(Range range, Range pages, bool writable, diag::Subject mmap) {
    const auto refuse = [&](const char* why, const char* fix) {
        throw Violation(diag::argument_invalid, DOCA_ERROR_DRIVER,
                        fmt::format("the {} bytes at {:#x} {}", range.length, range.begin, why),
                        mmap, fix, "the driver cannot pin the pages, and the start fails");
    };
    if (msync(pointer_to(pages.begin), pages.length, MS_ASYNC) != 0 && errno == ENOMEM)
        refuse("are not all mapped",
               "check the address and length that doca_mmap_set_memrange or doca_umem_create got");
    for (const uint64_t page : {pages.begin, pages.end() - page_size()}) {
        if (page_forbids(page, MADV_POPULATE_READ)) {
            refuse("cannot be read by this process",
                   "make the pages readable first; run with --gpu cuda if they are a real GPU's, "
                   "and give the DPA's to doca_mmap_set_dpa_memrange");
        }
        if (writable && page_forbids(page, MADV_POPULATE_WRITE)) {
            refuse("are read-only, but the permissions allow writing",
                   "set permissions that only read, such as DOCA_ACCESS_FLAG_LOCAL_READ_ONLY");
        }
    }
}

bool may_lock_any_amount() {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
    return syscall(SYS_capget, &header, held.data()) == 0 &&
           (held[0].effective & 1U << CAP_IPC_LOCK) != 0;
}

}  // namespace

PinnedPages::PinnedPages(Range range, bool writable, diag::Subject mmap) {
    if (device::is_on_gpu(range.begin)) return;
    const uint64_t first = align_down(range.begin, page_size());
    bytes_ = align_down(range.end() - 1, page_size()) - first + page_size();
    check_pinnable(range, {first, bytes_}, writable, mmap);

    // Only the mmap that crosses the limit is named.
    rlimit limit{};
    const uint64_t before = pinned_bytes;
    if (diag::checking() && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && before <= limit.rlim_cur &&
        before + bytes_ > limit.rlim_cur && !may_lock_any_amount()) {
        diag::report({diag::memlock_limit,
                      fmt::format("the started mmaps now hold {} KiB, and `ulimit -l` is {} KiB",
                                  (before + bytes_) / KiB, limit.rlim_cur / KiB),
                      diag::current_call.site, mmap});
    }
    pinned_bytes += bytes_;
}

PinnedPages::~PinnedPages() {
    pinned_bytes -= bytes_;
}

}  // namespace softdpu::doca
