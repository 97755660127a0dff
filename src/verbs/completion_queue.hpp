// A completion queue, whose ring and record lie in the program's memory.
//
// Who writes what:
// - We write an entry, and its last byte last. We never initialise the ring: each program presets
//   it in its own way.
// - The program counts the entries that it has taken in the record's first word. It arms the queue
//   by writing the second, and we put `unarmed` back there as we raise the event. The first arming
//   writes 0, so the word cannot begin as that.
// An entry's last byte is stored with a full fence, since a look at the arm word follows it. The
// other half of that handshake is `notice_arming`.
#pragma once

#include <map>

#include "base/relaxed.hpp"
#include "device/format/mlx5_cqe.hpp"
#include "diag/status.hpp"
#include "fabric/poller.hpp"
#include "verbs/doorbells.hpp"

namespace softdpu::verbs {

class QueuePair;

/// The engine's queues that a reader of completions helps along as it polls.
class Progress : public fabric::PollSet {
public:
    void poll() { poll_members(); }
    void arm() { arm_members(); }
};

class CompletionQueue final : public Object, private RecordReader {
public:
    static constexpr ObjectKind kind{"ibv_cq", limit::completion_queues};

    struct Ring {
        uint64_t address = 0;
        uint32_t entries = 0;  ///< A power of two.
        uint32_t entry_bytes = 0;
    };

    struct Options {
        uint64_t user_handle = 0;
        Ring ring;
        uint64_t record = 0;
        std::shared_ptr<QueueEvents> channel;
        bool ignores_overrun = false;
        bool collapsed = false;  ///< Each entry takes the ring's first place.
        Wrapper wrapper{};
        /// If set, it gets each entry, and the ring none.
        std::function<void(const device::mlx5::Cqe&)> sink{};
    };

    CompletionQueue(Context& context, Options options);
    ~CompletionQueue() override;

    /// From any thread. False if the entry is lost, which is fatal to its queue pair.
    bool add(device::mlx5::Cqe& entry, bool solicited);
    void resize(Ring ring);
    uint32_t produced() const { return produced_.load(std::memory_order_relaxed); }
    /// For a wait request: whether the queue with that number has written the entry with `index`.
    /// If not, its next entry has all queues reviewed. Nothing if `context` has no such queue.
    static std::optional<bool> has_written(const Context& context, uint32_t number, uint32_t index);
    /// Returns how many completion events the program has read.
    uint32_t end_completion_events();

    /// The program is about to look at the ring.
    void poll();
    /// It has taken entries, and with them the sight of all that they announce.
    void acquire() const {
        std::ignore = produced_.load(std::memory_order_acquire);
        tsan::acquire(&produced_);
    }
    void notice_arming();

    void attach(QueuePair& user, const std::shared_ptr<Progress>& shared_receives);
    void detach(const QueuePair& user, const std::shared_ptr<Progress>& shared_receives);

    /// It is asleep while the queue is armed, or if only hand-written code polls it.
    class Reader final : public Progress {
    public:
        bool asleep() const override { return armed || !polls; }
        std::atomic<bool> polls{false};
        std::atomic<bool> armed{false};
    };
    const std::shared_ptr<Reader> reader = std::make_shared<Reader>();

    /// The library's own, where we have put ours in its place.
    int (*start_poll)(ibv_cq_ex*, ibv_poll_cq_attr*) = nullptr;

private:
    static constexpr uint32_t unarmed = UINT32_MAX;
    static constexpr uint32_t index_mask = 0xff'ffff;

    bool record_changed(uint64_t address) override;
    void review(Time now) override;
    bool write(device::mlx5::Cqe& entry, uint32_t& arm_word);
    bool store(uint64_t offset, const device::mlx5::Cqe::Bytes& bytes, uint32_t& arm_word) const;
    void fire_if_due(uint32_t arm_word);
    uint32_t unread() const;
    void describe(diag::StatusReport& report);

    Options options_;
    RingMemory ring_;
    const RingMemory record_;
    SpinLock ring_lock_;
    std::atomic<uint32_t> produced_{0};
    uint32_t after_last_solicited_ = 0;
    bool armed_for_any_ = false;  ///< Arming it for solicited entries does not take that back.
    bool awaited_ = false;
    Relaxed<bool> overrun_;
    uint32_t events_delivered_ = 0;

    SpinLock users_lock_;
    std::vector<QueuePair*> users_;
    size_t next_user_ = 0;
    std::map<std::shared_ptr<Progress>, unsigned> shared_receives_;

    // The polling thread's, for a waiter that no event will reach.
    std::optional<uint32_t> stuck_at_;
    bool reported_ = false;
    diag::WaitFinding not_armed_;

    std::optional<diag::StatusEntry> status_;
};

}  // namespace softdpu::verbs
