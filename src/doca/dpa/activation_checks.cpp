// The rules about a kernel's addresses, calls, stack, device and run time.
#include <dlfcn.h>
#include <fmt/format.h>

#include "diag/rules/dpa.hpp"
#include "diag/stats.hpp"
#include "doca/dpa/activation.hpp"
#include "doca/dpa/app.hpp"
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

/// A kernel with more stack than this calls out: it may have too much, or more than any before it.
uint64_t unremarkable_stack_bytes() {
    return diag::on(diag::counting)
               ? std::min(diag::stats::value_of(diag::stats::dpa_peak_stack), card_stack_bytes)
               : card_stack_bytes;
}

}  // namespace

constinit thread_local softdpu_dpa_thread Activation::watch_{};

void Activation::enable_checks(const Program& program, softdpu_dpa_hooks& hooks) {
    hooks.heap_begin = program.heap.shadowed().begin;
    hooks.heap_size = program.heap.shadowed().length;
    hooks.heap_shadow = program.heap.shadow();
    hooks.image_begin = program.image.range().begin;
    hooks.image_size = program.image.range().length;
    hooks.stack_offset = address_of(&watch_) - address_of(__builtin_thread_pointer());
    hooks.check = check_access;
}

// Not inlined, so that its frame lies where the kernel's is about to.
[[gnu::noinline]] void Activation::begin_checks() {
    frees_at_start_ = program.heap.frees();
    window_was_live_ = state_.window.key != 0 && state_.window.live();
    if (program.races) {
        guarded([this] {
            if (state_.order) return hear(identity.after);
            state_.order = std::make_unique<RaceDetector::Thread>(
                *program.races, name(), identity.kind == Kind::rpc, identity.after);
        });
        if (identity.ranks_begun != nullptr) ++*identity.ranks_begun;
    }
    const uint64_t top = address_of(__builtin_frame_address(0)) + 2 * sizeof(void*);
    watch_ = {{top, 0},
              program.checks_accesses() ? top - unremarkable_stack_bytes() : 0,
              0,
              0,
              state_.order ? 1U : 0U};
    set_floor();
}

void Activation::end_checks() {
    if (watch_.stack.floor != UINT64_MAX && !state_.order) return;
    check_stack(UINT64_MAX, 0);
    judge_unwritten_loads(false);
    if (state_.order) state_.order->finish();
    own_state_.order.reset();
}

void Activation::set_floor() {
    const bool seeks_races = state_.order && !state_.order->resting();
    watch_.stack.floor = seeks_races || !unwritten_loads_.empty() ? UINT64_MAX : watch_.limit;
}

void Activation::check_device_call(uint64_t frame) {
    check_stack(frame, diag::current_call.site);
    judge_unwritten_loads(false);
}

void Activation::check_stack(uint64_t frame, diag::Site site) {
    if (watch_.deep_frame != 0) {
        frame = std::min(frame, std::exchange(watch_.deep_frame, 0));
        site = watch_.deep_site;
    }
    if (frame >= watch_.limit) return;
    const uint64_t used = watch_.stack.top - frame;
    if (diag::on(diag::counting)) diag::stats::raise_to(diag::stats::dpa_peak_stack, used);
    watch_.limit = diag::on(diag::counting) ? frame : 0;
    set_floor();
    if (used <= card_stack_bytes || std::exchange(stack_reported_, true)) return;
    if (overflows_stack(*program.config.app, *kernel_.entry)) return;  // dpacc has said so.
    warn(diag::dpa_stack, site, "uses {} bytes of stack, and a DPA thread has {}", used,
         card_stack_bytes);
}

void Activation::check_access(uint64_t address, uint64_t size, int kind, uint64_t site) {
    Activation* activation = current_;
    if (activation == nullptr) return;
    const uint64_t frame = address_of(__builtin_frame_address(0));
    if (frame >= watch_.stack.floor && (kind & ~(SOFTDPU_DPA_STORE | SOFTDPU_DPA_VOLATILE)) == 0 &&
        size != 0 && activation->sound_window_.contains(address, size) &&
        activation->state_.window.live()) {
        return activation->use_window({address, size}, (kind & SOFTDPU_DPA_STORE) != 0, site);
    }
    activation->check_fully({address, size}, kind, site, frame);
}

[[gnu::noinline]] void Activation::check_fully(Range range, int kind, diag::Site site,
                                               uint64_t frame) {
    if (frame < watch_.stack.floor) {
        // A kernel that spins may spend most of its time here, where no signal can end it.
        if (forced()) leave(Exit::ended);
        check_stack(frame, site);
        judge_unwritten_loads(range.length != 0);
    }
    if ((kind & SOFTDPU_DPA_CALL) != 0) return check_call(range.begin, site);
    if ((kind & SOFTDPU_DPA_FENCE) != 0)
        order_by_fence((kind & SOFTDPU_DPA_ACQUIRE) != 0, (kind & SOFTDPU_DPA_RELEASE) != 0);
    if ((kind & SOFTDPU_DPA_MISALIGNED) != 0 && is_news(diag::dpa_misaligned, site, range.begin) &&
        is_mapped({range.begin, 1})) {
        warn(diag::dpa_misaligned, site, "{} {} bytes at {:#x}, which is not a multiple of {}",
             (kind & SOFTDPU_DPA_STORE) != 0 ? "stores" : "loads", range.length, range.begin,
             std::min<uint64_t>(range.length, 8));
    }
    if ((kind & SOFTDPU_DPA_FOREWARNED) != 0) return;
    if (range.length != 0 && (range.begin < frame || range.begin >= watch_.stack.top))
        check_data(range, kind, site);
}

