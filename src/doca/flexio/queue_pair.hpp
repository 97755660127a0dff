#pragma once

#include "device/transport/raw_queue_pair.hpp"
#include "doca/flexio/cq.hpp"

namespace softdpu::doca::flexio {

class Qp final : public Part {
public:
    using CType = flexio_qp;
    /// The verbs device numbers them, and all of its numbers are larger than those of other queues.
    static constexpr Numbers numbers{"queue pairs", 0x1'0000, 0xff'0000};

    Qp(Process& process, const ibv_context* context, const flexio_qp_attr& attributes);

    void modify(const flexio_qp_attr& attributes);
    void ring(uint16_t produced) {
        rung_ = produced;
        pair_->ring(produced, diag::current_call.site);
    }

    Handle<CType> handle{this};

private:
    std::unique_ptr<device::RawQueuePair> make_pair(const ibv_context* context,
                                                    const flexio_qp_attr& attributes);
    std::optional<diag::Finding> unrung() const override;

    const uint64_t record_;
    uint32_t access_;
    Relaxed<uint16_t> rung_;
    std::optional<Cq::User> sends_, receives_;
    const std::unique_ptr<device::RawQueuePair> pair_;

public:
    const uint32_t number = pair_->number();

private:
    Directory<Qp>::Listing listing_{*this};
};

}  // namespace softdpu::doca::flexio
