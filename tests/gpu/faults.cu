// What fails on a GPU, and is explained here.
#include <sys/mman.h>

#include <doca_gpunetio_dev_dma.cuh>

#include "gpu/portable.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

__global__ void store_from(unsigned thread, int* words) {
    __syncthreads();
    if (threadIdx.x == thread) words[blockIdx.x] = 1;
}

__global__ void insist(int value) {
    assert(value == 1);
}

__global__ void skip_barrier(unsigned count, int* word) {
    if (threadIdx.x < count) {
        __syncthreads();
        *word = 1;
    }
}

__global__ void return_before_barrier(unsigned count) {
    if (threadIdx.x >= count) return;
    __syncthreads();
}

__global__ void choose_barrier(unsigned count) {
    if (threadIdx.x < count) {  // NOLINT(bugprone-branch-clone)
        __syncthreads();
    } else {
        __syncthreads();
    }
}

__global__ void leave_at_flag(volatile int* stop) {
    while (*stop == 0) {
        if (threadIdx.x == 3) *stop = 1;
        __syncthreads();
    }
}

__global__ void copy_halves(doca_gpu_dma* dma, doca_gpu_buf_arr* halves) {
    doca_gpu_buf *from = nullptr, *to = nullptr;
    doca_gpu_dev_buf_get_buf(halves, 0, &from);
    doca_gpu_dev_buf_get_buf(halves, 1, &to);
    doca_gpu_dev_dma_memcpy(dma, from, 0, to, 0, 32);
    doca_gpu_dev_dma_commit(dma);
}

class CudaFaults : public testing::Test {
protected:
    /// The error of the kernels so far, after which the device works again.
    static cudaError_t error_until_reset() {
        const cudaError_t error = cudaDeviceSynchronize();
        int count = 0;
        EXPECT_EQ(cudaGetDeviceCount(&count), error);
        CUDA_OK(cudaDeviceReset());
        return error;
    }

    int word = 0;
};

TEST_F(CudaFaults, ACrashFailsTheLaunchAndNotTheProcess) {
    const Mapping closed = Mapping::anonymous(4096, PROT_NONE);
    store_from<<<8, 64>>>(37, reinterpret_cast<int*>(closed.data()));
    store_from<<<1, 1>>>(0, &word);
    EXPECT_EQ(error_until_reset(), cudaErrorIllegalAddress);
    EXPECT_THAT(await_finding("gpu-fault"), HasSubstr("of store_from, thread 37 touches"));
    EXPECT_EQ(word, 0);
    store_from<<<1, 64>>>(37, &word);
    CUDA_OK(error_until_reset());
    EXPECT_EQ(word, 1);
    EXPECT_SILENT("gpu-fault");
}

#ifndef __SANITIZE_THREAD__  // Its own record of the calls overflows first.
__device__ __noinline__ int recurse(volatile int* depth) {
    volatile int next = *depth + 1;
    return next < 0 ? 0 : recurse(&next) + next;
}

__global__ void overflow(int* word) {
    *word = recurse(word);
}

TEST_F(CudaFaults, AnOverflowOfTheStackIsNamed) {
    overflow<<<1, 1>>>(&word);
    EXPECT_EQ(error_until_reset(), cudaErrorIllegalAddress);
    EXPECT_THAT(await_finding("gpu-fault"), HasSubstr("overflows its stack"));
}
#endif

__global__ void load_before_the_test(const int* source, int* word) {
    const int value = __ldg(source + 1);
    *word = source != nullptr ? value : -1;
}

TEST_F(CudaFaults, ALoadThatNvidiasCompilerWouldMoveIsOnlyAWarning) {
    load_before_the_test<<<1, 1>>>(nullptr, &word);
    CUDA_OK(error_until_reset());
    EXPECT_EQ(word, -1);
    EXPECT_THAT(await_finding("gpu-fault"), HasSubstr("__ldg reads through a null pointer"));
}

