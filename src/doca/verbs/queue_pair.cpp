#include "doca/verbs/queue_pair.hpp"

#include "doca/verbs/state_changes.hpp"

namespace softdpu::doca {
namespace {

VerbsCq* completions_for(uint32_t requests, doca_verbs_cq* cq, const QpConfig& config,
                         const VerbsContext& context, const char* name) {
    if (requests == 0) return nullptr;
    VerbsCq& found = live<VerbsCq>(non_null(cq, name));
    if (&found.queue->context != context.device.get())
        refuse_argument(fmt::format("{} belongs to another context", name));
    if ((found.config.external != 0) != (config.external != 0))
        refuse_argument(
            fmt::format("only one of the queue pair and {} has an external data path", name));
    return &found;
}

/// All but its places and its completion queues.
verbs::QueuePair::Options shape_of(const QpConfig& config, const VerbsContext& context) {
    namespace limit = verbs::limit;
    constexpr uint32_t most_inline_bytes = 972;
    check_range(config.type, DOCA_VERBS_QP_TYPE_RC, DOCA_VERBS_QP_TYPE_UC, "the type");
    if (config.record_mode != DOCA_VERBS_QP_SEND_DBR_MODE_DBR_VALID)
        refuse_unsupported("queue pairs without a doorbell record");
    if (config.sends == 0 && config.receives == 0) refuse_argument("both sq_wr and rq_wr are 0");
    check_range(config.send_segments, 0, limit::segments, "send_max_sges");
    check_range(config.receive_segments, 0, limit::segments, "receive_max_sges");
    check_range(config.inline_bytes, 0, most_inline_bytes, "max_inline_data");
    check_range(config.user_index, 0, 0xff'ffff, "the user index");
    const uint32_t blocks = blocks_per_request(config);
    check_range(config.sends, 0, limit::queue_entries / blocks, "sq_wr");
    check_range(config.receives, 0, limit::queue_entries, "rq_wr");
    verbs::ProtectionDomain& pd = live<VerbsPd>(non_null(config.pd, "the pd")).domain();
    if (&pd.context != context.device.get()) refuse_argument("the pd belongs to another context");

    const auto rounded = [](uint32_t count) { return count != 0 ? std::bit_ceil(count) : 0; };
    return {.service = config.type == DOCA_VERBS_QP_TYPE_RC ? device::Service::reliable
                                                            : device::Service::unreliable,
            .pd = &pd,
            .sends = {.blocks = rounded(config.sends * blocks)},
            .receives = {.entries = rounded(config.receives),
                         .entry_bytes =
                             std::bit_ceil(config.receive_segments) * device::mlx5::segment_bytes},
            .user_index = config.user_index,
            .scatters_to_completions = config.scatters_to_completions != 0};
}

}  // namespace

VerbsQp::VerbsQp(const VerbsContext& context, const QpConfig& given)
    : for_dpa(context, given),
      config(for_dpa.filled_in(given)),
      send_cq(completions_for(config.sends, config.send_cq, config, context, "the send_cq")),
      receive_cq(
          completions_for(config.receives, config.receive_cq, config, context, "the receive_cq")),
      options_(shape_of(config, context)),
      memory(for_dpa.placement(config.placement, options_.ring_bytes()), options_.ring_bytes(),
             config.external != 0) {
    const VerbsCq& for_sends = send_cq != nullptr ? *send_cq : *receive_cq;
    const VerbsCq& for_receives = receive_cq != nullptr ? *receive_cq : *send_cq;
    uses_ = {context.users.add(), for_sends.users.add(), for_receives.users.add()};
    options_.user_handle = address_of(handle.get());
    options_.wrapper = context.wrapper(handle);
    options_.send_cq = for_sends.queue.get();
    options_.receive_cq = for_receives.queue.get();
    options_.place(memory.ring, memory.record);
    pair = verbs::make_queue(context.device, options_);
    if (config.external != 0) pair->use_doorbells(memory.doorbells);
    start_work_queues();
}

VerbsQp::~VerbsQp() {
    if (const auto path = kernels.lock()) path->detach();
    stop_work_queues();
}

void VerbsQp::start_work_queues() {
    if (config.external == 0 || for_dpa.any()) work_queues_.emplace(*pair, config);
    if (config.external != 0) return;
    for (VerbsCq* cq : {send_cq, receive_cq}) {
        if (cq != nullptr) cq->attach(pair->number, *work_queues_);
    }
}

void VerbsQp::stop_work_queues() {
    for (VerbsCq* cq : {send_cq, receive_cq}) {
        if (cq != nullptr) cq->detach(pair->number);
    }
}

void VerbsQp::modify(const QpChange& change, uint32_t mask) {
    verbs::as_command([&] { pair->modify(translate_change(*pair, change, mask)); });
    if ((mask & DOCA_VERBS_QP_ATTR_NEXT_STATE) == 0) return;
    asked_state_ = change.next_state;
    if (change.next_state != DOCA_VERBS_QP_STATE_RST) return;
    stop_work_queues();
    start_work_queues();
}

QpChange VerbsQp::query() const {
    return translate_state(pair->query());
}

WorkQueues& VerbsQp::work_queues(doca_verbs_qp_state from) {
    if (config.external != 0)
        refuse_state(handle.subject(), "the queue pair has an external data path",
                     DOCA_ERROR_NOT_PERMITTED);
    if (asked_state_ < from) {
        refuse_state(handle.subject(),
                     fmt::format("the queue pair has not reached {}",
                                 from == DOCA_VERBS_QP_STATE_RTS ? "RTS" : "INIT"));
    }
    return *work_queues_;
}

WorkQueues& VerbsQp::queues_for_dpa() {
    if (!for_dpa.any())
        refuse_state(handle.subject(), "the queue pair has no DPA completion context");
    return *work_queues_;
}

}  // namespace softdpu::doca
