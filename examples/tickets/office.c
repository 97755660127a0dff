// A DOCA RDMA program that serves a plain verbs program, visitor.c. It keeps a counter, tells the
// visitor its address and key, and does nothing while the visitor draws numbers from it.
//
//     softdpu pair --side host --verbs -- ticket_office ::: ticket_visitor 1000
#include <doca_buf_inventory.h>
#include <doca_rdma.h>
#include <doca_rdma_bridge.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"
#include "tickets.h"

static struct doca_rdma_connection* visitor;
static bool told;
static bool visitor_left;

static void on_request(struct doca_rdma_connection* connection, union doca_data context) {
    (void)context;
    CHECK(doca_rdma_connection_accept(connection, NULL, 0));
}

static void on_established(struct doca_rdma_connection* connection, union doca_data a,
                           union doca_data b) {
    (void)a, (void)b;
    visitor = connection;
}

static void on_ended(struct doca_rdma_connection* connection, union doca_data a,
                     union doca_data b) {
    (void)connection, (void)a, (void)b;
    visitor_left = true;
}

static void on_sent(struct doca_rdma_task_send* task, union doca_data a, union doca_data b) {
    (void)a, (void)b;
    CHECK(doca_task_get_status(doca_rdma_task_send_as_task(task)));
    doca_task_free(doca_rdma_task_send_as_task(task));
    told = true;
}

int main(void) {
    static struct {
        uint64_t next_ticket;
        struct Counter greeting;
    } memory;
    const uint32_t access = DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_RDMA_ATOMIC;
    struct doca_dev* dev = open_first_device();
    struct doca_mmap* mmap = map_memory(dev, &memory, sizeof memory, access);
    struct doca_buf_inventory* inventory = NULL;
    struct doca_buf* greeting = NULL;
    CHECK(doca_buf_inventory_create(1, &inventory));
    CHECK(doca_buf_inventory_start(inventory));
    CHECK(doca_buf_inventory_buf_get_by_data(inventory, mmap, &memory.greeting,
                                             sizeof memory.greeting, &greeting));
    // A buffer's key is that of its whole mmap, and is one that libibverbs understands.
    CHECK(doca_rdma_bridge_get_buf_mkey(greeting, dev, &memory.greeting.key));
    memory.greeting.address = (uintptr_t)&memory.next_ticket;

    struct doca_pe* pe = NULL;
    struct doca_rdma* rdma = NULL;
    CHECK(doca_pe_create(&pe));
    CHECK(doca_rdma_create(dev, &rdma));
    CHECK(doca_rdma_set_permissions(rdma, access));
    CHECK(doca_rdma_task_send_set_conf(rdma, on_sent, on_sent, 1));
    CHECK(doca_rdma_set_connection_state_callbacks(rdma, on_request, on_established, on_ended,
                                                   on_ended));
    start_context(pe, doca_rdma_as_ctx(rdma), NULL);
    CHECK(doca_rdma_start_listen_to_port(rdma, OFFICE_PORT));
    puts("listening");
    fflush(stdout);
    while (visitor == NULL) doca_pe_progress(pe);

    struct doca_rdma_task_send* send = NULL;
    CHECK(doca_rdma_task_send_allocate_init(rdma, visitor, greeting, (union doca_data){0}, &send));
    CHECK(doca_task_submit(doca_rdma_task_send_as_task(send)));
    while (!told || !visitor_left) doca_pe_progress(pe);
    printf("gave out %" PRIu64 " tickets\n", memory.next_ticket);

    stop_context(pe, doca_rdma_as_ctx(rdma));
    CHECK(doca_rdma_destroy(rdma));
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_buf_dec_refcount(greeting, NULL));
    CHECK(doca_buf_inventory_destroy(inventory));
    CHECK(doca_mmap_destroy(mmap));
    CHECK(doca_dev_close(dev));
    return memory.next_ticket != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
