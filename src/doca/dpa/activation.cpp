#include "doca/dpa/activation.hpp"

#include <fmt/format.h>

#include <csignal>

#include "device/observe/explain.hpp"
#include "diag/faults.hpp"
#include "diag/rules/dpa.hpp"
#include "diag/source_line.hpp"
#include "diag/stats.hpp"
#include "diag/trace.hpp"
#include "doca/dpa/faults.hpp"
#include "doca/dpa/protection.hpp"

namespace softdpu::doca {

constinit thread_local Activation* Activation::current_ = nullptr;
constinit thread_local uint32_t Activation::pauses_ = 0;

Activation::Exit Activation::run(const void* arguments) {
    prepare_thread_for_faults();
    if (!program.admit(*this)) return Exit::ended;
    const diag::Call host_call = diag::current_call;
    const diag::trace::Span span("kernel", name());
    diag::trace::arrive(identity.arrow);
    const protection::DeviceRights rights;
    // Only a kernel that was built with a sanitizer makes no call-outs.
    const tsan::Watching sanitized_kernel(program.image.hooks() == nullptr);
    const bool is_rpc = identity.kind == Kind::rpc && identity.virtual_clock == nullptr;
    diag::stats::add(is_rpc ? diag::stats::dpa_rpcs : diag::stats::dpa_activations);
    current_ = this;
    ++pauses_;
    const Exit exit = enter_kernel(arguments);
    current_ = nullptr;
    if (unsent_.range.length != 0) program.windows.drop(unsent_);
    if (program.checks_accesses()) end_checks();
    if (crash.signal != 0) report_crash();
    if (exit == Exit::faulted) program.become_fatal();
    diag::current_call = host_call;
    program.dismiss(*this);
    return exit;
}

Activation::Exit Activation::enter_kernel(const void* arguments) {
    // Saving the signal mask would cost a system call; the fault handler restores it instead.
    if (sigsetjmp(exit_point_, 0) == 0) {
        if (program.windows.copies_whole_windows()) fence();
        if (diag::checking()) begin_checks();
        if (diag::on(diag::faults)) meet_injected_faults();
        if (identity.kind == Kind::thread) {
            reinterpret_cast<void (*)(uint64_t)>(kernel_.code)(
                *static_cast<const uint64_t*>(arguments));
        } else {
            result_ = kernel_.entry->call(kernel_.code, arguments);
        }
    }
    if (exit_ == Exit::returned || exit_ == Exit::finished) {
        checkpoint();
        check_written_back(identity.kind == Kind::thread && exit_ == Exit::returned ? "reschedules"
                                                                                    : "ends");
        if (program.windows.copies_whole_windows()) fence();
    }
    return exit_;
}

void Activation::meet_injected_faults() {
    // Long enough for the host to meet its time-outs, where a card's watchdog would take minutes.
    constexpr Duration hang = 1s;
    diag::current_call = {nullptr, entry_site()};
    const bool crashes = diag::fault_strikes(diag::FaultKind::dpa_fatal);
    const bool hangs = diag::fault_strikes(diag::FaultKind::dpa_watchdog);
    if (crashes) leave(Exit::faulted);
    if (!hangs) return;
    const Time end = Clock::now() + hang;
    for (Backoff backoff; Clock::now() < end; backoff.pause()) {
        if (ending_.load() != 0) leave(Exit::ended);
    }
    leave(Exit::faulted);
}

void Activation::leave(Exit exit) {
    exit_ = exit;
    left_at_ = diag::current_call.site;
    siglongjmp(exit_point_, 1);
}

void Activation::idle() {
    if (ending_.load(std::memory_order_relaxed) != 0) leave(Exit::ended);
    polled();
}

void Activation::fence() {
    ++pauses_;
    checkpoint();
    if (program.windows.copies_whole_windows()) guarded([this] { program.windows.synchronise(); });
    ending_.fetch_or(0);  // A full barrier that ThreadSanitizer understands.
}

void Activation::wait(std::shared_ptr<device::Counter>& counter, device::Condition condition) {
    check_written_back("waits for a sync event");
    const auto publish = [&](device::Counter* waited) {
        const std::lock_guard lock(waited_lock_);
        waited_ = waited;
        waited_value_ = condition.value;
        waited_at_ = diag::current_call.site;
    };
    ++pauses_;
    publish(counter.get());
    const device::Status status = counter->wait(condition, [this] { return ending_.load() != 0; });
    publish(nullptr);
    const device::Segment segment = counter->segment();
    counter.reset();
    hear();
    if (status == device::Status::flushed || status == device::Status::interrupted)
        leave(Exit::ended);
    guarded([&] { require_access(status, "waiting for a sync event", segment, false); });
}

Duration Activation::processor_time() const {
    clockid_t clock{};
    timespec used{};
    if (pthread_getcpuclockid(thread_, &clock) == 0) clock_gettime(clock, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

void Activation::urge_to_end(Duration grace) {
    if (ending_.exchange(1) == 0) time_when_urged_ = processor_time();
    {
        const std::lock_guard lock(waited_lock_);
        if (waited_ != nullptr) return waited_->wake_sleepers();
    }
    if (processor_time() - time_when_urged_ < grace) return;
    // A kernel that makes no device calls can be reached only by a signal.
    if (forced_.exchange(true)) interrupt_kernel(thread_);
}

void Activation::before_access(uint64_t address, uint64_t size, int is_store) {
    Activation* activation = current_;
    if (activation == nullptr) return;
    if (activation->unsent_.range.length == 0 && !activation->program.windows.covers(address))
        return;
    // A kernel that polls a window spends most of its time here, where no signal can end it.
    if (activation->forced()) activation->leave(Exit::ended);
    diag::current_call = {nullptr, 0};
    activation->guarded([&] {
        try {
            activation->program.windows.before_access(activation->unsent_, {address, size},
                                                      is_store != 0);
        } catch (const diag::Failure&) {
            record_frames(activation->crash);
            throw;
        }
    });
    // Only a load that goes back can be part of a poll. A kernel that reads on is doing work.
    static constinit thread_local uint64_t last_load = 0;
    if (is_store == 0 && address <= std::exchange(last_load, address)) activation->polled();
}

// The innermost frame that is the user's: ours in the image have no line information.
diag::Site Activation::site_of_crash() const {
    diag::Site innermost = 0;
    for (const diag::Site frame : std::span(crash.frames).first(crash.frame_count)) {
        if (!program.image.contains(frame)) continue;
        if (diag::source_line(frame).line != 0) return frame;
        if (innermost == 0) innermost = frame;
    }
    return innermost != 0 ? innermost : entry_site();
}

Activation::Outcome Activation::report_exception() const {
    const diag::Call call = diag::current_call;
    const diag::Site site = call.function != nullptr ? call.site : site_of_crash();
    const auto report = [&](const diag::Rule& rule, const char* why, diag::Subject subject,
                            bool stale, const char* fix = "") {
        diag::report(
            {rule,
             fmt::format("{}: {}; {}",
                         call.function != nullptr ? call.function : kernel_.entry->name, why,
                         stale ? "the call does nothing" : "the DPA context is now fatal"),
             site, subject,
             stale && identity.kind != Kind::rpc ? diag::Severity::note : diag::Severity::error,
             fix});
        return stale ? Outcome::stale : Outcome::failed;
    };
    try {
        throw;
    } catch (const StaleHandle& stale) {
        return report(stale.rule(), stale.what(), stale.subject(), true);
    } catch (const diag::Failure& failure) {
        return report(failure.rule(), failure.what(), failure.subject(), false, failure.fix());
    } catch (const std::exception& error) {
        return report(diag::system_failure, error.what(), {}, false);
    }
}

void Activation::report_crash() const {
    std::string what = "trapped or ran an illegal instruction";
    if (crash.signal == SIGFPE) what = "raised an arithmetic exception";

    if (crash.signal == SIGSEGV || crash.signal == SIGBUS) {
        what = crash.address < page_size() && crash.address_known
                   ? fmt::format("dereferenced a null pointer (address {:#x})", crash.address)
                   : "used a bad address or overran its stack";
        if (crash.address >= page_size()) what += fmt::format(" ({:#x})", crash.address);
    }
    diag::report(
        {diag::dpa_fault,
         fmt::format("the kernel {} {}; the DPA context is now fatal", kernel_.entry->name, what),
         site_of_crash(), program.subject});
}

}  // namespace softdpu::doca
