#include "verbs/call_site.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/bytes.hpp"
#include "base/fork.hpp"
#include "diag/source_line.hpp"
#include "diag/switches.hpp"

namespace softdpu::verbs {
namespace {

struct KnownSites {
    std::mutex mutex;
    std::map<diag::Site, bool> in_header;
};

PerProcess<KnownSites> known_sites;

bool is_in_library(uint64_t address) {
    static constexpr std::array libraries{"libsoftdpu_v", "libibverbs.so", "libmlx5",
                                          "librdmacm.so", "libasan.so",    "libtsan.so",
                                          "libdoca_"};
    dl_find_object found{};
    if (_dl_find_object(pointer_to(address), &found) != 0) return false;
    const std::string_view path = found.dlfo_link_map->l_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return std::ranges::any_of(libraries,
                               [&](const char* start) { return name.starts_with(start); });
}

// Debug information is slow to read, so it is read once, and only where the function is short.
bool is_in_header(diag::Site site) {
    constexpr uint64_t longest_inline_function = 512;
    KnownSites& known = known_sites.get();
    const std::lock_guard lock(known.mutex);
    const auto [entry, is_new] = known.in_header.try_emplace(site, false);
    if (!is_new) return entry->second;
    const uint64_t start = address_of(_Unwind_FindEnclosingFunction(pointer_to(site)));
    return entry->second =
               site - start <= longest_inline_function && diag::source_line(site).in_verbs_header();
}

}  // namespace

diag::Site programs_call() {
    diag::Site site = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* result) {
            const diag::Site address = _Unwind_GetIP(frame);
            if (is_in_library(address) || is_in_header(address)) return _URC_NO_REASON;
            *static_cast<diag::Site*>(result) = address;
            return _URC_END_OF_STACK;
        },
        &site);
    return site;
}

diag::Site programs_call(diag::Site site) {
    static constinit thread_local std::array<diag::Site, 32> own_sites{};
    diag::Site& recent = own_sites[site % own_sites.size()];
    if (recent == site || !diag::checking()) return site;
    return is_in_header(site) ? programs_call() : recent = site;
}

}  // namespace softdpu::verbs
