#pragma once

#include "device/queue/completion_queue.hpp"

namespace softdpu::device {

/// Input that another process leaves in shared memory. While the program polls a sink, its own
/// calls find the input, and the sender saves a system call. Otherwise the sender is asked to wake
/// the device thread.
class PolledInput : public Poller {
public:
    bool poll() final;
    void arm() final;

protected:
    /// `sink` may be null, if nobody will poll.
    void open_input(std::shared_ptr<CompletionQueue> sink);

    /// Once this has returned, none of the functions below is called.
    void close_input();

    /// Called without the lock, and must be cheap.
    virtual bool has_input() const = 0;

    /// Called with `input_lock` held. Returns when it next wants a call, input or not.
    virtual Time serve() = 0;
    virtual void want_wake_ups(bool wanted) = 0;

    SpinLock input_lock;

private:
    Time run(Time now) final;

    std::shared_ptr<CompletionQueue> sink_;
    std::atomic<bool> polled_{false};
    std::atomic<bool> closed_{false};
};

}  // namespace softdpu::device
