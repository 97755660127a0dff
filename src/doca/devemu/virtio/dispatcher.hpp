// What a virtio device shares with its IO contexts, which may each have a thread: the session, and
// who reads which queue.
#pragma once

#include "doca/devemu/virtio/session.hpp"

namespace softdpu::virtio {

class Dispatcher {
public:
    /// An IO context.
    class Reader {
    public:
        /// The queue may have a request. Called from any thread, with our lock.
        virtual void wake(uint16_t queue) = 0;

    protected:
        ~Reader() = default;
    };

    explicit Dispatcher(Session::Function function) : function_(std::move(function)) {}

    /// `readers_changed` is called from any thread, with our lock, until `close`.
    void open(const lab::VirtioOffer& offer, std::function<void()> readers_changed);
    void close();

    /// Requests are handed out only while the device's context is running.
    void set_serving(bool serving);

    /// A reader gets queues from `add` to `retire`, and keeps the device from stopping until
    /// `remove`.
    void add(Reader& reader);
    void retire(Reader& reader);
    void remove();
    size_t running_readers() const;
    size_t started_readers() const { return started_; }

    void wake(uint16_t queue) const;
    void wake_all() const;
    bool is_turn_of(const Reader& reader, uint16_t queue) const;

    /// Null unless the device is started and its driver has set DRIVER_OK.
    std::shared_ptr<Session> session();

    std::atomic<uint64_t> requests_made{0};
    std::atomic<size_t> requests_held{0};

private:
    Reader* reader_of(uint16_t queue) const;
    void announce_change() const;

    const Session::Function function_;
    mutable std::mutex mutex_;
    std::optional<lab::VirtioOffer> offer_;  ///< While it is open.
    std::function<void()> readers_changed_;
    bool serving_ = false;
    std::vector<Reader*> readers_;
    std::atomic<size_t> started_{0};
    std::shared_ptr<Session> session_;
};

}  // namespace softdpu::virtio
