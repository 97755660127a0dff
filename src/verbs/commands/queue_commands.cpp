#include <rdma/mlx5-abi.h>

#include "verbs/commands/commands.hpp"
#include "verbs/library_calls.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

std::shared_ptr<QueueEvents> channel_at(int descriptor) {
    if (descriptor < 0) return nullptr;
    auto channel = std::dynamic_pointer_cast<QueueEvents>(preload::find_file(descriptor));
    if (channel && channel->kind() == QueueEvents::Kind::completions) return channel;
    throw Refusal(EBADF, diag::handle_invalid,
                  "the ibv_comp_channel has been destroyed or overwritten");
}

device::Service service_of(uint8_t type) {
    switch (type) {
        case IBV_QPT_RC: return device::Service::reliable;
        case IBV_QPT_UC: return device::Service::unreliable;
        case IBV_QPT_UD: return device::Service::datagram;
        case IBV_QPT_RAW_PACKET: refuse_unsupported("queue pairs for raw packets");
        case IBV_QPT_XRC_SEND:
        case IBV_QPT_XRC_RECV: refuse_unsupported("XRC");
        case IBV_QPT_DRIVER: refuse_unsupported("DC queue pairs");
        default: refuse_argument(fmt::format("{} is no type of queue pair", type));
    }
}

void check_capacities(const ib_uverbs_ex_create_qp& request) {
    check_range(request.max_send_wr, 0, limit::queue_entries, "max_send_wr");
    check_range(request.max_send_sge, 0, device::mlx5::most_segments, "max_send_sge");
    if (request.is_srq != 0) return;
    check_range(request.max_recv_wr, 0, limit::queue_entries, "max_recv_wr");
    check_range(request.max_recv_sge, 0, limit::receive_bytes / device::mlx5::segment_bytes,
                "max_recv_sge");
}

DoorbellPage* doorbells_of(Context& context, const mlx5_ib_create_qp& request) {
    if ((request.flags & MLX5_QP_FLAG_UAR_PAGE_INDEX) == 0) return nullptr;
    check_range(request.bfreg_index, 0, Context::doorbell_pages - 1, "the doorbell page");
    return &context.live<DoorbellPage>(context.page_handles[request.bfreg_index]);
}

}  // namespace

void create_comp_channel(const Command& command) {
    const long descriptor = std::make_shared<QueueEvents>(QueueEvents::Kind::completions)->open();
    if (descriptor < 0) throw QuietRefusal{static_cast<int>(-descriptor)};
    command.reply(ib_uverbs_create_comp_channel_resp{static_cast<uint32_t>(descriptor)});
}

void create_cq(const Command& command) {
    const auto request = command.request_of_either_form<ib_uverbs_ex_create_cq>(
        offsetof(ib_uverbs_ex_create_cq, flags));
    const auto own =
        command.mlx5_request<mlx5_ib_create_cq>(offsetof(mlx5_ib_create_cq, cqe_comp_en));
    check_range(request.comp_vector, 0, limit::completion_vectors - 1, "comp_vector");
    if (own.cqe_comp_en != 0) refuse_unsupported("compressed completions");
    auto& queue = command.context.make<CompletionQueue>(CompletionQueue::Options{
        .user_handle = request.user_handle,
        .ring = {own.buf_addr, request.cqe + 1, own.cqe_size},
        .record = own.db_addr,
        .channel = channel_at(request.comp_channel),
        .ignores_overrun = (request.flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN) != 0});
    wrap_calls(queue);
    const std::array<uint32_t, 4> reply{queue.handle(), request.cqe, 0, sizeof reply};
    command.reply(reply);
    command.mlx5_reply(mlx5_ib_create_cq_resp{.cqn = queue.handle()});
}

void resize_cq(const Command& command) {
    const auto request = command.request<ib_uverbs_resize_cq>();
    const auto own = command.mlx5_request<mlx5_ib_resize_cq>(sizeof(mlx5_ib_resize_cq));
    command.context.live<CompletionQueue>(request.cq_handle)
        .resize({own.buf_addr, request.cqe + 1, own.cqe_size});
    command.reply(ib_uverbs_resize_cq_resp{.cqe = request.cqe});
}

void destroy_cq(const Command& command) {
    auto& queue = command.context.live<CompletionQueue>(
        command.request<ib_uverbs_destroy_cq>().cq_handle, no_such_object);
    queue.require_unused();
    command.reply(ib_uverbs_destroy_cq_resp{queue.end_completion_events(), queue.end_events()});
    command.context.destroy(queue);
}

void create_srq(const Command& command) {
    const auto request = command.request<ib_uverbs_create_srq>();
    const auto own =
        command.mlx5_request<mlx5_ib_create_srq>(offsetof(mlx5_ib_create_srq, reserved0));
    auto& pd = command.context.live<ProtectionDomain>(request.pd_handle);
    check_range(request.max_wr, 0, limit::queue_entries - 1, "max_wr");
    check_range(request.max_sge, 0, limit::segments + 1, "max_sge");
    // The library lays the ring out by the same rule, with one entry to spare.
    const uint32_t entry_bytes =
        std::bit_ceil(std::max(request.max_sge + 1, 2U)) * device::mlx5::segment_bytes;
    const ReceiveRing::Layout layout{own.buf_addr, own.db_addr, std::bit_ceil(request.max_wr + 1),
                                     entry_bytes, true};
    const auto& queue = command.context.make<SharedReceiveQueue>(request.user_handle, pd, layout);
    command.reply(ib_uverbs_create_srq_resp{queue.handle(), layout.entries - 1, request.max_sge,
                                            queue.handle()});
    command.mlx5_reply(mlx5_ib_create_srq_resp{.srqn = queue.handle()});
}

