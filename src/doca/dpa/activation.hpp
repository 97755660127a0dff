// One run of a kernel on one thread. Kernels leave by siglongjmp, so whoever calls `leave` must
// have no lock or destructor pending.
#pragma once

#include <fmt/format.h>

#include <pthread.h>

#include <csetjmp>

#include "base/grace.hpp"
#include "doca/dpa/program.hpp"

namespace softdpu::doca {

class Activation {
public:
    enum class Kind { rpc, launch, thread };
    enum class Exit { returned, finished, ended, faulted };

    /// What a DPA thread keeps from one activation to the next. Any other kernel starts afresh.
    struct ThreadState {
        device::Domains device = 0;  ///< That it has set, if any.
        Windows::View window;
        device::Key second_window = 0;  ///< FlexIO lets a thread keep one more open.
        std::unique_ptr<RaceDetector::Thread> order;
    };

    struct Identity {
        Kind kind = Kind::rpc;
        const void* owner = nullptr;
        unsigned rank = 0;
        unsigned ranks = 1;
        uint64_t local_storage = 0;
        uint32_t arrow = 0;  ///< From what woke it, in the trace.
        ThreadState* state = nullptr;
        uint64_t* virtual_clock = nullptr;  ///< In nanoseconds. Only congestion control has one.
        void* flexio = nullptr;  ///< What FlexIO keeps for the thread, if the kernel is FlexIO's.
        // For the race check.
        const VectorClock* after = nullptr;  ///< What was known when it was launched or woken.
        bool stalls = false;                 ///< Before its first store, to let others overtake it.
        std::atomic<unsigned>* ranks_begun = nullptr;
    };

    /// What the signal handler saw.
    struct Crash {
        int signal = 0;
        bool address_known = false;
        uint64_t address = 0;
        std::array<diag::Site, 32> frames;
        size_t frame_count = 0;
    };

    Activation(Program& program, const Kernel& kernel, Identity identity)
        : program(program),
          identity(identity),
          kernel_(kernel),
          state_(identity.state != nullptr ? *identity.state : own_state_) {}

    /// The calling thread's, or null.
    static Activation* current() { return current_; }
    const void* owner() const { return identity.owner; }

    const char* name() const { return kernel_.entry->name; }
    /// `arguments` is what the entry's `pack` made, or a thread's one word.
    Exit run(const void* arguments);
    uint64_t result() const { return result_; }
    /// The call with which it left, or else the kernel's beginning.
    diag::Site exit_site() const { return left_at_ != 0 ? left_at_ : entry_site(); }

    [[noreturn]] void leave(Exit exit);
    /// Before each device call. Sends the last window store, and leaves if it must.
    void checkpoint() {
        if (forced_.load(std::memory_order_relaxed)) leave(Exit::ended);
        if (unsent_.range.length != 0) guarded([this] { program.windows.send(unsent_); });
    }
    /// The kernel has nothing to do. That is the moment to leave, if the host wants it to.
    void idle();
    /// The kernel has looked at something that it may be spinning on.
    void polled() {
        ++pauses_;
        pacer_.found_nothing();
    }
    void found_work() {
        ++pauses_;
        pacer_.found_work();
    }
    /// How often this thread's kernels have begun, waited, or looked for news.
    static uint32_t pauses() { return pauses_; }
    void fence();
    void wait(std::shared_ptr<device::Counter>& counter, device::Condition condition);

    /// From another thread, repeatedly. After `grace` of processor time it stops asking nicely.
    void urge_to_end(Duration grace);
    bool forced() const { return forced_.load(); }

    /// Runs `body`, in which a crash is ours and not the kernel's. If it throws, the context
    /// becomes fatal and the kernel is left.
    template <class Body>
    void guarded(Body&& body) {
        grace::enter();
        Outcome outcome = Outcome::done;
        try {
            body();
        } catch (...) {
            outcome = report_exception();
        }
        grace::leave();
        if (outcome == Outcome::failed) leave(Exit::faulted);
        if (outcome == Outcome::stale) idle();
    }

    static void before_access(uint64_t address, uint64_t size, int is_store);

    static void enable_checks(const Program& program, softdpu_dpa_hooks& hooks);
    /// `kind` is a `softdpu_dpa_access`.
    static void check_access(uint64_t address, uint64_t size, int kind, uint64_t site);
    /// Does all that a call-out does, for an access that a device call makes for the kernel.
    static void access_for_kernel(Range range, int kind, diag::Site site);
    /// At the start of each device call.
    void check_progress(uint64_t frame) {
        if (frame < watch_.stack.floor) check_device_call(frame);
    }
    /// A fence of the kernel's own, with the arguments of dpaintrin.h.
    void order_accesses(int spaces, int accesses);
    /// Others may learn through this device call what the kernel has done so far.
    void tell() {
        if (!state_.order) return;
        state_.order->tell_outside();
        set_floor();
    }
    /// And the reverse: from `message`, or else from anyone.
    void hear(const VectorClock* message = nullptr) {
        if (!state_.order) return;
        state_.order->hear(message);
        set_floor();
    }

