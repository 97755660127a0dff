// An Ethernet receive queue whose ring the program writes. Its record counts the entries that have
// been posted, and we read it only when those that we know of are used up.
#pragma once

#include "base/relaxed.hpp"
#include "net/rings/ring_owner.hpp"
#include "net/wire/frame_memory.hpp"
#include "net/wire/queue_watch.hpp"

namespace softdpu::net {

class ReceiveRing final : private Receiver {
public:
    struct Layout {
        uint64_t address = 0;
        uint64_t record = 0;
        uint32_t entries = 0;  ///< A power of two.
        uint32_t entry_bytes = device::mlx5::segment_bytes;
    };
    static constexpr uint32_t longest_entry = 512;

    /// The constructor, the destructor and `choose_id` change the tables.
    ReceiveRing(RingOwner owner, const Layout& layout);
    ReceiveRing(const ReceiveRing&) = delete;
    ReceiveRing& operator=(const ReceiveRing&) = delete;
    ~ReceiveRing();

    /// By which a forward names it.
    uint16_t id() const { return id_; }
    /// Gives it a second one. False if another queue of the port has that.
    [[nodiscard]] bool choose_id(uint16_t id);
    const std::shared_ptr<Port>& port() const { return owner_.port; }

private:
    Drop receive(Frame& frame) override;
    void end_burst() override;
    uint16_t read_record() const;
    bool finds_entry();
    Drop fail(device::Status status, const device::Segment& segment);
    Drop too_long(uint32_t length, uint64_t room);
    diag::Finding starvation() const;
    void describe(diag::StatusReport& report) const;

    const RingOwner owner_;
    const Layout layout_;
    const FrameMemory memory_;
    uint16_t id_ = 0;
    std::optional<QueueWatch::Queue> watch_;

    // Changed under `outlet_lock`.
    uint16_t posted_ = 0;
    Relaxed<uint64_t> taken_;
    Relaxed<bool> failed_;
    Relaxed<bool> starved_;  ///< The last frame found no entry.
    bool reported_too_long_ = false;
    std::vector<device::mlx5::Cqe> completions_;

    device::Watchdog watchdog_;
    diag::StatusEntry status_;
};

}  // namespace softdpu::net
