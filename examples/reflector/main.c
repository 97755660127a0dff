// reflector serve            an event handler sends every frame back, until SIGINT or SIGTERM
// reflector probe MAC COUNT  an RPC sends frames to that address, and checks what returns
#include <libflexio/flexio.h>
#include <netinet/ether.h>
#include <signal.h>
#include <string.h>

#include "station.h"

extern struct flexio_app* reflector_app;
flexio_func_t reflect, probe;

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) require((call) == 0, #call, __LINE__)

static void require(bool holds, const char* text, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, text);
    exit(EXIT_FAILURE);
}

struct port {
    struct ibv_context* context;
    struct flexio_process* process;
    struct flexio_event_handler* handler;
    struct flexio_rq* receives;
    struct station station;

    struct mlx5dv_dr_domain* domain;
    struct mlx5dv_dr_table* table;
    struct mlx5dv_dr_matcher* matcher;
    struct mlx5dv_dr_action* action;
    struct mlx5dv_dr_rule* rule;
};

static flexio_uintptr_t filled_block(const struct port* port, size_t size, int byte) {
    flexio_uintptr_t block = 0;
    CHECK(flexio_buf_dev_alloc(port->process, size, &block));
    CHECK(flexio_buf_dev_memset(port->process, byte, size, block));
    return block;
}

static void open_port(struct port* port) {
    struct ibv_device** devices = ibv_get_device_list(NULL);
    for (struct ibv_device** device = devices; device != NULL && *device != NULL; ++device) {
        if (strcmp((*device)->name, "mlx5_0") == 0) port->context = ibv_open_device(*device);
    }
    require(port->context != NULL, "there is no mlx5_0; use `softdpu run --verbs`", __LINE__);
    ibv_free_device_list(devices);
    CHECK(flexio_process_create(port->context, reflector_app, NULL, &port->process));

    struct flexio_msg_stream* stream = NULL;
    flexio_msg_stream_attr_t messages = {.data_bsize = 4096, .level = FLEXIO_MSG_DEV_INFO};
    CHECK(flexio_msg_stream_create(port->process, &messages, stderr, NULL, &stream));

    // The first GID is made from the port's MAC address.
    union ibv_gid gid;
    CHECK(ibv_query_gid(port->context, 1, 0, &gid));
    memcpy(port->station.address, &gid.raw[8], 3);
    memcpy(port->station.address + 3, &gid.raw[13], 3);
    port->station.address[0] ^= 2;
}

/// Its entries begin with the owner bit set. With a handler, they wake that.
static struct completions make_completions(const struct port* port,
                                           struct flexio_event_handler* handler) {
    const struct flexio_cq_attr attributes = {
        .log_cq_depth = LOG_DEPTH,
        .element_type =
            handler != NULL ? FLEXIO_CQ_ELEMENT_TYPE_DPA_THREAD : FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ,
        .thread = handler != NULL ? flexio_event_handler_get_thread(handler) : NULL,
        .uar_id = flexio_uar_get_id(flexio_process_get_uar(port->process)),
        .cq_dbr_daddr = filled_block(port, 8, 0),
        .cq_ring_qmem = {.daddr = filled_block(port, DEPTH * sizeof(struct mlx5_cqe64), 0xff)}};
    struct flexio_cq* cq = NULL;
    CHECK(flexio_cq_create(port->process, NULL, &attributes, &cq));
    return (struct completions){attributes.cq_ring_qmem.daddr, attributes.cq_dbr_daddr,
                                flexio_cq_get_cq_num(cq), 0};
}

static void make_queues(struct port* port) {
    struct station* station = &port->station;
    struct ibv_pd* pd = flexio_process_get_pd(port->process);
    const size_t buffer_bytes = (size_t)(DEPTH + BATCH) * BUFFER_BYTES;
    station->buffers = filled_block(port, buffer_bytes, 0);
    struct flexio_mkey_attr buffers = {pd, station->buffers, buffer_bytes, IBV_ACCESS_LOCAL_WRITE};
    struct flexio_mkey* key = NULL;
    CHECK(flexio_device_mkey_create(port->process, &buffers, &key));
    station->key = flexio_mkey_get_id(key);

    struct flexio_wq_attr queue = {
        .log_wq_depth = LOG_DEPTH,
        .uar_id = flexio_uar_get_id(flexio_process_get_uar(port->process)),
        .pd = pd};
    struct flexio_sq* sends = NULL;
    station->departures = make_completions(port, NULL);
    queue.wq_ring_qmem.daddr = station->send_ring =
        filled_block(port, (size_t)DEPTH * MLX5_SEND_WQE_BB, 0);
    CHECK(flexio_sq_create(port->process, NULL, station->departures.number, &queue, &sends));
    station->send_queue = flexio_sq_get_wq_num(sends);

    static struct mlx5_wqe_data_seg ring[DEPTH];
    uint32_t record[2] = {htobe32(DEPTH), 0};
    for (size_t i = 0; i < DEPTH; ++i)
        mlx5dv_set_data_seg(&ring[i], BUFFER_BYTES, station->key,
                            station->buffers + i * BUFFER_BYTES);
    CHECK(flexio_copy_from_host(port->process, ring, sizeof ring, &queue.wq_ring_qmem.daddr));
    CHECK(flexio_copy_from_host(port->process, record, sizeof record, &station->receive_record));
    queue.wq_dbr_qmem.daddr = station->receive_record;
    station->arrivals = make_completions(port, port->handler);
    CHECK(flexio_rq_create(port->process, NULL, station->arrivals.number, &queue, &port->receives));
}

