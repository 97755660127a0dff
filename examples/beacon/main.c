// beacon answer                      a CUDA kernel answers ping, until SIGINT or SIGTERM
// beacon burst COUNT MICROSECONDS    a CUDA kernel queues bursts of frames, and the card times them
#include <cuda_runtime.h>
#include <doca_eth_txq_gpu_data_path.h>
#include <doca_flow.h>
#include <doca_pe.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "example.h"
#include "kernels.h"

enum { SLOTS = 256, SLOT_BYTES = 2048, MOST_BURSTS = 10000 };

struct card {
    struct doca_dev* dev;
    struct doca_gpu* gpu;
    struct doca_pe* pe;
    uint8_t mac[6];
    void* memory;
    struct doca_mmap* mmap;
    struct doca_eth_txq* sends;
    struct doca_gpu_eth_txq* sends_on_gpu;
    bool all_sent;
};

static void on_sent(struct doca_eth_txq_gpu_event_notify_send_packet* event, union doca_data card) {
    (void)event;
    ((struct card*)card.ptr)->all_sent = true;
}

static void open_card(struct card* card) {
    char address[32];
    CHECK(cudaDeviceGetPCIBusId(address, sizeof address, 0) == cudaSuccess ? DOCA_SUCCESS
                                                                           : DOCA_ERROR_NOT_FOUND);
    card->dev = open_first_device();
    CHECK(doca_devinfo_get_mac_addr(doca_dev_as_devinfo(card->dev), card->mac, sizeof card->mac));
    CHECK(doca_gpu_create(address, &card->gpu));
    CHECK(doca_gpu_mem_alloc(card->gpu, SLOTS * SLOT_BYTES, 65536, DOCA_GPU_MEM_TYPE_GPU,
                             &card->memory, NULL));
    card->mmap =
        map_memory(card->dev, card->memory, SLOTS * SLOT_BYTES, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE);
    CHECK(doca_pe_create(&card->pe));
    CHECK(doca_eth_txq_create(card->dev, MOST_BURSTS * (1 + BURST_FRAMES), &card->sends));
    CHECK(doca_eth_txq_set_wait_on_time_offload(card->sends));
    CHECK(doca_eth_txq_gpu_event_notify_send_packet_register(card->sends, on_sent,
                                                             (union doca_data){.ptr = card}));
    CHECK(doca_ctx_set_datapath_on_gpu(doca_eth_txq_as_doca_ctx(card->sends), card->gpu));
    start_context(card->pe, doca_eth_txq_as_doca_ctx(card->sends), NULL);
    CHECK(doca_eth_txq_get_gpu_handle(card->sends, &card->sends_on_gpu));
}

static void close_card(const struct card* card) {
    stop_context(card->pe, doca_eth_txq_as_doca_ctx(card->sends));
    CHECK(doca_eth_txq_destroy(card->sends));
    CHECK(doca_pe_destroy(card->pe));
    CHECK(doca_mmap_destroy(card->mmap));
    CHECK(doca_gpu_mem_free(card->gpu, card->memory));
    CHECK(doca_gpu_destroy(card->gpu));
    CHECK(doca_dev_close(card->dev));
}

static void await_kernels(void) {
    CHECK(cudaDeviceSynchronize() == cudaSuccess ? DOCA_SUCCESS : DOCA_ERROR_DRIVER);
}

static void steer_everything(struct doca_dev* dev, uint16_t queue) {
    struct doca_flow_cfg* config = NULL;
    struct doca_flow_port_cfg* port_config = NULL;
    struct doca_flow_pipe_cfg* pipe_config = NULL;
    struct doca_flow_port* port = NULL;
    struct doca_flow_pipe* pipe = NULL;
    const struct doca_flow_fwd to_queue = {.type = DOCA_FLOW_FWD_RSS,
                                           .rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED,
                                           .rss = {.queues_array = &queue, .nr_queues = 1}};
    const struct doca_flow_match anything = {0};
    CHECK(doca_flow_cfg_create(&config));
    CHECK(doca_flow_cfg_set_mode_args(config, "vnf,hws,isolated"));
    CHECK(doca_flow_init(config));
    CHECK(doca_flow_port_cfg_create(&port_config));
    CHECK(doca_flow_port_cfg_set_dev(port_config, dev));
    CHECK(doca_flow_port_start(port_config, &port));
    CHECK(doca_flow_pipe_cfg_create(&pipe_config, port));
    CHECK(doca_flow_pipe_cfg_set_is_root(pipe_config, true));
    CHECK(doca_flow_pipe_create(pipe_config, &to_queue, NULL, &pipe));
    CHECK(doca_flow_pipe_add_entry(0, pipe, &anything, NULL, NULL, NULL, 0, NULL, NULL));
    CHECK(doca_flow_entries_process(port, 0, 0, 1));
    CHECK(doca_flow_pipe_cfg_destroy(pipe_config));
    CHECK(doca_flow_port_cfg_destroy(port_config));
    CHECK(doca_flow_cfg_destroy(config));
}