void Activation::access_for_kernel(Range range, int kind, diag::Site site) {
    const diag::Call call = diag::current_call;
    before_access(range.begin, range.length, kind & SOFTDPU_DPA_STORE);
    diag::current_call = call;
    if (current_ != nullptr && current_->program.checks_accesses())
        check_access(range.begin, range.length, kind, site);
}

void Activation::check_data(Range range, int kind, diag::Site site) {
    const bool is_store = (kind & SOFTDPU_DPA_STORE) != 0;
    const Place place = state_.window.range.contains(range.begin, range.length)
                            ? Place::window
                            : locate(range, is_store, site);
    if (place == Place::window) check_window(range, is_store, site);
    if (place == Place::heap) check_written(range, kind, site);
    if (place != Place::elsewhere && state_.order)
        check_order(range, kind, site, place == Place::window);
}

Activation::Place Activation::locate(Range range, bool is_store, diag::Site site) {
    if (program.image.contains(range.begin)) return Place::image;
    if (program.heap.is_plainly_allocated(range)) return Place::heap;
    if (other_window_.range.contains(range.begin, range.length)) return Place::window;
    if (last_blamed_.rule == &diag::dpa_bad_address && last_blamed_.site == site)
        return Place::elsewhere;
    Place place = Place::elsewhere;
    guarded([&] {
        std::optional<std::string> problem = program.heap.judge(range, frees_at_start_);
        if (problem && problem->empty() && program.heap.shadowed().length == 0) place = Place::heap;
        if (!problem) {
            other_window_ = program.windows.view_at(range.begin);
            if (other_window_.range.contains(range.begin, range.length)) place = Place::window;
            // What is not mapped is about to fault, and that has a finding of its own.
            if (place == Place::window || !is_mapped({range.begin, 1}) ||
                belongs_to_libc(range.begin))
                return;
            problem = other_window_.range.length != 0 ? "runs off the end of a window"
                                                      : "is host memory, and in no window";
        }
        if (problem->empty() || !is_news(diag::dpa_bad_address, site, range.begin)) return;
        warn(diag::dpa_bad_address, site, "{} {} bytes at {:#x}, which {}",
             is_store ? "stores" : "loads", range.length, range.begin, *problem);
    });
    return place;
}

void Activation::check_posted(Range range) {
    const std::optional<std::string> problem = program.heap.judge(range, frees_at_start_);
    if (!problem || problem->empty()) return;
    blame({.rule = diag::dpa_bad_address,
           .message = fmt::format("posts {} bytes at {:#x}, which {}", range.length, range.begin,
                                  *problem),
           .fix = "free a heap block only after its mmap has been destroyed",
           .hardware = "the queue uses whatever the heap has put there since"});
}

void Activation::check_call(uint64_t target, diag::Site site) {
    Dl_info found{};
    // A call of what is not code is about to fault, and that has a finding of its own.
    if (program.image.contains(target) || program.image.imports(target) ||
        dladdr(pointer_to(target), &found) == 0)
        return;
    const bool is_key = program.image.is_key(target);
    if (is_key || is_news(diag::dpa_bad_address, site, target)) {
        blame({.rule = diag::dpa_bad_address,
               .message = fmt::format(
                   "calls {:#x}, which is {}", target,
                   is_key ? "only the host's name for a kernel; the DPA context is now fatal"
                          : "a function of the host"),
               .site = site,
               .fix = "pass a number in place of the pointer, and let the kernel choose among its "
                      "own functions",
               .hardware = "the DPA cannot run the host's code: the kernel faults"});
    }
    if (is_key) leave(Exit::faulted);
}

void Activation::report_device(device::Domains device, const char* object) {
    if (!diag::checking() || std::exchange(device_reported_, true)) return;
    const bool settable = ((program.extended | program.device) & device) != 0;
    const char* state = state_.device != 0 ? "has set another" : "has set none";
    blame(
        {.rule = diag::dpa_device_not_set,
         .message = fmt::format(
             "calls {} for {} of {}, {}", diag::current_call.function, object, device_name(device),
             settable ? fmt::format("but {}", state) : "to which its DPA context was not extended"),
         .fix =
             settable
                 ? ""
                 : "call doca_dpa_device_extend for that device, make the object on the extension, "
                   "and call doca_dpa_dev_device_set in the kernel"});
}

bool Activation::is_news(const diag::Rule& rule, diag::Site site, uint64_t culprit) {
    const auto last = std::exchange(last_blamed_, {&rule, site, culprit});
    return last.rule != &rule || (last.site != site && last.culprit != culprit);
}

void Activation::blame(diag::Finding finding) const {
    finding.message = fmt::format("the kernel {} {}", name(), finding.message);
    finding.subject = program.subject;
    diag::report(finding);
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
