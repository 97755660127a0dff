// What libmlx5 does for its own queue pairs: it writes libibverbs' requests into the rings, and
// finds them again from their completions.
#pragma once

#include "doca/verbs/attributes.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::doca {

/// The opcode of a wait request. Its remote address is the index, and its key the queue's number.
inline constexpr ibv_wr_opcode wait_request = IBV_WR_DRIVER1;

/// How many blocks the longest request of a queue pair takes.
uint32_t blocks_per_request(const QpConfig& config);

class WorkQueues {
public:
    WorkQueues(verbs::QueuePair& pair, const QpConfig& config);

    /// These post a list, and leave `next` at the first that they cannot post. False if that is
    /// because the queue is full; they throw if it is malformed.
    bool post(ibv_send_wr*& next, diag::Site site);
    bool post(ibv_recv_wr*& next, diag::Site site);

    // For DPA kernels, which see completions themselves. `stage` returns the request's counter.
    uint16_t stage(const ibv_send_wr& request);
    uint16_t stage(const ibv_recv_wr& request);
    void start_sends(diag::Site site);
    void start_receives(diag::Site site);

    ibv_wc complete(const device::mlx5::Cqe& entry);

private:
    struct Sent {
        uint64_t id;
        uint32_t end;  ///< How many requests had been posted, with this one.
    };

    void write(const ibv_send_wr& request);
    void write(const ibv_recv_wr& request);

    verbs::QueuePair& pair_;
    const QpConfig config_;
    const verbs::SendRing::Layout sends_;
    const verbs::ReceiveRing::Layout receives_;
    const uint32_t most_sends_;

    SpinLock send_lock_;
    std::vector<Sent> sent_;  ///< By first block.
    uint16_t blocks_posted_ = 0;
    uint32_t sends_posted_ = 0;
    std::atomic<uint32_t> sends_completed_{0};

    SpinLock receive_lock_;
    std::vector<uint64_t> receive_ids_;
    uint32_t receives_posted_ = 0;
    std::atomic<uint32_t> receives_completed_{0};
};

}  // namespace softdpu::doca
