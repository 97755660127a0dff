#include "link.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <doca_umem.h>

#include "example.h"

enum { depth = 256, gid_index = 3, page = 4096, ring_room = depth * 64 + page };

struct address {
    struct doca_verbs_gid gid;
    uint64_t memory;
    uint32_t key;
    uint32_t number;
};

#define REQUIRE(condition) CHECK((condition) ? DOCA_SUCCESS : DOCA_ERROR_OPERATING_SYSTEM)

static void exchange(const struct link* link, const void* own, void* far, size_t size) {
    REQUIRE(write(link->socket, own, size) == (ssize_t)size);
    REQUIRE(recv(link->socket, far, size, MSG_WAITALL) == (ssize_t)size);
}

static void meet(const struct link* link) {
    char word = 0;
    exchange(link, &word, &word, sizeof word);
}

static void* gpu_memory(const struct link* link, size_t size) {
    void* memory = NULL;
    CHECK(doca_gpu_mem_alloc(link->gpu, size, page, DOCA_GPU_MEM_TYPE_GPU, &memory, NULL));
    REQUIRE(cudaMemset(memory, 0, size) == cudaSuccess);
    return memory;
}

static void open_card(struct link* link) {
    char address[DOCA_DEVINFO_PCI_ADDR_SIZE];
    REQUIRE(cudaDeviceGetPCIBusId(address, sizeof address, 0) == cudaSuccess);
    CHECK(doca_gpu_create(address, &link->gpu));
    struct doca_dev* first = open_first_device();
    CHECK(doca_verbs_context_create(doca_dev_as_devinfo(first), 0, &link->context));
    CHECK(doca_dev_close(first));
    CHECK(doca_verbs_pd_create(link->context, &link->pd));
    CHECK(doca_verbs_pd_as_doca_dev(link->pd, &link->dev));
}

// Both rings lie in the GPU's memory, each with its doorbell record after it.
static void make_queues(struct link* link) {
    link->rings = gpu_memory(link, 2 * (size_t)ring_room);
    // No completion has the kind 15, so this marks each entry as not yet written.
    REQUIRE(cudaMemset(link->rings, 0xff, (size_t)depth * 64) == cudaSuccess);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(doca_umem_gpu_create(link->gpu, link->dev, link->rings, 2 * (size_t)ring_room,
                               DOCA_ACCESS_FLAG_LOCAL_READ_WRITE, &link->umem));

    struct doca_verbs_cq_attr* completions = NULL;
    CHECK(doca_verbs_cq_attr_create(&completions));
    CHECK(doca_verbs_cq_attr_set_cq_size(completions, depth));
    CHECK(doca_verbs_cq_attr_set_cq_overrun(completions, 1));
    CHECK(doca_verbs_cq_attr_set_external_datapath_en(completions, 1));
    CHECK(doca_verbs_cq_attr_set_external_umem(completions, link->umem, 0));
    CHECK(doca_verbs_cq_create(link->context, completions, &link->cq));
    CHECK(doca_verbs_cq_attr_destroy(completions));

    struct doca_verbs_qp_init_attr* shape = NULL;
    CHECK(doca_verbs_qp_init_attr_create(&shape));
    CHECK(doca_verbs_qp_init_attr_set_pd(shape, link->pd));
    CHECK(doca_verbs_qp_init_attr_set_send_cq(shape, link->cq));
    CHECK(doca_verbs_qp_init_attr_set_sq_wr(shape, depth));
    CHECK(doca_verbs_qp_init_attr_set_send_max_sges(shape, 1));
    CHECK(doca_verbs_qp_init_attr_set_external_datapath_en(shape, 1));
    CHECK(doca_verbs_qp_init_attr_set_external_umem(shape, link->umem, ring_room));
    CHECK(doca_verbs_qp_create(link->context, shape, &link->qp));
    CHECK(doca_verbs_qp_init_attr_destroy(shape));

    CHECK(doca_gpu_verbs_export_qp(
        link->gpu, link->dev, link->qp, DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO,
        (char*)link->rings + ring_room, link->cq, NULL, &link->exported));
    CHECK(doca_gpu_verbs_get_qp_dev(link->exported, &link->route.qp));
}

static void move_to(const struct link* link, struct doca_verbs_qp_attr* settings,
                    enum doca_verbs_qp_state state, int mask) {
    CHECK(doca_verbs_qp_attr_set_next_state(settings, state));
    CHECK(doca_verbs_qp_modify(link->qp, settings, DOCA_VERBS_QP_ATTR_NEXT_STATE | mask));
}