void modify_srq(const Command& command) {
    const auto request = command.request<ib_uverbs_modify_srq>();
    auto& queue = command.context.live<SharedReceiveQueue>(request.srq_handle);
    if ((request.attr_mask & IBV_SRQ_MAX_WR) != 0)
        refuse_argument("the card cannot resize a shared receive queue", queue.subject);
    if ((request.attr_mask & IBV_SRQ_LIMIT) == 0) return;
    check_range(request.srq_limit, 0, queue.layout.entries - 1, "srq_limit", queue.subject);
    queue.low_mark = request.srq_limit;
}

void query_srq(const Command& command) {
    const auto& queue =
        command.context.live<SharedReceiveQueue>(command.request<ib_uverbs_query_srq>().srq_handle);
    command.reply(ib_uverbs_query_srq_resp{queue.layout.entries - 1, queue.layout.segments(),
                                           queue.low_mark});
}

void destroy_srq(const Command& command) {
    auto& queue = command.context.live<SharedReceiveQueue>(
        command.request<ib_uverbs_destroy_srq>().srq_handle, no_such_object);
    queue.require_unused();
    command.reply(ib_uverbs_destroy_srq_resp{queue.end_events()});
    command.context.destroy(queue);
}

void create_qp(const Command& command) {
    const auto request = command.request_of_either_form<ib_uverbs_ex_create_qp>(
        offsetof(ib_uverbs_ex_create_qp, comp_mask));
    const device::Service service = service_of(request.qp_type);
    const auto own =
        command.mlx5_request<mlx5_ib_create_qp>(offsetof(mlx5_ib_create_qp, bfreg_index));
    if (request.comp_mask != 0 ||
        (request.create_flags & ~IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK) != 0 ||
        (own.flags & (MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_TUNNEL_OFFLOADS |
                      MLX5_QP_FLAG_PACKET_BASED_CREDIT_MODE)) != 0)
        refuse_unsupported("these flags for a queue pair");
    check_capacities(request);
    check_range(own.rq_wqe_shift, 0, std::countr_zero(limit::receive_bytes),
                "the size of a receive, as a shift");

    Context& context = command.context;
    const ReceiveRing::Layout receives{.entries = own.rq_wqe_count,
                                       .entry_bytes = 1U << own.rq_wqe_shift};
    QueuePair::Options options{
        .user_handle = request.user_handle,
        .service = service,
        .pd = &context.live<ProtectionDomain>(request.pd_handle),
        .send_cq = &context.live<CompletionQueue>(request.send_cq_handle),
        .receive_cq = &context.live<CompletionQueue>(request.recv_cq_handle),
        .shared_receives =
            request.is_srq != 0 ? &context.live<SharedReceiveQueue>(request.srq_handle) : nullptr,
        .doorbells = doorbells_of(context, own),
        .sends = {.blocks = own.sq_wqe_count},
        .receives = receives,
        .user_index = own.uidx & 0xff'ffff,
        .capacities = {request.max_send_wr, receives.entries, request.max_send_sge,
                       receives.segments(), request.max_inline_data},
        .signals_all = request.sq_sig_all != 0};
    options.place(own.buf_addr, own.db_addr);
    auto& pair = context.make<QueuePair>(options);
    wrap_calls(pair);
    const std::array<uint32_t, 10> reply{pair.handle(),
                                         pair.number,
                                         request.max_send_wr,
                                         request.max_recv_wr,
                                         request.max_send_sge,
                                         request.max_recv_sge,
                                         request.max_inline_data,
                                         0,
                                         0,
                                         sizeof reply};
    command.reply(reply);
    command.mlx5_reply(mlx5_ib_create_qp_resp{.bfreg_index = own.bfreg_index});
}

void modify_qp(const Command& command) {
    const auto request = command.request<ib_uverbs_modify_qp>();
    command.context.live<QueuePair>(request.qp_handle).modify(request);
}

void query_qp(const Command& command) {
    auto& pair = command.context.live<QueuePair>(command.request<ib_uverbs_query_qp>().qp_handle);
    const Attributes now = pair.query();
    const ibv_qp_cap& capacities = pair.options().capacities;
    command.reply(ib_uverbs_query_qp_resp{
        .dest = now.dest,
        .max_send_wr = capacities.max_send_wr,
        .max_recv_wr = capacities.max_recv_wr,
        .max_send_sge = capacities.max_send_sge,
        .max_recv_sge = capacities.max_recv_sge,
        .max_inline_data = capacities.max_inline_data,
        .qkey = now.qkey,
        .rq_psn = now.rq_psn,
        .sq_psn = now.sq_psn,
        .dest_qp_num = now.dest_qp_num,
        .qp_access_flags = now.qp_access_flags,
        .qp_state = now.qp_state,
        .cur_qp_state = now.cur_qp_state,
        .path_mtu = now.path_mtu != 0 ? now.path_mtu : uint8_t{IBV_MTU_4096},
        .sq_draining = pair.is_draining(),
        .max_rd_atomic = now.max_rd_atomic,
        .max_dest_rd_atomic = now.max_dest_rd_atomic,
        .min_rnr_timer = now.min_rnr_timer,
        .port_num = now.port_num,
        .timeout = now.timeout,
        .retry_cnt = now.retry_cnt,
        .rnr_retry = now.rnr_retry,
        .sq_sig_all = pair.options().signals_all});
}

void destroy_qp(const Command& command) {
    answer_doorbells();
    auto& pair = command.context.live<QueuePair>(command.request<ib_uverbs_destroy_qp>().qp_handle,
                                                 no_such_object);
    pair.close();
    command.reply(ib_uverbs_destroy_qp_resp{pair.end_events()});
    command.context.destroy(pair);
}

}  // namespace softdpu::verbs
