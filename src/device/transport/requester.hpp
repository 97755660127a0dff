// Executing one request. It is cut into packets, and may stop between any two of them and go on
// later, on another thread.
#pragma once

#include <optional>

#include "device/transport/owner_request.hpp"

namespace softdpu::device {

/// The far end of a connection.
struct Destination {
    std::shared_ptr<fabric::Peer> peer;
    RemoteKey endpoint = 0;
};

/// Why a request failed, for its finding.
struct Fault {
    Status status = Status::ok;
    Segment segment;
    uint32_t rights = 0;  ///< What was needed.
    bool destination = false;
    uint64_t receive_capacity = 0;
};

class Requester {
public:
    /// With `deferred`, this thread touches no destination and nothing of a peer.
    explicit Requester(bool deferred);

    /// With `lands_itself`, the caller empties the peer's ring, which is in this process.
    void connect(Destination link, bool lands_itself);
    const Destination& link() const { return link_; }

    /// Goes as far as it can. Unless the result is a wait, the request is over and the next may
    /// be given; otherwise the same one must be. With `wake_me` the peer kicks us when it helps.
    Status advance(const WorkView& work, bool wake_me);

    /// A shortcut has sent a message that later requests must not overtake.
    void left_in_ring(uint32_t slot) { unlanded_ = slot; }
    /// Makes the current request fail as soon as nobody else is working on it.
    void cancel(Status reason = Status::flushed);
    /// Who is working on it.
    const fabric::Peer* waiting_for() const {
        return window_ && !window_->empty() ? window_->owner().get() : nullptr;
    }
    bool finishing() const { return state_.fault.status != Status::ok; }

    uint64_t old_value() const { return old_value_; }
    const Fault& fault() const { return last_fault_; }

private:
    struct Access;
    struct State {
        uint64_t done = 0;
        uint64_t sent = 0;  ///< While packets are out with an owner: where the next one begins.
        Range staged;       ///< Bytes of `staging_` that have been read and await writing.
        bool checked = false;
        bool moved = false;
        bool arrived = false;
        bool claimed = false;
        uint32_t slot = 0;
        Fault fault;
        Fault suspect;  ///< What the packet in flight would be blamed on.
    };

    Status step(const WorkView& work);
    Status check_all_segments(const WorkView& work);
    Status open(Access& access, const WorkView& work, const Segment& segment, bool destination);
    Status open_at(Access& access, const WorkView& work, uint64_t offset, bool destination);
    Status move_some(const WorkView& work, uint64_t offset);
    Status fetch(const WorkView& work, const Access& source, const Access& destination,
                 uint64_t length);
    Status put(const WorkView& work, const Access& destination, const Access& source,
               uint64_t offset, uint64_t length);
    Status run_atomic(const WorkView& work);
    Packet memory_packet(Op op, const Access& access, uint64_t length) const;
    Packet send_packet(const WorkRequest& request, uint64_t offset, uint64_t length) const;
    Status exchange(const WorkView& work, const std::shared_ptr<fabric::Peer>& owner,
                    Packet& packet, std::byte* payload);
    void send_ahead(const WorkView& work);
    Status collect(const WorkView& work);
    Status store_read(const WorkView& work, const std::byte* bytes, uint64_t length);
    Status absorb(const WorkView& work, const Packet& packet, Status status);
    void count_moved(const WorkView& work, uint64_t length);
    Status blame(const Access& local, uint64_t length, Status status);
    std::byte* staging();

    const std::shared_ptr<fabric::Peer>& self_;
    bool deferred_;
    bool lands_itself_ = false;
    bool wake_me_ = false;
    Destination link_;
    std::optional<uint32_t> unlanded_;  ///< Our newest message that may still be in the ring.
    std::unique_ptr<OwnerWindow> window_;
    bool draining_ = false;  ///< What is still out will come back skipped, or is no longer wanted.
    std::vector<std::byte> staging_;
    State state_;
    uint64_t old_value_ = 0;
    Fault last_fault_;
};

/// Blocking access, for calls that cannot finish later. The rights are those of a DMA.
Status read_memory(const Segment& source, void* into);
Status write_memory(const Segment& destination, const void* from);
Status fetch_and_add(const Segment& word, uint64_t addend, uint64_t& old);

}  // namespace softdpu::device
