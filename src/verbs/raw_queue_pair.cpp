#include "verbs/raw_queue_pair.hpp"

#include "verbs/direct.hpp"

namespace softdpu::verbs {
namespace {

class RawPair final : public device::RawQueuePair {
public:
    explicit RawPair(const Shape& shape) {
        ProtectionDomain* pd = find_domain(shape.pd);
        if (pd == nullptr) refuse_argument("the ibv_pd is not a live protection domain");
        const std::shared_ptr<Context> context = find_context(shape.pd->context);
        const auto stand_in = [&](const auto& sink) {
            return make_queue(
                context, CompletionQueue::Options{.ring = {address_of(unused_ring_.data()), 2, 64},
                                                  .record = address_of(unused_ring_.data()),
                                                  .wrapper = {shape.subject},
                                                  .sink = sink});
        };
        sends_ = stand_in(shape.send_sink);
        receives_ = stand_in(shape.receive_sink);
        QueuePair::Options options{
            .service = shape.service,
            .pd = pd,
            .send_cq = sends_.get(),
            .receive_cq = receives_.get(),
            .sends = {.blocks = shape.blocks},
            .receives = {.entries = shape.receives, .entry_bytes = device::mlx5::segment_bytes},
            .user_index = shape.user_index,
            .wrapper = {shape.subject}};
        options.place(shape.rings, shape.receive_record);
        options.sends.record = address_of(&send_record_);
        pair_ = make_queue(context, options);
    }

private:
    uint32_t number() const override { return pair_->number; }

    void modify(const Change& change) override {
        constexpr uint8_t about_67_milliseconds = 14;
        check_range(change.state, IBV_QPS_RESET, IBV_QPS_ERR, "the state", pair_->subject);
        const auto to = static_cast<ibv_qp_state>(change.state);
        Attributes attributes{
            .dest = {.sgid_index = change.gid_index, .is_global = 1, .port_num = 1},
            .attr_mask = IBV_QP_STATE,
            .rq_psn = change.receive_psn,
            .sq_psn = change.send_psn,
            .dest_qp_num = change.far_number,
            .qp_access_flags = change.access,
            .qp_state = static_cast<uint8_t>(to),
            .path_mtu = change.mtu,
            .max_rd_atomic = limit::reads_in_flight,
            .max_dest_rd_atomic = limit::reads_in_flight,
            .min_rnr_timer = change.receive_timer,
            .port_num = 1,
            .timeout = about_67_milliseconds,
            .retry_cnt = change.retries,
            .rnr_retry = device::QueuePair::retry_for_ever};
        std::ranges::copy(change.far_gid, attributes.dest.dgid);
        as_command([&] {
            if (to != IBV_QPS_RESET && to != IBV_QPS_ERR) {
                const auto from = static_cast<ibv_qp_state>(pair_->query().qp_state);
                const Step step = checked_step(pair_->options().service, from, to, pair_->subject);
                attributes.attr_mask |= step.required | (step.optional & IBV_QP_ACCESS_FLAGS);
            }
            pair_->modify(attributes);
        });
        if (to == IBV_QPS_RESET) send_record_ = 0;
    }

    void ring(uint16_t produced, diag::Site site) override {
        pair_->take_receives(site);
        pair_->will_send(site);
        send_record_.store(device::byte_swapped(uint32_t{produced}), std::memory_order_release);
        pair_->take_sends();
    }

    alignas(64) std::array<std::byte, 128> unused_ring_{};
    std::atomic<uint32_t> send_record_{0};  ///< A doorbell carries the count.
    std::shared_ptr<CompletionQueue> sends_, receives_;
    std::shared_ptr<QueuePair> pair_;
};

}  // namespace

std::unique_ptr<device::RawQueuePair> make_raw_queue_pair(
    const device::RawQueuePair::Shape& shape) {
    return std::make_unique<RawPair>(shape);
}

}  // namespace softdpu::verbs
