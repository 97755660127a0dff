#include "cudart/crashes.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "base/guarded.hpp"
#include "base/signals.hpp"
#include "diag/source_line.hpp"

namespace softdpu::cudart {
namespace {

constinit SignalChain kernel_faults;
constinit thread_local CrashWatch* crash_watch = nullptr;

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* argument) {
    Crash& crash = *static_cast<Crash*>(argument);
    int interrupted = 0;
    const uint64_t address = _Unwind_GetIPInfo(frame, &interrupted);
    // The handler's own frames come first. A site is the address after an instruction.
    if (crash.frame_count != 0 || interrupted != 0)
        crash.frames[crash.frame_count++] = address + (interrupted != 0 ? 1 : 0);
    return crash.frame_count < crash.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

const void* binary_of(const void* code) {
    Dl_info info{};
    return dladdr(code, &info) != 0 ? info.dli_fbase : nullptr;
}

bool is_programs(const diag::SourceLine& where) {
    const auto has = [](const std::string& text, const char* part) {
        return text.find(part) != std::string::npos;
    };
    return where.line != 0 && !has(where.binary, "/libc.so") &&
           !has(where.binary, "/libsoftdpu_") && !has(where.file, "/cuda/include/") &&
           !has(where.file, "/cuda-headers/") && !has(where.file, "/include/softdpu/") &&
           !has(where.file, "/doca_gpunetio_dev_") && !has(where.file, "/usr/include/");
}

}  // namespace

cudaError_t Crash::error() const {
    if (signal == SIGSEGV && code == SI_KERNEL) return cudaErrorMisalignedAddress;
    if (signal == SIGSEGV || signal == SIGBUS) return cudaErrorIllegalAddress;
    return signal == SIGILL ? cudaErrorIllegalInstruction : cudaErrorLaunchFailure;
}

std::string Crash::what() const {
    if (overflowed) return fmt::format("overflows its stack of {} KiB", Stack::size / KiB);
    if (signal == SIGFPE) return "divides an integer by zero, or overflows in a division";
    if (signal == SIGILL) return "runs into an illegal instruction";
    if (code == SI_KERNEL) return "uses an address that is misaligned for its type, or impossible";
    return fmt::format("touches {:#x}, which it may not", address);
}

diag::Site Crash::site() const {
    for (const diag::Site site : std::span(frames).first(frame_count)) {
        if (is_programs(diag::source_line(site))) return site;
    }
    return frames[0];
}

// A function that calls no other, such as memcpy or our look at a word, takes no lock.
bool Crash::in_library(const void* program_code) const {
    const void* program = binary_of(program_code);
    const auto is_foreign = [&](diag::Site site) {
        const void* binary = binary_of(pointer_to(site - 1));
        return binary != nullptr && binary != program && binary != binary_of(&kernel_faults);
    };
    return frame_count > 1 && is_foreign(frames[0]) && is_foreign(frames[1]);
}

CrashWatch::CrashWatch(Fiber* const& running) : running_(running) {
    static std::once_flag once;
    std::call_once(once, [] {
        guarded::prepare();  // First, so that ours is in front.
        for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
            kernel_faults.install(signal, on_fault);
    });
    const stack_t own{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = Stack::size};
    sigaltstack(&own, &earlier_stack_);
    crash_watch = this;
}

CrashWatch::~CrashWatch() {
    crash_watch = nullptr;
    sigaltstack(&earlier_stack_, nullptr);
}

void CrashWatch::on_fault(int signal, siginfo_t* info, void* context) {
    Fiber* fiber = crash_watch != nullptr ? crash_watch->running_ : nullptr;
    if (fiber == nullptr || info->si_code <= 0) return kernel_faults.pass_on(signal, info, context);
    if (guarded::recover(*info, context)) return;
    Crash& crash = crash_watch->crash;
    if (crash.signal == 0) {  // Otherwise it is the unwinder that has crashed, on a ruined stack.
        const uint64_t address = address_of(info->si_addr);
        crash = {signal, info->si_code, address, fiber->is_guard(address)};
        _Unwind_Backtrace(add_frame, &crash);
    }
    fiber->suspend();
}

}  // namespace softdpu::cudart
