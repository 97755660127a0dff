// The rules about a kernel's windows.
#include <dpaintrin.h>
#include <fmt/format.h>

#include "diag/rules/dpa.hpp"
#include "diag/stats.hpp"
#include "doca/dpa/activation.hpp"
#include "doca/dpa/peek.hpp"

namespace softdpu::doca {
namespace {

/// A window moves whole lines of this size.
constexpr uint64_t window_line = 64;

}  // namespace

uint64_t Activation::open_window(device::Key key, uint64_t address) {
    Windows::View view;
    const uint64_t pointer = program.windows.external_pointer(key, address, view);
    if (!diag::checking() || view.domains == device::all_domains) return pointer;  // The heap's.
    window_was_live_ = true;
    const bool writable = (view.rights & device::write_rights) != 0;
    sound_window_ = {view.range.begin, writable ? align_down(view.range.length, window_line) : 0};
    if (std::exchange(state_.window, view).key == key) return pointer;
    const diag::Site site = diag::current_call.site;
    if ((view.domains & program.device) == 0) {
        warn(diag::dpa_window_device, site,
             "opens a window with an mmap handle of {}, but its DPA context was made on {}",
             device_name(view.domains), device_name(program.device));
    }
    if (const uint64_t offset = view.range.begin % window_line; offset != 0) {
        warn(diag::dpa_window_misaligned, site,
             "opens a window on an mmap that begins {} bytes after a multiple of {}", offset,
             window_line);
    }
    return pointer;
}

void Activation::check_window(Range range, bool is_store, diag::Site site) {
    const bool current = state_.window.range.contains(range.begin, range.length);
    const Windows::View& view = current ? state_.window : other_window_;
    const char* deed = is_store ? "stores" : "loads";
    if (!view.live()) {
        // Hosts tear down while a kernel is still polling.
        const bool teardown =
            current && window_was_live_ && !is_store && identity.kind != Kind::rpc;
        if (is_news(diag::mmap_gone, site, view.key)) {
            blame({.rule = diag::mmap_gone,
                   .message = fmt::format(
                       "{} through a window whose mmap has been stopped or destroyed", deed),
                   .site = site,
                   .severity = teardown ? diag::Severity::note : diag::Severity::error,
                   .fix = "keep the mmap started until no kernel uses its external pointers",
                   .hardware =
                       "the mmap's key is no longer valid, so we believe that the kernel faults"});
        }
        return;
    }
    if (!current && view.key != state_.second_window &&
        is_news(diag::dpa_window_not_current, site, view.key)) {
        warn(diag::dpa_window_not_current, site, "{} {} bytes at {:#x}, in an mmap {}", deed,
             range.length, range.begin,
             state_.window.key != 0 ? "other than that of its last external pointer"
                                    : "for which only another kernel has got an external pointer");
    }
    use_window(range, is_store, site);
    if (!is_store) return;
    // A store to another process's memory is refused when it is sent.
    if ((view.rights & device::write_rights) == 0 && !program.windows.covers(range.begin) &&
        is_news(diag::mmap_permission, site, view.key)) {
        blame({.rule = diag::mmap_permission,
               .message = "stores through a window whose mmap allows no writing",
               .site = site,
               .severity = diag::Severity::warning,
               .fix = "add DOCA_ACCESS_FLAG_LOCAL_READ_WRITE to the mmap's permissions",
               .hardware =
                   "the mmap's key has no right to write, so we believe that the kernel faults"});
    }
    if (range.end() > align_down(view.range.end(), window_line) &&
        view.range.begin % window_line == 0 &&
        is_news(diag::dpa_window_misaligned, site, view.key)) {
        warn(diag::dpa_window_misaligned, site,
             "stores through a window into a line of {} bytes, of which the mmap covers only {}",
             window_line, view.range.end() % window_line);
    }
}

void Activation::use_window(Range range, bool is_store, diag::Site site) {
    diag::stats::add(is_store ? diag::stats::window_writes : diag::stats::window_reads);
    if (is_store) {
        program.window_cache.store(range);
        unwritten_at_ = site;
        last_window_store_ = range.begin;
    } else if (program.window_cache.load_is_stale(range)) {
        warn(diag::dpa_window_stale, site,
             "loads {} bytes through a window that have changed since they were last "
             "loaded, with no invalidate between",
             range.length);
    }
}

void Activation::order_accesses(int spaces, int accesses) {
    order_by_fence((accesses & __DPA_R) != 0, (accesses & __DPA_W) != 0);
    if (spaces == __DPA_HEAP) return;
    if ((accesses & __DPA_W) != 0 && std::exchange(unwritten_at_, 0) != 0)
        guarded([this] { program.show_host(try_peek_word(align_down(last_window_store_, 8))); });
    if ((accesses & __DPA_R) != 0 && diag::checking()) program.window_cache.invalidate();
}

void Activation::report_unwritten(const char* deed) {
    warn(diag::dpa_window_not_written_back, std::exchange(unwritten_at_, 0),
         "stores through a window here, and then {} with no write-back", deed);
}

}  // namespace softdpu::doca
