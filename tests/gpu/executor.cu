#include <numeric>

#include "support/api.hpp"
#include "support/child.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

template <class T, int Scale>
__global__ void sum(const T* values, T* total, const char* unused = nullptr) {
    extern __shared__ T of_warps[];
    values += blockIdx.x * blockDim.x + threadIdx.x;
    T value = *values;
    for (int distance = 16; distance != 0; distance /= 2)
        value += __shfl_down_sync(~0U, value, distance);
    if (threadIdx.x % warpSize == 0) of_warps[threadIdx.x / warpSize] = value;
    __syncthreads();
    if (threadIdx.x < blockDim.x / warpSize && unused == nullptr)
        atomicAdd(total, Scale * of_warps[threadIdx.x]);
}

__global__ void number(unsigned* cells) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned index =
        ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    cells[index] += index;
}

__global__ void vote(unsigned* results) {
    __shared__ unsigned zeroed;
    if (threadIdx.x >= 40) return;
    const unsigned count = __syncthreads_count(threadIdx.x % 4 == 0) + zeroed;
    if (threadIdx.x >= 32) return;
    const unsigned half = threadIdx.x < 16 ? 0xffff : 0xffff0000;
    const unsigned ballot = __ballot_sync(half, threadIdx.x % 2);
    const unsigned short narrow = __shfl_xor_sync(~0U, static_cast<unsigned short>(threadIdx.x), 1);
    const unsigned from_below = __shfl_up_sync(~0U, threadIdx.x, 2, 8);
    if (threadIdx.x != 17) return;
    const unsigned all[] = {count, ballot, narrow, from_below};
    memcpy(results, all, sizeof all);
}

__global__ void take_turns(unsigned* turn, unsigned own) {
    for (unsigned round = 0; round < 20; ++round) {
        while (atomicCAS(turn, 2 * round + own, 2 * round + own + 1) != 2 * round + own) continue;
    }
}

__global__ void split_at_barriers(bool split) {
    threadIdx.x == 0 && split ? __syncwarp() : __syncthreads();
}

TEST(Cuda, ATemplateKernelReducesThroughShufflesAndSharedMemory) {
    std::vector<double> values(40 * 128);
    std::iota(values.begin(), values.end(), 1);
    double* on_device = nullptr;
    double total = 0;
    ASSERT_EQ(cudaMalloc(&on_device, values.size() * sizeof total), cudaSuccess);
    cudaMemcpyAsync(on_device, values.data(), values.size() * sizeof total, cudaMemcpyHostToDevice);
    std::ranges::fill(values, 0);
    // clang-format off
    sum<double, 2><<<40, 256 >> 1, 4 * sizeof(double)>>>(on_device, &total, NULL);
    // clang-format on
    EXPECT_EQ(cudaFree(on_device), cudaSuccess);
    EXPECT_EQ(total, 5120 * 5121);
}

TEST(Cuda, EveryThreadOfAThreeDimensionalGridRunsOnce) {
    std::vector<unsigned> cells(2 * 3 * 40 * 5 * 3 * 2);
    number<<<dim3(2, 3, 40), dim3(5, 3, 2)>>>(cells.data());
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    for (unsigned i = 0; i < cells.size(); ++i) ASSERT_EQ(cells[i], i);
}

TEST(Cuda, ThreadsThatHaveReturnedOrAreMaskedOutTakeNoPart) {
    std::array<unsigned, 4> results{};
    vote<<<1, 100>>>(results.data());
    ASSERT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
    EXPECT_THAT(results, ElementsAre(10, 0xaaaa0000, 16, 17));
}

TEST(Cuda, KernelsOfTwoStreamsRunSideBySideAndEventsOrderThem) {
    std::array<cudaStream_t, 3> streams{};
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    unsigned turn = 0;
    unsigned seen = 0;
    cudaHostRegister(&seen, sizeof seen, 0);
    cudaEvent_t done = nullptr;
    cudaEventCreate(&done);
    take_turns<<<1, 1, 0, streams[0]>>>(&turn, 1);
    cudaEventRecord(done, streams[0]);
    cudaStreamWaitEvent(streams[2], done);
    cudaMemcpyAsync(&seen, &turn, sizeof seen, cudaMemcpyDeviceToHost, streams[2]);
    EXPECT_EQ(cudaEventQuery(done), cudaErrorNotReady);
    take_turns<<<1, 1, 0, streams[1]>>>(&turn, 0);
    EXPECT_EQ(cudaStreamSynchronize(streams[2]), cudaSuccess);
    EXPECT_EQ(seen, 40);
    cudaDeviceSynchronize();
    for (cudaStream_t stream : streams) EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
    EXPECT_EQ(cudaEventDestroy(done), cudaSuccess);
    EXPECT_EQ(cudaHostUnregister(&seen), cudaSuccess);
}

TEST(Cuda, MistakesGiveErrorsThatAreReadOnce) {
    number<<<1, 2000>>>(nullptr);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
    EXPECT_FINDINGS("gpu-limit");
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    char* block = nullptr;
    cudaMalloc(&block, 8);
    EXPECT_EQ(cudaMemset(block + 4, 0, 8), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(block), cudaSuccess);
    EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
    EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidValue");
}

TEST(Cuda, ThreadsAtDifferentBarriersFailTheLaunch) {
    Child program([](const Channel&) {
        split_at_barriers<<<1, 2>>>(true);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
        EXPECT_FINDINGS("gpu-fault");
    });
    EXPECT_EQ(program.finish(), 0);
}

TEST(Cuda, ThreadsAtOneBarrierDoNot) {
    split_at_barriers<<<1, 2>>>(false);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_SILENT("gpu-fault");
}

}  // namespace
}  // namespace softdpu::test
