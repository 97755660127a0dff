#include "doca/dpa/thread.hpp"

#include <algorithm>

#include "diag/rules/dpa.hpp"
#include "diag/trace.hpp"

namespace softdpu::doca {
namespace {

constexpr uint64_t most_stalled_activations = 8;

}  // namespace

void require_started(bool started, diag::Subject subject) {
    if (!started) refuse_state(subject, fmt::format("the {} is not started", subject.kind));
}

void require_stopped(bool started, diag::Subject subject) {
    if (started) refuse_state(subject, fmt::format("the {} is already started", subject.kind));
}

ThreadRunner::ThreadRunner(std::shared_ptr<Program> program, diag::Subject subject,
                           device::Domains domain, const char* run_call)
    : program(std::move(program)),
      domain(domain),
      subject_(subject),
      run_call_(run_call),
      watchdog_([this] { return awaits_run() ? std::optional<uint64_t>(0) : std::nullopt; },
                [this] {
                    std::unique_lock lock(lock_);
                    const diag::Site started_at = started_at_;
                    lock.unlock();
                    return diag::Finding{
                        diag::dpa_thread_not_run,
                        fmt::format("the thread of {} has had work for a second, but was "
                                    "started here and never run",
                                    state().kernel),
                        started_at, subject_};
                }),
      status_(subject, [this](diag::StatusReport& report) { describe(report); }) {}

bool ThreadRunner::awaits_run() {
    const std::lock_guard lock(lock_);
    return triggered_ && started_at_ != 0;
}

ThreadRunner::State ThreadRunner::state() {
    const std::lock_guard lock(lock_);
    return {.kernel = kernel_ != nullptr ? kernel_->entry->name : "no kernel",
            .asleep = runnable_ && !active_ && !finished_ && !program->fatal(),
            .finished = finished_ || program->fatal(),
            .has_armed_queue = std::any_of(queues_armed_.begin(), queues_armed_.end(),
                                           [](const auto* armed) { return armed->load(); }),
            .rescheduled_at = rescheduled_at_};
}

void ThreadRunner::add_queue(const std::atomic<bool>& armed) {
    const std::lock_guard lock(lock_);
    queues_armed_.push_back(&armed);
}

void ThreadRunner::remove_queue(const std::atomic<bool>& armed) {
    const std::lock_guard lock(lock_);
    std::erase(queues_armed_, &armed);
}

void ThreadRunner::describe(diag::StatusReport& report) {
    const std::lock_guard lock(lock_);
    if (kernel_ == nullptr) return;
    const char* state = active_ ? "running" : "asleep";
    if (finished_) state = "finished";
    if (!runnable_) state = started_at_ != 0 ? "started, but not run" : "stopped";
    report.text("kernel", kernel_->entry->name);
    report.text("state", state);
    report.count("activations", activations_);
    if (triggered_ && started_at_ != 0)
        report.waits_for(fmt::format("{}: it has work", run_call_), started_at_);
}

void ThreadRunner::schedule(std::unique_lock<SpinLock> lock) {
    if (!triggered_ || !runnable_ || active_ || finished_) return;
    active_ = true;
    lock.unlock();
    start_job(shared_from_this());
}

void ThreadRunner::trigger() {
    if (program->races) program->races->send(woken_after_);
    std::unique_lock lock(lock_);
    if (!triggered_) identity_.arrow = diag::trace::depart();
    triggered_ = true;
    ++triggers_;
    if (started_at_ != 0) watchdog_.wake();
    schedule(std::move(lock));
}

void ThreadRunner::start(const Kernel& kernel, uint64_t argument, Activation::Identity identity) {
    const std::lock_guard lock(lock_);
    kernel_ = &kernel;
    argument_ = argument;
    identity_ = identity;
    identity_.state = &kept_;
    identity_.after = &woken_after_;
    kept_ = {};
    triggered_ = finished_ = false;
    started_at_ = diag::current_call.site;
}

void ThreadRunner::allow_running(std::optional<uint64_t> new_argument) {
    if (program->races) program->races->send(woken_after_);
    std::unique_lock lock(lock_);
    argument_ = new_argument.value_or(argument_);
    runnable_ = true;
    started_at_ = 0;
    watchdog_.wait_ended();
    schedule(std::move(lock));
}

void ThreadRunner::run(uint32_t /*argument*/) {
    std::unique_lock lock(lock_);
    while (triggered_ && runnable_ && !finished_) {
        triggered_ = false;
        ++activations_;
        identity_.stalls = activations_ <= most_stalled_activations;
        Activation activation(*program, *kernel_, identity_);
        const uint64_t argument = argument_;
        lock.unlock();
        const Activation::Exit exit = activation.run(&argument);
        lock.lock();
        finished_ = exit != Activation::Exit::returned;
        if (activation.retriggers) triggered_ = true;
        rescheduled_at_ = activation.exit_site();
    }
    active_ = false;
}

void ThreadRunner::stop() {
    std::unique_lock lock(lock_);
    runnable_ = false;
    started_at_ = 0;
    for (Backoff backoff; active_; lock.lock()) {
        lock.unlock();
        program->end_activations(this);
        backoff.pause();
    }
}

DpaThread::DpaThread(const Dpa& dpa)
    : runner(std::make_shared<ThreadRunner>(dpa.healthy_program().shared(), handle.subject(),
                                            dpa.domain())),
      membership(dpa) {}

DpaThread::Config& DpaThread::configure() {
    require_stopped(started_, handle.subject());
    return config_;
}

void DpaThread::set_function(doca_dpa_func_t* function, uint64_t argument) {
    Config& config = configure();
    const softdpu_dpa_entry& entry = *runner->program->image.kernel(function, false).entry;
    if (entry.suits_thread == 0) {
        refuse_argument(fmt::format("{} must take one uint64_t or nothing to be a thread's kernel",
                                    entry.name));
    }
    config.function = function;
    config.argument = argument;
}

void DpaThread::set_local_storage(uint64_t address) {
    Config& config = configure();
    runner->program->heap.check({address, 1});
    config.local_storage = address;
}

void DpaThread::set_affinity(const Affinity& affinity) {
    configure();
    if (!affinity_) affinity_.emplace();
    affinity_->unit = affinity.unit;
}

void DpaThread::start() {
    if (configure().function == nullptr)
        refuse_state(handle.subject(), "the thread has no kernel yet");
    runner->start(runner->program->image.kernel(config_.function, false), config_.argument,
                  {Activation::Kind::thread, runner.get(), config_.rank, config_.ranks,
                   config_.local_storage});
    started_ = true;
}

void DpaThread::require_started() const {
    doca::require_started(started_, handle.subject());
}

void DpaThread::run() const {
    require_started();
    runner->allow_running();
}

void DpaThread::stop() {
    require_started();
    runner->stop();
    started_ = false;
}

ThreadGroup::ThreadGroup(const Dpa& dpa, unsigned size)
    : membership(dpa),
      members_(in_range(size, 1, Dpa::max_threads_per_kernel, "the number of threads")) {
    dpa.program();
}

void ThreadGroup::set_thread(DpaThread& thread, unsigned rank) {
    require_stopped(started_, handle.subject());
    check_range(rank, 0, size() - 1, "the rank");
    DpaThread::Config& config = thread.configure();
    if (find<ThreadGroup>(config.group) != nullptr)
        refuse_state(thread.handle.subject(), "the thread is already in a group");
    config.group = handle.get();
    config.rank = rank;
    config.ranks = size();
    members_[rank] = thread.handle.get();
}

void ThreadGroup::start() {
    require_stopped(started_, handle.subject());
    for (unsigned rank = 0; rank < size(); ++rank) {
        const DpaThread* member = find<DpaThread>(members_[rank]);
        if (member == nullptr || !member->started()) {
            refuse_state(handle.subject(), fmt::format("rank {} has no started thread", rank));
        }
    }
    started_ = true;
}

void ThreadGroup::stop() {
    require_started(started_, handle.subject());
    started_ = false;
}

void NotificationCompletion::start() {
    require_stopped(started_, handle.subject());
    live<DpaThread>(thread).require_started();
    started_ = true;
}

void NotificationCompletion::stop() {
    require_started(started_, handle.subject());
    device_handle_.revoke();
    started_ = false;
}

doca_dpa_dev_notification_completion_t NotificationCompletion::device_handle() {
    require_started(started_, handle.subject());
    return device_handle_.get(runner_.get());
}

}  // namespace softdpu::doca
