#include "verbs/fixture.hpp"

#include <poll.h>

#include <algorithm>
#include <cstring>

namespace softdpu::test {
namespace {

constexpr int ipv4_gid = 3;

ibv_context* open_device(int index) {
    int count = 0;
    ibv_device** list = ibv_get_device_list(&count);
    if (list == nullptr) throw_errno("list the devices");
    // Only `--verbs` puts them in order, and these tests link our library instead.
    std::sort(list, list + count, [](const ibv_device* a, const ibv_device* b) {
        return strverscmp(a->dev_name, b->dev_name) < 0;
    });
    ibv_context* context = ibv_open_device(list[index]);
    ibv_free_device_list(list);
    return context;
}

ibv_qp* create_qp(const Port& port, ibv_cq* cq, const EndOptions& options) {
    ibv_qp_init_attr_ex wanted{.send_cq = cq,
                               .recv_cq = cq,
                               .srq = options.shared_receives,
                               .cap = {options.depth, options.depth, 3, 3, 128},
                               .qp_type = options.type,
                               .comp_mask = IBV_QP_INIT_ATTR_PD,
                               .pd = port.pd.get(),
                               .send_ops_flags = options.extended_operations};
    if (options.extended_operations != 0) wanted.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    return ibv_create_qp_ex(port.context.get(), &wanted);
}

}  // namespace

Port::Port(int index)
    : context(hold(open_device(index), ibv_close_device)),
      pd(hold(ibv_alloc_pd(context.get()), ibv_dealloc_pd)) {
    must(ibv_query_gid(context.get(), 1, ipv4_gid, &gid));
}

Port::Port(ibv_context* borrowed)
    : context(borrowed, [](ibv_context* /*theirs*/) { return 0; }),
      pd(hold(ibv_alloc_pd(borrowed), ibv_dealloc_pd)) {
    must(ibv_query_gid(context.get(), 1, ipv4_gid, &gid));
}

ibv_ah_attr Port::path_to(const ibv_gid& far_gid) const {
    return {.grh = {.dgid = far_gid, .sgid_index = ipv4_gid, .hop_limit = 1},
            .is_global = 1,
            .port_num = 1};
}

Address Address::decode(const std::string& bytes) {
    Address address{};
    std::memcpy(&address, bytes.data(), std::min(bytes.size(), sizeof address));
    return address;
}

End::End(const Port& port, const EndOptions& options)
    : port(port),
      memory(options.bytes, '.'),
      region(
          hold(ibv_reg_mr(port.pd.get(), memory.data(), memory.size(), all_access), ibv_dereg_mr)),
      cq(hold(ibv_create_cq(port.context.get(), options.completions, nullptr, options.channel, 0),
              ibv_destroy_cq)),
      qp(hold(create_qp(port, cq.get(), options), ibv_destroy_qp)) {}

Address End::address() const {
    return {port.gid, address_of(memory.data()), region->rkey, qp->qp_num};
}

void End::connect(const Address& far_end, const Link& link) {
    far = far_end;
    ibv_qp_attr wanted{.path_mtu = IBV_MTU_1024,
                       .qkey = q_key,
                       .rq_psn = Link{}.first_sent,
                       .sq_psn = link.first_sent,
                       .dest_qp_num = far.number,
                       .qp_access_flags = link.access,
                       .ah_attr = port.path_to(far.gid),
                       .max_rd_atomic = 1,
                       .max_dest_rd_atomic = 1,
                       .min_rnr_timer = 1,
                       .port_num = 1,
                       .timeout = link.timeout,
                       .retry_cnt = 7,
                       .rnr_retry = link.receive_retries};
    const auto step = [&](ibv_qp_state state, int all, int connected, int reliable) {
        wanted.qp_state = state;
        if (state > link.up_to || state <= qp->state) return;
        must(ibv_modify_qp(qp.get(), &wanted,
                           IBV_QP_STATE | all | (qp->qp_type != IBV_QPT_UD ? connected : 0) |
                               (qp->qp_type == IBV_QPT_RC ? reliable : 0)));
    };
    step(IBV_QPS_INIT,
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | (qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : 0),
         IBV_QP_ACCESS_FLAGS, 0);
    step(IBV_QPS_RTR, 0, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
         IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    step(IBV_QPS_RTS, IBV_QP_SQ_PSN, 0,
         IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
    if (qp->qp_type == IBV_QPT_UD)
        path_ = hold(ibv_create_ah(port.pd.get(), &wanted.ah_attr), ibv_destroy_ah);
}

void End::connect(End& other, const Link& link) {
    connect(other.address(), link);
    other.connect(address(), link);
}

void End::connect(const Channel& far_end, const Link& link) {
    far_end.send(address().encode());
    connect(Address::decode(far_end.receive()), link);
    far_end.meet();
}

int End::move_to(ibv_qp_state state) const {
    ibv_qp_attr wanted{.qp_state = state};
    return ibv_modify_qp(qp.get(), &wanted, IBV_QP_STATE);
}

ibv_qp_state End::state() const {
    ibv_qp_attr now{};
    ibv_qp_init_attr made{};
    must(ibv_query_qp(qp.get(), &now, IBV_QP_STATE, &made));
    return now.qp_state;
}

ibv_sge End::piece(size_t offset, size_t length) const {
    return {address_of(memory.data()) + offset, static_cast<uint32_t>(length), region->lkey};
}

void End::receive(std::vector<ibv_sge> into, uint64_t id) const {
    ibv_recv_wr receive{
        .wr_id = id, .sg_list = into.data(), .num_sge = static_cast<int>(into.size())};
    ibv_recv_wr* bad = nullptr;
    must(qp->srq != nullptr ? ibv_post_srq_recv(qp->srq, &receive, &bad)
                            : ibv_post_recv(qp.get(), &receive, &bad));
}

ibv_send_wr End::request(ibv_wr_opcode opcode, std::vector<ibv_sge> local, size_t offset) {
    list_ = std::move(local);
    ibv_send_wr request{.sg_list = list_.data(),
                        .num_sge = static_cast<int>(list_.size()),
                        .opcode = opcode,
                        .send_flags = IBV_SEND_SIGNALED};
    if (qp->qp_type == IBV_QPT_UD) {
        request.wr.ud = {path_.get(), far.number, q_key};
    } else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        request.wr.atomic = {.remote_addr = far.memory + offset, .rkey = far.key};
    } else {
        request.wr.rdma = {far.memory + offset, far.key};
    }
    return request;
}

void End::post(ibv_send_wr request) const {
    ibv_send_wr* bad = nullptr;
    must(ibv_post_send(qp.get(), &request, &bad));
}

ibv_wc End::next() const {
    ibv_wc completion{};
    eventually([&] { return ibv_poll_cq(cq.get(), 1, &completion) != 0; });
    return completion;
}

ibv_wc_status End::run(const ibv_send_wr& request) const {
    post(request);
    return next().status;
}

ibv_wc_status End::send(std::string_view text) {
    fill(text);
    return run(request(IBV_WR_SEND, {piece(0, text.size())}));
}

bool End::has_completion() const {
    ibv_wc completion{};
    return ibv_poll_cq(cq.get(), 1, &completion) != 0;
}

bool is_readable(int fd) {
    pollfd wanted{.fd = fd, .events = POLLIN};
    return poll(&wanted, 1, 0) == 1;
}

ibv_event_type next_event(const Port& port) {
    eventually([&] { return is_readable(port.context->async_fd); });
    ibv_async_event event{};
    must(ibv_get_async_event(port.context.get(), &event));
    ibv_ack_async_event(&event);
    return event.event_type;
}

}  // namespace softdpu::test
