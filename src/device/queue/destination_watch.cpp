#include "device/queue/destination_watch.hpp"

#include "fabric/remote/remote_peers.hpp"

namespace softdpu::device {
namespace {

bool is_open(const Destination& destination) {
    return key_entry(*destination.peer, destination.queue_pair).key.load() ==
           destination.queue_pair;
}

}  // namespace

class DestinationWatch::Watcher final : public fabric::DeviceJob {
public:
    Watcher(Destination destination, std::function<void()> ended)
        : destination_(std::move(destination)), ended_(std::move(ended)) {
        if (!destination_.peer->is_remote()) return;
        fabric::follow_word(*destination_.peer,
                            key_entry(*destination_.peer, destination_.queue_pair).key,
                            destination_.queue_pair);
    }

    void cancel() {
        const std::lock_guard lock(mutex_);
        ended_ = nullptr;
    }

    void on_closure() override {
        if (destination_.peer->lost() || !is_open(destination_)) schedule(Clock::now());
    }

private:
    Time run(Time /*now*/) override {
        const std::lock_guard lock(mutex_);
        if (ended_) std::exchange(ended_, nullptr)();
        return dismissed;
    }

    Destination destination_;
    std::mutex mutex_;
    std::function<void()> ended_;
};

DestinationWatch::DestinationWatch(Destination destination, std::function<void()> ended)
    : watcher_(std::make_shared<Watcher>(std::move(destination), std::move(ended))) {
    watcher_->observe_closures();
    watcher_->on_closure();  // It may have gone already.
}

DestinationWatch::~DestinationWatch() {
    watcher_->cancel();
}

bool was_killed(const Destination& destination) {
    return destination.peer->killed() && is_open(destination);
}

}  // namespace softdpu::device