TEST_F(CudaFaults, AFailedAssertionHasItsOwnError) {
    insist<<<2, 2>>>(2);
    EXPECT_EQ(error_until_reset(), cudaErrorAssert);
    EXPECT_THAT(await_finding("gpu-fault"), HasSubstr("value == 1"));
}

TEST_F(CudaFaults, ABarrierThatSomeThreadsGoPastIsReported) {
    skip_barrier<<<1, 64>>>(1, &word);
    EXPECT_THAT(await_finding("gpu-barrier-divergent"), HasSubstr("63 of the 64"));
    choose_barrier<<<1, 64>>>(32);
    EXPECT_THAT(await_finding("gpu-barrier-divergent"), HasSubstr("others wait at"));
    CUDA_OK(cudaDeviceSynchronize());
}

TEST_F(CudaFaults, ThreadsMayAllSkipABarrierOrReturnOrLeaveAtAFlag) {
    skip_barrier<<<1, 64>>>(0, &word);
    choose_barrier<<<1, 64>>>(64);
    return_before_barrier<<<1, 64>>>(5);
    leave_at_flag<<<1, 64>>>(&word);
    CUDA_OK(cudaDeviceSynchronize());
    EXPECT_SILENT("gpu-barrier-divergent");
}

TEST_F(CudaFaults, UnderStrictOnlyKernelsCopiesAndTheCardTouchDeviceMemory) {
    const int key = pkey_alloc(0, 0);
    if (key < 0) GTEST_SKIP() << "skipped: this processor has no protection keys";
    pkey_free(key);
    Child program(
        [](const Channel&) {
            Card card;
            const Own gpu(query(doca_gpu_create, "ca:00.0"), doca_gpu_destroy);
            const DeviceArray<int> runtimes(1);
            void* ours = nullptr;
            OK(doca_gpu_mem_alloc(gpu, 4, 0, DOCA_GPU_MEM_TYPE_GPU, &ours, nullptr));
            store_from<<<1, 1>>>(0, runtimes);
            EXPECT_THAT(runtimes.read(), ElementsAre(1));
            Memory from(card, runtimes.data, 4), to(card, ours, 4);
            OK(Dma(card).copy(from.source(), to.destination()));
            EXPECT_SILENT("gpu-pointer-on-host");
            for (const volatile int* word : {runtimes.data, static_cast<int*>(ours)}) {
                EXPECT_EQ(int{*word}, 1);
                EXPECT_THAT(await_finding("gpu-pointer-on-host"), HasSubstr("host code"));
            }
        },
        {"SOFTDPU_CHECK=strict"});
    EXPECT_EQ(program.finish(), 0);
}

TEST_F(CudaFaults, AQueueMayOutliveItsMemoryButNotUseIt) {
    Card card;
    const Own gpu(query(doca_gpu_create, "ca:00.0"), doca_gpu_destroy);
    const Own dma(query(doca_dma_create, card.dev), doca_dma_destroy);
    OK(doca_ctx_set_datapath_on_gpu(doca_dma_as_ctx(dma), gpu));
    OK(doca_ctx_start(doca_dma_as_ctx(dma)));
    void* block = nullptr;
    CUDA_OK(cudaMalloc(&block, 64));
    const Memory memory(card, block, 64);
    const Own array(query(doca_buf_arr_create, 2), doca_buf_arr_destroy);
    OK(doca_buf_arr_set_params(array, memory.mmap, 32, 0));
    OK(doca_buf_arr_set_target_gpu(array, gpu));
    OK(doca_buf_arr_start(array));
    const auto copy = [&] {
        copy_halves<<<1, 1>>>(query(doca_dma_get_gpu_handle, dma),
                              query(doca_buf_arr_get_gpu_handle, array));
    };
    copy();
    CUDA_OK(cudaFree(block));
    EXPECT_SILENT("gpu-memory-freed");
    copy();
    EXPECT_THAT(await_finding("gpu-memory-freed"), HasSubstr("cudaFree has freed"));
    CUDA_OK(cudaDeviceSynchronize());
    OK(doca_ctx_stop(doca_dma_as_ctx(dma)));
}

}  // namespace
}  // namespace softdpu::test
