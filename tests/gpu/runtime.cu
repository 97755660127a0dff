// The runtime's calls: what they wait for, and their errors. Every expected value is CUDA's.
#include <cuda.h>

#include <array>
#include <thread>

#include "gpu/portable.hpp"

namespace softdpu::test {
namespace {

using testing::Each;
using testing::ElementsAre;

#define EXPECT_ERROR(call, error)             \
    do {                                      \
        EXPECT_EQ(call, error);               \
        EXPECT_EQ(cudaGetLastError(), error); \
    } while (false)

__device__ int table[4];

template <class T>
__global__ void store(T* to, T value) {
    to[threadIdx.x] = value;
}

TEST(CudaRuntime, APageableSourceMayBeReusedOnReturnWhateverTheKind) {
    const DeviceArray<int> target(1);
    for (const cudaMemcpyKind kind : {cudaMemcpyHostToDevice, cudaMemcpyDefault}) {
        const Stream stream;
        const Resident ahead(stream);
        int value = kind;
        CUDA_OK(cudaMemcpyAsync(target, &value, sizeof value, kind, stream));
        value = -1;
        ahead.release();
        EXPECT_THAT(target.read(), Each(kind));
    }
}

TEST(CudaRuntime, APageableTargetIsWrittenOnReturnWhateverTheKind) {
    const DeviceArray<int> source(1);
    for (const cudaMemcpyKind kind : {cudaMemcpyDeviceToHost, cudaMemcpyDefault}) {
        const Stream stream;
        int value = -1;
        store<int><<<1, 1, 0, stream>>>(source, kind);
        CUDA_OK(cudaMemcpyAsync(&value, source, sizeof value, kind, stream));
        EXPECT_EQ(value, kind);
    }
}

TEST(CudaRuntime, WorkWithinTheDeviceQueuesBehindAKernelAndDoesNotBlock) {
    const DeviceArray<char> bytes(4);
    CUDA_OK(cudaMemcpy(bytes + 2, bytes, 2, cudaMemcpyDeviceToDevice));  // A GPU loads its code.
    const Resident ahead(nullptr);
    CUDA_OK(cudaMemset(bytes, 5, 2));
    CUDA_OK(cudaMemcpy(bytes + 2, bytes, 2, cudaMemcpyDeviceToDevice));
    EXPECT_TRUE(ahead.running());
    ahead.release();
    EXPECT_THAT(bytes.read(), Each(5));
}

TEST(CudaRuntime, EachThreadHasADefaultStreamOfItsOwn) {
    const DeviceArray<int> word(1);
    store<int><<<1, 1>>>(word, 1);
    CUDA_OK(cudaDeviceSynchronize());
    const Resident resident(cudaStreamPerThread);
    std::thread([&] {
        store<int><<<1, 1, 0, cudaStreamPerThread>>>(word, 2);
        CUDA_OK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
    EXPECT_TRUE(resident.running());
    resident.release();
    EXPECT_THAT(word.read(), Each(2));
}

TEST(CudaRuntime, RowsKeepTheirPitch) {
    char* rows = nullptr;
    size_t pitch = 0;
    CUDA_OK(cudaMallocPitch(&rows, &pitch, 3, 2));
    CUDA_OK(cudaMemset2D(rows, pitch, '.', 3, 2));
    CUDA_OK(cudaMemcpy2DAsync(rows + 1, pitch, "ab-cd", 3, 2, 2, cudaMemcpyDefault));
    std::string back(6, ' ');
    CUDA_OK(cudaMemcpy2D(back.data(), 3, rows, pitch, 3, 2, cudaMemcpyDeviceToHost));
    EXPECT_EQ(back, ".ab.cd");
    EXPECT_ERROR(cudaMemcpy2D(back.data(), 2, rows, pitch, 3, 2, cudaMemcpyDeviceToHost),
                 cudaErrorInvalidPitchValue);
    CUDA_OK(cudaFree(rows));
}

TEST(CudaRuntime, AVariableIsReadInItsStreamsOrder) {
    int* address = nullptr;
    int* back = nullptr;
    CUDA_OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table));
    CUDA_OK(cudaMallocHost(&back, sizeof table));
    const Stream stream;
    store<<<1, 4, 0, stream>>>(address, 9);
    CUDA_OK(cudaMemcpyFromSymbolAsync(back, table, 8, 8, cudaMemcpyDefault, stream));
    CUDA_OK(cudaStreamSynchronize(stream));
    EXPECT_EQ(back[1], 9);
    EXPECT_ERROR(cudaMemcpyToSymbol(table, back, 12, 8), cudaErrorInvalidValue);
    CUDA_OK(cudaFreeHost(back));
}

TEST(CudaRuntime, AKernelIsLaunchedByItsAddress) {
    DeviceArray<double> values(2);
    double value = 1.5;
    std::array<void*, 2> arguments{&values.data, &value};
    const void* address = (const void*)store<double>;
    CUDA_OK(cudaLaunchKernel(address, 1, 2, arguments.data(), 0, nullptr));
    value = 2.5;
    CUDA_OK(cudaLaunchKernel(store<double>, 1, 1, arguments.data()));
    EXPECT_THAT(values.read(), ElementsAre(2.5, 1.5));
}

TEST(CudaRuntime, APointerKnowsItsKindOfMemory) {
    const auto type_of = [](const void* memory) {
        cudaPointerAttributes attributes{};
        CUDA_OK(cudaPointerGetAttributes(&attributes, memory));
        return attributes.type;
    };
    char *device = nullptr, *host = nullptr, *managed = nullptr;
    CUDA_OK(cudaMallocAsync(&device, 64, nullptr));
    CUDA_OK(cudaMallocHost(&host, 64, cudaHostAllocMapped));
    CUDA_OK(cudaMallocManaged(&managed, 64));
    EXPECT_THAT((std::array{type_of(device + 1), type_of(host), type_of(managed), type_of(&host)}),
                ElementsAre(cudaMemoryTypeDevice, cudaMemoryTypeHost, cudaMemoryTypeManaged,
                            cudaMemoryTypeUnregistered));
    EXPECT_ERROR(cudaFreeHost(device), cudaErrorInvalidValue);
    CUDA_OK(cudaFreeAsync(device, nullptr));
    CUDA_OK(cudaFreeHost(host));
    CUDA_OK(cudaFree(managed));
}

TEST(CudaRuntime, MistakesHaveCudasCodes) {
    alignas(4096) static std::array<char, 8192> pages;
    EXPECT_ERROR(cudaHostUnregister(pages.data()), cudaErrorHostMemoryNotRegistered);
    CUDA_OK(cudaHostRegister(&pages[4096], 4096, 0));
    EXPECT_ERROR(cudaHostRegister(pages.data(), 8192, 0), cudaErrorHostMemoryAlreadyRegistered);
    CUDA_OK(cudaHostUnregister(&pages[4096]));
    EXPECT_ERROR(cudaMemcpy(pages.data(), "a", 1, static_cast<cudaMemcpyKind>(7)),
                 cudaErrorInvalidMemcpyDirection);
    void* huge = nullptr;
    EXPECT_ERROR(cudaMalloc(&huge, size_t{1} << 60), cudaErrorMemoryAllocation);

    cudaEvent_t untimed = nullptr;
    float milliseconds = 0;
    CUDA_OK(cudaEventCreate(&untimed, cudaEventDisableTiming));
    CUDA_OK(cudaEventRecord(untimed));
    CUDA_OK(cudaEventSynchronize(untimed));
    EXPECT_ERROR(cudaEventElapsedTime(&milliseconds, untimed, untimed),
                 cudaErrorInvalidResourceHandle);
    CUDA_OK(cudaEventDestroy(untimed));
}

TEST(CudaRuntime, AttributesAgreeWithPropertiesAndPrioritiesAreClamped) {
    cudaDeviceProp properties{};
    int threads = 0, blocks = 0, least = 0, greatest = 0, priority = 0;
    CUDA_OK(cudaGetDeviceProperties(&properties, 0));
    CUDA_OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    CUDA_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store<int>, 256, 0));
    EXPECT_EQ(threads, properties.maxThreadsPerMultiProcessor);
    EXPECT_EQ(blocks * 256, threads);

