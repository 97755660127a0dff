// Four senders join one by one, all writing to one receiver, while the algorithm in kernels.c sets
// their rates. Once all four have settled, each should get a quarter of the link, and the
// queue should never have come near to full.
#include <doca_buf.h>
#include <doca_buf_inventory.h>
#include <doca_pcc.h>
#include <doca_rdma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"

extern struct doca_pcc_app* incast_app;

enum { SENDERS = 4, DEPTH = 16, MESSAGE_BYTES = 64 * 1024 };
/// The run has stages of this many messages: one for each sender to join, and then a measured one.
enum { STAGE_MESSAGES = 1000, STAGES = SENDERS + 1 };

struct sender {
    struct doca_rdma_connection* connection;
    char* source;
    char* destination;
    unsigned measured;  ///< Its messages in the last stage.
};

struct incast {
    struct doca_rdma* rdma;
    struct doca_mmap* sources;
    struct doca_mmap* destinations;
    struct doca_buf_inventory* inventory;
    struct sender senders[SENDERS];
    unsigned in_flight;
    unsigned completed;
};

static void post_write(struct incast* run, struct sender* sender) {
    struct doca_buf* from = NULL;
    struct doca_buf* to = NULL;
    struct doca_rdma_task_write* task = NULL;
    CHECK(doca_buf_inventory_buf_get_by_data(run->inventory, run->sources, sender->source,
                                             MESSAGE_BYTES, &from));
    CHECK(doca_buf_inventory_buf_get_by_addr(run->inventory, run->destinations, sender->destination,
                                             MESSAGE_BYTES, &to));
    CHECK(doca_rdma_task_write_allocate_init(run->rdma, sender->connection, from, to,
                                             (union doca_data){.ptr = sender}, &task));
    CHECK(doca_task_submit(doca_rdma_task_write_as_task(task)));
    ++run->in_flight;
}

static void join(struct incast* run, unsigned index) {
    for (int i = 0; i < DEPTH; ++i) post_write(run, &run->senders[index]);
}

static void on_written(struct doca_rdma_task_write* task, union doca_data sender_data,
                       union doca_data run_data) {
    struct incast* run = run_data.ptr;
    struct sender* sender = sender_data.ptr;
    CHECK(doca_task_get_status(doca_rdma_task_write_as_task(task)));
    CHECK(doca_buf_dec_refcount((struct doca_buf*)doca_rdma_task_write_get_src_buf(task), NULL));
    CHECK(doca_buf_dec_refcount(doca_rdma_task_write_get_dst_buf(task), NULL));
    doca_task_free(doca_rdma_task_write_as_task(task));
    --run->in_flight;

    const unsigned stage = ++run->completed / STAGE_MESSAGES;
    if (stage < STAGES) post_write(run, sender);
    if (stage == STAGES - 1) ++sender->measured;
    if (stage < SENDERS && run->completed % STAGE_MESSAGES == 0) join(run, stage);
}

static struct doca_rdma* start_rdma(struct doca_dev* dev, struct doca_pe* pe, struct incast* run) {
    struct doca_rdma* rdma = NULL;
    CHECK(doca_rdma_create(dev, &rdma));
    CHECK(doca_rdma_set_permissions(
        rdma, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_RDMA_WRITE));
    CHECK(doca_rdma_set_max_num_connections(rdma, SENDERS));
    CHECK(doca_rdma_task_write_set_conf(rdma, on_written, on_written, SENDERS * DEPTH));
    start_context(pe, doca_rdma_as_ctx(rdma), run);
    return rdma;
}

/// Returns the sender's end.
static struct doca_rdma_connection* connect_ends(struct doca_rdma* sender,
                                                 struct doca_rdma* receiver) {
    struct doca_rdma_connection* ends[2];
    const void* descriptors[2];
    size_t lengths[2];
    CHECK(doca_rdma_export(sender, &descriptors[0], &lengths[0], &ends[0]));
    CHECK(doca_rdma_export(receiver, &descriptors[1], &lengths[1], &ends[1]));
    CHECK(doca_rdma_connect(sender, descriptors[1], lengths[1], ends[0]));
    CHECK(doca_rdma_connect(receiver, descriptors[0], lengths[0], ends[1]));
    return ends[0];
}

