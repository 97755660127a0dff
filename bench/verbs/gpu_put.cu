// As ib_write_lat, between two kernels: each spins on its own memory. It prints half a round trip.
#include <stdio.h>

#include <doca_gpunetio_dev_verbs_onesided.cuh>

#include "../../examples/baton/link.h"

constexpr uint64_t warm_up = 20000;
constexpr uint64_t rounds = 200000;

struct Words {
    uint64_t arrived, leaving, nanoseconds;
};

__global__ void bounce(route route, Words* words) {
    const doca_gpu_dev_verbs_addr source{route.own.addr + offsetof(Words, leaving), route.own.key};
    uint64_t start = 0;
    for (uint64_t round = 1; round <= warm_up + rounds; ++round) {
        if (round == warm_up + 1) start = doca_gpu_dev_verbs_query_globaltimer();
        while (!route.starts && DOCA_GPUNETIO_VOLATILE(words->arrived) != round) continue;
        words->leaving = round;
        doca_gpu_dev_verbs_put<DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_EXCLUSIVE>(
            route.qp, route.far, source, sizeof round);
        doca_gpu_dev_verbs_wait(route.qp);
        while (route.starts && DOCA_GPUNETIO_VOLATILE(words->arrived) != round) continue;
    }
    words->nanoseconds = doca_gpu_dev_verbs_query_globaltimer() - start;
}

int main() {
    struct link link = open_link(sizeof(Words));
    bounce<<<1, 1>>>(link.route, static_cast<Words*>(link.memory));
    Words words = {};
    const bool copied =
        cudaMemcpy(&words, link.memory, sizeof words, cudaMemcpyDeviceToHost) == cudaSuccess;
    if (!close_link(&link) || !copied) return 1;
    if (link.route.starts)
        printf("%f us\n", static_cast<double>(words.nanoseconds) / rounds / 2000);
}
