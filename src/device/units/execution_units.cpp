#include "device/units/execution_units.hpp"

#include <system_error>

#include "base/fork.hpp"
#include "base/os.hpp"
#include "base/ring.hpp"
#include "base/wait.hpp"
#include "diag/finding.hpp"

namespace softdpu::device {
namespace {

class ExecutionUnits {
public:
    void start(std::shared_ptr<Job> job, uint32_t argument) {
        std::unique_lock lock(lock_);
        queue_.append() = {std::move(job), argument};
        queued_.store(queue_.size(), std::memory_order_release);
        if (queue_.size() <= awake_) return;

        ++awake_;
        if (asleep_ != 0) {
            --asleep_;
            tickets_.fetch_add(1);
            lock.unlock();
            futex_wake(tickets_, 1);
            return;
        }
        lock.unlock();
        add_unit();
    }

private:
    struct Entry {
        std::shared_ptr<Job> job;
        uint32_t argument = 0;
    };

    /// More would only take processor time from the kernels.
    static constexpr size_t most_spinning = 2;

    void add_unit() {
        try {
            start_thread("softdpu-dpa", [this] { work(); });
        } catch (const std::system_error& error) {
            diag::report({diag::system_failure,
                          std::string("a kernel must wait: cannot start a thread: ") + error.what(),
                          0});
            const std::lock_guard lock(lock_);
            --awake_;
        }
    }

    [[noreturn]] void work() {
        for (;;) {
            Entry entry = take();
            entry.job->run(entry.argument);
            entry.job.reset();
            const std::lock_guard lock(lock_);
            ++awake_;
        }
    }

    Entry take() {
        for (Backoff backoff;;) {
            const bool wanted = queued_.load(std::memory_order_acquire) != 0;
            const bool patient = awake_.load(std::memory_order_relaxed) <= most_spinning;
            if (!wanted && patient && backoff.stay_awake()) continue;
            std::unique_lock lock(lock_);
            if (!queue_.empty()) {
                --awake_;
                queued_.store(queue_.size() - 1, std::memory_order_relaxed);
                return queue_.take();
            }
            if (wanted) continue;  // Another unit was quicker.
            --awake_;
            ++asleep_;
            lock.unlock();
            sleep_for_ticket();
            backoff = {};
        }
    }

    void sleep_for_ticket() {
        for (uint32_t tickets = tickets_;;) {
            if (tickets == 0) {
                futex_wait(tickets_, 0);
                tickets = tickets_;
            } else if (tickets_.compare_exchange_weak(tickets, tickets - 1)) {
                return;
            }
        }
    }

    SpinLock lock_;
    Ring<Entry> queue_;
    std::atomic<size_t> queued_{0};
    std::atomic<size_t> awake_{0};  ///< Idle units that will look at the queue without being woken.
    size_t asleep_ = 0;
    std::atomic<uint32_t> tickets_{0};
};

PerProcess<ExecutionUnits> execution_units;

}  // namespace

void start_job(std::shared_ptr<Job> job, uint32_t argument) {
    execution_units.get().start(std::move(job), argument);
}

}  // namespace softdpu::device
