// The one engine. A CPU task and a DPA call become the same request on the same kind of queue,
// which executes in order: on the posting thread if it can, and otherwise on whichever thread
// next finds that the wait is over.
#pragma once

#include "base/ring.hpp"
#include "device/completion_sink.hpp"
#include "device/transfer.hpp"

namespace softdpu::device {

class QueuePair final : public Source {
public:
    static constexpr uint8_t retry_for_ever = 7;

    struct Options {
        std::shared_ptr<CompletionSink> sink;
        diag::Subject subject{};
        uint64_t depth = UINT64_MAX;
        uint32_t connection = 0;  ///< Copied into completions.
        uint8_t receive_retries = retry_for_ever;
        bool polled = true;          ///< Somebody usually polls the sink.
        bool expects_waits = false;  ///< A full receiver is flow control, not a mistake.

        /// Executes `Op::compute`, on any thread. It reports its own failures, as `refused`.
        std::function<Status(const Work&)> accelerator{};
    };

    explicit QueuePair(Options options);

    /// Until this is called the queue can only copy.
    void connect(Link link);
    bool connected() const { return connected_.load(std::memory_order_acquire); }
    const Link& link() const { return transfer_.link(); }

    /// False, with nothing posted, if the queue is full.
    [[nodiscard]] bool post(const Work& work);
    /// Starts what was posted without the flush flag.
    void flush();
    /// Whether a send posted now would find a receive.
    bool has_credit();
    /// Completes everything outstanding, and all that is posted later, as `flushed`.
    void close(Flushed flushed = Flushed::reported);

    bool poll() override;
    void arm() override;

private:
    Time attend(Time now) override;
    Time judge_wait(Time now);
    void enqueue(const Work& work);
    Work head();
    Status advance(const Work& work, bool wake_me);
    void run(bool wake_me);
    void finish(const Request& request, Status status);
    void begin_waiting(Status reason);

    struct Queued {
        Request request;
        bool captured = false;
    };

    Options options_;
    SpinLock lock_;
    Transfer transfer_;
    std::atomic<bool> connected_{false};
    std::shared_ptr<ReceiveQueue> local_receiver_;

    Ring<Queued> requests_;
    Ring<Segment> segments_;
    Ring<std::vector<std::byte>> payloads_;
    std::vector<Segment> head_segments_;
    uint64_t captured_bytes_ = 0;
    size_t held_ = 0;  ///< How many at the back of `requests_` wait for a flush.
    Time held_since_{};
    uint32_t completed_ = 0;
    bool broken_ = false;
    Flushed flushed_ = Flushed::reported;

    Status waiting_ = Status::ok;
    Time waiting_since_ = never;
    bool wait_reported_ = false;
    bool polled_ = false;
};

}  // namespace softdpu::device
