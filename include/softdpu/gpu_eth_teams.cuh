// The threads that make one of release 3.2's Ethernet calls together.
#ifndef SOFTDPU_GPU_ETH_TEAMS_CUH
#define SOFTDPU_GPU_ETH_TEAMS_CUH

#include <doca_gpunetio_eth_def.h>

#include <softdpu/gpu_device.cuh>

namespace softdpu {
namespace gpu {

__device__ inline uint32_t rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/// A thread's share of some consecutive positions.
struct Seat {
    uint32_t position;
    bool first;
};

/// Takes `extra` positions, and after them one for each thread of the scope, in their order.
template <doca_gpu_dev_eth_exec_scope scope>
__device__ Seat take_seat(softdpu_gpu_queue* queue, uint32_t extra) {
    const uint32_t rank = rank_in_block();
    const uint32_t threads = blockDim.x * blockDim.y * blockDim.z;
    if (scope == DOCA_GPUNETIO_ETH_EXEC_SCOPE_WARP) {
        const uint32_t lanes = __ballot_sync(DOCA_GPUNETIO_ETH_WARP_FULL_MASK, 1);
        const uint32_t before = __popc(lanes & ((1U << rank % warpSize) - 1));
        const uint32_t start = before == 0 ? atomicAdd(&queue->reserved, extra + __popc(lanes)) : 0;
        return {__shfl_sync(lanes, start, __ffs(lanes) - 1) + extra + before, before == 0};
    }
    // Once some threads have returned, the others go singly, so as to leave no gap in the queue.
    if (scope == DOCA_GPUNETIO_ETH_EXEC_SCOPE_BLOCK &&
        static_cast<uint32_t>(__syncthreads_count(1)) == threads) {
        __shared__ uint32_t start;
        if (rank == 0) start = atomicAdd(&queue->reserved, extra + threads);
        __syncthreads();
        return {start + extra + rank, rank == 0};
    }
    return {atomicAdd(&queue->reserved, extra + 1) + extra, true};
}

template <doca_gpu_dev_eth_exec_scope scope>
__device__ void meet() {
    if (scope == DOCA_GPUNETIO_ETH_EXEC_SCOPE_WARP) __syncwarp();
    if (scope == DOCA_GPUNETIO_ETH_EXEC_SCOPE_BLOCK) __syncthreads();
}

}  // namespace gpu
}  // namespace softdpu

__device__ inline uint32_t doca_gpu_dev_eth_get_lane_id() {
    return softdpu::gpu::rank_in_block() % warpSize;
}

#endif
