// The rules about a kernel's addresses, windows, stack and run time.
#include <dlfcn.h>
#include <dpaintrin.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "diag/rules/dpa.hpp"
#include "doca/dpa/activation.hpp"
#include "lab/settings.hpp"

namespace softdpu::doca {
namespace {

constexpr uint64_t card_stack_bytes = 8184;

/// The card has a C library too, with tables and an errno of its own.
bool belongs_to_libc(uint64_t address) {
    Dl_info found{};
    Dl_info libc{};
    return address == address_of(&errno) || (dladdr(pointer_to(address), &found) != 0 &&
                                             dladdr(reinterpret_cast<void*>(&dladdr), &libc) != 0 &&
                                             found.dli_fbase == libc.dli_fbase);
}

bool is_mapped(uint64_t address) {
    return msync(pointer_to(align_down(address, page_size())), 1, MS_ASYNC) == 0;
}

}  // namespace

constinit thread_local softdpu_dpa_stack Activation::stack_{};

void Activation::enable_checks(const Program& program, softdpu_dpa_hooks& hooks) {
    hooks.heap_begin = program.heap.shadowed().begin;
    hooks.heap_size = program.heap.shadowed().length;
    hooks.heap_shadow = program.heap.shadow();
    hooks.image_begin = program.image.range().begin;
    hooks.image_size = program.image.range().length;
    hooks.stack_offset = address_of(&stack_) - address_of(__builtin_thread_pointer());
    hooks.check = check_access;
}

// Not inlined, so that its frame lies where the kernel's is about to.
[[gnu::noinline]] void Activation::begin_checks() {
    frees_at_start_ = program.heap.frees();
    stack_.top = address_of(__builtin_frame_address(0)) + 2 * sizeof(void*);
    stack_.floor = program.checks_accesses() ? stack_.top - card_stack_bytes : 0;
}

void Activation::report_stack(uint64_t frame, diag::Site site) {
    stack_.floor = 0;
    warn(diag::dpa_stack, site, "uses {} bytes of stack, and a DPA thread has {}",
         stack_.top - frame, card_stack_bytes);
}

void Activation::check_access(uint64_t address, uint64_t size, int is_store, uint64_t site) {
    Activation* activation = current_;
    if (activation == nullptr) return;
    const uint64_t frame = address_of(__builtin_frame_address(0));
    if (frame < stack_.floor) activation->report_stack(frame, site);
    const Range range{address, size};
    if (size == 0 || (address >= frame && address < stack_.top)) return;
    Program& program = activation->program;
    if (!activation->last_window_.contains(address, size) && !program.windows.covers(address) &&
        !activation->check_address(range, is_store != 0, site)) {
        return;
    }
    if (is_store != 0) {
        program.window_cache.store(range);
        activation->unwritten_at_ = site;
    } else if (program.window_cache.load_is_stale(range)) {
        activation->warn(diag::dpa_window_stale, site,
                         "loads {} bytes through a window that have changed since they were last "
                         "loaded, with no invalidate between",
                         size);
    }
}

bool Activation::check_address(Range range, bool is_store, diag::Site site) {
    if (program.image.contains(range.begin) || program.heap.is_plainly_allocated(range) ||
        site == last_blamed_)
        return false;
    bool in_window = false;
    guarded([&] {
        std::optional<std::string> problem = program.heap.judge(range, frees_at_start_);
        if (!problem) {
            const Range window = program.windows.own_memory_at(range.begin);
            in_window = window.contains(range.begin, range.length);
            if (in_window) last_window_ = window;
            // What is not mapped is about to fault, and that has a finding of its own.
            if (in_window || !is_mapped(range.begin) || belongs_to_libc(range.begin)) return;
            problem = window.length != 0 ? "runs off the end of a window"
                                         : "is host memory, and in no window";
        }
        if (problem->empty()) return;
        last_blamed_ = site;
        diag::report(
            {diag::dpa_bad_address,
             fmt::format("the kernel {} {} {} bytes at {:#x}, which {}", name(),
                         is_store ? "stores" : "loads", range.length, range.begin, *problem),
             site, program.subject});
    });
    return in_window;
}

void Activation::order_windows(int spaces, int accesses) {
    if (spaces == __DPA_HEAP) return;
    if ((accesses & __DPA_W) != 0) unwritten_at_ = 0;
    if ((accesses & __DPA_R) != 0 && diag::checking()) program.window_cache.invalidate();
}

void Activation::report_unwritten(const char* deed) {
    warn(diag::dpa_window_not_written_back, std::exchange(unwritten_at_, 0),
         "stores through a window here, and then {} with no write-back", deed);
}

void Activation::check_run_time() {
    const Duration used = processor_time();
    if (!time_at_first_look_) time_at_first_look_ = used;
    const uint64_t limit = lab::limits().dpa_run_seconds;
    if (static_cast<uint64_t>((used - *time_at_first_look_) / 1s) < limit ||
        std::exchange(overran_, true))
        return;
    warn(diag::dpa_run_time, entry_site(),
         "has run for over {} seconds without ending or rescheduling", limit);
}

void Activation::describe(diag::StatusReport& report) {
    const std::lock_guard lock(waited_lock_);
    const std::string who =
        identity.ranks > 1 ? fmt::format("{}, rank {},", name(), identity.rank) : name();
    if (waited_ == nullptr) return report.line(who + " is running");
    report.waits_for(
        fmt::format("a sync event: {} is blocked until it passes {}", who, waited_value_),
        waited_at_);
}

}  // namespace softdpu::doca
