// The one engine. A CPU task and a DPA call become the same request on the same kind of queue,
// which executes in order: on the posting thread if it can, and otherwise on whichever thread
// next finds that the wait is over.
#pragma once

#include "base/relaxed.hpp"
#include "base/ring.hpp"
#include "device/queue/completion_queue.hpp"
#include "device/queue/receive_queue.hpp"
#include "device/queue/shortcut.hpp"
#include "diag/faults.hpp"
#include "diag/schedule.hpp"
#include "diag/status.hpp"

namespace softdpu::device {

class QueuePair final : public Poller {
public:
    static constexpr uint8_t retry_for_ever = 7;

    struct Options {
        std::shared_ptr<CompletionQueue> sink;
        diag::Subject subject{};
        uint64_t depth = UINT64_MAX;
        uint32_t connection = 0;  ///< Copied into completions.
        uint8_t receive_retries = retry_for_ever;
        bool polled = true;          ///< Somebody usually polls the sink.
        bool expects_waits = false;  ///< A full receiver is flow control, not a mistake.

        /// Executes `Op::compute`, on any thread. It reports its own failures, as `refused`.
        std::function<Status(const WorkView&)> accelerator{};
        diag::FaultKind fault_kind = diag::FaultKind::rdma;  ///< Of requests on a connection.
        /// Called from `post` when --fault is about to fail a request, or to drop the connection.
        std::function<void(bool dropped)> struck{};
    };

    explicit QueuePair(Options options);

    /// Until this is called the queue can only copy.
    void connect(Destination link);
    bool connected() const { return connected_.load(std::memory_order_acquire); }
    const Destination& link() const { return requester_.link(); }

    /// False, with nothing posted, if the queue is full.
    [[nodiscard]] bool post(const WorkView& work);
    /// These do a flushed request now, and leave its completion to the caller; or else they do
    /// nothing and return false. `sent` is called before a receiver in this process hears of it.
    /// They take no lock, so they are only for a queue to which one thread at a time posts.
    [[gnu::always_inline]] bool copy_at_once(const Segment& from, const Segment& to) {
        if (!open_to_shortcuts() || !shortcut_.copy(from, to)) return false;
        ++completed_;
        return true;
    }
    template <class Sent>
    [[gnu::always_inline]] bool send_at_once(const Shortcut::Message& message, Sent sent) {
        if (!open_to_shortcuts() || shortcut_.send(message, requester_) != Shortcut::Sent::yes)
            return false;
        ++completed_;
        sent();
        if (local_receiver_) local_receiver_->land();
        return true;
    }
    const OwnKeys& keys() const { return shortcut_.keys(); }

    /// Starts what was posted without the flush flag.
    void flush();
    /// Does at once what --schedule has delayed.
    void hurry();
    /// The same for every queue of this process, or only for those that kernels post to.
    static void hurry_all(bool only_of_kernels);
    /// Whether a send posted now would find a receive.
    bool has_credit();
    /// Completes everything outstanding, and all that is posted later, as `flushed`.
    void close(Flushed flushed = Flushed::reported);

    bool poll() override;
    void arm() override;

private:
    struct Queued {
        WorkRequest request;
        bool captured = false;
        Time due{};  ///< Unless 0, the schedule holds it back until then.
        std::optional<uint64_t> source_print;
    };

    Time run(Time now) override;
    Time judge_wait(Time now);
    bool open_to_shortcuts() const { return idle_.load(std::memory_order_acquire); }
    std::optional<Status> try_shortcut(const WorkView& work);
    bool admit(const WorkView& work, Time due);
    void enqueue(const WorkView& work, Time due);
    WorkView head();
    Status advance(const WorkView& work, bool wake_me);
    void execute_queued(bool wake_me);
    void finish(const WorkRequest& request, Status status);
    void begin_waiting(Status reason);

    bool post_diagnosed(const WorkView& original);
    bool is_struck(const WorkView& work) const;
    bool queued_work_uses(const Segment& segment, bool only_as_destination);
    void poison_destinations(const WorkView& work);
    void run_now();
    std::optional<uint64_t> watch_source(const WorkView& work);
    void check_source(Queued& queued, const WorkView& work) const;
    void report_unflushed(const char* consequence);
    void describe(diag::StatusReport& report);

    Options options_;
    SpinLock lock_;
    Requester requester_;
    bool transfer_under_way_ = false;
    Shortcut shortcut_;
    bool shortcuts_allowed_;
    /// Shortcuts are allowed, and the queue is sound and empty: no other thread has business in it.
    std::atomic<bool> idle_{shortcuts_allowed_};
    std::atomic<bool> connected_{false};
    std::shared_ptr<ReceiveQueue> local_receiver_;

    Ring<Queued> requests_;
    Ring<Segment> segments_;
    Ring<std::vector<std::byte>> payloads_;
    std::vector<Segment> head_segments_;
    uint64_t captured_bytes_ = 0;
    size_t held_ = 0;          ///< How many at the back of `requests_` wait for a flush.
    Time held_since_ = never;  ///< Or `never`, once they have been reported.
    Relaxed<uint32_t> completed_;
    bool broken_ = false;
    Flushed flushed_ = Flushed::reported;

    Status waiting_ = Status::ok;
    Time waiting_since_ = never;
    bool wait_reported_ = false;
    diag::WaitFinding long_wait_;
    bool polled_ = false;
    bool poller_seen_ = false;  ///< Since the device thread's last look at a wait.
    Time next_look_ = never;    ///< While the poller is trusted to end the waits.

    diag::Delays delays_;
    bool ever_delayed_ = false;
    diag::StatusEntry status_;
};

}  // namespace softdpu::device
