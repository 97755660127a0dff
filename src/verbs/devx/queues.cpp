// DevX's completion queues and queue pairs. They are the same objects as libibverbs' own.
#include "verbs/devx/mailbox.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs::devx {
namespace {

/// How a command names a place in a UserMemory.
struct MemoryFields {
    Field valid;
    Field memory;
    Field offset;
};

namespace cq {
constexpr uint32_t create = 0x400;
constexpr Field entry_size{0x88, 3};
constexpr Field collapsed{0x8b, 1};
constexpr Field ignores_overrun{0x8e, 1};
constexpr Field compressed{0x91, 1};
constexpr Field log_entries{0xe3, 5};
constexpr MemoryFields ring{{0x2e0, 1}, {0x2c0, 32}, {0x280, 64}};
constexpr MemoryFields record{{0x86, 1}, {0xa0, 32}, {0x240, 64}};
}  // namespace cq

namespace qp {
constexpr uint32_t create = 0x500;
constexpr uint32_t query = 0x50b;

/// Each command and reply has the queue pair's context at the same place.
constexpr Field in_context(uint32_t offset, uint32_t width) {
    return {0xc0 + offset, width};
}
constexpr Field changes{0x80, 32};  ///< Which of the optional attributes are meant.
constexpr Field state = in_context(0, 4);
constexpr Field service = in_context(0x8, 8);
constexpr Field pd = in_context(0x28, 24);
constexpr Field mtu = in_context(0x40, 3);
constexpr Field log_receives = in_context(0x49, 4);
constexpr Field log_receive_segments = in_context(0x4d, 3);
constexpr Field has_no_sends = in_context(0x50, 1);
constexpr Field log_blocks = in_context(0x51, 4);
constexpr Field doorbell_page = in_context(0x68, 24);
constexpr Field record_mode = in_context(0x80, 2);
constexpr Field user_index = in_context(0x88, 24);
constexpr Field far_number = in_context(0xa8, 24);
constexpr Field pkey_index = in_context(0xd0, 16);
constexpr Field timeout = in_context(0x100, 5);
constexpr Field gid_index = in_context(0x108, 8);
constexpr Field hop_limit = in_context(0x118, 8);
constexpr uint32_t far_gid_at = in_context(0x140, 0).offset;
constexpr Field port = in_context(0x1e8, 8);
constexpr Field log_reads_out = in_context(0x388, 3);
constexpr Field retries = in_context(0x38d, 3);
constexpr Field receive_retries = in_context(0x390, 3);
constexpr Field send_psn = in_context(0x3c8, 24);
constexpr Field send_cq = in_context(0x3e8, 24);
constexpr Field log_reads_in = in_context(0x488, 3);
constexpr Field receive_timer = in_context(0x4a3, 5);
constexpr Field receive_psn = in_context(0x4a8, 24);
constexpr Field receive_cq = in_context(0x4e8, 24);
constexpr Field receives_kind = in_context(0x565, 3);
constexpr Field scatter_of_receives = in_context(0x638, 8);
constexpr MemoryFields rings{{0x860, 1}, {0x840, 32}, {0x800, 64}};
constexpr MemoryFields record{in_context(0x683, 1), in_context(0x720, 32), in_context(0x500, 64)};

struct Right {
    Field field;
    uint32_t change;
    uint32_t flag;
};
constexpr std::array rights{Right{in_context(0x490, 1), 1U << 1, IBV_ACCESS_REMOTE_READ},
                            Right{in_context(0x491, 1), 1U << 3, IBV_ACCESS_REMOTE_WRITE},
                            Right{in_context(0x492, 1), 1U << 2, IBV_ACCESS_REMOTE_ATOMIC}};
constexpr uint32_t changes_receive_timer = 1U << 6;

struct Transition {
    uint32_t opcode;
    std::optional<ibv_qp_state> from;
    ibv_qp_state to;
};
constexpr std::array transitions{
    Transition{0x502, IBV_QPS_RESET, IBV_QPS_INIT}, Transition{0x503, IBV_QPS_INIT, IBV_QPS_RTR},
    Transition{0x504, IBV_QPS_RTR, IBV_QPS_RTS},    Transition{0x505, IBV_QPS_RTS, IBV_QPS_RTS},
    Transition{0x507, std::nullopt, IBV_QPS_ERR},   Transition{0x50a, std::nullopt, IBV_QPS_RESET},
    Transition{0x50e, IBV_QPS_INIT, IBV_QPS_INIT}};
}  // namespace qp

struct Place {
    UserMemory& memory;
    uint64_t address;
};

Place place_of(Context& context, const Mailbox& command, const MemoryFields& fields, uint64_t bytes,
               const char* name) {
    if (command[fields.valid] == 0)
        refuse_argument(fmt::format("{} must lie in memory of mlx5dv_devx_umem_reg", name));
    auto& memory = context.live<UserMemory>(command[fields.memory]);
    return {memory, memory.address_of({command.wide(fields.offset), bytes}, name)};
}

Object& create_completion_queue(Context& context, const Mailbox& command, Mailbox& reply) {
    if (command[cq::compressed] != 0) refuse_unsupported("compressed completions");
    const uint32_t entries = 1U << command[cq::log_entries];
    const uint32_t entry_bytes = 64U << command[cq::entry_size];
    const Place ring =
        place_of(context, command, cq::ring, uint64_t{entries} * entry_bytes, "the ring");
    const Place record = place_of(context, command, cq::record, 8, "the doorbell record");
    auto& queue = context.make<CompletionQueue>(
        CompletionQueue::Options{.ring = {ring.address, entries, entry_bytes},
                                 .record = record.address,
                                 .ignores_overrun = command[cq::ignores_overrun] != 0,
                                 .collapsed = command[cq::collapsed] != 0});
    queue.hold(ring.memory);
    queue.hold(record.memory);
    reply.set(object_number, queue.handle());
    return queue;
}

Object& create_queue_pair(Context& context, const Mailbox& command, Mailbox& reply) {
    constexpr uint32_t own_receives = 0;
    constexpr uint32_t no_receives = 3;
    if (command[qp::service] > 1) refuse_unsupported("other queue pairs of DevX's than RC and UC");
    if (command[qp::record_mode] != 0) refuse_unsupported("queue pairs without a doorbell record");
    const bool sends = command[qp::has_no_sends] == 0;
    const bool receives = command[qp::receives_kind] == own_receives;
    if (!receives && command[qp::receives_kind] != no_receives)
        refuse_unsupported("DevX's shared receive queues");
    check_range(command[qp::doorbell_page], 0, Context::doorbell_pages - 1, "uar_page");

    QueuePair::Options options{
        .service =
            command[qp::service] == 0 ? device::Service::reliable : device::Service::unreliable,
        .pd = &context.live<ProtectionDomain>(command[qp::pd]),
        .send_cq = &context.live<CompletionQueue>(command[sends ? qp::send_cq : qp::receive_cq]),
        .receive_cq =
            &context.live<CompletionQueue>(command[receives ? qp::receive_cq : qp::send_cq]),
        .doorbells = &context.live<DoorbellPage>(context.page_handles[command[qp::doorbell_page]]),
        .sends = {.blocks = sends ? 1U << command[qp::log_blocks] : 0},
        .receives = {.entries = receives ? 1U << command[qp::log_receives] : 0,
                     .entry_bytes = device::mlx5::segment_bytes
                                    << command[qp::log_receive_segments]},
        .user_index = command[qp::user_index],
        .scatters_to_completions = command[qp::scatter_of_receives] != 0};
    const Place rings =
        place_of(context, command, qp::rings, options.ring_bytes(), "the pair of rings");
    const Place record = place_of(context, command, qp::record, 8, "the doorbell record");
    options.place(rings.address, record.address);
    auto& pair = context.make<QueuePair>(options);
    pair.hold(rings.memory);
    pair.hold(record.memory);
    reply.set(object_number, pair.number);
    return pair;
}

QueuePair& named_pair(Context& context, uint32_t handle, const Mailbox& command) {
    auto& pair = context.live<QueuePair>(handle);
    check_range(command[object_number], pair.number, pair.number, "qpn", pair.subject);
    return pair;
}

/// All that the command holds, whether or not its step reads it.
Attributes attributes_in(const Mailbox& command) {
    Attributes attributes{
        .dest = {.sgid_index = command.byte(qp::gid_index),
                 .hop_limit = command.byte(qp::hop_limit),
                 .is_global = 1,
                 .port_num = 1},
        .rq_psn = command[qp::receive_psn],
        .sq_psn = command[qp::send_psn],
        .dest_qp_num = command[qp::far_number],
        .pkey_index = static_cast<uint16_t>(command[qp::pkey_index]),
        .path_mtu = command.byte(qp::mtu),
        .max_rd_atomic = static_cast<uint8_t>(1U << command[qp::log_reads_out]),
        .max_dest_rd_atomic = static_cast<uint8_t>(1U << command[qp::log_reads_in]),
        .min_rnr_timer = command.byte(qp::receive_timer),
        .port_num = command.byte(qp::port),
        .timeout = command.byte(qp::timeout),
        .retry_cnt = command.byte(qp::retries),
        .rnr_retry = command.byte(qp::receive_retries)};
    std::ranges::copy(command.gid(qp::far_gid_at), attributes.dest.dgid);
    return attributes;
}

}  // namespace

