#include "fabric/device_thread.hpp"

#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <vector>

#include "base/fork.hpp"
#include "diag/finding.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::fabric {

namespace {
constinit thread_local bool is_device_thread = false;

// A dead process's socket closes late, and its shared memory lives on. So its peers look at a word
// that the kernel takes for a robust futex of this thread, and marks as soon as the thread dies.
void show_sign_of_life() {
    static robust_list_head head;
    static robust_list only_entry;
    std::atomic<uint32_t>& word = self().arena().header().alive;
    only_entry.next = &head.list;
    head = {.list = {&only_entry},
            .futex_offset = static_cast<long>(address_of(&word) - address_of(&only_entry))};
    self().arena().header().pid = getpid();
    word = static_cast<uint32_t>(gettid());
    syscall(SYS_set_robust_list, &head, sizeof head);
}

}  // namespace

class DeviceThread {
public:
    // Made now, because making it under our lock would take the two locks in the other order.
    DeviceThread() { self(); }
    void enlist(DeviceJob& job, Time when) {
        std::unique_lock lock(mutex_);
        if (when != DeviceJob::on_kick) start();
        if (!std::exchange(job.listed_, true)) {
            forget_expired(jobs_);
            jobs_.push_back(job.weak_from_this());
        }
        job.due_ = std::min(job.due_.load(), when);
        if (when >= asleep_until_) return;
        asleep_until_ = Time::min();
        lock.unlock();
        self().kick();
    }

    void observe(DeviceJob& job) {
        const std::lock_guard lock(mutex_);
        forget_expired(observers_);
        observers_.push_back(job.weak_from_this());
    }

    void watch(int fd, std::function<void()> readable) {
        const std::lock_guard lock(mutex_);
        start();
        add_to_epoll(fd);
        watched_[fd] = std::move(readable);
    }

    void unwatch(int fd) {
        const std::lock_guard lock(mutex_);
        epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
        watched_.erase(fd);
    }

    bool has_input() const {
        pollfd any{.fd = epoll_.number(), .events = POLLIN, .revents = 0};
        return poll(&any, 1, 0) != 0;
    }

private:
    using Jobs = std::vector<std::weak_ptr<DeviceJob>>;

    static void forget_expired(Jobs& jobs) {
        if (jobs.size() != jobs.capacity()) return;
        std::erase_if(jobs, [](const auto& job) { return job.expired(); });
    }

    void add_to_epoll(int fd) {
        epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
        checked(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event), "watch a descriptor");
    }

    void start() {
        if (running_) return;
        epoll_ = Fd(checked(epoll_create1(EPOLL_CLOEXEC), "create an epoll descriptor"));
        add_to_epoll(self().files().doorbell.get());
        start_thread("softdpu-device", [this] {
            is_device_thread = true;
            show_sign_of_life();
            for (;;) turn();
        });
        running_ = true;
    }

    void turn() {
        try {
            spread_news();
            run_jobs();
            sleep();
            serve_descriptors();
        } catch (const std::exception& error) {
            diag::report({diag::system_failure, error.what(), 0});
            Backoff().pause();
        }
    }

    // Jobs run and die outside the lock: they take their own, whose holders call `enlist`.
    void snapshot(Jobs& jobs) {
        batch_.clear();
        const std::lock_guard lock(mutex_);
        std::erase_if(jobs, [](const auto& job) { return job.expired(); });
        for (const auto& job : jobs) batch_.push_back(job.lock());
        std::erase(batch_, nullptr);
    }

    void spread_news() {
        const uint32_t news = self().arena().header().news.exchange(0);
        if ((news & news_relay) != 0) kick_peers();
        if ((news & news_closure) == 0) return;
        snapshot(observers_);
        for (const auto& job : batch_) job->on_closure();
    }

    void run_jobs() {
        snapshot(jobs_);
        const Time now = Clock::now();
        for (const auto& job : batch_) {
            job->due_ = DeviceJob::dismissed;
            const Time next = job->run(now);
            const std::lock_guard lock(mutex_);
            job->due_ = std::min(job->due_.load(), next);
        }
    }

    Time plan_sleep() {
        batch_.clear();
        Time until = DeviceJob::on_kick;
        {
            const std::lock_guard lock(mutex_);
            std::erase_if(jobs_, [&](const auto& entry) {
                DeviceJob* job = batch_.emplace_back(entry.lock()).get();
                if (job == nullptr) return true;
                until = std::min(until, job->due_.load());
                job->listed_ = job->due_.load() != DeviceJob::dismissed;
                return !job->listed_;
            });
            asleep_until_ = until;
        }
        batch_.clear();
        return until;
    }

    void sleep() {
        const Time until = plan_sleep();
        // Exactly 0 for work that is due: the kernel rounds any other time-out up by some 50 µs.
        const Time now = Clock::now();
        const Duration left = std::max(until, now) - now;
        const timespec timeout{.tv_sec = left / 1s, .tv_nsec = left % 1s / 1ns};
        pollfd any{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
        ppoll(&any, 1, until == DeviceJob::on_kick ? nullptr : &timeout, nullptr);
        const std::lock_guard lock(mutex_);
        asleep_until_ = Time::min();
    }

    void serve_descriptors() {
        std::array<epoll_event, 64> events{};
        const int count = std::max(0, epoll_wait(epoll_.get(), events.data(), events.size(), 0));
        for (const epoll_event& event : std::span(events).first(static_cast<size_t>(count))) {
            const int fd = event.data.fd;
            if (fd == self().files().doorbell.number())
                drain_eventfd(self().files().doorbell.get());
            std::unique_lock lock(mutex_);
            const auto found = watched_.find(fd);
            if (found == watched_.end()) continue;
            const std::function<void()> readable = found->second;
            lock.unlock();
            readable();
        }
    }

    std::mutex mutex_;
    bool running_ = false;
    Fd epoll_;
    Time asleep_until_ = Time::min();
    Jobs jobs_;
    Jobs observers_;
    std::map<int, std::function<void()>> watched_;
    std::vector<std::shared_ptr<DeviceJob>> batch_;
};

namespace {
PerProcess<DeviceThread> device_thread;
}

void DeviceJob::enlist(Time when) {
    device_thread.get().enlist(*this, when);
}

void DeviceJob::observe_closures() {
    device_thread.get().observe(*this);
}

bool Linger::stay() {
    return backoff_.stay_awake() && (++looks_ % 32 != 0 || !device_thread.get().has_input());
}

void watch_descriptor(int fd, std::function<void()> readable) {
    device_thread.get().watch(fd, std::move(readable));
}

void stop_watching(int fd) {
    device_thread.get().unwatch(fd);
}

bool on_device_thread() {
    return is_device_thread;
}

}  // namespace softdpu::fabric
