// Runs on the host. It lets the DPU read a text, and prints how many words the DPU has found.
#include <doca_comch.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"

enum { ROOM = 1 << 20 };

static bool answered;

static void on_answer(struct doca_comch_event_msg_recv* event, uint8_t* bytes, uint32_t length,
                      struct doca_comch_connection* server) {
    (void)event, (void)server;
    uint64_t words = 0;
    CHECK(length == sizeof words ? DOCA_SUCCESS : DOCA_ERROR_UNEXPECTED);
    memcpy(&words, bytes, sizeof words);
    printf("%" PRIu64 " words\n", words);
    answered = true;
}

static void on_sent(struct doca_comch_task_send* task, union doca_data a, union doca_data b) {
    (void)a, (void)b;
    CHECK(doca_task_get_status(doca_comch_task_send_as_task(task)));
    doca_task_free(doca_comch_task_send_as_task(task));
}

int main(int argc, char** argv) {
    if (argc != 2 || strlen(argv[1]) >= ROOM) {
        fputs("usage: client TEXT\n", stderr);
        return 2;
    }
    char* text = aligned_alloc(64, ROOM);
    CHECK(text != NULL ? DOCA_SUCCESS : DOCA_ERROR_NO_MEMORY);
    snprintf(text, ROOM, "%s", argv[1]);

    struct doca_dev* dev = open_first_device();
    struct doca_mmap* mmap = map_memory(dev, text, ROOM, DOCA_ACCESS_FLAG_PCI_READ_ONLY);
    const void* descriptor = NULL;
    size_t length = 0;
    CHECK(doca_mmap_export_pci(mmap, dev, &descriptor, &length));

    struct doca_pe* pe = NULL;
    struct doca_comch_client* client = NULL;
    CHECK(doca_pe_create(&pe));
    CHECK(doca_comch_client_create(dev, "words", &client));
    CHECK(doca_comch_client_task_send_set_conf(client, on_sent, on_sent, 1));
    CHECK(doca_comch_client_event_msg_recv_register(client, on_answer));
    start_context(pe, doca_comch_client_as_ctx(client), NULL);

    struct doca_comch_connection* server = NULL;
    struct doca_comch_task_send* request = NULL;
    CHECK(doca_comch_client_get_connection(client, &server));
    CHECK(doca_comch_client_task_send_alloc_init(client, server, descriptor, length, &request));
    CHECK(doca_task_submit(doca_comch_task_send_as_task(request)));
    while (!answered) doca_pe_progress(pe);

    stop_context(pe, doca_comch_client_as_ctx(client));
    CHECK(doca_comch_client_destroy(client));
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_mmap_destroy(mmap));
    CHECK(doca_dev_close(dev));
    free(text);
    return 0;
}
