#include "doca/common/progress_engine.hpp"

#include "base/scope_exit.hpp"
#include "doca/common/context.hpp"
#include "doca/common/violation.hpp"

namespace softdpu::doca {

void CompletionQueue::complete(const device::Completion& completion) {
    const std::lock_guard lock(lock_);
    incoming_.push(completion);
    any_incoming_.store(true, std::memory_order_release);
    if (armed_.load(std::memory_order_relaxed)) fire();
}

void CompletionQueue::fire() {
    armed_ = false;
    signal_eventfd(event_.get());
}

// A whole batch is taken under one lock, though only one completion is reported per call.
bool CompletionQueue::harvest() {
    poll_sources();
    if (!any_incoming_.load(std::memory_order_acquire)) return false;
    const std::lock_guard lock(lock_);
    std::swap(incoming_, harvested_);
    any_incoming_.store(false, std::memory_order_relaxed);
    return !harvested_.empty();
}

bool CompletionQueue::progress() {
    while (again_ || !harvested_.empty() || harvest()) {
        const device::Completion completion =
            again_ ? *std::exchange(again_, {}) : harvested_.take();
        pacer_.found_work();
        if (pointer_to<Reportee>(completion.cookie)->report(completion)) return true;
    }
    pacer_.found_nothing();
    return false;
}

void CompletionQueue::forget(const void* owner) {
    const auto owned = [&](const device::Completion& completion) {
        return pointer_to<Reportee>(completion.cookie)->owner() == owner;
    };
    if (again_ && owned(*again_)) again_.reset();
    harvested_.erase_if(owned);
    const std::lock_guard lock(lock_);
    incoming_.erase_if(owned);
}

int CompletionQueue::notification_handle() {
    const std::lock_guard lock(lock_);
    if (!event_) event_ = make_eventfd();
    return event_.get();
}

void CompletionQueue::request_notification() {
    notification_handle();
    {
        const std::lock_guard lock(lock_);
        if (again_ || !harvested_.empty() || !incoming_.empty()) return fire();
        armed_ = true;
    }
    arm_sources();
}

void CompletionQueue::clear_notification() {
    drain_eventfd(notification_handle());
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

bool ProgressEngine::progress() {
    if (progressing_)
        refuse_state(handle.subject(), "a callback must not call progress on its own engine");
    progressing_ = true;
    const ScopeExit done([&] { progressing_ = false; });
    return queue->progress();
}

void ProgressEngine::set_event_mode(doca_pe_event_mode mode) {
    mode_ = in_range(mode, 0, DOCA_PE_EVENT_MODE_PROGRESS_ALL, "the event mode");
}

void ProgressEngine::request_notification() {
    if (mode_ == DOCA_PE_EVENT_MODE_PROGRESS_ALL) queue->clear_notification();
    queue->request_notification();
}

}  // namespace softdpu::doca
