#include "device/observe/fault_reports.hpp"

#include <unwind.h>

#include <algorithm>
#include <cstdlib>

#include "base/fd.hpp"
#include "base/fork.hpp"
#include "base/os.hpp"
#include "diag/source_line.hpp"
#include "fabric/device_thread.hpp"

namespace softdpu::device {
namespace {

/// The instruction that a signal interrupted, and the calls that led to it.
class InterruptedCalls {
public:
    void record() {
        count_ = 0;
        _Unwind_Backtrace(
            [](_Unwind_Context* frame, void* self) {
                return static_cast<InterruptedCalls*>(self)->add(frame);
            },
            this);
    }

    /// The program's own line, and not one of the C library's.
    diag::Site site() const {
        for (const diag::Site site : std::span(sites_).first(count_)) {
            const diag::SourceLine where = diag::source_line(site);
            if (where.line != 0 && where.binary.find("/libc.so") == std::string::npos) return site;
        }
        return count_ != 0 ? sites_[0] : 0;
    }

private:
    _Unwind_Reason_Code add(_Unwind_Context* frame) {
        int interrupted = 0;
        const uint64_t address = _Unwind_GetIPInfo(frame, &interrupted);
        // The handler's own frames come first. A site is the address after an instruction.
        if (count_ != 0 || interrupted != 0)
            sites_[count_++] = address + (interrupted != 0 ? 1 : 0);
        return count_ < sites_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
    }

    std::array<diag::Site, 16> sites_{};
    size_t count_ = 0;
};

class FaultReports {
public:
    FaultReports() {
        fabric::watch_descriptor(recorded_.get(), [this] {
            drain_eventfd(recorded_.get());
            report();
        });
    }

    void record(DescribeFault describe, uint64_t address) {
        for (Fault& fault : faults_) {
            auto state = State::free;
            if (!fault.state.compare_exchange_strong(state, State::being_written)) continue;
            fault.describe = describe;
            fault.address = address;
            fault.calls.record();
            ++unreported_;
            fault.state = State::recorded;
            return signal_eventfd(recorded_.get());
        }
    }

    void report() {
        const auto lock = lock_if_possible(mutex_);
        for (Fault& fault : faults_) {
            if (!lock || fault.state != State::recorded) continue;
            diag::Finding finding = fault.describe(fault.address);
            finding.site = fault.calls.site();
            diag::report(finding);
            fault.state = State::free;
            --unreported_;
            futex_wake(unreported_);
        }
    }

    // The thread that faulted may hold a lock that reporting needs.
    void await() {
        const Time deadline = Clock::now() + 10s;
        for (uint32_t left = unreported_; left != 0 && Clock::now() < deadline; left = unreported_)
            futex_wait(unreported_, left, 1s);
    }

private:
    enum class State { free, being_written, recorded };
    struct Fault {
        std::atomic<State> state{State::free};
        DescribeFault describe = nullptr;
        uint64_t address = 0;
        InterruptedCalls calls;
    };

    Fd recorded_ = make_eventfd();
    std::mutex mutex_;
    std::array<Fault, 64> faults_;
    std::atomic<uint32_t> unreported_{0};
};

PerProcess<FaultReports> fault_reports;

}  // namespace

void watch_faults() {
    fault_reports.get();
    // It runs before the verdict, whose handler is older.
    [[maybe_unused]] static const int registered = std::atexit([] {
        if (FaultReports* reports = fault_reports.find()) reports->report();
    });
}

void record_fault(DescribeFault describe, uint64_t address) {
    if (FaultReports* reports = fault_reports.find()) reports->record(describe, address);
}

void await_fault_reports() {
    if (FaultReports* reports = fault_reports.find()) reports->await();
}

}  // namespace softdpu::device
