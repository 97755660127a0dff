#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5-abi.h>

#include "verbs/commands/commands.hpp"
#include "verbs/doorbells.hpp"
#include "verbs/memory.hpp"

namespace softdpu::verbs {

void alloc_pd(const Command& command) {
    const auto& pd = command.context.make<ProtectionDomain>();
    command.reply(ib_uverbs_alloc_pd_resp{pd.handle()});
    command.mlx5_reply(mlx5_ib_alloc_pd_resp{pd.handle()});
}

void dealloc_pd(const Command& command) {
    command.context.destroy(command.context.live<ProtectionDomain>(
        command.request<ib_uverbs_dealloc_pd>().pd_handle, no_such_object));
}

void reg_mr(const Command& command) {
    const auto request = command.request<ib_uverbs_reg_mr>();
    const auto& region = command.context.make<MemoryRegion>(
        MemoryRegion::Shape{&command.context.live<ProtectionDomain>(request.pd_handle),
                            {request.start, request.length},
                            request.hca_va,
                            request.access_flags});
    command.reply(ib_uverbs_reg_mr_resp{region.handle(), region.key(), region.key()});
}

long reg_dmabuf_mr(Context& context, const Method& method) {
    diag::current_call.function = "ibv_reg_dmabuf_mr";
    const Range lkey = method.output(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY);
    const Range rkey = method.output(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY);
    method.set_handle(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, 0);
    const auto& region = context.make<MemoryRegion>(MemoryRegion::Shape{
        &context.live<ProtectionDomain>(method.word(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE)),
        part_of_dmabuf(static_cast<int>(method.word(UVERBS_ATTR_REG_DMABUF_MR_FD)),
                       {method.value(UVERBS_ATTR_REG_DMABUF_MR_OFFSET),
                        method.value(UVERBS_ATTR_REG_DMABUF_MR_LENGTH)}),
        method.value(UVERBS_ATTR_REG_DMABUF_MR_IOVA),
        method.word(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS)});
    method.set_handle(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, region.handle());
    copy_out(lkey, region.key());
    copy_out(rkey, region.key());
    return 0;
}

void rereg_mr(const Command& command) {
    const auto request = command.request<ib_uverbs_rereg_mr>();
    auto& region = command.context.live<MemoryRegion>(request.mr_handle, no_such_object);
    check_range(request.flags, 1, IBV_REREG_MR_FLAGS_SUPPORTED, "the set of flags", region.subject);
    MemoryRegion::Shape shape = region.shape();
    if ((request.flags & IBV_REREG_MR_CHANGE_PD) != 0)
        shape.pd = &command.context.live<ProtectionDomain>(request.pd_handle);
    if ((request.flags & IBV_REREG_MR_CHANGE_ACCESS) != 0) shape.access = request.access_flags;
    if ((request.flags & IBV_REREG_MR_CHANGE_TRANSLATION) != 0) {
        shape.memory = {request.start, request.length};
        shape.first_address = request.hca_va;
    }
    region.reshape(shape);
    command.reply(ib_uverbs_rereg_mr_resp{region.key(), region.key()});
}

void dereg_mr(const Command& command) {
    answer_doorbells();
    command.context.destroy(command.context.live<MemoryRegion>(
        command.request<ib_uverbs_dereg_mr>().mr_handle, no_such_object));
}

void alloc_mw(const Command& command) {
    const auto request = command.request<ib_uverbs_alloc_mw>();
    auto& pd = command.context.live<ProtectionDomain>(request.pd_handle);
    check_range(request.mw_type, IBV_MW_TYPE_1, IBV_MW_TYPE_2, "the type");
    const auto& window = command.context.make<MemoryWindow>(pd, request.mw_type == IBV_MW_TYPE_2);
    command.reply(ib_uverbs_alloc_mw_resp{window.handle(), window.key()});
}

void dealloc_mw(const Command& command) {
    command.context.destroy(command.context.live<MemoryWindow>(
        command.request<ib_uverbs_dealloc_mw>().mw_handle, no_such_object));
}

}  // namespace softdpu::verbs
