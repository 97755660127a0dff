// The CPU's side of the DPA thread: two message queues, the doorbells and the MSI-X vectors.
#include <doca_comch_consumer.h>
#include <doca_comch_msgq.h>
#include <doca_comch_producer.h>
#include <doca_dpa.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"
#include "nvme.h"

extern struct doca_dpa_app* nvme_app;
extern doca_dpa_func_t run_relay, open_relay, set_bound;

struct channel {
    struct doca_comch_msgq* queue;
    struct doca_comch_producer* producer;
    struct doca_comch_consumer* consumer;
    uint32_t consumer_id;
};

struct dpa_link {
    struct doca_dpa* dpa;
    struct doca_dpa_thread* thread;
    doca_dpa_dev_uintptr_t relay_address;
    struct relay relay;
    struct doca_devemu_pci_db_completion* rings;
    struct doca_comch_consumer_completion* arrivals;
    struct doca_dpa_completion* sent;
    struct channel up, down;
    struct doca_pe* sending;  // Apart, so that a handler can wait for room.

    bool closing;
    uint16_t generation;
    struct doca_devemu_pci_db* doorbells[DOORBELLS];
    struct doca_devemu_pci_msix* vectors[QUEUES];
    struct interrupt interrupts[QUEUES];
};

static void on_ring(struct doca_comch_consumer_task_post_recv* task, union doca_data unused,
                    union doca_data data) {
    (void)unused;
    struct drive* drive = data.ptr;
    if (drive->link->closing) {
        doca_task_free(doca_comch_consumer_task_post_recv_as_task(task));
        return;
    }
    struct ring ring;
    memcpy(&ring, doca_comch_consumer_task_post_recv_get_imm_data(task), sizeof ring);
    CHECK(doca_task_submit(doca_comch_consumer_task_post_recv_as_task(task)));
    if (ring.generation == drive->link->generation) on_doorbell(drive, ring.doorbell, ring.value);
}

static void free_receive(struct doca_comch_consumer_task_post_recv* task, union doca_data unused,
                         union doca_data data) {
    (void)unused, (void)data;
    doca_task_free(doca_comch_consumer_task_post_recv_as_task(task));
}

static void free_send(struct doca_comch_producer_task_send* task, union doca_data unused,
                      union doca_data data) {
    (void)unused, (void)data;
    doca_task_free(doca_comch_producer_task_send_as_task(task));
}

static void open_channel(struct drive* drive, struct channel* channel,
                         doca_error_t (*set_dpa_end)(struct doca_comch_msgq*, struct doca_dpa*)) {
    CHECK(doca_comch_msgq_create(drive->dev, &channel->queue));
    CHECK(set_dpa_end(channel->queue, drive->link->dpa));
    CHECK(doca_comch_msgq_start(channel->queue));
    CHECK(doca_comch_msgq_consumer_create(channel->queue, &channel->consumer));
    CHECK(doca_comch_consumer_set_imm_data_len(channel->consumer, 8));
    CHECK(doca_comch_msgq_producer_create(channel->queue, &channel->producer));
}

static void open_up(struct drive* drive, struct dpa_link* link) {
    struct channel* up = &link->up;
    open_channel(drive, up, doca_comch_msgq_set_dpa_producer);
    CHECK(doca_comch_consumer_task_post_recv_set_conf(up->consumer, on_ring, free_receive,
                                                      LINK_DEPTH));
    start_context(drive->pe, doca_comch_consumer_as_ctx(up->consumer), drive);
    CHECK(doca_comch_consumer_get_id(up->consumer, &link->relay.cpu_consumer));
    for (int i = 0; i < LINK_DEPTH; ++i) {
        struct doca_comch_consumer_task_post_recv* task = NULL;
        CHECK(doca_comch_consumer_task_post_recv_alloc_init(up->consumer, NULL, &task));
        CHECK(doca_task_submit(doca_comch_consumer_task_post_recv_as_task(task)));
    }
    CHECK(doca_dpa_completion_create(link->dpa, LINK_DEPTH, &link->sent));
    CHECK(doca_dpa_completion_start(link->sent));
    CHECK(doca_dpa_completion_get_dpa_handle(link->sent, &link->relay.sent));
    CHECK(doca_ctx_set_datapath_on_dpa(doca_comch_producer_as_ctx(up->producer), link->dpa));
    CHECK(doca_comch_producer_set_dev_max_num_send(up->producer, LINK_DEPTH));
    CHECK(doca_comch_producer_dpa_completion_attach(up->producer, link->sent));
    CHECK(doca_ctx_start(doca_comch_producer_as_ctx(up->producer)));
    CHECK(doca_comch_producer_get_dpa_handle(up->producer, &link->relay.to_cpu));
}

