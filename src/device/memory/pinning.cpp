#include "device/memory/pinning.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.hpp"
#include "base/valgrind.hpp"
#include "device/memory/gpu_memory.hpp"
#include "diag/rules/memory.hpp"
#include "diag/switches.hpp"

namespace softdpu::device {
namespace {

std::atomic<uint64_t> pinned_bytes{0};

// A kernel that lacks the request refuses it even for no bytes.
bool page_forbids(uint64_t page, int request) {
    return madvise(pointer_to(page), 1, request) != 0 && errno == EINVAL &&
           madvise(pointer_to(page), 0, request) == 0;
}

bool may_lock_any_amount() {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
    return syscall(SYS_capget, &header, held.data()) == 0 &&
           (held[0].effective & 1U << CAP_IPC_LOCK) != 0;
}

Range pages_of(Range range) {
    const uint64_t first = align_down(range.begin, page_size());
    return {first, align_down(range.end() - 1, page_size()) - first + page_size()};
}

}  // namespace

Pinning try_pinning(Range range, bool writable) {
    if (is_on_gpu(range.begin)) return Pinning::possible;
    const Range pages = pages_of(range);
    if (!is_mapped(pages)) return Pinning::unmapped;
    for (const uint64_t page : {pages.begin, pages.end() - page_size()}) {
        if (page_forbids(page, MADV_POPULATE_READ)) return Pinning::unreadable;
        if (writable && page_forbids(page, MADV_POPULATE_WRITE)) return Pinning::read_only;
    }
    if (writable) valgrind::mark_written(range);  // Another process may write it unseen.
    return Pinning::possible;
}

LockedMemory::LockedMemory(Range range, diag::Subject owner)
    : bytes_(is_on_gpu(range.begin) ? 0 : pages_of(range).length) {
    rlimit limit{};
    const uint64_t before = pinned_bytes;
    if (diag::checking() && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && before <= limit.rlim_cur &&
        before + bytes_ > limit.rlim_cur && !may_lock_any_amount()) {
        diag::report({diag::memlock_limit,
                      fmt::format("the registered memory is now {} KiB, and `ulimit -l` is {} KiB",
                                  (before + bytes_) / KiB, limit.rlim_cur / KiB),
                      diag::current_call.site, owner});
    }
    pinned_bytes += bytes_;
}

LockedMemory::~LockedMemory() {
    pinned_bytes -= bytes_;
}

}  // namespace softdpu::device