static void answer(const struct card* card, const sigset_t* stopping) {
    struct doca_eth_rxq* requests = NULL;
    struct doca_gpu_eth_rxq* requests_on_gpu = NULL;
    uint16_t queue = 0;
    CHECK(doca_eth_rxq_create(card->dev, SLOTS, SLOT_BYTES, &requests));
    CHECK(doca_eth_rxq_set_type(requests, DOCA_ETH_RXQ_TYPE_CYCLIC));
    CHECK(doca_eth_rxq_set_pkt_buf(requests, card->mmap, 0, SLOTS * SLOT_BYTES));
    CHECK(doca_ctx_set_datapath_on_gpu(doca_eth_rxq_as_doca_ctx(requests), card->gpu));
    CHECK(doca_ctx_start(doca_eth_rxq_as_doca_ctx(requests)));
    CHECK(doca_eth_rxq_get_gpu_handle(requests, &requests_on_gpu));
    CHECK(doca_eth_rxq_get_flow_queue_id(requests, &queue));
    steer_everything(card->dev, queue);

    void* stop_on_gpu = NULL;
    void* stop = NULL;
    int received = 0;
    CHECK(doca_gpu_mem_alloc(card->gpu, sizeof(uint32_t), 0, DOCA_GPU_MEM_TYPE_CPU_GPU,
                             &stop_on_gpu, &stop));
    *(uint32_t*)stop = 0;
    start_answering(requests_on_gpu, card->sends_on_gpu, card->mac, stop_on_gpu);
    puts("answering");
    fflush(stdout);
    sigwait(stopping, &received);
    __atomic_store_n((uint32_t*)stop, 1, __ATOMIC_RELEASE);
    await_kernels();

    doca_flow_destroy();
    CHECK(doca_gpu_mem_free(card->gpu, stop_on_gpu));
    CHECK(doca_ctx_stop(doca_eth_rxq_as_doca_ctx(requests)));
    CHECK(doca_eth_rxq_destroy(requests));
}

static void burst(struct card* card, uint32_t count, uint64_t interval) {
    uint8_t frames[BURST_FRAMES][FRAME_BYTES] = {{0}};
    for (int i = 0; i < BURST_FRAMES; ++i) {
        memset(frames[i], 0xff, 6);
        memcpy(frames[i] + 6, card->mac, 6);
        memcpy(frames[i] + 12, (uint8_t[]){0x88, 0xb5, i}, 3);  // The EtherType for experiments.
    }
    cudaMemcpy(card->memory, frames, sizeof frames, cudaMemcpyHostToDevice);
    struct doca_buf_arr* array = NULL;
    struct doca_gpu_buf_arr* array_on_gpu = NULL;
    CHECK(doca_buf_arr_create(BURST_FRAMES, &array));
    CHECK(doca_buf_arr_set_params(array, card->mmap, FRAME_BYTES, 0));
    CHECK(doca_buf_arr_set_target_gpu(array, card->gpu));
    CHECK(doca_buf_arr_start(array));
    CHECK(doca_buf_arr_get_gpu_handle(array, &array_on_gpu));

    struct timespec now;
    uint64_t first = 0;
    clock_gettime(CLOCK_REALTIME, &now);
    CHECK(doca_eth_txq_calculate_timestamp(
        card->sends, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec + 500000000,
        &first));
    printf("the first burst is due at %llu\n", (unsigned long long)first);
    start_bursts(card->sends_on_gpu, array_on_gpu, first, interval, count);
    await_kernels();

    struct pollfd news = {.events = POLLIN};
    CHECK(doca_pe_get_notification_handle(card->pe, &news.fd));
    while (!card->all_sent) {
        CHECK(doca_pe_request_notification(card->pe));
        poll(&news, 1, -1);
        CHECK(doca_pe_clear_notification(card->pe, news.fd));
        doca_pe_progress(card->pe);
    }
    CHECK(doca_buf_arr_destroy(array));
}

int main(int argc, char** argv) {
    const bool answering = argc == 2 && strcmp(argv[1], "answer") == 0;
    const long count = argc == 4 && strcmp(argv[1], "burst") == 0 ? strtol(argv[2], NULL, 10) : 0;
    if (!answering && (count < 1 || count > MOST_BURSTS)) {
        fputs("usage: beacon answer | beacon burst COUNT MICROSECONDS\n", stderr);
        return 2;
    }
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    if (answering) sigprocmask(SIG_BLOCK, &stopping, NULL);

    struct card card = {0};
    open_card(&card);
    answering ? answer(&card, &stopping)
              : burst(&card, (uint32_t)count, 1000 * strtoull(argv[3], NULL, 10));
    close_card(&card);
    return 0;
}
