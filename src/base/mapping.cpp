#include "base/mapping.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/bytes.hpp"
#include "base/limits.hpp"
#include "base/os.hpp"

namespace softdpu {
namespace {

// Under mlockall(MCL_FUTURE) a new mapping is locked and filled, unless it is inaccessible. Even
// then it counts against the limit on locked memory, but what an unlocked one grows by does not.
void* map_unlocked(size_t size, int flags, int fd, uint64_t offset) {
    const auto map = [&](size_t length) {
        void* pages = mmap(nullptr, length, PROT_NONE, flags, fd, static_cast<off_t>(offset));
        if (pages != MAP_FAILED) munlock(pages, length);
        return pages;
    };
    if (void* whole = map(size); whole != MAP_FAILED || errno != EAGAIN) return whole;
    void* seed = map(page_size());
    if (seed == MAP_FAILED) return seed;
    void* grown = mremap(seed, page_size(), size, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) munmap(seed, page_size());
    return grown;
}

}  // namespace

Mapping::Mapping(size_t size, int protection, int flags, int fd, uint64_t offset) {
    void* pages = map_unlocked(size, flags, fd, offset);
    if (pages == MAP_FAILED) throw_memory_shortage("map memory", size);
    if (protection != PROT_NONE && mprotect(pages, size, protection) != 0) {
        munmap(pages, size);
        throw_memory_shortage("map memory", size);
    }
    data_ = static_cast<std::byte*>(pages);
    size_ = size;
}

Mapping Mapping::shared(int fd, uint64_t offset, size_t size, int protection) {
    Mapping mapping(size, protection, MAP_SHARED, fd, offset);
    madvise(mapping.data_, size, MADV_DONTDUMP);  // A core dump would fill in every hole.
    return mapping;
}

Mapping Mapping::anonymous(size_t size, int protection) {
    return {size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0};
}

Mapping::~Mapping() {
    if (data_ != nullptr) munmap(data_, size_);
}

bool Reservation::try_open(uint64_t length) const {
    if (length > size()) return false;
    uint64_t open = open_.load();
    if (length <= open) return true;
    const uint64_t end = std::min<uint64_t>(align_up(length, MiB), size());
    if (open < end && mprotect(data() + open, end - open, PROT_READ | PROT_WRITE) != 0)
        return false;
    while (open < end && !open_.compare_exchange_weak(open, end)) continue;
    return true;
}

void Reservation::open(uint64_t length) const {
    if (!try_open(length)) throw_memory_shortage("use reserved memory", length - open_);
}

Fd make_memory_file(const char* name, uint64_t size) {
    Fd file(checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "create a memory file"));
    resize_file(file, size, "size a memory file");
    checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), "seal a memory file");
    return file;
}

}  // namespace softdpu
