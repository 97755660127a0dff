// The runtime as programs from an earlier nvcc call it.
#include <softdpu/executor.h>

#include "support/test.hpp"

namespace softdpu::cuda {

struct Coordinates {
    uint3 thread, block, block_size, grid_size;
    unsigned lane;
};

extern __thread Coordinates here;
void prepare(const char* name, Closure* closure);
Tally meet_block(bool predicate);

}  // namespace softdpu::cuda

cudaError_t get_first_properties(void* properties, int device) __asm__("cudaGetDeviceProperties");

namespace softdpu::test {
namespace {

struct OneThread : cuda::Closure {
    explicit OneThread(unsigned* cells) : cells(cells) {}

    void run() const override {
        if (cuda::here.lane == 2) return;
        const unsigned arrived = cuda::meet_block(false).arrived;
        cells[cuda::here.block.x * cuda::here.block_size.x + cuda::here.thread.x] = arrived;
    }

    unsigned* cells;
};

TEST(EarlierPrograms, TheirKernelsFindTheirPlaceAfterABarrier) {
    std::array<unsigned, 6> cells{};
    cuda::prepare("kernel", new OneThread(cells.data()));
    cuda::launch(2, 3);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_THAT(cells, ElementsAre(2, 2, 0, 2, 2, 0));
}

TEST(EarlierPrograms, TheirPropertiesAreNotOverrun) {
    constexpr size_t first_size = 336;
    std::string room(sizeof(cudaDeviceProp), '?');
    EXPECT_EQ(get_first_properties(room.data(), 0), cudaSuccess);
    EXPECT_EQ(room.find_last_not_of('?'), first_size - 1);
}

}  // namespace
}  // namespace softdpu::test
