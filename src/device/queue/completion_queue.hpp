#pragma once

#include <memory>
#include <vector>

#include "device/queue/work_request.hpp"
#include "fabric/device_thread.hpp"

namespace softdpu::device {

class CompletionQueue;

/// What becomes of the work that closing a queue cuts off. A task needs its callback, but a kernel
/// must not be woken, nor its queue overrun, by the host's teardown.
enum class Flushed { reported, dropped };

/// A queue that waits for another party. The device thread would serve it in the end, but whoever
/// polls its sink gets there sooner, with no system call.
class Poller : public fabric::DeviceJob {
public:
    /// Does what can be done now. False once it needs no more polling.
    virtual bool poll() = 0;
    /// Its poller is going to sleep, so the device thread must take over at once.
    virtual void arm() = 0;
};

/// Where a queue's completions go. `complete` is called from any thread, with queue locks held.
class CompletionQueue {
public:
    CompletionQueue() = default;
    CompletionQueue(const CompletionQueue&) = delete;
    CompletionQueue& operator=(const CompletionQueue&) = delete;
    virtual ~CompletionQueue() = default;

    virtual void complete(const Completion& completion) = 0;
    /// Only from a source's `poll`: where to write the next completion, in place of calling
    /// `complete`. Null if the sink has no such place now.
    virtual Completion* place_for_poller() { return nullptr; }
    /// Whether its reader waits to be woken rather than polling.
    virtual bool asleep() const { return true; }

    void start_polling(Poller& source);

protected:
    void poll_sources() {
        if (any_sources_.load()) visit_sources(false);
    }
    /// ConnectRequest once `asleep` has become true.
    void arm_sources() {
        if (any_sources_.load()) visit_sources(true);
    }

private:
    void visit_sources(bool arm);

    std::atomic<bool> any_sources_{false};
    // Two lists, because sources are added under their own lock and polled under ours.
    SpinLock added_lock_;
    std::vector<std::weak_ptr<fabric::DeviceJob>> added_;
    std::atomic<bool> any_added_{false};
    SpinLock polled_lock_;
    std::vector<std::weak_ptr<fabric::DeviceJob>> polled_;
};

}  // namespace softdpu::device
