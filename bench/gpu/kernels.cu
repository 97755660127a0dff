// Kernels on the CPU, each beside the same work as a plain loop in this file.
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "row.hpp"

namespace softdpu::bench {
namespace {

constexpr unsigned elements = 1 << 20;
constexpr unsigned threads = 256;

__global__ void scale_and_add(unsigned count, float factor, const float* x, float* y) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = factor * x[i] + y[i];
}

[[gnu::noipa]] void scale_and_add_plainly(unsigned count, float factor, const float* x, float* y) {
    for (unsigned i = 0; i < count; ++i) y[i] = factor * x[i] + y[i];
}

__global__ void reverse_blocks(float* values) {
    __shared__ float staged[threads];
    values += blockIdx.x * threads;
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[threads - 1 - threadIdx.x];
}

/// `step` gets two arrays, and must change the second.
template <class Step>
double time_of(Step step) {
    const std::vector<float> x(elements, 1);
    std::vector<float> y(elements);
    std::iota(y.begin(), y.end(), 0.0F);
    step(x.data(), y.data());
    if (y[0] == 0) throw std::runtime_error("the work was not done");
    return microseconds_each([&] { step(x.data(), y.data()); });
}

const Rows kernel_rows([] {
    return std::vector<Row>{
        {"µs",
         {"Kernel over a million elements",
          [] {
              return time_of([](const float* x, float* y) {
                  scale_and_add<<<elements / threads, threads>>>(elements, 2, x, y);
                  cudaDeviceSynchronize();
              });
          }},
         {"plain loop",
          [] {
              return time_of(
                  [](const float* x, float* y) { scale_and_add_plainly(elements, 2, x, y); });
          }},
         {.at_most = 3}},
        {"µs",
         {"Kernel with a barrier, a million threads",
          [] {
              return time_of([](const float*, float* y) {
                  reverse_blocks<<<elements / threads, threads>>>(y);
                  cudaDeviceSynchronize();
              });
          }},
         {"plain loop", [] {
              return time_of([](const float*, float* y) {
                  for (unsigned i = 0; i < elements; i += threads)
                      std::reverse(y + i, y + i + threads);
              });
          }}}};
});

}  // namespace
}  // namespace softdpu::bench
