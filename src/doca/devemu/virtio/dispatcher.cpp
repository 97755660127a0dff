#include "doca/devemu/virtio/dispatcher.hpp"

namespace softdpu::virtio {

void Dispatcher::open(const lab::VirtioOffer& offer, std::function<void()> readers_changed) {
    const std::lock_guard lock(mutex_);
    offer_ = offer;
    readers_changed_ = std::move(readers_changed);
}

// A session is dropped outside the lock, since revoking its key waits for other threads.
void Dispatcher::close() {
    std::shared_ptr<Session> last;
    const std::lock_guard lock(mutex_);
    offer_.reset();
    readers_changed_ = nullptr;
    serving_ = false;
    last.swap(session_);
}

void Dispatcher::set_serving(bool serving) {
    {
        const std::lock_guard lock(mutex_);
        serving_ = serving;
    }
    wake_all();
}

void Dispatcher::announce_change() const {
    {
        const std::lock_guard lock(mutex_);
        if (readers_changed_) readers_changed_();
    }
    wake_all();
}

void Dispatcher::add(Reader& reader) {
    {
        const std::lock_guard lock(mutex_);
        readers_.push_back(&reader);
        ++started_;
    }
    announce_change();
}

void Dispatcher::retire(Reader& reader) {
    {
        const std::lock_guard lock(mutex_);
        std::erase(readers_, &reader);
    }
    wake_all();
}

void Dispatcher::remove() {
    --started_;
    announce_change();
}

size_t Dispatcher::running_readers() const {
    const std::lock_guard lock(mutex_);
    return readers_.size();
}

Dispatcher::Reader* Dispatcher::reader_of(uint16_t queue) const {
    return serving_ && !readers_.empty() ? readers_[queue % readers_.size()] : nullptr;
}

void Dispatcher::wake(uint16_t queue) const {
    const std::lock_guard lock(mutex_);
    if (Reader* reader = reader_of(queue)) reader->wake(queue);
}

void Dispatcher::wake_all() const {
    if (function_.registers->session() == 0) return;
    for (uint16_t queue = 0; queue < lab::VirtioOffer::max_queues; ++queue) {
        if (function_.registers->queue(queue).enabled != 0) wake(queue);
    }
}

bool Dispatcher::is_turn_of(const Reader& reader, uint16_t queue) const {
    const std::lock_guard lock(mutex_);
    return reader_of(queue) == &reader;
}

std::shared_ptr<Session> Dispatcher::session() {
    std::shared_ptr<Session> last;
    const std::lock_guard lock(mutex_);
    const uint64_t name = function_.registers->session();
    if (session_ && session_->name() != name) last.swap(session_);
    if (!session_ && name != 0 && offer_)
        session_ = std::make_shared<Session>(function_, name, *offer_);
    return session_;
}

}  // namespace softdpu::virtio