Object& create_queue(Context& context, const Mailbox& command, Mailbox& reply) {
    reply.set(object_number, 0);  // It must not fail once the queue is made.
    if (command[opcode] == cq::create) return create_completion_queue(context, command, reply);
    if (command[opcode] != qp::create) refuse_opcode(command);
    return create_queue_pair(context, command, reply);
}

void modify_queue(Context& context, uint32_t handle, const Mailbox& command) {
    const auto* move = std::ranges::find(qp::transitions, command[opcode], &qp::Transition::opcode);
    if (move == qp::transitions.end()) refuse_opcode(command);
    QueuePair& pair = named_pair(context, handle, command);
    if (!move->from)
        return pair.modify({.attr_mask = IBV_QP_STATE, .qp_state = static_cast<uint8_t>(move->to)});

    const Attributes now = pair.query();
    if (now.qp_state != *move->from) {
        throw Refusal(
            EINVAL, diag::object_state,
            fmt::format("the command is for a queue pair in {}, but this one is in {}",
                        to_string(*move->from), to_string(static_cast<ibv_qp_state>(now.qp_state))),
            pair.subject);
    }
    const Step step = checked_step(pair.options().service, *move->from, move->to, pair.subject);
    const uint32_t changes = *move->from == IBV_QPS_RESET ? UINT32_MAX : command[qp::changes];
    Attributes change = attributes_in(command);
    change.qp_state = static_cast<uint8_t>(move->to);
    change.attr_mask = IBV_QP_STATE | step.required | (step.optional & IBV_QP_ACCESS_FLAGS);
    if ((changes & qp::changes_receive_timer) != 0)
        change.attr_mask |= step.optional & IBV_QP_MIN_RNR_TIMER;
    for (const qp::Right& right : qp::rights) {
        if ((changes & right.change) != 0 ? command[right.field] != 0
                                          : (now.qp_access_flags & right.flag) != 0)
            change.qp_access_flags |= right.flag;
    }
    pair.modify(change);
}