static void open_down(struct drive* drive, struct dpa_link* link) {
    struct channel* down = &link->down;
    open_channel(drive, down, doca_comch_msgq_set_dpa_consumer);
    CHECK(doca_comch_consumer_completion_create(&link->arrivals));
    CHECK(doca_comch_consumer_completion_set_dpa_thread(link->arrivals, link->thread));
    CHECK(doca_comch_consumer_completion_set_max_num_recv(link->arrivals, LINK_DEPTH));
    CHECK(doca_comch_consumer_completion_set_imm_data_len(link->arrivals, 8));
    CHECK(doca_comch_consumer_completion_start(link->arrivals));
    CHECK(doca_comch_consumer_completion_get_dpa_handle(link->arrivals, &link->relay.arrivals));
    CHECK(doca_ctx_set_datapath_on_dpa(doca_comch_consumer_as_ctx(down->consumer), link->dpa));
    CHECK(doca_comch_consumer_set_dev_max_num_recv(down->consumer, LINK_DEPTH));
    CHECK(doca_comch_consumer_set_completion(down->consumer, link->arrivals, 0));
    CHECK(doca_ctx_start(doca_comch_consumer_as_ctx(down->consumer)));
    CHECK(doca_comch_consumer_get_dpa_handle(down->consumer, &link->relay.from_cpu));
    CHECK(doca_comch_consumer_get_id(down->consumer, &down->consumer_id));
    CHECK(doca_pe_create(&link->sending));
    CHECK(doca_comch_producer_task_send_set_conf(down->producer, free_send, free_send, LINK_DEPTH));
    start_context(link->sending, doca_comch_producer_as_ctx(down->producer), drive);
}

void open_dpa_link(struct drive* drive) {
    struct dpa_link* link = drive->link = allocate(sizeof *link);
    CHECK(doca_dpa_create(drive->dev, &link->dpa));
    CHECK(doca_dpa_set_app(link->dpa, nvme_app));
    CHECK(doca_dpa_start(link->dpa));
    CHECK(doca_ctx_set_datapath_on_dpa(doca_devemu_pci_dev_as_ctx(drive->function), link->dpa));
    CHECK(doca_dpa_mem_alloc(link->dpa, sizeof link->relay, &link->relay_address));
    CHECK(doca_dpa_thread_create(link->dpa, &link->thread));
    CHECK(doca_dpa_thread_set_func_arg(link->thread, run_relay, link->relay_address));
    CHECK(doca_dpa_thread_start(link->thread));
    CHECK(doca_devemu_pci_db_completion_create(link->thread, &link->rings));
    CHECK(doca_devemu_pci_db_completion_set_max_num_dbs(link->rings, DOORBELLS));
    CHECK(doca_devemu_pci_db_completion_start(link->rings));
    CHECK(doca_devemu_pci_db_completion_get_dpa_handle(link->rings, &link->relay.rings));
    open_up(drive, link);
    open_down(drive, link);

    uint64_t result = 0;
    CHECK(doca_dpa_h2d_memcpy(link->dpa, link->relay_address, &link->relay, sizeof link->relay));
    CHECK(doca_dpa_rpc(link->dpa, open_relay, &result, link->relay.from_cpu));
    CHECK(doca_dpa_thread_run(link->thread));
}

static void close_channel(const struct channel* channel, struct doca_pe* pe) {
    stop_context(pe, doca_comch_producer_as_ctx(channel->producer));
    stop_context(pe, doca_comch_consumer_as_ctx(channel->consumer));
    CHECK(doca_comch_producer_destroy(channel->producer));
    CHECK(doca_comch_consumer_destroy(channel->consumer));
    CHECK(doca_comch_msgq_stop(channel->queue));
    CHECK(doca_comch_msgq_destroy(channel->queue));
}

