// An Ethernet send queue whose ring a kernel writes. It has no record: the doorbell carries the
// count of blocks. Kernels reuse a buffer without waiting for a completion, and on the card they
// get away with it, so the frames leave during the doorbell under every schedule.
#pragma once

#include "device/queue/queue_pair.hpp"
#include "net/rings/ring_owner.hpp"
#include "net/wire/transmit.hpp"

namespace softdpu::net {

class SendRing {
public:
    /// `ring` has a power of two of blocks.
    SendRing(RingOwner owner, Range ring);
    SendRing(const SendRing&) = delete;
    SendRing& operator=(const SendRing&) = delete;
    ~SendRing();

    /// Sends the requests before the block `produced`. After a failure it only flushes them.
    void ring(uint16_t produced, diag::Site site);

    /// The next two need no lock.
    uint16_t taken() const { return taken_; }
    /// Whether the ring has never been rung, though its first block holds a request.
    bool holds_unrung_request() const;

private:
    struct Request {
        uint16_t index = 0;
        device::mlx5::Opcode opcode = device::mlx5::Opcode::nop;
        bool signalled = false;
        bool wants_flushes = true;
    };
    struct Mistake {
        device::mlx5::Syndrome syndrome = device::mlx5::Syndrome::none;
        std::string text{};  ///< As it reads after "this send".
    };

    uint32_t blocks() const { return ring_.length / device::mlx5::block_bytes; }
    void take_request(uint16_t produced);
    Mistake check_control(const device::mlx5::Control& control, uint16_t produced) const;
    Mistake add_frame(std::span<const std::byte> wqe, bool large);
    void add_inline(uint64_t offset, uint64_t length);
    void send_batch();
    void complete(const Request& request, device::mlx5::Syndrome syndrome);

    const RingOwner owner_;
    const Range ring_;
    const device::MemoryKey ring_key_;  ///< For the data that lies inside a request.
    std::shared_ptr<device::QueuePair> engine_;

    SpinLock lock_;
    Relaxed<uint16_t> taken_;
    Relaxed<bool> rung_;
    bool failed_ = false;
    diag::Site site_ = 0;
    std::vector<device::mlx5::Cqe> completions_;

    // The batch that is being gathered, and what became of it.
    std::vector<Request> requests_;
    std::vector<OutgoingFrame> frames_;
    std::vector<device::Segment> sources_;
    std::vector<uint8_t> headers_;
    size_t sent_ = 0;
    device::Fault fault_;
};

}  // namespace softdpu::net
