#ifndef BEACON_KERNELS_H
#define BEACON_KERNELS_H

#include <doca_eth_rxq.h>
#include <doca_eth_txq.h>
#include <doca_gpunetio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FRAME_BYTES = 64, BURST_FRAMES = 4 };

/// Answers ARP and ICMP echo requests for any address, until `*stop` is set.
void start_answering(struct doca_gpu_eth_rxq* requests, struct doca_gpu_eth_txq* replies,
                     const uint8_t mac[6], uint32_t* stop);

/// Queues bursts of the first BURST_FRAMES of `frames`, and ends without waiting for them.
void start_bursts(struct doca_gpu_eth_txq* queue, struct doca_gpu_buf_arr* frames, uint64_t first,
                  uint64_t interval, uint32_t bursts);

#ifdef __cplusplus
}
#endif

#endif