void close_dpa_link(struct drive* drive) {
    struct dpa_link* link = drive->link;
    link->closing = true;
    CHECK(doca_dpa_thread_stop(link->thread));
    close_channel(&link->up, drive->pe);
    close_channel(&link->down, link->sending);
    CHECK(doca_pe_destroy(link->sending));
    CHECK(doca_dpa_completion_destroy(link->sent));
    CHECK(doca_comch_consumer_completion_stop(link->arrivals));
    CHECK(doca_comch_consumer_completion_destroy(link->arrivals));
    CHECK(doca_devemu_pci_db_completion_stop(link->rings));
    CHECK(doca_devemu_pci_db_completion_destroy(link->rings));
    CHECK(doca_dpa_thread_destroy(link->thread));
    CHECK(doca_dpa_mem_free(link->dpa, link->relay_address));
    CHECK(doca_dpa_destroy(link->dpa));
    free(link);
}

static void bind_doorbell(const struct dpa_link* link, unsigned doorbell, uint64_t bound) {
    doca_dpa_dev_devemu_pci_db_t handle = 0;
    uint64_t failed = 0;
    CHECK(doca_devemu_pci_db_get_dpa_handle(link->doorbells[doorbell], &handle));
    CHECK(doca_dpa_rpc(link->dpa, set_bound, &failed, link->relay.rings, handle, bound));
    CHECK(failed ? DOCA_ERROR_DRIVER : DOCA_SUCCESS);
}

void create_doorbells(struct drive* drive) {
    struct dpa_link* link = drive->link;
    for (unsigned i = 0; i < DOORBELLS; ++i) {
        CHECK(doca_devemu_pci_db_create_on_dpa(drive->function, link->rings, 0, DOORBELL_REGION, i,
                                               (uint64_t)link->generation << 16 | i,
                                               &link->doorbells[i]));
        bind_doorbell(link, i, true);
        CHECK(doca_devemu_pci_db_start(link->doorbells[i]));
    }
    for (unsigned i = 0; i < QUEUES; ++i) {
        CHECK(doca_devemu_pci_msix_create_on_dpa(drive->function, 0, MSIX_TABLE, (uint16_t)i, 0,
                                                 &link->vectors[i]));
        CHECK(doca_devemu_pci_msix_get_dpa_handle(link->vectors[i], &link->interrupts[i].msix));
    }
}

static void send_down(struct dpa_link* link, struct interrupt* interrupt) {
    struct doca_comch_producer_task_send* task = NULL;
    doca_error_t result;
    while ((result = doca_comch_producer_task_send_alloc_init(
                link->down.producer, NULL, (uint8_t*)interrupt, sizeof(struct interrupt),
                link->down.consumer_id, &task)) == DOCA_ERROR_NO_MEMORY) {
        doca_pe_progress(link->sending);
    }
    CHECK(result);
    // AGAIN means that the DPA has a backlog, which it clears even while it waits for us.
    while ((result = doca_task_submit(doca_comch_producer_task_send_as_task(task))) ==
           DOCA_ERROR_AGAIN)
        doca_pe_progress(link->sending);
    CHECK(result);
}

void raise_interrupt(struct drive* drive, unsigned vector) {
    send_down(drive->link, &drive->link->interrupts[vector]);
}

static void await_barrier(struct dpa_link* link) {
    static struct interrupt barrier;
    send_down(link, &barrier);
    ++link->relay.barriers;
    for (uint32_t passed = 0;; doca_pe_progress(link->sending)) {
        CHECK(doca_dpa_d2h_memcpy(link->dpa, &passed,
                                  link->relay_address + offsetof(struct relay, barriers),
                                  sizeof passed));
        if (passed == link->relay.barriers) return;
    }
}

// A reset may come while the DPA thread still has rings and interrupts to deal with.
void destroy_doorbells(struct drive* drive) {
    struct dpa_link* link = drive->link;
    ++link->generation;
    for (unsigned i = 0; i < DOORBELLS; ++i) CHECK(doca_devemu_pci_db_stop(link->doorbells[i]));
    await_barrier(link);
    for (unsigned i = 0; i < DOORBELLS; ++i) {
        bind_doorbell(link, i, false);
        CHECK(doca_devemu_pci_db_destroy(link->doorbells[i]));
    }
    for (unsigned i = 0; i < QUEUES; ++i) CHECK(doca_devemu_pci_msix_destroy(link->vectors[i]));
}
