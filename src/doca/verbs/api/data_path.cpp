// The calls that take libibverbs' requests, and answer as it would.
#include "doca/verbs/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

template <class Request>
[[gnu::always_inline]] inline int post_list(const char* function, doca_verbs_qp* qp,
                                            doca_verbs_qp_state from, Request* next,
                                            Request** bad) {
    int error = EINVAL;
    entry(function, [&] {
        out(bad);
        error =
            live<VerbsQp>(qp).work_queues(from).post(next, diag::current_call.site) ? 0 : ENOMEM;
    });
    if (error != 0 && bad != nullptr) *bad = next;
    return error;
}

}  // namespace

int doca_verbs_bridge_post_send(doca_verbs_qp* qp, ibv_send_wr* requests, ibv_send_wr** bad) {
    return post_list(__func__, qp, DOCA_VERBS_QP_STATE_RTS, requests, bad);
}

int doca_verbs_bridge_post_recv(doca_verbs_qp* qp, ibv_recv_wr* requests, ibv_recv_wr** bad) {
    return post_list(__func__, qp, DOCA_VERBS_QP_STATE_INIT, requests, bad);
}

int doca_verbs_bridge_poll_cq(doca_verbs_cq* cq, int most, ibv_wc* completions) {
    int count = -EINVAL;
    entry(__func__, [&] {
        count = static_cast<int>(live<VerbsCq>(cq).poll(
            {&out(completions),
             static_cast<size_t>(in_range(most, 0, INT_MAX, "the number of entries"))}));
    });
    return count;
}

int doca_verbs_bridge_set_wait_cq_pi_wr(doca_verbs_cq* cq, uint32_t index, ibv_send_wr* request) {
    const doca_error_t result = entry(__func__, [&] {
        out(request).wr.rdma = {index, live<VerbsCq>(cq).queue->handle()};
        request->opcode = wait_request;
    });
    return result == DOCA_SUCCESS ? 0 : EINVAL;
}

uint32_t doca_verbs_bridge_get_current_cq_ci(doca_verbs_cq* cq) {
    return entry_value(__func__, [&] { return live<VerbsCq>(cq).consumed(); });
}
