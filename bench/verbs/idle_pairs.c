// Connects as many queue pairs as its argument says, each to itself and with 64 receives posted,
// and sends one message on each. It then says how many bytes libmlx5 holds for one, and sleeps.
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void require(int succeeded) {
    if (!succeeded) abort();
}

static void connect_to_itself(struct ibv_qp* qp) {
    struct ibv_qp_attr step = {.qp_state = IBV_QPS_INIT,
                               .path_mtu = IBV_MTU_4096,
                               .dest_qp_num = qp->qp_num,
                               .ah_attr = {.is_global = 1, .port_num = 1},
                               .port_num = 1,
                               .rnr_retry = 7};
    require(ibv_query_gid(qp->context, 1, 0, &step.ah_attr.grh.dgid) == 0);
    require(ibv_modify_qp(qp, &step,
                          IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS) ==
            0);
    step.qp_state = IBV_QPS_RTR;
    require(ibv_modify_qp(qp, &step,
                          IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                              IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) ==
            0);
    step.qp_state = IBV_QPS_RTS;
    require(ibv_modify_qp(qp, &step,
                          IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                              IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC) == 0);
}

// Only its rings, and a wr_id for each entry. Its other structures cannot be told from ours.
static size_t bytes_of_libmlx5(struct ibv_qp* qp) {
    struct mlx5dv_qp rings = {0};
    require(mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &rings}}, MLX5DV_OBJ_QP) == 0);
    const size_t page = (size_t)getpagesize();
    const size_t bytes = rings.sq.wqe_cnt * rings.sq.stride + rings.rq.wqe_cnt * rings.rq.stride;
    return (bytes + page - 1) / page * page +
           (rings.sq.wqe_cnt + rings.rq.wqe_cnt) * sizeof(uint64_t);
}

int main(int argc, char** argv) {
    static char memory[4096];
    struct ibv_context* context = ibv_open_device(ibv_get_device_list(NULL)[0]);
    require(argc == 2 && context != NULL);
    struct ibv_pd* pd = ibv_alloc_pd(context);
    struct ibv_cq* cq = ibv_create_cq(context, 64, NULL, NULL, 0);
    struct ibv_sge room = {(uintptr_t)memory, sizeof memory,
                           ibv_reg_mr(pd, memory, sizeof memory, IBV_ACCESS_LOCAL_WRITE)->lkey};
    size_t theirs = 0;
    for (long left = strtol(argv[1], NULL, 10); left > 0; --left) {
        struct ibv_qp* qp = ibv_create_qp(
            pd, &(struct ibv_qp_init_attr){
                    .send_cq = cq, .recv_cq = cq, .cap = {1, 64, 1, 1, 0}, .qp_type = IBV_QPT_RC});
        require(qp != NULL);
        if (left == 1) theirs = bytes_of_libmlx5(qp);
        connect_to_itself(qp);
        struct ibv_recv_wr* bad_receive = NULL;
        for (int i = 0; i < 64; ++i)
            require(ibv_post_recv(qp, &(struct ibv_recv_wr){.sg_list = &room, .num_sge = 1},
                                  &bad_receive) == 0);
        struct ibv_send_wr* bad_send = NULL;
        require(ibv_post_send(qp, &(struct ibv_send_wr){.opcode = IBV_WR_SEND}, &bad_send) == 0);
        while (ibv_poll_cq(cq, 1, &(struct ibv_wc){0}) == 0) continue;
    }
    printf("%zu bytes of libmlx5 for each; idle\n", theirs);
    fflush(stdout);
    pause();
}
