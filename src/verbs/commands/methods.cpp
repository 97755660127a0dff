// The methods of the ioctl. One of them carries all the commands that older kernels took by
// `write`, and libibverbs falls back to those where a method is missing.
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "verbs/commands/commands.hpp"
#include "verbs/doorbells.hpp"

namespace softdpu::verbs {
namespace {

struct CommandRow {
    uint32_t number;
    const char* function;
    void (*run)(const Command&);
    const char* missing = nullptr;  ///< Without `run`, the feature that it belongs to.
};

constexpr std::array command_rows{
    CommandRow{IB_USER_VERBS_CMD_GET_CONTEXT, "ibv_open_device", get_context},
    CommandRow{IB_USER_VERBS_CMD_QUERY_DEVICE, "ibv_query_device", query_device},
    CommandRow{IB_USER_VERBS_CMD_QUERY_PORT, "ibv_query_port", query_port},
    CommandRow{IB_USER_VERBS_CMD_ALLOC_PD, "ibv_alloc_pd", alloc_pd},
    CommandRow{IB_USER_VERBS_CMD_DEALLOC_PD, "ibv_dealloc_pd", dealloc_pd},
    CommandRow{IB_USER_VERBS_CMD_CREATE_AH, "ibv_create_ah", create_ah},
    CommandRow{IB_USER_VERBS_CMD_DESTROY_AH, "ibv_destroy_ah", destroy_ah},
    CommandRow{IB_USER_VERBS_CMD_REG_MR, "ibv_reg_mr", reg_mr},
    CommandRow{IB_USER_VERBS_CMD_REREG_MR, "ibv_rereg_mr", rereg_mr},
    CommandRow{IB_USER_VERBS_CMD_DEREG_MR, "ibv_dereg_mr", dereg_mr},
    CommandRow{IB_USER_VERBS_CMD_ALLOC_MW, "ibv_alloc_mw", alloc_mw},
    CommandRow{IB_USER_VERBS_CMD_DEALLOC_MW, "ibv_dealloc_mw", dealloc_mw},
    CommandRow{IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, "ibv_create_comp_channel",
               create_comp_channel},
    CommandRow{IB_USER_VERBS_CMD_CREATE_CQ, "ibv_create_cq", create_cq},
    CommandRow{IB_USER_VERBS_CMD_RESIZE_CQ, "ibv_resize_cq", resize_cq},
    CommandRow{IB_USER_VERBS_EX_CMD_MODIFY_CQ, "ibv_modify_cq", nullptr, "moderation of events"},
    CommandRow{IB_USER_VERBS_CMD_DESTROY_CQ, "ibv_destroy_cq", destroy_cq},
    CommandRow{IB_USER_VERBS_CMD_CREATE_SRQ, "ibv_create_srq", create_srq},
    CommandRow{IB_USER_VERBS_CMD_MODIFY_SRQ, "ibv_modify_srq", modify_srq},
    CommandRow{IB_USER_VERBS_CMD_QUERY_SRQ, "ibv_query_srq", query_srq},
    CommandRow{IB_USER_VERBS_CMD_DESTROY_SRQ, "ibv_destroy_srq", destroy_srq},
    CommandRow{IB_USER_VERBS_CMD_CREATE_QP, "ibv_create_qp", create_qp},
    CommandRow{IB_USER_VERBS_CMD_MODIFY_QP, "ibv_modify_qp", modify_qp},
    CommandRow{IB_USER_VERBS_CMD_QUERY_QP, "ibv_query_qp", query_qp},
    CommandRow{IB_USER_VERBS_CMD_DESTROY_QP, "ibv_destroy_qp", destroy_qp},
    CommandRow{IB_USER_VERBS_CMD_ATTACH_MCAST, "ibv_attach_mcast", nullptr, "multicast"},
    CommandRow{IB_USER_VERBS_CMD_OPEN_XRCD, "ibv_open_xrcd", nullptr, "XRC"},
    CommandRow{IB_USER_VERBS_CMD_CREATE_XSRQ, "ibv_create_srq_ex", nullptr, "XRC or tag matching"},
    CommandRow{IB_USER_VERBS_EX_CMD_CREATE_FLOW, "ibv_create_flow", nullptr, "flow steering"},
    CommandRow{IB_USER_VERBS_EX_CMD_CREATE_WQ, "ibv_create_wq", nullptr,
               "work queues for raw packets"},
};

long serve_command(Context& context, const Method& method) {
    const auto word = static_cast<uint32_t>(method.value(UVERBS_ATTR_WRITE_CMD));
    const uint32_t number = word & ~IB_USER_VERBS_CMD_FLAG_EXTENDED;
    const std::vector<std::byte> common = method.input(UVERBS_ATTR_CORE_IN);
    // This is how the library finds out that commands may come this way.
    if (word == IB_USER_VERBS_CMD_QUERY_DEVICE && common.empty()) return -ENOSPC;

    const auto* row = std::ranges::find(command_rows, number, &CommandRow::number);
    if (row == command_rows.end()) refuse_unsupported(fmt::format("the command {}", number));
    diag::current_call.function = row->function;
    if (row->run == nullptr) refuse_unsupported(row->missing);
    const std::vector<std::byte> mlx5 = method.input(UVERBS_ATTR_UHW_IN);
    row->run({context, word != number, common, mlx5, method.output(UVERBS_ATTR_CORE_OUT),
              method.output(UVERBS_ATTR_UHW_OUT)});
    return 0;
}

// Linux knows none of our interfaces, so an entry names none.
ib_uverbs_gid_entry gid_entry(const lab::Function& function, uint32_t index) {
    ib_uverbs_gid_entry entry{
        .gid_index = index,
        .port_num = 1,
        .gid_type = index % 2 == 0 ? IB_UVERBS_GID_TYPE_ROCE_V1 : IB_UVERBS_GID_TYPE_ROCE_V2};
    std::memcpy(entry.gid, device::gid_at(function, index).data(), sizeof entry.gid);
    return entry;
}

// Programs look for the end of the table by asking past it, so that gets no finding.
long query_gid_entry(const Context& context, const Method& method) {
    const uint64_t index = method.value(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);
    if (method.value(UVERBS_ATTR_QUERY_GID_ENTRY_PORT) != 1 || index >= device::gid_table_size ||
        static_cast<uint32_t>(method.value(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS)) != 0)
        return -EINVAL;
    copy_out(method.output(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY),
             gid_entry(context.function, static_cast<uint32_t>(index)));
    return 0;
}

long query_gid_table(const Context& context, const Method& method) {
    const uint64_t size = method.value(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE);
    const Range table = method.output(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES);
    if (size == 0 || table.length / size < device::gid_table_size ||
        static_cast<uint32_t>(method.value(UVERBS_ATTR_QUERY_GID_TABLE_FLAGS)) != 0)
        return -EINVAL;
    for (uint32_t index = 0; index < device::gid_table_size; ++index)
        copy_out({table.begin + index * size, size}, gid_entry(context.function, index));
    copy_out(method.output(UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES),
             uint64_t{device::gid_table_size});
    return 0;
}

long serve_doorbell_page(Context& context, const Method& method) {
    if (method.id == MLX5_IB_METHOD_UAR_OBJ_DESTROY) {
        auto& page = context.live<DoorbellPage>(
            static_cast<uint32_t>(method.value(MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE)),
            no_such_object);
        // A program may close its device without destroying its queue pairs.
        if (page.is_used()) return -EBUSY;
        context.destroy(page);
        return 0;
    }
    const Range offset = method.output(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET);
    const Range length = method.output(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH);
    const Range index = method.output(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID);
    method.set_handle(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, 0);
    const auto& page = context.make<DoorbellPage>();
    method.set_handle(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, page.handle());
    copy_out(offset, uint64_t{page.index() * page_size()});
    copy_out(length, static_cast<uint32_t>(page_size()));
    copy_out(index, page.index());
    return 0;
}

/// Null for a method that has a command to fall back to.
const char* missing_feature(const Method& method) {
    if (method.object == UVERBS_OBJECT_DEVICE && method.id == UVERBS_METHOD_QUERY_CONTEXT)
        return "contexts that are shared";
    if (method.object == UVERBS_OBJECT_DM) return "device memory";
    if (method.object == UVERBS_OBJECT_COUNTERS) return "counters";
    if (method.object == UVERBS_OBJECT_FLOW_ACTION) return "flow actions";
    if (method.object == UVERBS_OBJECT_MR && method.id == UVERBS_METHOD_ADVISE_MR)
        return "on-demand paging";
    if (method.object == MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD) return "DevX's event channels";
    return (method.object & UVERBS_ID_NS_MASK) != 0 ? "this part of mlx5dv" : nullptr;
}

}  // namespace

long serve_method(Context& context, uint64_t address) {
    return run_command("libibverbs", [&]() -> long {
        const Method method(address);
        if (method.object == MLX5_IB_OBJECT_UAR) return serve_doorbell_page(context, method);
        if (method.object == UVERBS_OBJECT_DEVICE) {
            if (method.id == UVERBS_METHOD_INVOKE_WRITE) return serve_command(context, method);
            if (method.id == UVERBS_METHOD_QUERY_GID_ENTRY) return query_gid_entry(context, method);
            if (method.id == UVERBS_METHOD_QUERY_GID_TABLE) return query_gid_table(context, method);
        }
        if (method.object == UVERBS_OBJECT_MR && method.id == UVERBS_METHOD_REG_DMABUF_MR)
            return reg_dmabuf_mr(context, method);
        if (const std::optional<long> result = serve_devx(context, method)) return *result;
        if (const char* feature = missing_feature(method)) refuse_unsupported(feature);
        return -EPROTONOSUPPORT;
    });
}

}  // namespace softdpu::verbs
