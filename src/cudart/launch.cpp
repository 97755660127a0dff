// From a call of a kernel to the threads that run its blocks.
#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/fork.hpp"
#include "cudart/block.hpp"
#include "cudart/call.hpp"
#include "cudart/limits.hpp"
#include "diag/freed_gpu_memory.hpp"
#include "diag/trace.hpp"

using namespace softdpu;
using namespace softdpu::cudart;

namespace {

constinit thread_local Grid* prepared = nullptr;

struct ListedKernels {
    std::mutex mutex;
    std::map<const void*, softdpu::cuda::Unpack> all;
};

PerProcess<ListedKernels> listed_kernels;

unsigned resident_blocks(unsigned threads) {
    return std::min(multiprocessors * most_threads / threads, most_resident_blocks);
}

template <class Action>
void fail_on_exception(Grid& grid, Action action) {
    try {
        action();
    } catch (const std::exception& error) {
        diag::report(
            {diag::system_failure, fmt::format("the kernel {}: {}", grid.name, error.what()), 0});
        grid.error = cudaErrorLaunchFailure;
    }
}

// One worker for each processor is fastest. But blocks may wait for later ones, so while none ends,
// more workers start.
void run_workers(Grid& grid) {
    static const unsigned processors = std::max(std::thread::hardware_concurrency(), 1U);
    const size_t most =
        std::min<uint64_t>(grid.block_count(), resident_blocks(grid.thread_count()));
    std::mutex mutex;
    std::condition_variable one_ended;
    bool any_ended = false;
    std::vector<std::jthread> workers;
    const auto grow_to = [&](size_t count) {
        while (workers.size() < std::min(count, most)) {
            workers.emplace_back([&] {
                fail_on_exception(grid, [&] { run_blocks(grid); });
                const std::lock_guard lock(mutex);
                any_ended = true;
                one_ended.notify_one();
            });
        }
    };
    grow_to(processors);
    std::unique_lock lock(mutex);
    for (uint64_t seen = 0; workers.size() < most && seen < grid.block_count() &&
                            !one_ended.wait_for(lock, 2ms, [&] { return any_ended; });) {
        if (std::exchange(seen, grid.next_block) == seen && seen != 0) grow_to(2 * workers.size());
    }
}

void run_grid(Grid& grid) {
    const diag::trace::Span span("kernel", grid.name);
    fail_on_exception(grid, [&] { run_workers(grid); });
    std::fflush(stdout);
    if (grid.failed()) Streams::get().lasting_error = grid.error.load();
}

cudaError_t launch_by_address(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              size_t shared_bytes, cudaStream_t stream, diag::Site site) {
    const cudaError_t error = runtime_call([&] {
        std::unique_lock lock(listed_kernels.get().mutex);
        const auto found = listed_kernels.get().all.find(kernel);
        if (found == listed_kernels.get().all.end()) {
            diag::report(
                {.rule = diag::unsupported,
                 .message = "cudaLaunchKernel of an address whose parameters are not known",
                 .site = site,
                 .fix = "in a .cu file, pass the kernel itself, or write (void*)kernel"});
            throw Refusal(cudaErrorInvalidDeviceFunction);
        }
        lock.unlock();
        found->second(kernel, arguments);
    });
    if (prepared == nullptr) return error;
    return launch_prepared(grid, block, shared_bytes, stream, site);
}

}  // namespace

Grid& cudart::prepared_grid() {
    return *prepared;
}

cudaError_t cudart::launch_prepared(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                                    diag::Site site) {
    std::shared_ptr<Grid> own(std::exchange(prepared, nullptr));
    return runtime_call([&] {
        require(own != nullptr, cudaErrorInvalidDeviceFunction);
        own->site = site;
        own->blocks = grid;
        own->threads = block;
        own->dynamic_shared_bytes = shared_bytes;
        const cudaError_t error = check_launch(*own);
        require(error == cudaSuccess, error);
        // Moved, since a program's ThreadSanitizer cannot see the count of a pointer that we share.
        Streams::get().enqueue_on_device(stream, [own = std::move(own)] { run_grid(*own); });
    });
}

namespace softdpu::cuda {

void prepare_rows(const char* name, Closure* closure, size_t parameter_bytes,
                  unsigned launch_bound) {
    if (prepared != nullptr)
        diag::report({diag::gpu_fault,
                      fmt::format("the kernel {} was called without <<<...>>>, and has not run",
                                  prepared->name),
                      0});
    delete std::exchange(
        prepared, new Grid{name, std::unique_ptr<Closure>(closure), parameter_bytes, launch_bound});
}

void note_pointer_argument(uintptr_t address) {
    if (!prepared->freed_an_argument)
        prepared->freed_an_argument = diag::find_freed_gpu_memory(address);
}

void launch(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    launch_prepared(grid, block, shared_bytes, stream, SOFTDPU_CUDA_SITE);
}

void list_kernel(const void* kernel, Unpack unpack) {
    const std::lock_guard lock(listed_kernels.get().mutex);
    listed_kernels.get().all.emplace(kernel, unpack);
}

cudaError_t suggest_launch(int* blocks, int* threads, const void* kernel, size_t shared_bytes,
                           int most) {
    return runtime_call([&] {
        require(kernel != nullptr && most >= 0 && shared_bytes <= most_shared_bytes);
        // The smallest blocks that fill the device.
        constexpr int best = multiprocessors * most_threads / most_resident_blocks;
        output(threads) = most != 0 ? std::min(most, best) : best;
        output(blocks) = static_cast<int>(resident_blocks(static_cast<unsigned>(*threads)));
    });
}

}  // namespace softdpu::cuda

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    return launch_by_address(kernel, grid, block, arguments, shared_bytes, stream,
                             SOFTDPU_CUDA_SITE);
}

// These two are here, and not with the other per-thread calls, since they need their caller's line.
extern "C" cudaError_t cudaLaunchKernel_ptsz(const void* kernel, dim3 grid, dim3 block,
                                             void** arguments, size_t shared_bytes,
                                             cudaStream_t stream) {
    const PerThreadDefault per_thread;
    return launch_by_address(kernel, grid, block, arguments, shared_bytes, stream,
                             SOFTDPU_CUDA_SITE);
}

extern "C" void cudaLaunchPrepared_ptsz(dim3 grid, dim3 block, size_t shared_bytes,
                                        cudaStream_t stream) {
    const PerThreadDefault per_thread;
    launch_prepared(grid, block, shared_bytes, stream, SOFTDPU_CUDA_SITE);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
    return runtime_call([&] {
        require(kernel != nullptr);
        if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
            return require(value >= -1 && value <= 100);  // It is only a hint.
        require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
                static_cast<size_t>(value) <= most_shared_bytes);
        allow_dynamic_shared(static_cast<size_t>(value));
    });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
    return runtime_call([&] {
        require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
        output(attributes) = {
            .maxThreadsPerBlock = most_threads,
            .ptxVersion = 80,
            .binaryVersion = 80,
            .maxDynamicSharedSizeBytes = static_cast<int>(allowed_dynamic_shared())};
    });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
    return kernel != nullptr ? cudaDeviceSetCacheConfig(preference)
                             : runtime_call([] { throw Refusal(cudaErrorInvalidDeviceFunction); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
    return runtime_call([&] {
        require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
        require(threads > 0);
        const size_t by_threads = resident_blocks(static_cast<unsigned>(threads)) / multiprocessors;
        output(blocks) = static_cast<int>(
            std::min(by_threads, most_shared_bytes / std::max<size_t>(shared_bytes, 1)));
    });
}