static void connect_to(const struct link* link, const struct address* far) {
    struct doca_verbs_ah_attr* path = NULL;
    CHECK(doca_verbs_ah_attr_create(link->context, &path));
    CHECK(doca_verbs_ah_attr_set_addr_type(path, DOCA_VERBS_ADDR_TYPE_IPv4));
    CHECK(doca_verbs_ah_attr_set_gid(path, far->gid));
    CHECK(doca_verbs_ah_attr_set_sgid_index(path, gid_index));
    CHECK(doca_verbs_ah_attr_set_hop_limit(path, 64));

    struct doca_verbs_qp_attr* settings = NULL;
    CHECK(doca_verbs_qp_attr_create(&settings));
    CHECK(doca_verbs_qp_attr_set_port_num(settings, 1));
    CHECK(doca_verbs_qp_attr_set_allow_remote_write(settings, 1));
    CHECK(doca_verbs_qp_attr_set_atomic_mode(settings, DOCA_VERBS_QP_ATOMIC_MODE_IB_SPEC));
    CHECK(doca_verbs_qp_attr_set_ah_attr(settings, path));
    CHECK(doca_verbs_qp_attr_set_dest_qp_num(settings, far->number));
    CHECK(doca_verbs_qp_attr_set_path_mtu(settings, DOCA_MTU_SIZE_1K_BYTES));
    CHECK(doca_verbs_qp_attr_set_ack_timeout(settings, 20));
    CHECK(doca_verbs_qp_attr_set_retry_cnt(settings, 7));
    move_to(link, settings, DOCA_VERBS_QP_STATE_INIT,
            DOCA_VERBS_QP_ATTR_PORT_NUM | DOCA_VERBS_QP_ATTR_PKEY_INDEX |
                DOCA_VERBS_QP_ATTR_ATOMIC_MODE | DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE |
                DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ);
    move_to(link, settings, DOCA_VERBS_QP_STATE_RTR,
            DOCA_VERBS_QP_ATTR_AH_ATTR | DOCA_VERBS_QP_ATTR_DEST_QP_NUM |
                DOCA_VERBS_QP_ATTR_PATH_MTU | DOCA_VERBS_QP_ATTR_RQ_PSN |
                DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER);
    move_to(link, settings, DOCA_VERBS_QP_STATE_RTS,
            DOCA_VERBS_QP_ATTR_SQ_PSN | DOCA_VERBS_QP_ATTR_ACK_TIMEOUT |
                DOCA_VERBS_QP_ATTR_RETRY_CNT | DOCA_VERBS_QP_ATTR_RNR_RETRY);
    CHECK(doca_verbs_qp_attr_destroy(settings));
    CHECK(doca_verbs_ah_attr_destroy(path));
}

struct link open_link(size_t bytes) {
    int ends[2] = {-1, -1};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    struct link link = {.child = fork()};
    REQUIRE(link.child >= 0);
    link.route.starts = link.child != 0;
    link.socket = ends[link.route.starts];
    close(ends[!link.route.starts]);

    open_card(&link);
    link.memory = gpu_memory(&link, bytes);
    make_queues(&link);
    struct ibv_pd* pd = doca_verbs_bridge_verbs_pd_get_ibv_pd(link.pd);
    link.region =
        ibv_reg_mr(pd, link.memory, bytes,
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
    if (link.region == NULL) abort();

    struct address own = {.memory = (uintptr_t)link.memory,
                          .key = link.region->rkey,
                          .number = doca_verbs_qp_get_qpn(link.qp)};
    union ibv_gid gid;
    REQUIRE(ibv_query_gid(pd->context, 1, gid_index, &gid) == 0);
    memcpy(own.gid.raw, gid.raw, sizeof own.gid.raw);
    struct address far = {0};
    exchange(&link, &own, &far, sizeof own);
    connect_to(&link, &far);
    // Kernels take their keys in the card's byte order.
    link.route.own = (struct doca_gpu_dev_verbs_addr){own.memory, htobe32(link.region->lkey)};
    link.route.far = (struct doca_gpu_dev_verbs_addr){far.memory, htobe32(far.key)};
    meet(&link);
    return link;
}

bool close_link(struct link* link) {
    meet(link);
    CHECK(doca_gpu_verbs_unexport_qp(link->gpu, link->exported));
    CHECK(doca_verbs_qp_destroy(link->qp));
    CHECK(doca_verbs_cq_destroy(link->cq));
    CHECK(doca_umem_destroy(link->umem));
    REQUIRE(ibv_dereg_mr(link->region) == 0);
    CHECK(doca_gpu_mem_free(link->gpu, link->rings));
    CHECK(doca_gpu_mem_free(link->gpu, link->memory));
    CHECK(doca_dev_close(link->dev));
    CHECK(doca_verbs_pd_destroy(link->pd));
    CHECK(doca_verbs_context_destroy(link->context));
    CHECK(doca_gpu_destroy(link->gpu));
    int status = 0;
    return !link->route.starts || (waitpid(link->child, &status, 0) == link->child && status == 0);
}
