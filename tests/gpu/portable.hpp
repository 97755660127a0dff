// For tests that are ordinary CUDA, and so run on a real GPU too.
#pragma once

#include <cuda_runtime.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace softdpu::test {

#define CUDA_OK(call) EXPECT_EQ(call, cudaSuccess)

/// Zeroed device memory.
template <class T>
class DeviceArray {
public:
    explicit DeviceArray(size_t count) : count_(count) {
        CUDA_OK(cudaMalloc(&data, count * sizeof(T)));
        CUDA_OK(cudaMemset(data, 0, count * sizeof(T)));
        CUDA_OK(cudaStreamSynchronize(nullptr));
    }
    DeviceArray(const DeviceArray&) = delete;
    ~DeviceArray() { CUDA_OK(cudaFree(data)); }

    operator T*() const { return data; }
    std::vector<T> read() const {
        std::vector<T> values(count_);
        CUDA_OK(cudaMemcpy(values.data(), data, count_ * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }

    T* data = nullptr;

private:
    size_t count_;
};

static __global__ void stay_until(volatile int* released) {
    while (*released == 0) __nanosleep(1000);
}

/// A kernel that runs until it is released.
class Resident {
public:
    explicit Resident(cudaStream_t stream) : stream_(stream) {
        CUDA_OK(cudaHostAlloc(&released_, sizeof *released_, cudaHostAllocMapped));
        *released_ = 0;
        stay_until<<<1, 1, 0, stream>>>(released_);
    }
    Resident(const Resident&) = delete;
    ~Resident() {
        release();
        CUDA_OK(cudaFreeHost(released_));
    }

    bool running() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }
    void release() const {
        set(released_);
        CUDA_OK(cudaStreamSynchronize(stream_));
    }

private:
    // Programs signal their kernels with a plain store, which ThreadSanitizer calls a race.
    __attribute__((no_sanitize("thread"))) static void set(volatile int* flag) { *flag = 1; }

    cudaStream_t stream_;
    int* released_ = nullptr;
};

class Stream {
public:
    explicit Stream(unsigned flags = cudaStreamNonBlocking) {
        CUDA_OK(cudaStreamCreateWithFlags(&stream_, flags));
    }
    Stream(const Stream&) = delete;
    ~Stream() { CUDA_OK(cudaStreamDestroy(stream_)); }

    operator cudaStream_t() const { return stream_; }

private:
    cudaStream_t stream_ = nullptr;
};

}  // namespace softdpu::test
