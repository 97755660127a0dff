// A queue pair of the verbs device, for a library that does not link that device. The program
// writes its rings; its completions go to a function.
#pragma once

#include <functional>

#include "device/format/mlx5_cqe.hpp"
#include "device/transport/queue_address.hpp"

struct ibv_pd;

namespace softdpu::device {

class RawQueuePair {
public:
    struct Shape {
        diag::Subject subject;
        const ibv_pd* pd = nullptr;
        Service service = Service::reliable;
        uint32_t user_index = 0;
        uint64_t rings = 0;  ///< Receives of one segment each, and then the blocks of sends.
        uint64_t receive_record = 0;
        uint32_t receives = 0;
        uint32_t blocks = 0;
        /// From any thread, with the engine's locks held.
        std::function<void(const mlx5::Cqe&)> send_sink, receive_sink;
    };

    /// A step takes from it what InfiniBand requires there.
    struct Change {
        uint32_t state = 0;   ///< An ibv_qp_state.
        uint32_t access = 0;  ///< libibverbs' flags.
        uint32_t far_number = 0;
        uint32_t send_psn = 0;
        uint32_t receive_psn = 0;
        uint8_t mtu = 0;
        uint8_t retries = 0;
        uint8_t receive_timer = 0;
        uint8_t gid_index = 0;
        std::array<uint8_t, 16> far_gid{};
    };

    virtual ~RawQueuePair() = default;
    virtual uint32_t number() const = 0;
    /// It throws a Failure for a wrong step.
    virtual void modify(const Change& change) = 0;
    /// Starts the requests before the block `produced`, and looks at the receive record.
    virtual void ring(uint16_t produced, diag::Site site) = 0;
};

}  // namespace softdpu::device
