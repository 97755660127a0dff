// What a GPU would refuse a kernel, each beside the most that it would allow.
#include <doca_gpunetio.h>

#include <cstring>
#include <doca_gpunetio_dev_sem.cuh>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

template <int Bytes>
__device__ void use_more() {
    __shared__ volatile char more[Bytes];
    more[0] = 1;
}

template <int Bytes>
__global__ void use_shared() {
    __shared__ volatile char first[16 * 1024], second[16 * 1024];
    first[0] = second[0];
    for (int round = 0; round < 2; ++round) use_more<Bytes>();
}

__global__ void fill_shared(unsigned count) {
    extern __shared__ int cells[];
    for (unsigned i = 0; i < count; ++i) cells[i] = -1;
}

template <int Bytes>
struct Parameters {
    char bytes[Bytes];
};

template <int Bytes>
__global__ void take(Parameters<Bytes> parameters) {
    if (parameters.bytes[0] != 0) __trap();
}

template <int Threads>
__global__ void __launch_bounds__(Threads, 2) bounded() {}

__launch_bounds__(32) __global__ void bounded_in_front() {}

__global__ void unbounded() {}

__global__ void touch(int* word) {
    *word = 1;
}

__global__ void signal(doca_gpu_semaphore_gpu* semaphore) {
    doca_gpu_dev_semaphore_set_status(semaphore, 0, DOCA_GPU_SEMAPHORE_STATUS_DONE);
}

cudaError_t outcome() {
    cudaDeviceSynchronize();
    return cudaGetLastError();
}

TEST(CudaLimits, StaticSharedMemoryAddsUpOverTheFunctionsThatAKernelCalls) {
    use_shared<16 * 1024 + 1><<<4, 8>>>();
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_THAT(await_finding("gpu-limit"), HasSubstr("49153 bytes"));
    use_shared<16 * 1024><<<4, 8>>>();
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-limit");
}

TEST(CudaLimits, MoreSharedMemoryMustBeAskedFor) {
    Child program([](const Channel&) {
        use_shared<1024><<<1, 1, 16 * 1024>>>();
        EXPECT_EQ(outcome(), cudaSuccess);
        EXPECT_FINDINGS("gpu-limit");
        fill_shared<<<1, 1, 64 * 1024>>>(16 * 1024);
        EXPECT_REFUSED(outcome(), cudaErrorInvalidValue, "gpu-limit");

        constexpr auto size = cudaFuncAttributeMaxDynamicSharedMemorySize;
        EXPECT_EQ(cudaFuncSetAttribute(fill_shared, size, 1024 * 1024), cudaErrorInvalidValue);
        cudaGetLastError();
        EXPECT_EQ(cudaFuncSetAttribute(fill_shared, size, 64 * 1024), cudaSuccess);
        fill_shared<<<1, 1, 64 * 1024>>>(16 * 1024);
        EXPECT_EQ(outcome(), cudaSuccess);
        EXPECT_SILENT("gpu-limit");
    });
    EXPECT_EQ(program.finish(), 0);
}

TEST(CudaLimits, DynamicSharedMemoryIsOnlyAsLargeAsTheLaunchSays) {
    fill_shared<<<2, 1, 32>>>(32);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_THAT(await_finding("gpu-limit"), HasSubstr("byte 32"));
    fill_shared<<<2, 1, 32 * sizeof(int)>>>(32);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-limit");
}

TEST(CudaLimits, ParametersHaveALargestSize) {
    take<<<1, 1>>>(Parameters<32765>{});
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_FINDINGS("gpu-limit");
    take<<<1, 1>>>(Parameters<32764>{});
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-limit");
}

TEST(CudaLimits, BlocksAndGridsHaveALargestShape) {
    for (const auto& [grid, block] :
         {std::pair<dim3, dim3>{1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}, {0, 1}}) {
        unbounded<<<grid, block>>>();
        EXPECT_REFUSED(outcome(), cudaErrorInvalidConfiguration, "gpu-limit");
    }
    unbounded<<<1, dim3(4, 4, 64)>>>();
    unbounded<<<dim3(1, 65535), 1>>>();
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-limit");
}

