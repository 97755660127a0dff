#include "doca/dpa/windows.hpp"

#include "doca/dpa/window_cache.hpp"

#include <algorithm>
#include <cstring>

#include "base/guarded.hpp"
#include "base/limits.hpp"
#include "device/observe/explain.hpp"
#include "diag/rules/dpa.hpp"
#include "diag/switches.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

constexpr uint64_t window_area_size = 16 * GiB;
constexpr const char* window_load = "a load through a window";
constexpr const char* window_store = "a store through a window";

}  // namespace

Windows::Windows(softdpu_dpa_hooks* hooks, WindowCache& cache)
    : hooks_(hooks),
      cache_(cache),
      area_(Mapping::anonymous(affordable_reservation(window_area_size), PROT_NONE)),
      space_({address_of(area_.data()), area_.size()}) {
    if (hooks_ == nullptr) return;
    hooks_->window_begin = address_of(area_.data());
    hooks_->window_size = area_.size();
}

uint64_t Windows::external_pointer(device::Key key, uint64_t address, View& view) {
    const device::KeyHistory mmap = device::key_history(key);
    const device::Region& region = mmap.region;
    const device::Segment wanted{address, 1, key};
    const bool imported = region.kind == device::Region::Kind::import;
    const bool needs_proxy = imported || region.kind == device::Region::Kind::gpu;
    device::Status status = device::Status::ok;
    if (!mmap.live || (!needs_proxy && region.kind != device::Region::Kind::memory)) {
        status = device::Status::gone;
    } else if (!region.range.contains(address, 1)) {
        status = device::Status::out_of_range;
    } else if (imported && (region.rights & device::pci_rights) == 0) {
        status = device::Status::no_permission;
    }
    require_access(status, "opening a window", wanted, false);
    view = {region.range, key, region.rights, region.domains,
            &device::key_entry(fabric::self(), key).key};
    if (!needs_proxy && !diag::checking()) return address;

    const std::lock_guard lock(mutex_);
    if (needs_proxy) {
        const auto known =
            std::find_if(windows_.begin(), windows_.end(),
                         [&](const Window& window) { return window.target.key == key; });
        view.range =
            (known != windows_.end() ? *known
                                     : open({region.range.begin, region.range.length, key}))
                .proxy;
    }
    remember(view);
    return view.range.begin + (address - region.range.begin);
}

// Some dead ones are kept, so that a late use of one can be explained.
void Windows::remember(const View& view) {
    constexpr size_t many_views = 64;
    if (std::ranges::any_of(views_, [&](const View& known) {
            return known.key == view.key && known.range.begin == view.range.begin;
        }))
        return;
    std::erase_if(views_, [&, many = views_.size() >= many_views](const View& known) {
        return !known.live() && (many || known.range.overlaps(view.range));
    });
    views_.push_back(view);
    cache_.invalidate();  // Another mmap may have had these addresses.
}

Windows::View Windows::view_at(uint64_t address) {
    const std::lock_guard lock(mutex_);
    View best;
    for (const View& known : views_) {
        if (known.range.contains(address, 0) && known.range.end() > best.range.end()) best = known;
    }
    return best;
}

Windows::Window& Windows::open(device::Segment target) {
    cache_.invalidate();
    std::erase_if(windows_, [&](const Window& window) {
        if (device::key_history(window.target.key).live) return false;
        space_.release(window.reserved);
        return true;
    });
    const uint64_t page_offset = target.address % page_size();
    const uint64_t length = align_up(page_offset + target.length, page_size()) + page_size();
    const auto open_area = [this](Range piece) {
        area_.open(piece.end() - address_of(area_.data()));
    };
    const auto begin =
        target.length < area_.size() ? space_.allocate(length, open_area) : std::nullopt;
    if (!begin) {
        refuse_limit(
            {},
            fmt::format(
                "a DPA context's windows may span {} MiB in all{}, and this one needs {} bytes",
                area_.size() / MiB,
                area_.size() < window_area_size ? " under this limit on address space (ulimit -v)"
                                                : "",
                target.length),
            DOCA_ERROR_NO_MEMORY);
    }

    Window& window = windows_.emplace_back(
        Window{target, {*begin + page_offset, target.length}, {*begin, length}, {}});
    if (hooks_ == nullptr) {
        diag::report(
            {diag::dpa_checks_off, "this window is copied only at activations and fences"});
        copying_ = true;
        const std::byte* proxy = pointer_to(window.proxy.begin);
        window.last_seen.assign(proxy, proxy + target.length);
        synchronise(window);
    }
    return window;
}

