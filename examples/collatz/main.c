// Two DPA threads, an initiator and a target, pass a number back and forth over RDMA. Each takes
// one step of the Collatz sequence, until the number is 1. The host only starts them and waits.
#include <doca_dpa.h>
#include <doca_rdma.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"
#include "player.h"

extern struct doca_dpa_app* collatz_app;
extern doca_dpa_func_t join, play;

struct seat {
    doca_dpa_dev_uintptr_t player;
    struct doca_mmap* mmap;
    struct doca_dpa_thread* thread;
    struct doca_dpa_completion* completion;
    struct doca_rdma* rdma;
    struct doca_rdma_connection* connection;
    const void* descriptor;
    size_t descriptor_length;
};

static struct seat open_seat(struct doca_dev* dev, struct doca_dpa* dpa,
                             struct doca_sync_event* finished) {
    struct seat seat = {0};
    struct player player = {0};
    CHECK(doca_sync_event_get_dpa_handle(finished, dpa, &player.finished));

    CHECK(doca_dpa_mem_alloc(dpa, sizeof player, &seat.player));
    CHECK(doca_mmap_create(&seat.mmap));
    CHECK(doca_mmap_set_dpa_memrange(seat.mmap, dpa, seat.player, sizeof player));
    CHECK(doca_mmap_start(seat.mmap));
    CHECK(doca_mmap_dev_get_dpa_handle(seat.mmap, dev, &player.mmap));

    CHECK(doca_dpa_thread_create(dpa, &seat.thread));
    CHECK(doca_dpa_thread_set_func_arg(seat.thread, play, seat.player));
    CHECK(doca_dpa_thread_start(seat.thread));
    CHECK(doca_dpa_completion_create(dpa, 2, &seat.completion));
    CHECK(doca_dpa_completion_set_thread(seat.completion, seat.thread));
    CHECK(doca_dpa_completion_start(seat.completion));
    CHECK(doca_dpa_completion_get_dpa_handle(seat.completion, &player.completion));

    CHECK(doca_rdma_create(dev, &seat.rdma));
    CHECK(doca_ctx_set_datapath_on_dpa(doca_rdma_as_ctx(seat.rdma), dpa));
    CHECK(doca_rdma_dpa_completion_attach(seat.rdma, seat.completion));
    CHECK(doca_ctx_start(doca_rdma_as_ctx(seat.rdma)));
    CHECK(doca_rdma_get_dpa_handle(seat.rdma, &player.rdma));
    CHECK(doca_rdma_export(seat.rdma, &seat.descriptor, &seat.descriptor_length, &seat.connection));

    CHECK(doca_dpa_h2d_memcpy(dpa, seat.player, &player, sizeof player));
    CHECK(doca_dpa_thread_run(seat.thread));
    return seat;
}

/// Returns the player's final state.
static struct player close_seat(struct doca_dpa* dpa, const struct seat* seat) {
    struct player player;
    CHECK(doca_ctx_stop(doca_rdma_as_ctx(seat->rdma)));
    CHECK(doca_rdma_destroy(seat->rdma));
    CHECK(doca_dpa_completion_destroy(seat->completion));
    CHECK(doca_dpa_thread_destroy(seat->thread));
    CHECK(doca_mmap_destroy(seat->mmap));
    CHECK(doca_dpa_d2h_memcpy(dpa, &player, seat->player, sizeof player));
    CHECK(doca_dpa_mem_free(dpa, seat->player));
    return player;
}

static uint64_t moves_on_the_host(uint64_t number) {
    uint64_t moves = 0;
    for (; number != 1; ++moves) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    return moves;
}

int main(int argc, char** argv) {
    char* rest = "";
    const uint64_t first = argc > 1 ? strtoull(argv[1], &rest, 10) : 27;
    if (argc > 2 || *rest != '\0' || first == 0 || first > UINT32_MAX) {
        fprintf(stderr, "usage: collatz [NUMBER from 1 to %u]\n", UINT32_MAX);
        return 2;
    }

    struct doca_dev* dev = open_first_device();
    struct doca_dpa* dpa = NULL;
    CHECK(doca_dpa_create(dev, &dpa));
    CHECK(doca_dpa_set_app(dpa, collatz_app));
    CHECK(doca_dpa_start(dpa));

    struct doca_sync_event* finished = NULL;
    CHECK(doca_sync_event_create(&finished));
    CHECK(doca_sync_event_add_publisher_location_dpa(finished, dpa));
    CHECK(doca_sync_event_add_subscriber_location_cpu(finished, dev));
    CHECK(doca_sync_event_start(finished));

    const struct seat initiator = open_seat(dev, dpa, finished);
    const struct seat target = open_seat(dev, dpa, finished);
    CHECK(doca_rdma_connect(initiator.rdma, target.descriptor, target.descriptor_length,
                            initiator.connection));
    CHECK(doca_rdma_connect(target.rdma, initiator.descriptor, initiator.descriptor_length,
                            target.connection));

    uint64_t unused = 0;
    CHECK(doca_dpa_rpc(dpa, join, &unused, target.player, (uint64_t)0));
    CHECK(doca_dpa_rpc(dpa, join, &unused, initiator.player, first));
    CHECK(doca_sync_event_wait_gt(finished, 0, UINT64_MAX));

    const struct player a = close_seat(dpa, &initiator);
    const struct player b = close_seat(dpa, &target);
    CHECK(doca_sync_event_destroy(finished));
    CHECK(doca_dpa_destroy(dpa));
    CHECK(doca_dev_close(dev));

    const int agrees = a.moves + b.moves == moves_on_the_host(first);
    printf("initiator: %" PRIu64 " moves, highest number %" PRIu64 "\n", a.moves, a.peak);
    printf("target:    %" PRIu64 " moves, highest number %" PRIu64 "\n", b.moves, b.peak);
    printf("%" PRIu64 " reached 1 on the DPA in %" PRIu64 " moves; the host %s\n", first,
           a.moves + b.moves, agrees ? "agrees" : "disagrees");
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
