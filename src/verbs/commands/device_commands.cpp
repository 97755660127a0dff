#include <rdma/mlx5-abi.h>

#include "lab/card.hpp"
#include "lab/settings.hpp"
#include "verbs/attributes.hpp"
#include "verbs/commands/commands.hpp"
#include "verbs/doorbells.hpp"
#include "verbs/memory.hpp"

namespace softdpu::verbs {
namespace {

template <class Reply>
uint32_t length_in(Range room) {
    return static_cast<uint32_t>(std::min<uint64_t>(room.length, sizeof(Reply)));
}

ib_uverbs_query_device_resp device_attributes(const lab::Function& function) {
    constexpr uint32_t mellanox = 0x02c9;
    return {.node_guid = node_guid(function),
            .sys_image_guid = node_guid(devices().front()),
            .max_mr_size = UINT64_MAX,
            .page_size_cap = ~uint64_t{0xfff},
            .vendor_id = mellanox,
            .vendor_part_id = pci_device(),
            .max_qp = limit::queue_pairs,
            .max_qp_wr = limit::queue_entries,
            .device_cap_flags = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN |
                                IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
                                IBV_DEVICE_MEM_MGT_EXTENSIONS,
            .max_sge = limit::segments,
            .max_sge_rd = limit::segments,
            .max_cq = limit::completion_queues,
            .max_cqe = limit::completions - 1,
            .max_mr = limit::regions,
            .max_pd = limit::domains,
            .max_qp_rd_atom = limit::reads_in_flight,
            .max_res_rd_atom = limit::reads_in_flight * limit::queue_pairs,
            .max_qp_init_rd_atom = limit::reads_in_flight,
            .atomic_cap = IBV_ATOMIC_HCA,
            .max_mw = limit::windows,
            .max_ah = limit::address_handles,
            .max_srq = limit::shared_receive_queues,
            .max_srq_wr = limit::queue_entries - 1,
            .max_srq_sge = limit::segments + 1,
            .max_pkeys = 1,
            .local_ca_ack_delay = 16,
            .phys_port_cnt = 1};
}

}  // namespace

void get_context(const Command& command) {
    const auto request =
        command.mlx5_request<mlx5_ib_alloc_ucontext_req_v2>(sizeof(mlx5_ib_alloc_ucontext_req));
    if ((request.lib_caps & MLX5_LIB_CAP_DYN_UAR) == 0)
        refuse_unsupported("what a libmlx5 older than 29 needs");

    const long events = command.context.events()->open();
    if (events < 0) throw QuietRefusal{static_cast<int>(-events)};
    command.reply(ib_uverbs_get_context_resp{.async_fd = static_cast<uint32_t>(events),
                                             .num_comp_vectors = limit::completion_vectors});
    // With no `tot_bfregs`, libmlx5 asks for doorbell pages as it needs them.
    command.mlx5_reply(mlx5_ib_alloc_ucontext_resp{
        .qp_tab_size = 1U << 24,
        .bf_reg_size = DoorbellPage::register_bytes,
        .cache_line_size = 64,
        .max_sq_desc_sz = device::mlx5::longest_wqe,
        .max_rq_desc_sz = limit::receive_bytes,
        .max_send_wqebb = limit::queue_entries,
        .max_recv_wr = limit::queue_entries,
        .max_srq_recv_wr = limit::queue_entries,
        .num_ports = 1,
        .response_length = length_in<mlx5_ib_alloc_ucontext_resp>(command.own_reply),
        .cqe_version = 1,
        .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
        .eth_min_inline = MLX5_USER_INLINE_MODE_NONE,
        .clock_info_versions = 1 << MLX5_IB_CLOCK_INFO_V1,
        .log_uar_size = 12,
        .num_uars_per_page = 1});
}

void query_device(const Command& command) {
    constexpr uint64_t ticks_per_millisecond = 1'000'000;
    const ib_uverbs_query_device_resp base = device_attributes(command.context.function);
    command.reply(ib_uverbs_ex_query_device_resp{
        .base = base,
        .response_length = length_in<ib_uverbs_ex_query_device_resp>(command.common_reply),
        .timestamp_mask = INT64_MAX,
        .hca_core_clock = ticks_per_millisecond,
        .device_cap_flags_ex = base.device_cap_flags});
    command.mlx5_reply(mlx5_ib_query_device_resp{
        .response_length = length_in<mlx5_ib_query_device_resp>(command.own_reply)});
}

void query_port(const Command& command) {
    constexpr uint8_t four_lanes = 2;
    constexpr uint8_t link_up = 5;
    check_range(command.request<ib_uverbs_query_port>().port_num, 1, 1, "port_num");
    // The codes for 25, 50 and 100 Gb/s in a lane.
    const uint64_t gigabits = lab::card().port_gigabits;
    const uint8_t speed = gigabits <= 100 ? 32 : (gigabits <= 200 ? 64 : 128);
    command.reply(ib_uverbs_query_port_resp{
        .port_cap_flags = IBV_PORT_CM_SUP | IBV_PORT_IP_BASED_GIDS,
        .max_msg_sz = static_cast<uint32_t>(std::min(lab::limits().rdma_message_bytes, 2 * GiB)),
        .gid_tbl_len = device::gid_table_size,
        .pkey_tbl_len = 1,
        .state = IBV_PORT_ACTIVE,
        .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096,
        .max_vl_num = 1,
        .active_width = four_lanes,
        .active_speed = speed,
        .phys_state = link_up,
        .link_layer = IBV_LINK_LAYER_ETHERNET,
        .flags = IBV_QPF_GRH_REQUIRED});
}

void create_ah(const Command& command) {
    const auto request = command.request<ib_uverbs_create_ah>();
    auto& pd = command.context.live<ProtectionDomain>(request.pd_handle);
    const ib_uverbs_ah_attr& path = request.attr;
    check_path(path.is_global != 0, path.port_num, path.grh.sgid_index,
               std::to_array(path.grh.dgid));
    command.reply(ib_uverbs_create_ah_resp{command.context.make<AddressHandle>(pd).handle()});
    mlx5_ib_create_ah_resp reply{.response_length = sizeof reply};
    std::ranges::copy(command.context.function.mac(), reply.dmac);
    std::copy_n(&path.grh.dgid[14], 2,
                &reply.dmac[4]);  // Our addresses all end in the same two bytes.
    command.mlx5_reply(reply);
}

void destroy_ah(const Command& command) {
    command.context.destroy(command.context.live<AddressHandle>(
        command.request<ib_uverbs_destroy_ah>().ah_handle, no_such_object));
}

}  // namespace softdpu::verbs