    void set_device(device::Domains device) { state_.device = device; }
    /// The kernel uses an object that belongs to `device`.
    void check_device(device::Domains device, const char* object) {
        if ((device & (state_.device != 0 ? state_.device : program.device)) == 0)
            report_device(device, object);
    }
    /// The kernel gives a queue this range of the heap, which is not allocated.
    void check_posted(Range range);
    uint64_t open_window(device::Key key, uint64_t address);
    void keep_window(device::Key key) { state_.second_window = key; }
    /// The kernel is about to do something after which others may look at host memory.
    void check_written_back(const char* deed) {
        if (unwritten_at_ != 0) report_unwritten(deed);
    }
    /// These two run on the device thread.
    void check_run_time();
    void describe(diag::StatusReport& report);

    Program& program;
    const Identity identity;
    Crash crash;
    bool retriggers = false;  ///< Its thread runs again as soon as it has returned.

private:
    enum class Outcome { done, stale, failed };

    Exit enter_kernel(const void* arguments);
    void meet_injected_faults();
    Outcome report_exception() const;
    diag::Site site_of_crash() const;
    void report_crash() const;
    Duration processor_time() const;

    diag::Site entry_site() const { return address_of(reinterpret_cast<void*>(kernel_.code)) + 1; }
    void begin_checks();
    void end_checks();
    /// Decides whether the call-outs may pass over accesses that they see to be good.
    void set_floor();
    void check_device_call(uint64_t frame);
    void check_stack(uint64_t frame, diag::Site site);
    void check_call(uint64_t target, diag::Site site);
    void check_fully(Range range, int kind, diag::Site site, uint64_t frame);
    void check_data(Range range, int kind, diag::Site site);
    enum class Place { image, heap, window, elsewhere };
    /// Reports an address that the kernel must not use.
    Place locate(Range range, bool is_store, diag::Site site);
    void check_window(Range range, bool is_store, diag::Site site);
    void use_window(Range range, bool is_store, diag::Site site);
    void check_written(Range range, int kind, diag::Site site);
    /// `going_on` if the kernel is about to make another access.
    void judge_unwritten_loads(bool going_on);
    void report_unwritten_load(const UnwrittenLoads::Load& load);
    void order_by_fence(bool acquires, bool releases);
    void check_order(Range range, int kind, diag::Site site, bool in_window);
    void report_device(device::Domains device, const char* object);
    void report_unwritten(const char* deed);

    /// False if the last finding was of this rule too, at this site or about this `culprit`.
    bool is_news(const diag::Rule& rule, diag::Site site, uint64_t culprit);
    /// `finding.message` is what the kernel does.
    void blame(diag::Finding finding) const;
    template <class... Values>
    [[gnu::noinline]] void warn(const diag::Rule& rule, diag::Site site,
                                fmt::format_string<Values...> deed, Values&&... values) const {
        blame({rule, fmt::format(deed, std::forward<Values>(values)...), site});
    }

    static constinit thread_local Activation* current_;
    static constinit thread_local uint32_t pauses_;
    static constinit thread_local softdpu_dpa_thread watch_;

    const Kernel& kernel_;
    ThreadState own_state_;
    ThreadState& state_;
    pthread_t thread_ = pthread_self();
    sigjmp_buf exit_point_;
    Exit exit_ = Exit::returned;
    uint64_t result_ = 0;
    diag::Site left_at_ = 0;
    Windows::UnsentStore unsent_;
    PollPacer pacer_;

    std::atomic<uint32_t> ending_{0};
    std::atomic<bool> forced_{false};
    Duration time_when_urged_{};
    SpinLock waited_lock_;
    device::Counter* waited_ = nullptr;
    uint64_t waited_value_ = 0;
    diag::Site waited_at_ = 0;

    uint64_t frees_at_start_ = 0;
    struct {
        const diag::Rule* rule = nullptr;
        diag::Site site = 0;
        uint64_t culprit = 0;
    } last_blamed_;
    Windows::View other_window_;  ///< The last one that it used without having opened it.
    Range sound_window_;  ///< The part of its window that any access may use while the mmap lives.
    bool window_was_live_ = false;  ///< In this activation.
    uint64_t last_window_store_ = 0;
    UnwrittenLoads unwritten_loads_;
    uint64_t last_fresh_store_ = 0;  ///< The size of the last access, if it was a first store.
    unsigned unwritten_copies_ = 0;
    bool has_stalled_ = false;
    bool device_reported_ = false;
    bool stack_reported_ = false;
    diag::Site unwritten_at_ = 0;  ///< The last store through a window, until a write-back.
    std::optional<Duration> time_at_first_look_;
    bool overran_ = false;
};

/// A kernel used a handle that the host has destroyed. Programs tear down while the kernel that
/// woke them is still running, so except in an RPC this is only a note. The call does nothing.
class StaleHandle : public diag::Failure {
public:
    using Failure::Failure;
};

}  // namespace softdpu::doca