    cudaStream_t stream = nullptr;
    CUDA_OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CUDA_OK(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, -100));
    CUDA_OK(cudaStreamGetPriority(stream, &priority));
    EXPECT_EQ(priority, greatest);
    CUDA_OK(cudaStreamDestroy(stream));
}

TEST(CudaRuntime, TheDriverSharesItsMemoryAndStreams) {
    const DeviceArray<unsigned> words(2);
    const auto address = reinterpret_cast<CUdeviceptr>(words.data);
    const Stream waiter, writer;
    EXPECT_EQ(cuMemsetD32(address, 3, 2), CUDA_SUCCESS);
    EXPECT_THAT(words.read(), Each(3));
    EXPECT_EQ(cuStreamWaitValue32(waiter, address, 4, CU_STREAM_WAIT_VALUE_GEQ), CUDA_SUCCESS);
    EXPECT_EQ(cuMemcpyDtoDAsync(address + 4, address, 4, waiter), CUDA_SUCCESS);
    EXPECT_EQ(cuStreamQuery(waiter), CUDA_ERROR_NOT_READY);
    EXPECT_EQ(cuStreamWriteValue32(writer, address, 5, 0), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
    EXPECT_THAT(words.read(), Each(5));

    CUdeviceptr start = 0;
    const char* name = nullptr;
    EXPECT_EQ(cuMemGetAddressRange(&start, nullptr, address + 4), CUDA_SUCCESS);
    EXPECT_EQ(start, address);
    EXPECT_EQ(cuGetErrorName(cuMemFree(address + 4), &name), CUDA_SUCCESS);
    EXPECT_STREQ(name, "CUDA_ERROR_INVALID_VALUE");
    CUDA_OK(cudaGetLastError());
}

}  // namespace
}  // namespace softdpu::test
