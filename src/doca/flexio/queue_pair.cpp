#include "doca/flexio/queue_pair.hpp"

#include "device/transport/verbs_bridge.hpp"
#include "doca/flexio/ethernet.hpp"

namespace softdpu::doca::flexio {

Qp::Qp(Process& process, const ibv_context* context, const flexio_qp_attr& attributes)
    : Part(process),
      record_(queue_memory(process, attributes.qp_wq_dbr_qmem, 8, 4, "the record")),
      access_(attributes.qp_access_mask),
      pair_(make_pair(context, attributes)) {}

std::unique_ptr<device::RawQueuePair> Qp::make_pair(const ibv_context* context,
                                                    const flexio_qp_attr& attributes) {
    if (attributes.transport_type != FLEXIO_QPC_ST_RC &&
        attributes.transport_type != FLEXIO_QPC_ST_UC)
        refuse_unsupported("other queue pairs than RC and UC");
    const bool receives = attributes.rq_type != FLEXIO_QP_QPC_RQ_TYPE_ZERO_SIZE_RQ;
    if (receives && attributes.rq_type != FLEXIO_QP_QPC_RQ_TYPE_REGULAR)
        refuse_unsupported("shared receive queues");
    process.domain_of(attributes.pd, context);

    const auto sink_to = [](const std::optional<Cq::User>& queue) {
        return [&queue](const device::mlx5::Cqe& entry) { queue->add({&entry, 1}); };
    };
    device::RawQueuePair::Shape shape{.subject = handle.subject(),
                                      .pd = attributes.pd != nullptr ? attributes.pd : process.pd(),
                                      .service = attributes.transport_type == FLEXIO_QPC_ST_RC
                                                     ? device::Service::reliable
                                                     : device::Service::unreliable,
                                      .user_index = attributes.user_index,
                                      .receive_record = record_,
                                      .send_sink = sink_to(sends_),
                                      .receive_sink = sink_to(receives_)};
    if (receives) {
        shape.receives = 1U << in_range(attributes.log_rq_depth, 0, 15, "log_rq_depth");
        receives_.emplace(process, attributes.rq_cqn);
    }
    if (attributes.no_sq == 0) {
        shape.blocks = 1U << in_range(attributes.log_sq_depth, 0, 15, "log_sq_depth");
        sends_.emplace(process, attributes.sq_cqn);
    }
    shape.rings = queue_memory(process, attributes.qp_wq_buff_qmem,
                               uint64_t{shape.receives} * device::mlx5::segment_bytes +
                                   uint64_t{shape.blocks} * device::mlx5::block_bytes,
                               device::mlx5::block_bytes, "the pair of rings");
    return device::verbs_bridge->make_queue_pair(shape);
}

void Qp::modify(const flexio_qp_attr& attributes) {
    const uint32_t access = attributes.qp_access_mask != 0 ? attributes.qp_access_mask : access_;
    pair_->modify({.state = attributes.next_state,
                   .access = access,
                   .far_number = attributes.remote_qp_num,
                   .send_psn = attributes.next_send_psn,
                   .receive_psn = attributes.next_rcv_psn,
                   .mtu = static_cast<uint8_t>(attributes.path_mtu),
                   .retries = attributes.retry_count,
                   .receive_timer = attributes.min_rnr_nak_timer,
                   .gid_index = attributes.gid_table_index,
                   .far_gid = std::to_array(attributes.rgid_or_rip.raw)});
    access_ = access;
    if (attributes.next_state == FLEXIO_QP_STATE_RST) rung_ = 0;
}

std::optional<diag::Finding> Qp::unrung() const {
    return check_send_record(record_, rung_, handle.subject());
}

}  // namespace softdpu::doca::flexio
