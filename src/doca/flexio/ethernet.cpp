#include "doca/flexio/ethernet.hpp"

#include "diag/rules/verbs.hpp"

namespace softdpu::doca::flexio {
namespace {

constexpr const char* ring_the_doorbell =
    "call flexio_dev_qp_sq_ring_db with the count of blocks, once the requests are written";

uint32_t depth_of(const flexio_wq_attr& attributes) {
    return 1U << in_range(attributes.log_wq_depth, 0, 15, "log_wq_depth");
}

template <class Queue>
net::RingOwner owner_of(const Queue& queue, const ibv_context* context, const Cq::User& cq,
                        const flexio_wq_attr& attributes) {
    const device::Domain domain = queue.process.domain_of(attributes.pd, context);
    return {.port = net::Port::open(function_of(domain)),
            .subject = queue.handle.subject(),
            .number = queue.number,
            .user_index = attributes.user_index,
            .domain_number = domain.number,
            .sink = [&cq](std::span<const device::mlx5::Cqe> entries) { cq.add(entries); }};
}

Range send_ring_of(Process& process, const flexio_wq_attr& attributes) {
    constexpr uint64_t block = device::mlx5::block_bytes;
    const uint64_t bytes = depth_of(attributes) * block;
    return {queue_memory(process, attributes.wq_ring_qmem, bytes, block, "the ring"), bytes};
}

net::ReceiveRing::Layout receive_ring_of(Process& process, const flexio_wq_attr& attributes) {
    constexpr uint32_t segment = device::mlx5::segment_bytes;
    const uint32_t entries = depth_of(attributes);
    const uint32_t entry_bytes =
        attributes.log_wq_stride == 0
            ? segment
            : 1U << in_range(attributes.log_wq_stride, std::countr_zero(segment),
                             std::countr_zero(net::ReceiveRing::longest_entry), "log_wq_stride");
    return {queue_memory(process, attributes.wq_ring_qmem, uint64_t{entries} * entry_bytes, segment,
                         "the ring"),
            queue_memory(process, attributes.wq_dbr_qmem, 4, 4, "the record"), entries,
            entry_bytes};
}

}  // namespace

std::optional<diag::Finding> check_send_record(uint64_t record, uint16_t rung,
                                               diag::Subject queue) {
    uint32_t word = 0;
    if (!guarded::move(&word, pointer_to(record + 4), sizeof word) || word == 0)
        return std::nullopt;
    const auto counted = static_cast<uint16_t>(device::byte_swapped(word));
    if (static_cast<int16_t>(counted - rung) <= 0) return std::nullopt;
    return diag::Finding{.rule = diag::verbs_doorbell_not_rung,
                         .message = fmt::format("the send record has counted {} blocks for a "
                                                "second, but the doorbell has counted {}",
                                                counted, rung),
                         .site = queue.created,
                         .subject = queue,
                         .fix = ring_the_doorbell};
}

Sq::Sq(Process& process, const ibv_context* context, uint32_t cq_number,
       const flexio_wq_attr& attributes)
    : Part(process),
      cq_(process, cq_number),
      record_(attributes.wq_dbr_qmem.daddr != 0
                  ? queue_memory(process, attributes.wq_dbr_qmem, 8, 4, "the record")
                  : 0),
      ring_(owner_of(*this, context, cq_, attributes), send_ring_of(process, attributes)) {}

std::optional<diag::Finding> Sq::unrung() const {
    const diag::Subject subject = handle.subject();
    if (process.handlers_have_run && ring_.holds_unrung_request()) {
        return diag::Finding{.rule = diag::verbs_doorbell_not_rung,
                             .message =
                                 "a send has lain in the ring for a second, and the queue's "
                                 "doorbell has never been rung",
                             .site = subject.created,
                             .subject = subject,
                             .fix = ring_the_doorbell};
    }
    return record_ != 0 ? check_send_record(record_, ring_.taken(), subject) : std::nullopt;
}

Rq::Rq(Process& process, const ibv_context* context, uint32_t cq_number,
       const flexio_wq_attr& attributes)
    : Part(process),
      cq_(process, cq_number),
      ring_(owner_of(*this, context, cq_, attributes), receive_ring_of(process, attributes)) {
    process.receive_on(ring_.port());
}

}  // namespace softdpu::doca::flexio
