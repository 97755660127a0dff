#include "doca/common/memory/registered_ranges.hpp"

#include <fmt/format.h>

#include "base/fatal_fault.hpp"
#include "base/guarded.hpp"
#include "device/memory/keys.hpp"
#include "device/observe/fault_reports.hpp"
#include "diag/rules/memory.hpp"
#include "diag/source_line.hpp"

namespace softdpu::doca {
namespace {

struct SharedRange {
    Range load() const {
        const uint64_t known = length.load(std::memory_order_acquire);
        return {begin.load(std::memory_order_relaxed), known};
    }
    void store(Range range) {
        begin.store(range.begin, std::memory_order_relaxed);
        length.store(range.length, std::memory_order_release);
    }

    std::atomic<uint64_t> begin;
    std::atomic<uint64_t> length;
};

struct Details {
    std::atomic<device::Key> key;
    std::atomic<bool> imported;
    std::atomic<diag::Site> unmapped_at;
    SharedRange hole;  ///< The first part that was unmapped, with the parts that adjoin it.
};

// By the index of the key. The ranges lie apart, since each munmap reads them all.
constinit std::array<SharedRange, device::max_keys> ranges{};
constinit std::array<Details, device::max_keys> details{};
constinit std::atomic<uint32_t> used{0};

template <class Visit>
void for_each_overlapping(Range wanted, bool imported, Visit visit) {
    const uint32_t count = used.load(std::memory_order_acquire);
    for (uint32_t index = 0; index < count; ++index) {
        const Range range = ranges[index].load();
        if (range.length != 0 && range.overlaps(wanted) && details[index].imported == imported)
            visit(details[index]);
    }
}

/// 0 if there is none.
device::Key import_at(uint64_t address) {
    device::Key key = 0;
    for_each_overlapping({address, 1}, true, [&](const Details& entry) { key = entry.key; });
    return key;
}

diag::Finding touched_import(uint64_t address) {
    const device::KeyHistory import = device::key_history(import_at(address));
    return {.rule = diag::import_dereferenced,
            .message = fmt::format(
                "the program touches {:#x}, which is an address in process {} and not in this one",
                address, import.owner),
            .subject = import.subject};
}

void explain_crash(uint64_t address) {
    if (import_at(address) == 0) return;
    device::record_fault(touched_import, address);
    device::await_fault_reports();
}

}  // namespace

constinit std::atomic<uint32_t> RegisteredRange::with_holes_{0};

RegisteredRange::RegisteredRange(device::Key key, Range range, Kind kind)
    : index_(device::key_index(key)) {
    if (kind == Kind::imported) {
        device::watch_faults();
        explain_fatal_fault = explain_crash;
    }
    details[index_].key = key;
    details[index_].imported = kind == Kind::imported;
    ranges[index_].store(range);
    for (uint32_t seen = used; seen <= index_ && !used.compare_exchange_weak(seen, index_ + 1);) {
    }
}

RegisteredRange::~RegisteredRange() {
    ranges[index_].store({});
    details[index_].hole.store({});
    if (details[index_].unmapped_at.exchange(0) != 0) --with_holes_;
}

void RegisteredRange::note_unmapped(Range pages, diag::Site site) {
    for_each_overlapping(pages, false, [&](Details& entry) {
        if (diag::Site none = 0; entry.unmapped_at.compare_exchange_strong(none, site)) {
            ++with_holes_;
            return entry.hole.store(pages);
        }
        const Range hole = entry.hole.load();
        if (hole.begin > pages.end() || pages.begin > hole.end()) return;
        const uint64_t begin = std::min(hole.begin, pages.begin);
        entry.hole.store({begin, std::max(hole.end(), pages.end()) - begin});
    });
}

void RegisteredRange::check_use(const device::Segment& segment) {
    const Details& entry = details[device::key_index(segment.key)];
    const Range hole = entry.hole.load();
    const Range range{segment.address, segment.length};
    if (entry.key != segment.key || hole.length == 0 || !hole.overlaps(range)) return;
    // With nothing in their place the task fails, and that has a finding of its own.
    if (!guarded::accessible({std::max(hole.begin, range.begin), 1}, false)) return;
    diag::report(
        {diag::mmap_remapped,
         fmt::format("the {} bytes at {:#x} are not the memory that was registered: that was "
                     "unmapped at {}",
                     range.length, range.begin, diag::source_line(entry.unmapped_at).place()),
         diag::current_call.site, device::key_history(segment.key).subject});
}

}  // namespace softdpu::doca
