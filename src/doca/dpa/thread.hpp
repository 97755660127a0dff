// DPA threads, with their affinities, groups and notification completions.
#pragma once

#include "device/observe/watchdog.hpp"
#include "device/units/execution_units.hpp"
#include "doca/dpa/activation.hpp"
#include "doca/dpa/dpa.hpp"

struct doca_dpa_dev_notification_completion;

namespace softdpu::doca {

/// The part of a thread that completions wake, from any thread, and that may outlive its handle.
class ThreadRunner final : public device::Job, public std::enable_shared_from_this<ThreadRunner> {
public:
    /// `run_call` is the one with which the program lets it run.
    ThreadRunner(std::shared_ptr<Program> program, diag::Subject subject, device::Domains domain,
                 const char* run_call = "doca_dpa_thread_run");

    /// One activation follows, however many triggers come before it begins.
    void trigger();
    void start(const Kernel& kernel, uint64_t argument, Activation::Identity identity);
    void allow_running(std::optional<uint64_t> new_argument = std::nullopt);
    /// Whether another activation is due.
    bool triggered() {
        const std::lock_guard lock(lock_);
        return triggered_;
    }
    bool idle() {
        const std::lock_guard lock(lock_);
        return !active_;
    }
    /// Waits for the activation in progress.
    void stop();

    /// For the rules about wake-ups.
    struct State {
        const char* kernel = nullptr;
        bool asleep = false;  ///< It has rescheduled, and only a trigger will wake it.
        bool finished = false;
        bool has_armed_queue = false;
        diag::Site rescheduled_at = 0;
    };
    State state();
    /// These count activations and triggers so far.
    uint64_t activations() const { return activations_; }
    uint64_t triggers() const { return triggers_; }
    void add_queue(const std::atomic<bool>& armed);
    void remove_queue(const std::atomic<bool>& armed);

    const std::shared_ptr<Program> program;
    const device::Domains domain;

private:
    void run(uint32_t /*argument*/) override;
    void schedule(std::unique_lock<SpinLock> lock);
    bool awaits_run();
    void describe(diag::StatusReport& report);

    SpinLock lock_;
    const Kernel* kernel_ = nullptr;
    uint64_t argument_ = 0;
    Activation::Identity identity_;
    Activation::ThreadState kept_;
    VectorClock woken_after_;
    bool runnable_ = false;
    bool triggered_ = false;
    bool active_ = false;
    bool finished_ = false;

    diag::Subject subject_;
    const char* run_call_;
    diag::Site started_at_ = 0;  ///< Until it is run or stopped.
    diag::Site rescheduled_at_ = 0;
    Relaxed<uint64_t> activations_;
    Relaxed<uint64_t> triggers_;
    std::vector<const std::atomic<bool>*> queues_armed_;
    device::Watchdog watchdog_;
    diag::StatusEntry status_;
};

class Affinity {
public:
    using CType = doca_dpa_eu_affinity;
    std::optional<unsigned> unit;
    Handle<CType> handle{this};
};

class DpaThread {
public:
    using CType = doca_dpa_thread;

    struct Config {
        doca_dpa_func_t* function = nullptr;
        uint64_t argument = 0;
        uint64_t local_storage = 0;
        unsigned rank = 0;
        unsigned ranks = 1;
        const doca_dpa_tg* group = nullptr;
    };

    explicit DpaThread(const Dpa& dpa);
    ~DpaThread() { runner->stop(); }

    Config& configure();
    const Config& config() const { return config_; }
    void set_function(doca_dpa_func_t* function, uint64_t argument);
    void set_local_storage(uint64_t address);
    void set_affinity(const Affinity& affinity);
    const doca_dpa_eu_affinity* affinity() const {
        return affinity_ ? affinity_->handle.get() : nullptr;
    }

    void start();
    void run() const;
    void stop();
    bool started() const { return started_; }
    void require_started() const;

    Handle<CType> handle{this};
    const std::shared_ptr<ThreadRunner> runner;
    const Dpa::Membership membership;

private:
    Config config_;
    std::optional<Affinity> affinity_;
    bool started_ = false;
};

class ThreadGroup {
public:
    using CType = doca_dpa_tg;
    ThreadGroup(const Dpa& dpa, unsigned size);

    unsigned size() const { return static_cast<unsigned>(members_.size()); }
    void set_thread(DpaThread& thread, unsigned rank);
    void start();
    void stop();

    const Dpa::Membership membership;
    Handle<CType> handle{this};

private:
    std::vector<doca_dpa_thread*> members_;
    bool started_ = false;
};

class NotificationCompletion {
public:
    using CType = doca_dpa_notification_completion;
    NotificationCompletion(const Dpa& dpa, const DpaThread& thread)
        : thread(thread.handle.get()), membership(dpa), runner_(thread.runner) {}

    void start();
    void stop();
    doca_dpa_dev_notification_completion_t device_handle();

    doca_dpa_thread* const thread;
    const Dpa::Membership membership;
    Handle<CType> handle{this};

private:
    std::shared_ptr<ThreadRunner> runner_;
    bool started_ = false;
    DeviceHandle<doca_dpa_dev_notification_completion> device_handle_;
};

/// For the many DPA objects that are only ever started or stopped.
void require_started(bool started, diag::Subject subject);
void require_stopped(bool started, diag::Subject subject);

}  // namespace softdpu::doca
