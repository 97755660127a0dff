// A plain libibverbs and librdmacm program, with nothing of DOCA in it. It connects to office.c,
// and draws as many tickets as its argument says, each by a fetch-and-add on the office's counter.
#include <arpa/inet.h>
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tickets.h"

static void require(int succeeded, const char* step) {
    if (succeeded) return;
    fprintf(stderr, "cannot %s: %s\n", step, strerror(errno));
    exit(EXIT_FAILURE);
}

static void await_completion(struct ibv_cq* cq) {
    struct ibv_wc completion;
    while (ibv_poll_cq(cq, 1, &completion) == 0) continue;
    if (completion.status == IBV_WC_SUCCESS) return;
    fprintf(stderr, "%s\n", ibv_wc_status_str(completion.status));
    exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
    const uint64_t wanted = argc > 1 ? strtoull(argv[1], NULL, 10) : 10;
    struct sockaddr_in office = {.sin_family = AF_INET,
                                 .sin_port = htons(OFFICE_PORT),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct ibv_qp_init_attr shape = {
        .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
    // Without a channel, each of these calls waits for its own event.
    struct rdma_cm_id* id = NULL;
    require(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0, "find an RDMA device");
    require(rdma_resolve_addr(id, NULL, (struct sockaddr*)&office, 2000) == 0,
            "resolve the address");
    require(rdma_resolve_route(id, 2000) == 0, "resolve the route");
    require(rdma_create_qp(id, NULL, &shape) == 0, "create a queue pair");

    static struct {
        uint64_t ticket;
        struct Counter counter;
    } memory;
    struct ibv_mr* region = ibv_reg_mr(id->pd, &memory, sizeof memory, IBV_ACCESS_LOCAL_WRITE);
    require(region != NULL, "register memory");
    struct ibv_sge inbox = {(uintptr_t)&memory.counter, sizeof memory.counter, region->lkey};
    struct ibv_recv_wr receive = {.sg_list = &inbox, .num_sge = 1};
    struct ibv_recv_wr* bad_receive = NULL;
    require((errno = ibv_post_recv(id->qp, &receive, &bad_receive)) == 0, "post a receive");
    require(rdma_connect(id, NULL) == 0, "reach the office");
    await_completion(id->recv_cq);

    struct ibv_sge result = {(uintptr_t)&memory.ticket, sizeof memory.ticket, region->lkey};
    struct ibv_send_wr draw = {
        .sg_list = &result,
        .num_sge = 1,
        .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
        .wr.atomic = {
            .remote_addr = memory.counter.address, .compare_add = 1, .rkey = memory.counter.key}};
    uint64_t in_order = 0;
    for (uint64_t i = 0; i < wanted; ++i) {
        struct ibv_send_wr* bad_draw = NULL;
        require((errno = ibv_post_send(id->qp, &draw, &bad_draw)) == 0, "draw a ticket");
        await_completion(id->send_cq);
        in_order += memory.ticket == i;
    }
    printf("drew %llu tickets in order\n", (unsigned long long)in_order);

    require(rdma_disconnect(id) == 0, "disconnect");
    rdma_destroy_qp(id);
    ibv_dereg_mr(region);
    rdma_destroy_id(id);
    return in_order == wanted ? EXIT_SUCCESS : EXIT_FAILURE;
}
