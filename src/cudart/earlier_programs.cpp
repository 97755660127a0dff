// What programs from an earlier nvcc call. Their closures run one thread, and read its place from
// `here`.
#include <cstddef>
#include <cstring>

#include "cudart/block.hpp"

namespace softdpu::cuda {

struct Coordinates {
    uint3 thread, block, block_size, grid_size;
    unsigned lane;
};

__thread Coordinates here;

namespace {

void restore_here() {
    here = {threadIdx, blockIdx, blockDim, gridDim, lane()};
}

class RowOfThreads final : public Closure {
public:
    explicit RowOfThreads(Closure* thread) : thread_(thread) {}

    void run() const override {
        cudart::after_each_wait = restore_here;
        leave();  // Its return statements are not marked.
        do {
            restore_here();
            thread_->run();
        } while (++threadIdx.x < turn.row_end);
    }

private:
    std::unique_ptr<Closure> thread_;
};

}  // namespace

void prepare(const char* name, Closure* closure) {
    prepare_rows(name, new RowOfThreads(closure), 0, 0);
}

void describe_prepared(size_t parameter_bytes, unsigned launch_bound) {
    cudart::prepared_grid().parameter_bytes = parameter_bytes;
    cudart::prepared_grid().launch_bound = launch_bound;
}

Tally meet_block(bool predicate) {
    return meet_block(predicate, 0, SOFTDPU_CUDA_SITE);
}

Exchange meet_warp(unsigned mask, uint64_t value, unsigned source_lane) {
    return meet_warp(mask, value, source_lane, SOFTDPU_CUDA_SITE);
}

[[noreturn]] void trap() {
    trap(SOFTDPU_CUDA_SITE);
}

}  // namespace softdpu::cuda

cudaError_t get_first_properties(void* properties, int device) __asm__("cudaGetDeviceProperties");
cudaError_t get_first_properties(void* properties, int device) {
    cudaDeviceProp all{};
    const cudaError_t error =
        cudaGetDeviceProperties(properties != nullptr ? &all : nullptr, device);
    if (error == cudaSuccess && properties != nullptr)
        std::memcpy(properties, &all, offsetof(cudaDeviceProp, totalConstMem));
    return error;
}
