// The methods by which libmlx5 passes DevX's commands on, and registers memory for their rings.
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "verbs/commands/commands.hpp"
#include "verbs/devx/mailbox.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

using devx::Mailbox;

/// `work` takes the command and the reply.
template <class Work>
void exchange(const Method& method, uint16_t in, uint16_t out, const Work& work) {
    const Mailbox command(method.input(in));
    const Range room = method.output(out);
    Mailbox reply(std::vector<std::byte>(room.length));
    work(command, reply);
    copy_out(room, reply.bytes());
}

void general_command(Context& context, const Method& method) {
    exchange(
        method, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT,
        [&](const Mailbox& command, Mailbox& reply) { answer_query(context, command, reply); });
}

void query_event_queue(Context& /*context*/, const Method& method) {
    const uint32_t vector = method.word(MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);
    check_range(vector, 0, limit::completion_vectors - 1, "the vector");
    copy_out(method.output(MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN), vector + 1);
}

void create_object(Context& context, const Method& method) {
    method.set_handle(MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE, 0);
    exchange(method, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT,
             [&](const Mailbox& command, Mailbox& reply) {
                 method.set_handle(MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE,
                                   create_queue(context, command, reply).handle());
             });
}

void destroy_object(Context& context, const Method& method) {
    answer_doorbells();
    const uint32_t handle = method.word(MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE);
    const Object* found = Object::find(handle);
    if (found != nullptr && found->is(QueuePair::kind))
        return context.destroy(context.live<QueuePair>(handle, no_such_object));
    context.destroy(context.live<CompletionQueue>(handle, no_such_object));
}

void modify_object(Context& context, const Method& method) {
    exchange(method, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT,
             [&](const Mailbox& command, Mailbox& /*reply*/) {
                 modify_queue(context, method.word(MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE), command);
             });
}

void query_object(Context& context, const Method& method) {
    exchange(method, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT,
             [&](const Mailbox& command, Mailbox& reply) {
                 query_queue(context, method.word(MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE), command,
                             reply);
             });
}

void register_memory(Context& context, const Method& method) {
    Range range{method.value(MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR),
                method.value(MLX5_IB_ATTR_DEVX_UMEM_REG_LEN)};
    if (method.has(MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD))
        range = part_of_dmabuf(static_cast<int>(method.word(MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD)),
                               range);
    const Range number = method.output(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID);
    method.set_handle(MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, 0);
    const auto& memory =
        context.make<UserMemory>(range, method.word(MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS));
    method.set_handle(MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, memory.handle());
    copy_out(number, memory.handle());
}

void deregister_memory(Context& context, const Method& method) {
    context.destroy(
        context.live<UserMemory>(method.word(MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE), no_such_object));
}

struct DevxRow {
    uint16_t object;
    uint16_t id;
    const char* function;
    void (*run)(Context&, const Method&);
};

constexpr std::array devx_rows{
    DevxRow{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, "mlx5dv_devx_general_cmd",
            general_command},
    DevxRow{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, "mlx5dv_devx_query_eqn",
            query_event_queue},
    DevxRow{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, "mlx5dv_devx_obj_create",
            create_object},
    DevxRow{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY, "mlx5dv_devx_obj_destroy",
            destroy_object},
    DevxRow{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, "mlx5dv_devx_obj_modify",
            modify_object},
    DevxRow{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY, "mlx5dv_devx_obj_query",
            query_object},
    DevxRow{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, "mlx5dv_devx_umem_reg",
            register_memory},
    DevxRow{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG, "mlx5dv_devx_umem_dereg",
            deregister_memory},
};

}  // namespace

std::optional<long> serve_devx(Context& context, const Method& method) {
    for (const DevxRow& row : devx_rows) {
        if (row.object != method.object || row.id != method.id) continue;
        diag::current_call.function = row.function;
        row.run(context, method);
        return 0;
    }
    return std::nullopt;
}

}  // namespace softdpu::verbs
