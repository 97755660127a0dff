#include "doca/common/memory/pinned_pages.hpp"

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

Range pinnable(Range range, bool writable, diag::Subject mmap) {
    const auto refusal = [&](const char* why, const char* fix) {
        return Violation(diag::argument_invalid, DOCA_ERROR_DRIVER,
                         fmt::format("the {} bytes at {:#x} {}", range.length, range.begin, why),
                         mmap, fix, "the driver cannot pin the pages, and the start fails");
    };
    switch (device::try_pinning(range, writable)) {
        case device::Pinning::unmapped:
            throw refusal(
                "are not all mapped",
                "check the address and length that doca_mmap_set_memrange or doca_umem_create got");
        case device::Pinning::unreadable:
            throw refusal(
                "cannot be read by this process",
                "make the pages readable first; run with --gpu cuda if they are a real GPU's, "
                "and give the DPA's to doca_mmap_set_dpa_memrange");
        case device::Pinning::read_only:
            throw refusal(
                "are read-only, but the permissions allow writing",
                "set permissions that only read, such as DOCA_ACCESS_FLAG_LOCAL_READ_ONLY");
        case device::Pinning::possible: break;
    }
    return range;
}

}  // namespace

PinnedPages::PinnedPages(Range range, bool writable, diag::Subject mmap)
    : locked_(pinnable(range, writable, mmap), mmap) {}

}  // namespace softdpu::doca
