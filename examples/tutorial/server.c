// Runs on the DPU. It gets a descriptor of the host's text, and answers with its number of words.
#include <doca_comch.h>
#include <doca_dpa.h>
#include <stdbool.h>
#include <stdio.h>

#include "example.h"

extern struct doca_dpa_app* count_app;
extern doca_dpa_func_t count_words;

static struct doca_dev* dev;
static struct doca_dpa* dpa;
static struct doca_comch_server* server;
static bool client_left;

static void on_request(struct doca_comch_event_msg_recv* event, uint8_t* descriptor,
                       uint32_t length, struct doca_comch_connection* client) {
    (void)event;
    struct doca_mmap* mmap = NULL;
    doca_dpa_dev_mmap_t handle = 0;
    void* text = NULL;
    size_t room = 0;
    CHECK(doca_mmap_create_from_export(NULL, descriptor, length, dev, &mmap));
    CHECK(doca_mmap_get_memrange(mmap, &text, &room));
    CHECK(doca_mmap_dev_get_dpa_handle(mmap, dev, &handle));

    uint64_t words = 0;
    CHECK(doca_dpa_rpc(dpa, count_words, &words, (uint64_t)handle, (uint64_t)text));
    CHECK(doca_mmap_destroy(mmap));

    struct doca_comch_task_send* answer = NULL;
    CHECK(doca_comch_server_task_send_alloc_init(server, client, &words, sizeof words, &answer));
    CHECK(doca_task_submit(doca_comch_task_send_as_task(answer)));
}

static void on_sent(struct doca_comch_task_send* task, union doca_data a, union doca_data b) {
    (void)a, (void)b;
    CHECK(doca_task_get_status(doca_comch_task_send_as_task(task)));
    doca_task_free(doca_comch_task_send_as_task(task));
}

static void on_arrival(struct doca_comch_event_connection_status_changed* event,
                       struct doca_comch_connection* client, uint8_t succeeded) {
    (void)event, (void)client, (void)succeeded;
}

static void on_departure(struct doca_comch_event_connection_status_changed* event,
                         struct doca_comch_connection* client, uint8_t succeeded) {
    (void)event, (void)client, (void)succeeded;
    client_left = true;
}

int main(void) {
    dev = open_first_device();
    CHECK(doca_dpa_create(dev, &dpa));
    CHECK(doca_dpa_set_app(dpa, count_app));
    CHECK(doca_dpa_start(dpa));

    struct doca_dev_rep* host = open_first_representor(dev);
    struct doca_pe* pe = NULL;
    CHECK(doca_pe_create(&pe));
    CHECK(doca_comch_server_create(dev, host, "words", &server));
    CHECK(doca_comch_server_task_send_set_conf(server, on_sent, on_sent, 1));
    CHECK(doca_comch_server_event_msg_recv_register(server, on_request));
    CHECK(doca_comch_server_event_connection_status_changed_register(server, on_arrival,
                                                                     on_departure));
    start_context(pe, doca_comch_server_as_ctx(server), NULL);
    puts("listening");
    fflush(stdout);
    while (!client_left) doca_pe_progress(pe);

    stop_context(pe, doca_comch_server_as_ctx(server));
    CHECK(doca_comch_server_destroy(server));
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_dev_rep_close(host));
    CHECK(doca_dpa_destroy(dpa));
    CHECK(doca_dev_close(dev));
    return 0;
}
