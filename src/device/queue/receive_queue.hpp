// The receiver's half of a receive queue, which any number of connections share.
#pragma once

#include <vector>

#include "device/queue/completion_queue.hpp"
#include "device/queue/shortcut.hpp"
#include "device/transport/message_ring.hpp"
#include "diag/status.hpp"

namespace softdpu::device {

class ReceiveQueue final : public Poller {
public:
    struct Options {
        std::shared_ptr<CompletionQueue> sink;
        diag::Subject subject{};
        uint32_t depth = 1;  ///< Rounded up to a power of two.
        uint32_t max_segments = 1;
        uint32_t inline_bytes = 96;  ///< Messages up to this size travel in the ring.
    };

    struct Receive {
        uint64_t cookie = 0;
        diag::Site origin = 0;
        uint32_t arrow = 0;
    };

    static std::shared_ptr<ReceiveQueue> create(const Options& options);
    explicit ReceiveQueue(const Options& options);

    /// False, with nothing posted, if the queue is full.
    [[nodiscard]] bool post(Receive receive, std::span<const Segment> segments);
    /// The same for one segment of plain memory, but false also if anything is unusual.
    bool post_plain(uint64_t cookie, uint64_t address, uint64_t length, Key key);
    /// Completes the messages that have arrived.
    void land();
    /// Passes `notice` to `sink` once every message that has already arrived has been completed.
    void notify_after_messages(const Completion& notice, std::shared_ptr<CompletionQueue> sink);
    /// Nobody is left to send: receives fail, now and until there is a new endpoint.
    void orphan();
    /// Completes what has arrived and flushes the rest. Its endpoints must be gone.
    void close(Flushed flushed = Flushed::reported);

    bool poll() override;
    void arm() override;

private:
    friend class Endpoint;

    Time run(Time now) override;
    void on_closure() override;
    void append(Receive receive, std::span<const Segment> segments);
    void fail_unclaimed(Status status);
    void land_filled(bool by_poller = false);
    void note_stream(uint32_t landed);
    void land_one(Slot& slot);
    bool land_plain(Slot& slot, bool by_poller);
    void publish_credit(Slot& slot);
    Status copy_out(const std::byte* message, uint32_t length, diag::Site origin);
    void explain_failure(const Slot& slot, Status status, diag::Site origin);
    template <class Predicate>
    void undo_claims(Predicate abandoned);
    void release_claims_of(uint16_t endpoint);
    bool head_filled() const;
    void describe(diag::StatusReport& report);

    std::shared_ptr<CompletionQueue> sink_;
    diag::Subject subject_;
    fabric::ArenaBlock memory_;
    ReceiveRing ring_;

    OwnKeys keys_;
    SpinLock lock_;
    std::vector<Receive> receives_;
    uint32_t posted_ = 0;
    uint32_t landed_ = 0;
    bool closed_ = false;
    std::atomic<bool> orphaned_{false};
    Flushed flushed_ = Flushed::reported;
    struct Notice {
        uint32_t after = 0;
        Completion completion;
        std::shared_ptr<CompletionQueue> sink;
    };
    std::vector<Notice> notices_;

    // While other processes send, the sink's poller watches the ring and the senders do not kick.
    std::atomic<bool> polled_{false};
    bool in_poll_list_ = false;
    uint32_t landed_at_last_look_ = 0;
    Time next_look_{};
    bool peers_changed_ = false;

    // A stream is many messages in a row that the poller does not answer.
    uint32_t stream_length_ = 0;
    uint32_t sent_before_stream_ = 0;
    std::atomic<Time> rests_until_{};

    diag::StatusEntry status_{subject_, [this](diag::StatusReport& report) { describe(report); }};
};

/// One way into a receive queue, and the rights that come with it.
class Endpoint {
public:
    Endpoint(std::shared_ptr<ReceiveQueue> queue, uint32_t connection, uint32_t rights);
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;
    ~Endpoint();

    MemoryKey& memory_key() { return *memory_key_; }
    RemoteKey key() const { return memory_key_->remote_key(); }

    /// Lets traffic in. `peer`, if known, is told now and at closing; otherwise everybody is.
    void open(std::shared_ptr<fabric::Peer> peer);

private:
    std::shared_ptr<ReceiveQueue> queue_;
    std::optional<MemoryKey> memory_key_;
    std::shared_ptr<fabric::Peer> peer_;
};

}  // namespace softdpu::device
