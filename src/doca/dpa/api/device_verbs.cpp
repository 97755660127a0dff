#include "doca/dpa/device_verbs.hpp"

#include "doca/dpa/device_call.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

using WhichRing = KernelRing* KernelRings::*;

template <class C>
KernelRing& kernel_ring(uint64_t handle, WhichRing which) {
    const auto& rings = device_object<KernelRings, C>(handle);
    Activation::current()->check_device(rings.device, "a queue of DOCA Verbs");
    if (rings.*which == nullptr) refuse_argument("the queue pair was made with no room for those");
    return *(rings.*which);
}

/// The kernel's request and its list are read outside the device call proper.
template <class C, class Request>
[[gnu::always_inline]] inline uint32_t post_verbs(const char* function, uint64_t handle,
                                                  const Request* given) {
    constexpr bool sends = std::is_same_v<Request, doca_dpa_dev_verbs_send_wr>;
    if (begin_device_call(function) == nullptr) return 0;
    const diag::Site site = diag::current_call.site;
    // Members that the opcode does not use have never been written.
    Activation::access_for_kernel({address_of(given), sizeof *given}, SOFTDPU_DPA_UNUSED, site);
    doca_dpa_dev_verbs_send_wr request{};
    if constexpr (sends) request = *given;
    const uint32_t count = given->sg_num_sge;
    std::array<doca_dpa_dev_verbs_sge, KernelRing::most_pieces> pieces;
    if (count != 0 && count <= pieces.size()) {
        Activation::access_for_kernel({address_of(given->sg_list), count * sizeof pieces[0]},
                                      SOFTDPU_DPA_LOAD, site);
        std::copy_n(given->sg_list, count, pieces.begin());
    }
    return device_call_value(function, [&] {
        check_range(count, 0, pieces.size(), "sg_num_sge");
        return kernel_ring<C>(handle, sends ? &KernelRings::sends : &KernelRings::receives)
            .post(request, std::span(pieces).first(count));
    });
}

template <class C>
[[gnu::always_inline]] inline void commit_verbs(const char* function, uint64_t handle,
                                                WhichRing which) {
    device_call(function, [&] {
        if (which == &KernelRings::sends) before_signalling();
        kernel_ring<C>(handle, which).commit();
    });
}

}  // namespace

uint32_t doca_dpa_dev_verbs_qp_post_send_wr(doca_dpa_dev_verbs_qp_t queue,
                                            doca_dpa_dev_verbs_send_wr* request) {
    return post_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, request);
}

void doca_dpa_dev_verbs_qp_commit_send(doca_dpa_dev_verbs_qp_t queue) {
    commit_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, &KernelRings::sends);
}

void doca_dpa_dev_verbs_qp_lw_commit_send(doca_dpa_dev_verbs_qp_t queue) {
    commit_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, &KernelRings::sends);
}

uint32_t doca_dpa_dev_verbs_qp_post_recv_wr(doca_dpa_dev_verbs_qp_t queue,
                                            doca_dpa_dev_verbs_recv_wr* request) {
    return post_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, request);
}

void doca_dpa_dev_verbs_qp_commit_recv(doca_dpa_dev_verbs_qp_t queue) {
    commit_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, &KernelRings::receives);
}

void doca_dpa_dev_verbs_qp_lw_commit_recv(doca_dpa_dev_verbs_qp_t queue) {
    commit_verbs<doca_dpa_dev_verbs_qp>(__func__, queue, &KernelRings::receives);
}

uint32_t doca_dpa_dev_verbs_eth_sq_post_send_wr(doca_dpa_dev_verbs_eth_sq_t queue,
                                                doca_dpa_dev_verbs_send_wr* request) {
    return post_verbs<doca_dpa_dev_verbs_eth_sq>(__func__, queue, request);
}

void doca_dpa_dev_verbs_eth_sq_commit_send(doca_dpa_dev_verbs_eth_sq_t queue) {
    commit_verbs<doca_dpa_dev_verbs_eth_sq>(__func__, queue, &KernelRings::sends);
}

void doca_dpa_dev_verbs_eth_sq_lw_commit_send(doca_dpa_dev_verbs_eth_sq_t queue) {
    commit_verbs<doca_dpa_dev_verbs_eth_sq>(__func__, queue, &KernelRings::sends);
}

uint32_t doca_dpa_dev_verbs_eth_rq_post_recv_wr(doca_dpa_dev_verbs_eth_rq_t queue,
                                                doca_dpa_dev_verbs_recv_wr* request) {
    return post_verbs<doca_dpa_dev_verbs_eth_rq>(__func__, queue, request);
}

void doca_dpa_dev_verbs_eth_rq_commit_recv(doca_dpa_dev_verbs_eth_rq_t queue) {
    commit_verbs<doca_dpa_dev_verbs_eth_rq>(__func__, queue, &KernelRings::receives);
}

void doca_dpa_dev_verbs_eth_rq_lw_commit_recv(doca_dpa_dev_verbs_eth_rq_t queue) {
    commit_verbs<doca_dpa_dev_verbs_eth_rq>(__func__, queue, &KernelRings::receives);
}
