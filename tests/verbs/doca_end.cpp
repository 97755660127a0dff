#include "verbs/doca_end.hpp"

#include <cstring>

namespace softdpu::test {
namespace {

Kept<doca_verbs_cq> make_doca_cq(const DocaPort& port, const DocaEndOptions& options,
                                 uint64_t place) {
    const auto shape = keep(doca_verbs_cq_attr_destroy, doca_verbs_cq_attr_create);
    OK(doca_verbs_cq_attr_set_cq_size(shape.get(), options.completions));
    if (options.umem != nullptr) {
        OK(doca_verbs_cq_attr_set_external_datapath_en(shape.get(), 1));
        OK(doca_verbs_cq_attr_set_cq_overrun(shape.get(), 1));
        OK(doca_verbs_cq_attr_set_external_umem(shape.get(), options.umem,
                                                place * DocaEndOptions::spacing));
    }
    return keep(doca_verbs_cq_destroy, doca_verbs_cq_create, port.doca_context.get(), shape.get());
}

}  // namespace

DocaEnd::DocaEnd(const DocaPort& port, const DocaEndOptions& options)
    : port(port),
      options(options),
      send_cq(make_doca_cq(port, options, 0)),
      receive_cq(make_doca_cq(port, options, 1)),
      qp(keep(doca_verbs_qp_destroy, doca_verbs_qp_create, port.doca_context.get(), shape().get())),
      path(keep(doca_verbs_ah_attr_destroy, doca_verbs_ah_attr_create, port.doca_context.get())),
      settings(keep(doca_verbs_qp_attr_destroy, doca_verbs_qp_attr_create)) {
    doca_verbs_gid gid{};
    std::memcpy(gid.raw, port.gid.raw, sizeof gid.raw);
    OK(doca_verbs_ah_attr_set_gid(path.get(), gid));
    OK(doca_verbs_ah_attr_set_sgid_index(path.get(), 3));
    doca_verbs_qp_attr* all = settings.get();
    OK(doca_verbs_qp_attr_set_ah_attr(all, path.get()));
    OK(doca_verbs_qp_attr_set_allow_remote_write(all, 1));
    OK(doca_verbs_qp_attr_set_allow_remote_read(all, 1));
    OK(doca_verbs_qp_attr_set_atomic_mode(all, DOCA_VERBS_QP_ATOMIC_MODE_IB_SPEC));
    OK(doca_verbs_qp_attr_set_sq_psn(all, Link().first_sent));
    OK(doca_verbs_qp_attr_set_rq_psn(all, Link().first_sent));
    OK(doca_verbs_qp_attr_set_ack_timeout(all, Link().timeout));
    OK(doca_verbs_qp_attr_set_retry_cnt(all, 7));
    OK(doca_verbs_qp_attr_set_rnr_retry(all, 7));
}

Kept<doca_verbs_qp_init_attr> DocaEnd::shape() const {
    auto made = keep(doca_verbs_qp_init_attr_destroy, doca_verbs_qp_init_attr_create);
    doca_verbs_qp_init_attr* all = made.get();
    const bool external = options.umem != nullptr;
    OK(doca_verbs_qp_init_attr_set_pd(all, port.doca_pd.get()));
    OK(doca_verbs_qp_init_attr_set_send_cq(all, send_cq.get()));
    OK(doca_verbs_qp_init_attr_set_receive_cq(all, receive_cq.get()));
    OK(doca_verbs_qp_init_attr_set_sq_wr(all, options.depth));
    OK(doca_verbs_qp_init_attr_set_rq_wr(all, options.depth));
    OK(doca_verbs_qp_init_attr_set_send_max_sges(all, external ? 1 : 3));
    OK(doca_verbs_qp_init_attr_set_receive_max_sges(all, external ? 1 : 3));
    OK(doca_verbs_qp_init_attr_set_max_inline_data(all, external ? 0 : 90));
    OK(doca_verbs_qp_init_attr_set_cqe_inline(all, options.cqe_inline));
    OK(doca_verbs_qp_init_attr_set_external_datapath_en(all, external ? 1 : 0));
    if (external)
        OK(doca_verbs_qp_init_attr_set_external_umem(all, options.umem,
                                                     2 * DocaEndOptions::spacing));
    return made;
}

doca_error_t DocaEnd::move_to(doca_verbs_qp_state state, int mask) const {
    OK(doca_verbs_qp_attr_set_next_state(settings.get(), state));
    return doca_verbs_qp_modify(qp.get(), settings.get(), DOCA_VERBS_QP_ATTR_NEXT_STATE | mask);
}

void DocaEnd::connect(uint32_t far_number) const {
    OK(doca_verbs_qp_attr_set_dest_qp_num(settings.get(), far_number));
    OK(move_to(DOCA_VERBS_QP_STATE_INIT, mask_for_init));
    OK(move_to(DOCA_VERBS_QP_STATE_RTR, DOCA_VERBS_QP_ATTR_RQ_PSN | DOCA_VERBS_QP_ATTR_DEST_QP_NUM |
                                            DOCA_VERBS_QP_ATTR_PATH_MTU |
                                            DOCA_VERBS_QP_ATTR_AH_ATTR |
                                            DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER));
    OK(move_to(DOCA_VERBS_QP_STATE_RTS, DOCA_VERBS_QP_ATTR_SQ_PSN | DOCA_VERBS_QP_ATTR_ACK_TIMEOUT |
                                            DOCA_VERBS_QP_ATTR_RETRY_CNT |
                                            DOCA_VERBS_QP_ATTR_RNR_RETRY));
}

void DocaEnd::connect(End& other, uint64_t memory, uint32_t key) const {
    connect(other.qp->qp_num);
    other.connect(Address{port.gid, memory, key, doca_verbs_qp_get_qpn(qp.get())});
}

}  // namespace softdpu::test
