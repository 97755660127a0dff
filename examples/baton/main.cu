// Two GPUs pass a baton back and forth with no help from their hosts. The baton is an array: each
// thread of a warp adds to its own element and puts it into the other GPU's memory, and one signal
// after them all says that it has arrived.
//   baton [LAPS]
#include <stdio.h>
#include <stdlib.h>

#include <doca_gpunetio_dev_verbs_onesided.cuh>

#include "link.h"

constexpr unsigned runners = DOCA_GPUNETIO_VERBS_WARP_SIZE;

struct Track {
    uint64_t arrived[runners];
    uint64_t leaving[runners];
    uint64_t arrivals;  ///< The other GPU's signal counts them.
    uint64_t old_signal;
};

__device__ doca_gpu_dev_verbs_addr at(doca_gpu_dev_verbs_addr memory, size_t offset) {
    return {memory.addr + offset, memory.key};
}

__device__ void await_arrival(Track* track, uint64_t count) {
    while (doca_gpu_dev_verbs_load_relaxed_sys_global(&track->arrivals) < count) continue;
    doca_gpu_dev_verbs_fence_acquire<DOCA_GPUNETIO_VERBS_SYNC_SCOPE_SYS>();
}

__global__ void run(route route, Track* track, unsigned laps) {
    const unsigned runner = threadIdx.x;
    const size_t element = runner * sizeof(uint64_t);
    for (unsigned lap = 0; lap < laps; ++lap) {
        await_arrival(track, route.starts ? lap : lap + 1);
        track->leaving[runner] = track->arrived[runner] + runner + 1;
        doca_gpu_dev_verbs_ticket_t ticket;
        doca_gpu_dev_verbs_put_signal<
            DOCA_GPUNETIO_VERBS_SIGNAL_OP_ADD, DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_CTA,
            DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO, DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP>(
            route.qp, at(route.far, offsetof(Track, arrived) + element),
            at(route.own, offsetof(Track, leaving) + element), sizeof(uint64_t),
            at(route.far, offsetof(Track, arrivals)), at(route.own, offsetof(Track, old_signal)), 1,
            &ticket);
        // The card may read `leaving` until the completion.
        if (doca_gpu_dev_verbs_poll_cq_at(doca_gpu_dev_verbs_qp_get_cq_sq(route.qp), ticket) != 0)
            __trap();
    }
    await_arrival(track, laps);
}

int main(int argc, char** argv) {
    const unsigned long laps = argc > 1 ? strtoul(argv[1], nullptr, 10) : 100;
    if (laps < 1 || laps > 1000000) {
        fputs("usage: baton [LAPS], from 1 to 1000000\n", stderr);
        return 2;
    }
    struct link link = open_link(sizeof(Track));
    run<<<1, runners>>>(link.route, static_cast<Track*>(link.memory), static_cast<unsigned>(laps));
    Track track = {};
    bool good =
        cudaMemcpy(&track, link.memory, sizeof track, cudaMemcpyDeviceToHost) == cudaSuccess;

    const uint64_t passes = link.route.starts ? 2 * laps : 2 * laps - 1;
    for (unsigned runner = 0; runner < runners; ++runner)
        good = good && track.arrived[runner] == passes * (runner + 1);
    good = close_link(&link) && good;
    if (link.route.starts)
        printf("the baton %s after %lu laps\n", good ? "is whole" : "was dropped", laps);
    return good ? 0 : 1;
}
