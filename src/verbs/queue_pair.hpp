// A verbs queue pair: the program's two rings, and InfiniBand's states, over a queue pair of the
// engine. That one is made anew at each RESET, under the same number.
#pragma once

#include "verbs/attributes.hpp"
#include "verbs/receive_ring.hpp"
#include "verbs/send_ring.hpp"

namespace softdpu::verbs {

class QueuePair final : public Object, private RecordReader {
public:
    static constexpr ObjectKind kind{"ibv_qp", limit::queue_pairs};

    struct Options {
        uint64_t user_handle = 0;
        device::Service service = device::Service::reliable;
        ProtectionDomain* pd = nullptr;
        CompletionQueue* send_cq = nullptr;
        CompletionQueue* receive_cq = nullptr;
        SharedReceiveQueue* shared_receives = nullptr;
        DoorbellPage* doorbells = nullptr;
        SendRing::Layout sends;
        ReceiveRing::Layout receives;
        uint32_t user_index = 0;  ///< By which libmlx5 finds it from a completion.
        ibv_qp_cap capacities{};
        bool signals_all = false;
        bool scatters_to_completions = false;  ///< A short message is in its completion too.
        Wrapper wrapper{};

        uint64_t ring_bytes() const { return receives.bytes() + sends.bytes(); }
        /// The receives come first in the rings, and their count first in the record.
        void place(uint64_t rings, uint64_t record) {
            receives.address = rings;
            receives.record = record;
            sends.address = rings + receives.bytes();
            sends.record = record + sizeof(uint32_t);
        }
    };

    QueuePair(Context& context, const Options& options);
    ~QueuePair() override;
    /// Ends all work, without completions.
    void close();

    void modify(const Attributes& change);
    Attributes query();
    bool is_draining() const { return drains_; }
    const Options& options() const { return options_; }
    CompletionQueue& receive_cq() const { return *receive_cq_; }

    /// In place of the options' `doorbells`: a page of the same form.
    void use_doorbells(std::shared_ptr<std::byte> page);
    /// Whether it has completed all that the record counts.
    bool is_idle() const { return !sends_.has_new() && sends_.blocks_in_flight() == 0; }

    // For the calls of libmlx5 that we wrap, and for our own libraries.
    /// The program is about to post, from `site`. Other threads leave that to `take_sends`.
    void will_send(diag::Site site) {
        last_send_ = site;
        posting_.store(true, std::memory_order_relaxed);
    }
    void take_sends();
    void take_receives(diag::Site site);
    /// Does what is due, unless another thread is at it.
    void poll();

    /// The library's own, where we have put ours in their places.
    void (*wr_start)(ibv_qp_ex*) = nullptr;
    int (*wr_complete)(ibv_qp_ex*) = nullptr;
    void (*wr_abort)(ibv_qp_ex*) = nullptr;

    void complete_receive(const device::Completion& completion, const ReceiveRing& ring);

private:
    const device::KeyPlace place_;

public:
    const uint32_t number;

private:
    // States, in queue_pair.cpp. They need both locks.
    void make_engine();
    void close_engine(device::Flushed flushed);
    void enter(ibv_qp_state from, ibv_qp_state to);
    void start_sending();
    void enter_error();
    void notice_failure();
    bool has_failed() const;
    void settle();
    device::QueueAddress own_address() const;

    bool record_changed(uint64_t address) override;
    void review(Time now) override;
    void look_for_doorbell();
    void review_doorbell(Time now);
    void drain();
    void read_records();

    // Completions, in completions.cpp. They come with a lock of the engine held.
    void complete_send(const device::Completion& completion);
    device::Status execute_locally(const device::WorkView& work);
    device::Status execute_dump(const device::mlx5::SendWqe& wqe, diag::Site site);
    bool read_back(const ReceiveRing& ring, uint64_t index, std::span<std::byte> message) const;
    void add(CompletionQueue& queue, device::mlx5::Cqe& entry, bool solicited);
    void fail();

    // In explain.cpp.
    diag::Finding explain(const device::Fault& fault, const device::WorkRequest& request,
                          device::QueuePair::Fate fate);
    static std::string local_key_problem(const device::Fault& fault);
    void explain_receive(const device::Completion& completion, const ReceiveRing& ring) const;
    void explain_peers_mistake(device::Status mistake) const;
    void describe(diag::StatusReport& report);
    diag::Site site_of_sends() const {
        return last_send_ != 0 ? diag::Site{last_send_} : subject.created;
    }

    const Options options_;
    Use<ProtectionDomain> pd_;
    Use<CompletionQueue> send_cq_;
    Use<CompletionQueue> receive_cq_;
    Use<SharedReceiveQueue> shared_receives_;
    Use<DoorbellPage> doorbells_;
    std::shared_ptr<std::byte> registers_;

    // Two locks, so that a long send does not hold up a thread that posts receives. Whatever both
    // guard changes only under both.
    SpinLock send_lock_;
    SpinLock receive_lock_;
    Attributes attributes_{};
    Relaxed<ibv_qp_state> state_ = IBV_QPS_RESET;
    device::Destination far_end_;
    SendRing sends_;
    std::optional<ReceiveRing> own_receives_;
    std::shared_ptr<device::QueuePair> engine_;
    const device::KeyEntry* entry_ = nullptr;  ///< The engine's, where peers record their mistakes.

    /// 0 as long as only hand-written code has posted.
    Relaxed<diag::Site> last_send_;
    Relaxed<diag::Site> last_receive_;
    std::atomic<bool> posting_{false};

    // What completions have found, and `settle` acts on.
    std::atomic<bool> loops_back_{false};  ///< It is its own far end.
    std::atomic<bool> failed_{false};
    std::atomic<bool> sends_failed_{false};  ///< Only those of an unreliable queue pair.
    std::atomic<bool> receive_failed_{false};
    std::atomic<bool> overran_{false};
    std::atomic<bool> fails_next_receive_{false};
    std::atomic<bool> awaits_first_message_{false};
    std::atomic<bool> drains_{false};
    bool announces_drained_ = false;
    device::mlx5::Syndrome last_fault_ = device::mlx5::Syndrome::none;

    /// The polling thread's: a request that was built by hand, and may lack its doorbell.
    struct Unrung {
        uint64_t round;
        Time since;
    };
    std::optional<Unrung> unrung_;
    Time unsent_since_ = never;
    diag::WaitFinding not_sending_;

    std::optional<diag::StatusEntry> status_;
    bool closed_ = false;
};

}  // namespace softdpu::verbs
