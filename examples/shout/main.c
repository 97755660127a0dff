// Two programs, one on each side of the PCIe bus. The host exports a string and sends the
// descriptor over Comch. The DPU fetches the string by DMA, puts it back in capitals, and answers.
//
//     softdpu pair -- shout ::: shout "some text"
#include <ctype.h>
#include <doca_buf_inventory.h>
#include <doca_comch.h>
#include <doca_dma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"

static struct doca_dev* dev;
static struct doca_pe* pe;

// What the callbacks leave for the main loop.
static struct doca_comch_connection* peer;
static uint8_t message[4080];
static uint32_t message_length;
static bool peer_left;
static bool task_ended;

static void on_message(struct doca_comch_event_msg_recv* event, uint8_t* bytes, uint32_t length,
                       struct doca_comch_connection* connection) {
    (void)event;
    peer = connection;
    message_length = length < sizeof message ? length : sizeof message;
    memcpy(message, bytes, message_length);
}

static void on_connection_change(struct doca_comch_event_connection_status_changed* event,
                                 struct doca_comch_connection* connection, uint8_t succeeded) {
    (void)event, (void)succeeded;
    peer_left = connection == peer;
}

static void on_sent(struct doca_comch_task_send* task, union doca_data a, union doca_data b) {
    (void)task, (void)a, (void)b;
    task_ended = true;
}

static void on_copied(struct doca_dma_task_memcpy* task, union doca_data a, union doca_data b) {
    (void)task, (void)a, (void)b;
    task_ended = true;
}

static void run_task(struct doca_task* task) {
    task_ended = false;
    CHECK(doca_task_submit(task));
    while (!task_ended) doca_pe_progress(pe);
    CHECK(doca_task_get_status(task));
    doca_task_free(task);
}

static void copy(struct doca_dma* dma, struct doca_buf* from, struct doca_buf* to) {
    struct doca_dma_task_memcpy* task = NULL;
    CHECK(doca_buf_reset_data_len(to));  // Results are appended.
    CHECK(doca_dma_task_memcpy_alloc_init(dma, from, to, (union doca_data){0}, &task));
    run_task(doca_dma_task_memcpy_as_task(task));
}

static void capitalise(struct doca_mmap* remote) {
    void* address = NULL;
    size_t length = 0;
    CHECK(doca_mmap_get_memrange(remote, &address, &length));
    char* text = calloc(length, 1);
    if (text == NULL) abort();
    struct doca_mmap* local = map_memory(dev, text, length, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE);

    struct doca_buf_inventory* inventory = NULL;
    struct doca_buf* theirs = NULL;
    struct doca_buf* ours = NULL;
    CHECK(doca_buf_inventory_create(2, &inventory));
    CHECK(doca_buf_inventory_start(inventory));
    CHECK(doca_buf_inventory_buf_get_by_data(inventory, remote, address, length, &theirs));
    CHECK(doca_buf_inventory_buf_get_by_addr(inventory, local, text, length, &ours));
    struct doca_dma* dma = NULL;
    CHECK(doca_dma_create(dev, &dma));
    CHECK(doca_dma_task_memcpy_set_conf(dma, on_copied, on_copied, 1));
    start_context(pe, doca_dma_as_ctx(dma), NULL);

    copy(dma, theirs, ours);
    for (size_t i = 0; i < length; ++i) text[i] = (char)toupper((unsigned char)text[i]);
    copy(dma, ours, theirs);
    printf("capitalised %zu bytes of the host's memory\n", length);

    stop_context(pe, doca_dma_as_ctx(dma));
    CHECK(doca_dma_destroy(dma));
    CHECK(doca_buf_dec_refcount(theirs, NULL));
    CHECK(doca_buf_dec_refcount(ours, NULL));
    CHECK(doca_buf_inventory_destroy(inventory));
    CHECK(doca_mmap_destroy(local));
    free(text);
}

static void serve(void) {
    struct doca_dev_rep* host = open_first_representor(dev);
    struct doca_comch_server* server = NULL;
    CHECK(doca_comch_server_create(dev, host, "shout", &server));
    CHECK(doca_comch_server_task_send_set_conf(server, on_sent, on_sent, 1));
    CHECK(doca_comch_server_event_msg_recv_register(server, on_message));
    CHECK(doca_comch_server_event_connection_status_changed_register(server, on_connection_change,
                                                                     on_connection_change));
    start_context(pe, doca_comch_server_as_ctx(server), NULL);
    puts("listening");
    fflush(stdout);
    while (peer == NULL) doca_pe_progress(pe);

    struct doca_mmap* remote = NULL;
    CHECK(doca_mmap_create_from_export(NULL, message, message_length, dev, &remote));
    capitalise(remote);
    CHECK(doca_mmap_destroy(remote));

    struct doca_comch_task_send* answer = NULL;
    CHECK(doca_comch_server_task_send_alloc_init(server, peer, "done", 4, &answer));
    run_task(doca_comch_task_send_as_task(answer));
    while (!peer_left) doca_pe_progress(pe);
    stop_context(pe, doca_comch_server_as_ctx(server));
    CHECK(doca_comch_server_destroy(server));
    CHECK(doca_dev_rep_close(host));
}

static void ask(char* text) {
    struct doca_mmap* mmap =
        map_memory(dev, text, strlen(text) + 1,
                   DOCA_ACCESS_FLAG_LOCAL_READ_WRITE | DOCA_ACCESS_FLAG_PCI_READ_WRITE);
    const void* descriptor = NULL;
    size_t length = 0;
    CHECK(doca_mmap_export_pci(mmap, dev, &descriptor, &length));

    struct doca_comch_client* client = NULL;
    CHECK(doca_comch_client_create(dev, "shout", &client));
    CHECK(doca_comch_client_task_send_set_conf(client, on_sent, on_sent, 1));
    CHECK(doca_comch_client_event_msg_recv_register(client, on_message));
    start_context(pe, doca_comch_client_as_ctx(client), NULL);

    struct doca_comch_connection* server = NULL;
    struct doca_comch_task_send* request = NULL;
    CHECK(doca_comch_client_get_connection(client, &server));
    CHECK(doca_comch_client_task_send_alloc_init(client, server, descriptor, length, &request));
    run_task(doca_comch_task_send_as_task(request));
    for (enum doca_ctx_states state = DOCA_CTX_STATE_RUNNING; peer == NULL; doca_pe_progress(pe)) {
        CHECK(doca_ctx_get_state(doca_comch_client_as_ctx(client), &state));
        if (state == DOCA_CTX_STATE_IDLE) CHECK(DOCA_ERROR_CONNECTION_RESET);
    }

    stop_context(pe, doca_comch_client_as_ctx(client));
    CHECK(doca_comch_client_destroy(client));
    CHECK(doca_mmap_destroy(mmap));
    puts(text);
    for (; *text != '\0'; ++text)
        CHECK(islower((unsigned char)*text) ? DOCA_ERROR_UNEXPECTED : DOCA_SUCCESS);
}

int main(int argc, char** argv) {
    dev = open_first_device();
    const bool on_dpu =
        doca_comch_cap_server_is_supported(doca_dev_as_devinfo(dev)) == DOCA_SUCCESS;
    if (argc != (on_dpu ? 1 : 2)) {
        fputs("usage: `shout` on the DPU, and `shout TEXT` on the host\n", stderr);
        return 2;
    }
    CHECK(doca_pe_create(&pe));
    on_dpu ? serve() : ask(argv[1]);
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_dev_close(dev));
    return EXIT_SUCCESS;
}