const Windows::Window& Windows::window_for(Range range) const {
    for (const Window& window : windows_) {
        if (window.proxy.contains(range.begin, range.length)) return window;
    }
    throw diag::Failure(diag::mmap_range, fmt::format("an access of {} bytes through a window lies "
                                                      "outside its mmap",
                                                      range.length));
}

void Windows::before_access(UnsentStore& unsent, Range range, bool is_store) {
    if (unsent.range.length != 0) {
        // A structure copy announces its store, then its load, and only then moves any bytes,
        // perhaps through memcpy, which announces both again.
        const bool same_copy = is_store ? range.length > 16 && range.begin == unsent.range.begin &&
                                              range.length == unsent.range.length
                                        : unsent.perhaps_not_made && !range.overlaps(unsent.range);
        unsent.perhaps_not_made = is_store;
        if (same_copy && is_store) return;
        if (!same_copy) send(unsent);
    }
    if (range.length == 0 || !covers(range.begin)) return;

    const std::lock_guard lock(mutex_);
    if (!is_store) return fetch(range);
    window_for(range);
    unsent_.push_back(&unsent);
    unsent = {range, true};
    __atomic_fetch_add(&hooks_->unsent_stores, 1, __ATOMIC_RELAXED);
}

void Windows::fetch(Range range) {
    const device::Segment source = window_for(range).target_of(range);
    fetched_.resize(range.length);
    require_access(read_memory(source, fetched_.data()), window_load, source, false);
    const auto unsent_at = [&](Range part) {
        return std::any_of(unsent_.begin(), unsent_.end(),
                           [&](const UnsentStore* store) { return store->range.overlaps(part); });
    };
    if (!unsent_at(range))
        return move_bytes(pointer_to(range.begin), fetched_.data(), range.length);
    for (uint64_t i = 0; i < range.length; ++i) {  // Another thread's store must not be undone.
        if (!unsent_at({range.begin + i, 1})) *pointer_to(range.begin + i) = fetched_[i];
    }
}

void Windows::send(UnsentStore& unsent) {
    {
        const std::lock_guard lock(mutex_);
        const device::Segment destination = window_for(unsent.range).target_of(unsent.range);
        require_access(write_memory(destination, pointer_to(unsent.range.begin)), window_store,
                       destination, true);
    }
    drop(unsent);
}

void Windows::drop(UnsentStore& unsent) {
    const std::lock_guard lock(mutex_);
    std::erase(unsent_, &unsent);
    unsent = {};
    __atomic_fetch_sub(&hooks_->unsent_stores, 1, __ATOMIC_RELAXED);
}

void Windows::synchronise() {
    const std::lock_guard lock(mutex_);
    for (Window& window : windows_) {
        if (device::key_history(window.target.key).live) synchronise(window);
    }
}

void Windows::synchronise(Window& window) {
    std::byte* proxy = pointer_to(window.proxy.begin);
    std::vector<std::byte>& seen = window.last_seen;
    for (uint64_t begin = 0; begin < seen.size(); ++begin) {
        uint64_t end = begin;
        for (; end < seen.size() && proxy[end] != seen[end]; ++end) seen[end] = proxy[end];
        if (end == begin) continue;
        const device::Segment changed = window.target_of({window.proxy.begin + begin, end - begin});
        require_access(write_memory(changed, &seen[begin]), window_store, changed, true);
        begin = end;
    }
    std::vector<std::byte> now(seen.size());
    require_access(read_memory(window.target, now.data()), window_load, window.target, false);
    for (uint64_t i = 0; i < seen.size(); ++i) {
        if (now[i] != seen[i]) proxy[i] = seen[i] = now[i];
    }
}

}  // namespace softdpu::doca
