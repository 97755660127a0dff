// The receives that a program posts: to one queue pair, or to a queue that several share. They have
// no doorbell, only a record that counts them.
#pragma once

#include "device/queue/receive_queue.hpp"
#include "verbs/completion_queue.hpp"
#include "verbs/memory.hpp"

namespace softdpu::verbs {

/// Feeds the engine's receive queue from the program's ring. A completion's cookie is the index of
/// its entry.
class ReceiveRing {
public:
    struct Layout {
        uint64_t address = 0;
        uint64_t record = 0;
        uint32_t entries = 0;  ///< A power of two, or 0.
        uint32_t entry_bytes = 0;
        /// Each entry begins with a segment that has the index of the next, as in a shared queue.
        bool linked = false;

        uint64_t bytes() const { return uint64_t{entries} * entry_bytes; }
        uint32_t segments() const;
    };

    /// `options` lack only what the layout says.
    ReceiveRing(const Layout& layout, device::ReceiveQueue::Options options);
    ReceiveRing(const ReceiveRing&) = delete;
    ReceiveRing& operator=(const ReceiveRing&) = delete;
    ~ReceiveRing();

    const std::shared_ptr<device::ReceiveQueue>& queue() const { return queue_; }
    const RingMemory& record() const { return record_; }
    /// Those that the program has posted, and that have not completed.
    uint32_t waiting() const;
    void count_completion() { ++completed_; }
    std::vector<device::Segment> segments_at(uint64_t index) const;

private:
    std::optional<size_t> take(device::ReceiveQueue::Receive& receive,
                               std::span<device::Segment> segments);
    size_t read(uint64_t index, std::span<device::Segment> segments, uint16_t& link) const;

    const Layout layout_;
    const RingMemory ring_;
    const RingMemory record_;
    const diag::Subject subject_;
    uint16_t taken_ = 0;
    uint16_t next_ = 0;
    Relaxed<uint16_t> completed_;
    bool overrun_ = false;
    std::shared_ptr<device::ReceiveQueue> queue_;
};

/// Passes the engine's completions to a function.
template <class Function>
std::shared_ptr<device::CompletionQueue> sink_of(Function function) {
    class Sink final : public device::CompletionQueue {
    public:
        explicit Sink(Function given) : function_(std::move(given)) {}
        void complete(const device::Completion& completion) override { function_(completion); }

    private:
        Function function_;
    };
    return std::make_shared<Sink>(std::move(function));
}

class SharedReceiveQueue final : public Object, private RecordReader {
public:
    static constexpr ObjectKind kind{"ibv_srq", limit::shared_receive_queues};

    SharedReceiveQueue(Context& context, uint64_t user_handle, ProtectionDomain& pd,
                       const ReceiveRing::Layout& layout);
    ~SharedReceiveQueue() override;

    /// The program has just posted, from `site`.
    void posted(diag::Site site);
    void attach(QueuePair& user);
    void detach(const QueuePair& user);

    ReceiveRing& ring() { return ring_; }
    std::shared_ptr<Progress> progress() const { return readers_; }
    device::Domain domain() const { return pd_->domain(); }

    const ReceiveRing::Layout layout;
    /// Unless 0, an event is raised when fewer receives than this are left.
    std::atomic<uint32_t> low_mark{0};
    Relaxed<diag::Site> last_post;

private:
    /// Asleep if the reader of any of its queue pairs is.
    class Readers final : public Progress {
    public:
        bool asleep() const override;

        mutable SpinLock lock;
        std::map<std::shared_ptr<Progress>, unsigned> all;
    };

    bool record_changed(uint64_t address) override;
    void complete(const device::Completion& completion);

    Use<ProtectionDomain> pd_;
    std::shared_ptr<Readers> readers_ = std::make_shared<Readers>();
    SpinLock users_lock_;
    std::map<uint32_t, QueuePair*> users_;  ///< By number.
    ReceiveRing ring_;
    diag::StatusEntry status_;
};

}  // namespace softdpu::verbs