/// Leads the frames for the port's own address to its queue.
static void steer(struct port* port) {
    enum { MATCH_BYTES = 64, DESTINATION_AT = 8, OUTER_HEADERS = 1 };
    struct mlx5dv_flow_match_parameters* match = calloc(1, sizeof *match + MATCH_BYTES);
    REQUIRE(match != NULL);
    uint8_t* destination = (uint8_t*)match->match_buf + DESTINATION_AT;
    match->match_sz = MATCH_BYTES;
    port->domain = mlx5dv_dr_domain_create(port->context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX);
    REQUIRE(port->domain != NULL);
    port->table = mlx5dv_dr_table_create(port->domain, 0);
    REQUIRE(port->table != NULL);
    memset(destination, 0xff, 6);
    port->matcher = mlx5dv_dr_matcher_create(port->table, 0, OUTER_HEADERS, match);
    port->action = mlx5dv_dr_action_create_dest_devx_tir(flexio_rq_get_tir(port->receives));
    REQUIRE(port->matcher != NULL && port->action != NULL);
    memcpy(destination, port->station.address, 6);
    port->rule = mlx5dv_dr_rule_create(port->matcher, match, 1, &port->action);
    REQUIRE(port->rule != NULL);
    free(match);
}

/// Returns the kernels' argument.
static flexio_uintptr_t start(struct port* port) {
    flexio_uintptr_t station = 0;
    make_queues(port);
    steer(port);
    CHECK(flexio_copy_from_host(port->process, &port->station, sizeof port->station, &station));
    return station;
}

static void close_port(const struct port* port) {
    CHECK(mlx5dv_dr_rule_destroy(port->rule));
    CHECK(mlx5dv_dr_action_destroy(port->action));
    CHECK(mlx5dv_dr_matcher_destroy(port->matcher));
    CHECK(mlx5dv_dr_table_destroy(port->table));
    CHECK(mlx5dv_dr_domain_destroy(port->domain));
    CHECK(flexio_process_destroy(port->process));
    CHECK(ibv_close_device(port->context));
}

static int serve(void) {
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigprocmask(SIG_BLOCK, &stopping, NULL);

    struct port port = {0};
    struct flexio_event_handler_attr handler = {.host_stub_func = reflect};
    open_port(&port);
    CHECK(flexio_event_handler_create(port.process, &handler, &port.handler));
    CHECK(flexio_event_handler_run(port.handler, start(&port)));
    const uint8_t* own = port.station.address;
    printf("reflecting at %02x:%02x:%02x:%02x:%02x:%02x\n", own[0], own[1], own[2], own[3], own[4],
           own[5]);
    fflush(stdout);
    int received = 0;
    sigwait(&stopping, &received);
    close_port(&port);
    return EXIT_SUCCESS;
}

static int send_probes(uint64_t target, uint64_t count) {
    struct port port = {0};
    uint64_t returned = 0;
    open_port(&port);
    CHECK(flexio_process_call(port.process, probe, &returned, start(&port), target, count));
    close_port(&port);
    printf("%llu of %llu frames came back\n", (unsigned long long)returned,
           (unsigned long long)count);
    return returned == count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char** argv) {
    if (argc == 2 && strcmp(argv[1], "serve") == 0) return serve();
    if (argc == 4 && strcmp(argv[1], "probe") == 0) {
        const struct ether_addr* address = ether_aton(argv[2]);
        char* end = NULL;
        const uint64_t count = strtoull(argv[3], &end, 10);
        uint64_t target = 0;
        if (address != NULL) memcpy(&target, address, sizeof *address);
        if (address != NULL && count != 0 && *end == 0) return send_probes(target, count);
    }
    fprintf(stderr, "usage: %s serve | probe MAC COUNT\n", argv[0]);
    return EXIT_FAILURE;
}
