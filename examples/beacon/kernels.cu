#include <cuda_runtime.h>

#include <doca_gpunetio_dev_eth_rxq.cuh>
#include <doca_gpunetio_dev_eth_txq.cuh>

#include "kernels.h"

namespace {

struct Mac {
    uint8_t bytes[6];
};

__device__ void exchange(uint8_t* first, uint8_t* second, int count) {
    for (int i = 0; i < count; ++i) {
        const uint8_t kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

/// Turns a request into its reply, in place. False if it is not one that we answer.
__device__ bool make_reply(uint8_t* frame, uint32_t length, const Mac& own) {
    if (length < 42) return false;
    const int type = frame[12] << 8 | frame[13];
    uint8_t* body = frame + 14;
    if (type == 0x0806 && body[7] == 1) {
        body[7] = 2;
        exchange(body + 8, body + 18, 10);
        memcpy(body + 8, own.bytes, 6);
    } else if (type == 0x0800 && body[0] == 0x45 && body[9] == 1 && body[20] == 8) {
        exchange(body + 12, body + 16, 4);
        body[20] = 0;
        const uint32_t sum =
            (body[22] << 8 | body[23]) + 0x0800;  // The checksum makes up for the type.
        body[22] = static_cast<uint8_t>((sum + (sum >> 16)) >> 8);
        body[23] = static_cast<uint8_t>(sum + (sum >> 16));
    } else {
        return false;
    }
    memcpy(frame, frame + 6, 6);
    memcpy(frame + 6, own.bytes, 6);
    return true;
}

__global__ void answer(doca_gpu_eth_rxq* requests, doca_gpu_eth_txq* replies, Mac own,
                       uint32_t* stop) {
    __shared__ uint32_t count;
    __shared__ uint64_t first;
    while (__any_sync(~0U, DOCA_GPUNETIO_VOLATILE(*stop)) == 0) {
        doca_gpu_dev_eth_rxq_receive_warp(requests, warpSize, 200000, &count, &first);
        doca_gpu_buf* buf = nullptr;
        uintptr_t address = 0;
        uint32_t length = 0;
        if (threadIdx.x < count) {
            doca_gpu_dev_eth_rxq_get_buf(requests, first + threadIdx.x, &buf);
            doca_gpu_dev_eth_rxq_get_buf_bytes(requests, first + threadIdx.x, &length);
            doca_gpu_dev_buf_get_addr(buf, &address);
        }
        const bool replying = make_reply(reinterpret_cast<uint8_t*>(address), length, own);
        if (replying) doca_gpu_dev_eth_txq_send_enqueue_strong(replies, buf, length, 0);
        if (__any_sync(~0U, replying) && threadIdx.x == 0) {
            doca_gpu_dev_eth_txq_commit_strong(replies);
            doca_gpu_dev_eth_txq_push(replies);
        }
    }
}

// A thread for each slot of a burst. The first is the wait.
__global__ void queue_bursts(doca_gpu_eth_txq* queue, doca_gpu_buf_arr* frames, uint64_t first,
                             uint64_t interval, uint32_t bursts) {
    for (uint32_t burst = 0; burst < bursts; ++burst) {
        const uint32_t position = burst * blockDim.x + threadIdx.x;
        const bool last = burst + 1 == bursts && threadIdx.x + 1 == blockDim.x;
        doca_gpu_buf* buf = nullptr;
        if (threadIdx.x == 0) {
            doca_gpu_dev_eth_txq_wait_time_enqueue_weak(queue, first + burst * interval, position,
                                                        0);
        } else {
            doca_gpu_dev_buf_get_buf(frames, threadIdx.x - 1, &buf);
            doca_gpu_dev_eth_txq_send_enqueue_weak(queue, buf, FRAME_BYTES, position,
                                                   last ? DOCA_GPU_SEND_FLAG_NOTIFY : 0);
        }
        __syncthreads();
        if (threadIdx.x == 0) doca_gpu_dev_eth_txq_commit_weak(queue, blockDim.x);
        __syncthreads();
    }
    if (threadIdx.x == 0) doca_gpu_dev_eth_txq_push(queue);
}

}  // namespace

void start_answering(doca_gpu_eth_rxq* requests, doca_gpu_eth_txq* replies, const uint8_t mac[6],
                     uint32_t* stop) {
    Mac own;
    memcpy(own.bytes, mac, 6);
    answer<<<1, 32>>>(requests, replies, own, stop);
}

void start_bursts(doca_gpu_eth_txq* queue, doca_gpu_buf_arr* frames, uint64_t first,
                  uint64_t interval, uint32_t bursts) {
    queue_bursts<<<1, 1 + BURST_FRAMES>>>(queue, frames, first, interval, bursts);
}
