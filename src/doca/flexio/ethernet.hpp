// A process's Ethernet queues.
#pragma once

#include "doca/flexio/cq.hpp"
#include "net/rings/receive_ring.hpp"
#include "net/rings/send_ring.hpp"

namespace softdpu::doca::flexio {

class Sq final : public Part {
public:
    using CType = flexio_sq;
    static constexpr Numbers numbers{"send queues", 0x5000, 0x4000};

    Sq(Process& process, const ibv_context* context, uint32_t cq_number,
       const flexio_wq_attr& attributes);

    void ring(uint16_t produced) { ring_.ring(produced, diag::current_call.site); }

    const uint32_t number = Directory<Sq>::draw();
    Handle<CType> handle{this};

private:
    std::optional<diag::Finding> unrung() const override;

    const Cq::User cq_;
    const uint64_t record_;  ///< 0 if it has none.
    net::SendRing ring_;
    Directory<Sq>::Listing listing_{*this};
};

class Rq final : public Part {
public:
    using CType = flexio_rq;
    static constexpr Numbers numbers{"receive queues", 0x9000, 0x4000};

    Rq(Process& process, const ibv_context* context, uint32_t cq_number,
       const flexio_wq_attr& attributes);

    const net::ReceiveRing& ring() const { return ring_; }

    const uint32_t number = Directory<Rq>::draw();
    Handle<CType> handle{this};
    Handle<mlx5dv_devx_obj> tir{this};  ///< What steering rules lead to.

private:
    const Cq::User cq_;
    net::ReceiveRing ring_;
    Directory<Rq>::Listing listing_{*this};
};

/// The finding about a send record that counts more than the last doorbell did, if it does.
std::optional<diag::Finding> check_send_record(uint64_t record, uint16_t rung, diag::Subject queue);

}  // namespace softdpu::doca::flexio
