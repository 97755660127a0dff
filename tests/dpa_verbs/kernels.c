#include <doca_dpa_dev_sync_event.h>

#include "kernels.h"

// NOLINTBEGIN(performance-no-int-to-ptr)

__dpa_rpc__ uint64_t post_order(int ring, uint64_t queue, uint64_t address) {
    struct order* order = (struct order*)address;
    struct doca_dpa_dev_verbs_recv_wr receive;
    doca_dpa_dev_verbs_recv_wr_set_sg_list(&receive, order->pieces);
    doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&receive, order->count);
    if (ring == QP_RECEIVES) return doca_dpa_dev_verbs_qp_post_recv_wr(queue, &receive);
    if (ring == ETH_RECEIVES) return doca_dpa_dev_verbs_eth_rq_post_recv_wr(queue, &receive);

    struct doca_dpa_dev_verbs_send_wr send;
    doca_dpa_dev_verbs_send_wr_set_sg_list(&send, order->pieces);
    doca_dpa_dev_verbs_send_wr_set_sg_num_sge(&send, order->count);
    doca_dpa_dev_verbs_send_wr_set_opcode(&send, order->opcode);
    doca_dpa_dev_verbs_send_wr_set_send_flags(
        &send, order->unsignalled ? 0 : DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED);
    if (ring == ETH_SENDS) return doca_dpa_dev_verbs_eth_sq_post_send_wr(queue, &send);
    doca_dpa_dev_verbs_send_wr_set_imm_data(&send, (uint32_t)order->operand);
    doca_dpa_dev_verbs_send_wr_set_rdma_remote_addr(&send, order->remote);
    doca_dpa_dev_verbs_send_wr_set_rdma_rkey(&send, order->remote_key);
    doca_dpa_dev_verbs_send_wr_set_atomic_remote_addr(&send, order->remote);
    doca_dpa_dev_verbs_send_wr_set_atomic_rkey(&send, order->remote_key);
    doca_dpa_dev_verbs_send_wr_set_atomic_compare_add(&send, order->operand);
    doca_dpa_dev_verbs_send_wr_set_atomic_swap(&send, order->swap);
    return doca_dpa_dev_verbs_qp_post_send_wr(queue, &send);
}

__dpa_rpc__ uint64_t commit_ring(int ring, uint64_t queue) {
    if (ring == QP_SENDS) doca_dpa_dev_verbs_qp_commit_send(queue);
    if (ring == QP_RECEIVES) doca_dpa_dev_verbs_qp_commit_recv(queue);
    if (ring == ETH_SENDS) doca_dpa_dev_verbs_eth_sq_commit_send(queue);
    if (ring == ETH_RECEIVES) doca_dpa_dev_verbs_eth_rq_commit_recv(queue);
    return 0;
}

__dpa_rpc__ uint64_t take_element(uint64_t completion, uint64_t address) {
    doca_dpa_dev_completion_element_t taken = 0;
    if (!doca_dpa_dev_get_completion(completion, &taken)) return 0;
    *(struct element*)address =
        (struct element){.type = doca_dpa_dev_get_completion_type(taken),
                         .counter = doca_dpa_dev_completion_element_get_wqe_counter(taken),
                         .length = doca_dpa_dev_completion_element_get_received_bytes(taken),
                         .immediate = doca_dpa_dev_get_completion_immediate(taken),
                         .user_data = doca_dpa_dev_get_completion_user_data(taken),
                         .time = doca_dpa_dev_completion_element_get_timestamp(taken)};
    doca_dpa_dev_completion_ack(completion, 1);
    return 1;
}

__dpa_global__ void count_elements(uint64_t address) {
    const struct listener* listener = (struct listener*)address;
    doca_dpa_dev_completion_element_t taken = 0;
    while (doca_dpa_dev_get_completion(listener->completion, &taken)) {
        doca_dpa_dev_completion_ack(listener->completion, 1);
        doca_dpa_dev_sync_event_update_add(listener->event, 1);
    }
    doca_dpa_dev_completion_request_notification(listener->completion);
    doca_dpa_dev_thread_reschedule();
}

// NOLINTEND(performance-no-int-to-ptr)
