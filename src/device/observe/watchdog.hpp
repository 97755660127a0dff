#pragma once

#include <optional>

#include "diag/finding.hpp"
#include "diag/switches.hpp"
#include "fabric/device_thread.hpp"

namespace softdpu::device {

/// Tells when something has been stuck for a second. It looks, from the device thread, only from
/// a `wake` until it finds nothing stuck, so an idle program sleeps.
class Watchdog {
public:
    /// Nothing if all is well; otherwise a number that changes whenever there is progress.
    using Look = std::function<std::optional<uint64_t>()>;

    /// For a look that finds nothing stuck, but wants another.
    static uint64_t moving() {
        return static_cast<uint64_t>(Clock::now().time_since_epoch().count());
    }

    /// `stuck` gives the finding.
    Watchdog(Look look, std::function<diag::Finding()> stuck);
    Watchdog(const Watchdog&) = delete;
    Watchdog& operator=(const Watchdog&) = delete;
    /// Waits for a call that is under way.
    ~Watchdog();

    /// Call it after each change that may leave things stuck.
    void wake() {
        if (diag::checking() && !awake_.load()) start();
    }

    /// Call it when the awaited thing happens.
    void wait_ended() {
        if (!ended_.load(std::memory_order_relaxed)) ended_ = true;
        finding_.wait_ended();
    }

private:
    class Watcher;
    void start();

    std::atomic<bool> awake_{false};
    std::atomic<bool> ended_{false};  ///< Since the last look.
    diag::WaitFinding finding_;
    std::shared_ptr<Watcher> watcher_;
};

}  // namespace softdpu::device
