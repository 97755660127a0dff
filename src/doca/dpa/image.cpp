#include "doca/dpa/image.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/fork.hpp"
#include "base/limits.hpp"
#include "doca/common/object/handle.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

/// An image may get the addresses of one that another thread has just closed, and ThreadSanitizer
/// cannot see the loader's own lock.
PerProcess<std::mutex> loading;

std::span<const ElfW(Phdr)> segments_of(const link_map& map) {
    const auto& header = *pointer_to<ElfW(Ehdr)>(map.l_addr);
    return {pointer_to<ElfW(Phdr)>(map.l_addr + header.e_phoff), header.e_phnum};
}

Range loaded_range(const link_map& map) {
    Range range{map.l_addr, 0};
    for (const auto& segment : segments_of(map)) {
        if (segment.p_type == PT_LOAD) range.length = segment.p_vaddr + segment.p_memsz;
    }
    return range;
}

std::vector<Image::Data> data_pages(const link_map& map) {
    uint64_t loaders_end = UINT64_MAX;
    for (const auto& segment : segments_of(map)) {
        if (segment.p_type == PT_GNU_RELRO)
            loaders_end = align_up(segment.p_vaddr + segment.p_memsz, page_size());
    }
    std::vector<Image::Data> all;
    for (const auto& segment : segments_of(map)) {
        if (segment.p_type != PT_LOAD || segment.p_offset == 0 || (segment.p_flags & PF_X) != 0)
            continue;
        const bool writable = (segment.p_flags & PF_W) != 0;
        const uint64_t begin = writable ? std::max(segment.p_vaddr, loaders_end) : segment.p_vaddr;
        const uint64_t end = align_up(segment.p_vaddr + segment.p_memsz, page_size());
        if (begin >= end) continue;
        const uint64_t first = align_down(begin, page_size());
        all.push_back(
            {{map.l_addr + first, end - first}, writable ? PROT_READ | PROT_WRITE : PROT_READ});
    }
    return all;
}

/// The addresses that the loader has filled in for symbols.
std::vector<uint64_t> imported_addresses(const link_map& map) {
    uint64_t table = 0;
    uint64_t bytes = 0;
    for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_RELA) table = entry->d_un.d_ptr;
        if (entry->d_tag == DT_RELASZ) bytes = entry->d_un.d_val;
    }
    if (table < map.l_addr) table += map.l_addr;  // Some loaders have done this already.
    std::vector<uint64_t> all;
    for (const auto& place : std::span(pointer_to<ElfW(Rela)>(table), bytes / sizeof(ElfW(Rela)))) {
        if (ELF64_R_SYM(place.r_info) != 0)
            std::memcpy(&all.emplace_back(), pointer_to(map.l_addr + place.r_offset),
                        sizeof(uint64_t));
    }
    return all;
}

}  // namespace

Image::Image(const doca_dpa_app& app)
    : app_(app),
      file_(checked(memfd_create("softdpu-dpa-image", MFD_CLOEXEC), "create a memory file")) {
    require_file_size(static_cast<uint64_t>(app.image_end - app.image), "write the device image");
    if (!write_all(file_.get(), {app.image, app.image_end})) throw_errno("write the device image");
    kernels_.reserve(app.entry_count);
    // With the pid and not "self", so that a debugger can open the same file.
    std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
    if (access(path.c_str(), R_OK) != 0) path = fmt::format("/proc/thread-self/fd/{}", file_.get());
    const std::lock_guard lock(loading.get());
    library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
        throw Violation(diag::system_failure, DOCA_ERROR_DRIVER,
                        fmt::format("cannot load the device code of {}: {}; if it was built with a "
                                    "sanitizer, the host program must be too",
                                    app.name, dlerror()));
    }
    link_map* map = nullptr;
    dlinfo(library_, RTLD_DI_LINKMAP, &map);
    range_ = loaded_range(*map);
    data_ = data_pages(*map);
    imports_ = imported_addresses(*map);
    checks_ = static_cast<softdpu_dpa_checks*>(dlsym(library_, "softdpu_dpa_checks"));
    hooks_ = static_cast<softdpu_dpa_hooks*>(dlsym(library_, "softdpu_dpa_hooks"));
    for (const softdpu_dpa_entry& entry : std::span(app.entries, app.entry_count)) {
        kernels_.push_back({&entry, reinterpret_cast<void (*)()>(dlsym(library_, entry.name))});
    }
}

Image::~Image() {
    const std::lock_guard lock(loading.get());
    if (hooks_ != nullptr) *hooks_ = {};  // Its destructors outlive the heap.
    dlclose(library_);
}

bool Image::is_data(uint64_t address) const {
    return std::ranges::any_of(data_,
                               [&](const Data& data) { return data.pages.contains(address, 1); });
}

bool Image::imports(uint64_t address) const {
    return std::ranges::find(imports_, address) != imports_.end();
}

bool Image::is_key(uint64_t address) const {
    return std::ranges::any_of(kernels_, [&](const Kernel& kernel) {
        return reinterpret_cast<uintptr_t>(kernel.entry->key) == address ||
               reinterpret_cast<uintptr_t>(kernel.entry->cxx_key) == address;
    });
}

// Clang does, and it names itself in each object that it makes.
bool Image::loads_around_bit_fields() const {
    return std::string_view(app_.image, app_.image_end).find("clang version") !=
           std::string_view::npos;
}

void (*Image::function(const char* name) const)() {
    return reinterpret_cast<void (*)()>(dlsym(library_, name));
}

const Kernel& Image::kernel(void (*key)(), bool rpc) const {
    for (const Kernel& kernel : kernels_) {
        if (kernel.entry->key != key && kernel.entry->cxx_key != key) continue;
        if ((kernel.entry->is_rpc != 0) == rpc) return kernel;
        refuse_argument(fmt::format("{} must be marked {} for this call", kernel.entry->name,
                                    rpc ? "__dpa_rpc__" : "__dpa_global__"));
    }
    refuse_argument(
        fmt::format("the function is not an entry point of the application {}", app_.name));
}

}  // namespace softdpu::doca