void query_queue(Context& context, uint32_t handle, const Mailbox& command, Mailbox& reply) {
    if (command[opcode] != qp::query) refuse_opcode(command);
    QueuePair& pair = named_pair(context, handle, command);
    const Attributes now = pair.query();
    const auto log_of = [](uint8_t count) { return std::bit_width(count / 2U); };
    // The firmware has SQD and SQE the other way round.
    const bool swapped = now.qp_state == IBV_QPS_SQD || now.qp_state == IBV_QPS_SQE;
    reply.set(qp::state, now.qp_state ^ (swapped ? 1U : 0U));
    reply.set(qp::service, pair.options().service == device::Service::reliable ? 0 : 1);
    reply.set(qp::pd, pair.options().pd->handle());
    reply.set(qp::mtu, now.path_mtu != 0 ? now.path_mtu : uint8_t{IBV_MTU_4096});
    reply.set(qp::user_index, pair.options().user_index);
    reply.set(qp::far_number, now.dest_qp_num);
    reply.set(qp::timeout, now.timeout);
    reply.set(qp::gid_index, now.dest.sgid_index);
    reply.set(qp::hop_limit, now.dest.hop_limit);
    reply.set_gid(qp::far_gid_at, std::to_array(now.dest.dgid));
    reply.set(qp::port, now.port_num);
    reply.set(qp::log_reads_out, log_of(now.max_rd_atomic));
    reply.set(qp::retries, now.retry_cnt);
    reply.set(qp::receive_retries, now.rnr_retry);
    reply.set(qp::send_psn, now.sq_psn);
    reply.set(qp::log_reads_in, log_of(now.max_dest_rd_atomic));
    reply.set(qp::receive_timer, now.min_rnr_timer);
    reply.set(qp::receive_psn, now.rq_psn);
    for (const qp::Right& right : qp::rights)
        reply.set(right.field, (now.qp_access_flags & right.flag) != 0 ? 1 : 0);
}

}  // namespace softdpu::verbs::devx