TEST(CudaLimits, LaunchBoundsHoldForTheirOwnKernel) {
    bounded<64><<<1, 65>>>();
    EXPECT_REFUSED(outcome(), cudaErrorInvalidValue, "gpu-limit");
    bounded_in_front<<<1, 33>>>();
    EXPECT_REFUSED(outcome(), cudaErrorInvalidValue, "gpu-limit");
    bounded<64><<<1, 64>>>();
    unbounded<<<1, 65>>>();
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-limit");
}

class GpuLifetimes : public testing::Test {
protected:
    Own<doca_gpu> gpu{query(doca_gpu_create, "ca:00.0"), doca_gpu_destroy};
};

TEST_F(GpuLifetimes, AKernelGetsNoFreedMemory) {
    void* memory = nullptr;
    OK(doca_gpu_mem_alloc(gpu, 64, 0, DOCA_GPU_MEM_TYPE_GPU, &memory, nullptr));
    touch<<<1, 1>>>(static_cast<int*>(memory) + 1);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-memory-freed");
    OK(doca_gpu_mem_free(gpu, memory));
    touch<<<1, 1>>>(static_cast<int*>(memory) + 1);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_THAT(await_finding("gpu-memory-freed"), HasSubstr("doca_gpu_mem_free"));
}

struct Padded {
    bool flag;
    int* unused;
};

__global__ void count(Padded padded, uint64_t number, [[maybe_unused]] int* unused, const int*,
                      int* const __restrict__ out) {
    *out = padded.flag && number != 0 ? 1 : 0;
}

TEST_F(GpuLifetimes, BytesThatOnlyLookLikeAFreedPointerAreNone) {
    void* memory = nullptr;
    OK(doca_gpu_mem_alloc(gpu, 64, 0, DOCA_GPU_MEM_TYPE_GPU, &memory, nullptr));
    OK(doca_gpu_mem_free(gpu, memory));
    int* freed = static_cast<int*>(memory);
    Padded padded{true, freed};
    std::memcpy(&padded, &freed, sizeof freed);  // As an old stack leaves it in the padding.
    padded.flag = true;
    int out = 0;
    count<<<1, 1>>>(padded, reinterpret_cast<uint64_t>(freed), freed, freed, &out);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_EQ(out, 1);
    EXPECT_SILENT("gpu-memory-freed");
    count<<<1, 1>>>({}, 0, nullptr, nullptr, freed);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_FINDINGS("gpu-memory-freed");
}

TEST_F(GpuLifetimes, ASemaphoresHandleEndsWhenItStops) {
    const Own semaphore(query(doca_gpu_semaphore_create, gpu), doca_gpu_semaphore_destroy);
    OK(doca_gpu_semaphore_set_items_num(semaphore, 1));
    OK(doca_gpu_semaphore_start(semaphore));
    doca_gpu_semaphore_gpu* old = query(doca_gpu_semaphore_get_gpu_handle, semaphore);
    OK(doca_gpu_semaphore_stop(semaphore));
    OK(doca_gpu_semaphore_start(semaphore));
    signal<<<1, 1>>>(query(doca_gpu_semaphore_get_gpu_handle, semaphore));
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_SILENT("gpu-memory-freed");
    signal<<<1, 1>>>(old);
    EXPECT_EQ(outcome(), cudaSuccess);
    EXPECT_THAT(await_finding("gpu-memory-freed"), HasSubstr("doca_gpu_semaphore_stop"));
}

TEST_F(GpuLifetimes, TheHostsMemoryHasNoDescriptor) {
    int word = 0;
    int fd = -1;
    EXPECT_REFUSED(doca_gpu_dmabuf_fd(gpu, nullptr, 4, &fd), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_EQ(doca_gpu_dmabuf_fd(gpu, &word, 4, &fd), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_SILENT("argument-invalid");
}

}  // namespace
}  // namespace softdpu::test
