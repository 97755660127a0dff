#include "device/observe/watchdog.hpp"

#include <mutex>

namespace softdpu::device {

class Watchdog::Watcher final : public fabric::DeviceJob {
public:
    /// Looks are counted, and not seconds, so a pause in a debugger does not look like a hang.
    static constexpr Duration interval = 250ms;
    static constexpr unsigned patient_looks = 4;

    Watcher(Watchdog& owner, Look look, std::function<diag::Finding()> stuck)
        : awake_(&owner.awake_),
          ended_(owner.ended_),
          finding_(owner.finding_),
          look_(std::move(look)),
          stuck_(std::move(stuck)) {}

    void begin() {
        due_ = Clock::now() + interval;
        schedule(due_);
    }

    void cancel() {
        const std::lock_guard lock(mutex_);
        awake_ = nullptr;
    }

private:
    Time run(Time now) override {
        const std::lock_guard lock(mutex_);
        if (awake_ == nullptr || !*awake_) return dismissed;
        if (now < due_.load()) return due_;
        *awake_ = false;  // First, so that a change during the look wakes it again.
        const std::optional<uint64_t> seen = look_();
        looks_ = seen && seen == last_seen_ ? looks_ + 1 : 0;
        last_seen_ = seen;
        if (looks_ == patient_looks) {
            finding_.report(stuck_());
            if (ended_) finding_.wait_ended();  // While the finding was being written.
        }
        ended_ = false;
        if (!seen || looks_ >= patient_looks) return dismissed;
        due_ = now + interval;
        *awake_ = true;
        return due_;
    }

    std::mutex mutex_;
    std::atomic<bool>* awake_;
    std::atomic<bool>& ended_;
    diag::WaitFinding& finding_;
    Look look_;
    std::function<diag::Finding()> stuck_;
    std::atomic<Time> due_{};
    std::optional<uint64_t> last_seen_;
    unsigned looks_ = 0;
};

Watchdog::Watchdog(Look look, std::function<diag::Finding()> stuck)
    : watcher_(std::make_shared<Watcher>(*this, std::move(look), std::move(stuck))) {}

Watchdog::~Watchdog() {
    watcher_->cancel();
}

void Watchdog::start() {
    awake_ = true;
    watcher_->begin();
}

}  // namespace softdpu::device
