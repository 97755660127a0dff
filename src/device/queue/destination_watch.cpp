#include "device/queue/destination_watch.hpp"

#include "fabric/remote/remote_peers.hpp"

namespace softdpu::device {
namespace {

bool endpoint_open(const Destination& link) {
    return key_entry(*link.peer, link.endpoint).key.load() == link.endpoint;
}

}  // namespace

class DestinationWatch::Watcher final : public fabric::DeviceJob {
public:
    Watcher(Destination link, std::function<void()> ended)
        : link_(std::move(link)), ended_(std::move(ended)) {
        if (!link_.peer->is_remote()) return;
        fabric::follow_word(*link_.peer, key_entry(*link_.peer, link_.endpoint).key,
                            link_.endpoint);
    }

    void cancel() {
        const std::lock_guard lock(mutex_);
        ended_ = nullptr;
    }

    void on_closure() override {
        if (link_.peer->lost() || !endpoint_open(link_)) schedule(Clock::now());
    }

private:
    Time run(Time /*now*/) override {
        const std::lock_guard lock(mutex_);
        if (ended_) std::exchange(ended_, nullptr)();
        return dismissed;
    }

    Destination link_;
    std::mutex mutex_;
    std::function<void()> ended_;
};

DestinationWatch::DestinationWatch(Destination link, std::function<void()> ended)
    : watcher_(std::make_shared<Watcher>(std::move(link), std::move(ended))) {
    watcher_->observe_closures();
    watcher_->on_closure();  // It may have gone already.
}

DestinationWatch::~DestinationWatch() {
    watcher_->cancel();
}

bool was_killed(const Destination& link) {
    return link.peer->killed() && endpoint_open(link);
}

}  // namespace softdpu::device