static struct doca_pcc* start_congestion_control(struct doca_dev* dev) {
    struct doca_pcc* pcc = NULL;
    uint32_t units[] = {0, 1};
    CHECK(doca_pcc_create(dev, &pcc));
    CHECK(doca_pcc_set_app(pcc, incast_app));
    CHECK(doca_pcc_set_thread_affinity(pcc, 2, units));
    CHECK(doca_pcc_set_mailbox(pcc, 0, sizeof(uint32_t)));
    CHECK(doca_pcc_start(pcc));
    return pcc;
}

/// Returns whether every probe came back within 60 microseconds. Behind a full queue one takes 85.
static int judge_delay(struct doca_pcc* pcc) {
    void* answer = NULL;
    uint32_t size = 0;
    uint32_t status = 0;
    CHECK(doca_pcc_mailbox_send(pcc, 0, &size, &status));
    CHECK(doca_pcc_mailbox_get_response_buffer(pcc, &answer));
    const uint32_t nanoseconds = *(uint32_t*)answer;
    printf("longest round trip: %.1f microseconds\n", nanoseconds / 1000.0);
    return status == 0 && nanoseconds != 0 && nanoseconds < 60000;
}

/// Returns whether each sender's bytes arrived, and its share was between 20% and 30%.
static int judge_shares(const struct incast* run) {
    int fair = 1;
    for (int i = 0; i < SENDERS; ++i) {
        const struct sender* sender = &run->senders[i];
        const double share = 100.0 * sender->measured / STAGE_MESSAGES;
        const int intact = memcmp(sender->source, sender->destination, MESSAGE_BYTES) == 0;
        printf("sender %d: %.1f%% of the last stage%s\n", i + 1, share,
               intact ? "" : ", corrupted");
        fair = fair && intact && share > 20 && share < 30;
    }
    return fair;
}

int main(void) {
    static char sent[SENDERS][MESSAGE_BYTES];
    static char received[SENDERS][MESSAGE_BYTES];
    struct doca_dev* dev = open_first_device();
    struct doca_pcc* pcc = start_congestion_control(dev);

    struct doca_pe* pe = NULL;
    CHECK(doca_pe_create(&pe));
    struct incast run = {0};
    run.rdma = start_rdma(dev, pe, &run);
    struct doca_rdma* receiver = start_rdma(dev, pe, NULL);
    CHECK(doca_buf_inventory_create(2 * SENDERS * DEPTH, &run.inventory));
    CHECK(doca_buf_inventory_start(run.inventory));

    const void* descriptor = NULL;
    size_t length = 0;
    struct doca_mmap* exported =
        map_memory(dev, received, sizeof received,
                   DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_RDMA_WRITE);
    CHECK(doca_mmap_export_rdma(exported, dev, &descriptor, &length));
    CHECK(doca_mmap_create_from_export(NULL, descriptor, length, dev, &run.destinations));
    run.sources = map_memory(dev, sent, sizeof sent, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE);
    for (int i = 0; i < SENDERS; ++i) {
        memset(sent[i], 'a' + i, MESSAGE_BYTES);
        run.senders[i] = (struct sender){connect_ends(run.rdma, receiver), sent[i], received[i], 0};
    }

    join(&run, 0);
    while (run.in_flight != 0) doca_pe_progress(pe);
    const int fair = judge_shares(&run);
    const int prompt = judge_delay(pcc);

    stop_context(pe, doca_rdma_as_ctx(run.rdma));
    stop_context(pe, doca_rdma_as_ctx(receiver));
    CHECK(doca_rdma_destroy(run.rdma));
    CHECK(doca_rdma_destroy(receiver));
    CHECK(doca_buf_inventory_destroy(run.inventory));
    CHECK(doca_mmap_destroy(run.sources));
    CHECK(doca_mmap_destroy(run.destinations));
    CHECK(doca_mmap_destroy(exported));
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_pcc_destroy(pcc));
    CHECK(doca_dev_close(dev));
    return fair && prompt ? EXIT_SUCCESS : EXIT_FAILURE;
}
