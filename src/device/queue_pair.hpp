// The one engine. A CPU task and a DPA call become the same request on the same kind of queue,
// which executes in order: on the posting thread if it can, and otherwise on whichever thread
// next finds that the wait is over.
#pragma once

#include "base/ring.hpp"
#include "device/completion_sink.hpp"
#include "device/transfer.hpp"
#include "diag/faults.hpp"
#include "diag/schedule.hpp"
#include "diag/status.hpp"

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
        diag::FaultKind fault_kind = diag::FaultKind::rdma;  ///< Of requests on a connection.
        /// Called from `post` when --fault is about to fail a request, or to drop the connection.
        std::function<void(bool dropped)> struck{};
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
    /// Does at once what --schedule has delayed.
    void hurry();
    /// Whether a send posted now would find a receive.
    bool has_credit();
    /// Completes everything outstanding, and all that is posted later, as `flushed`.
    void close(Flushed flushed = Flushed::reported);

    bool poll() override;
    void arm() override;

private:
    struct Queued {
        Request request;
        bool captured = false;
        Time due{};  ///< Unless 0, the schedule holds it back until then.
        std::optional<uint64_t> source_print;
    };

    Time attend(Time now) override;
    Time judge_wait(Time now);
    bool admit(const Work& work, Time due);
    void enqueue(const Work& work, Time due);
    Work head();
    Status advance(const Work& work, bool wake_me);
    void run(bool wake_me);
    void finish(const Request& request, Status status);
    void begin_waiting(Status reason);

    bool post_diagnosed(const Work& original);
    bool is_struck(const Work& work) const;
    bool queued_work_uses(const Segment& segment, bool only_as_destination);
    void poison_destinations(const Work& work);
    void run_now();
    std::optional<uint64_t> watch_source(const Work& work);
    void check_source(Queued& queued, const Work& work) const;
    void report_unflushed(const char* consequence);
    void describe(diag::StatusReport& report);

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
    size_t held_ = 0;          ///< How many at the back of `requests_` wait for a flush.
    Time held_since_ = never;  ///< Or `never`, once they have been reported.
    uint32_t completed_ = 0;
    bool broken_ = false;
    Flushed flushed_ = Flushed::reported;

    Status waiting_ = Status::ok;
    Time waiting_since_ = never;
    bool wait_reported_ = false;
    bool polled_ = false;

    diag::Delays delays_;
    bool ever_delayed_ = false;
    diag::StatusEntry status_;
};

}  // namespace softdpu::device
