#include "doca/common/task/progress_engine.hpp"

#include <poll.h>
#include "base/scope_exit.hpp"

#include "base/blocked.hpp"
#include "diag/trace.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/common/task/context.hpp"

namespace softdpu::doca {

ProgressQueue::ProgressQueue(diag::Subject subject)
    : subject_(subject),
      watchdog_(
          [this]() -> std::optional<uint64_t> {
              if (waiting() == 0) return std::nullopt;
              return sleeps_unarmed() ? turn()
                                      : device::Watchdog::moving();  // It may go to sleep later.
          },
          [this] {
              return diag::Finding{
                  diag::pe_notification_lost,
                  fmt::format("a thread sleeps on the notification handle, which is not armed, "
                              "while completions wait ({})",
                              waiting()),
                  handle_used_at_, subject_};
          }),
      status_(subject, [this](diag::StatusReport& report) { describe(report); }) {
    ready_ = &harvested_;
}

void ProgressQueue::complete(const device::Completion& completion) {
    const std::lock_guard lock(lock_);
    incoming_.push(completion);
    ++arrived_;
    if (event_) watchdog_.wake();
    must_complete_.store(true, std::memory_order_relaxed);
    any_incoming_.store(true, std::memory_order_release);
    if (armed_.load(std::memory_order_relaxed)) fire();
}

void ProgressQueue::fire() {
    diag::trace::instant("wake-up", "notification");
    fired_ = true;
    armed_ = false;
    signal_eventfd(event_.get());
}

// A whole batch is taken under one lock, though only one completion is reported per call.
bool ProgressQueue::harvest() {
    poll_members();
    if (!harvested_.empty()) return true;
    if (!any_incoming_.load(std::memory_order_acquire)) return false;
    const std::lock_guard lock(lock_);
    std::swap(incoming_, harvested_);
    any_incoming_.store(false, std::memory_order_relaxed);
    must_complete_.store(handle_used_at_ != 0, std::memory_order_relaxed);
    return !harvested_.empty();
}

bool ProgressQueue::progress_slowly() {
    while (again_ || !harvested_.empty() || harvest()) {
        if (!again_ && ++taken_ % fair_turns == 0) poll_members();
        const device::Completion completion =
            again_ ? *std::exchange(again_, {}) : harvested_.take();
        free_slots(completion);
        pacer_.found_work();
        watchdog_.wait_ended();
        if (pointer_to<CompletionTarget>(completion.cookie)->report(completion)) return true;
    }
    pacer_.found_nothing();
    return false;
}

void ProgressQueue::forget(const void* owner) {
    const auto owned = [&](const device::Completion& completion) {
        return pointer_to<CompletionTarget>(completion.cookie)->owner() == owner;
    };
    if (again_ && owned(*again_)) again_.reset();
    harvested_.erase_if(owned);
    const std::lock_guard lock(lock_);
    incoming_.erase_if(owned);
    arrived_ = taken_ + harvested_.size() + incoming_.size() - added_by_reader_;
}

uint64_t ProgressQueue::waiting() const {
    const uint64_t taken = taken_;
    return std::max<uint64_t>(added(), taken) - taken;
}

int ProgressQueue::notification_handle() {
    const std::lock_guard lock(lock_);
    if (!event_) event_ = make_eventfd();
    handle_used_at_ = diag::current_call.site;
    must_complete_ = true;
    watchdog_.wake();
    return event_.get();
}

void ProgressQueue::request_notification() {
    notification_handle();
    if (diag::checking()) check_cleared();
    {
        const std::lock_guard lock(lock_);
        if (again_ || !harvested_.empty() || !incoming_.empty()) return fire();
        armed_ = true;
    }
    arm_members();
}

void ProgressQueue::clear_notification() {
    const int handle = notification_handle();
    {
        const std::lock_guard lock(lock_);
        fired_ = false;
    }
    drain_eventfd(handle);
    ever_cleared_ = true;
}

// A program may arm, find work and arm again without ever waiting, so one miss proves nothing.
void ProgressQueue::check_cleared() {
    constexpr unsigned most_uncleared = 3;
    std::unique_lock lock(lock_);
    if (ever_cleared_ || !fired_ || ++uncleared_requests_ != most_uncleared) return;
    lock.unlock();
    pollfd handle{.fd = event_.get(), .events = POLLIN, .revents = 0};
    if (::poll(&handle, 1, 0) != 1) return;
    diag::report({diag::pe_notification_lost,
                  "the notification handle is armed again and again, but never cleared",
                  diag::current_call.site, subject_});
}

bool ProgressQueue::sleeps_unarmed() {
    std::unique_lock lock(lock_);
    const int handle = armed_ ? -1 : event_.get();
    lock.unlock();
    return handle >= 0 && some_thread_waits_on(handle);
}

void ProgressQueue::describe(diag::StatusReport& report) {
    report.count("completions waiting", waiting());
    report.count("reported", taken_);
    if (handle_used_at_ != 0) report.text("notification", armed_ ? "armed" : "not armed");
    if (sleeps_unarmed()) {
        report.waits_for(
            "doca_pe_request_notification: a thread sleeps on its handle, which is not armed",
            handle_used_at_);
    } else if (waiting() != 0) {
        report.waits_for("a call of doca_pe_progress");
    }
}

void ProgressEngine::check_destroyable() const {
    if (contexts_.empty() && graphs_ == 0 && !progressing_) return;
    refuse_state(handle.subject(),
                 progressing_ ? "one of its callbacks is running"
                              : fmt::format("{} contexts and {} graphs still use it",
                                            contexts_.size(), graphs_),
                 DOCA_ERROR_IN_USE);
}

size_t ProgressEngine::inflight_tasks() const {
    size_t count = 0;
    for (const Context* context : contexts_) count += context->inflight_tasks();
    return count;
}

bool ProgressEngine::may_have_written(Range range, uint64_t turn) const {
    return std::any_of(contexts_.begin(), contexts_.end(), [&](const Context* context) {
        return context->may_have_written(range, turn);
    });
}

void ProgressEngine::refuse_nested_progress() const {
    refuse_state(handle.subject(), "a callback must not call progress on its own engine");
}

void ProgressEngine::set_event_mode(doca_pe_event_mode mode) {
    mode_ = in_range(mode, 0, DOCA_PE_EVENT_MODE_PROGRESS_ALL, "the event mode");
}

void ProgressEngine::request_notification() {
    if (mode_ == DOCA_PE_EVENT_MODE_PROGRESS_ALL) queue->clear_notification();
    queue->request_notification();
}

}  // namespace softdpu::doca
