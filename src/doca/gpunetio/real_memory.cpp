#include "doca/gpunetio/real_memory.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace softdpu::doca {

using device::RealGpu;

RealMemory::~RealMemory() {
    free_spare();
}

void RealMemory::free_spare() {
    const RealGpu::Current current(gpu_);
    for (const auto& [shape, memory] : std::exchange(spare_, {})) {
        const char* function = shape.first ? "cuMemFree_v2" : "cuMemFreeHost";
        if (const Result result = RealGpu::call(function, memory); result != RealGpu::success) {
            diag::report({.rule = diag::system_failure,
                          .message = fmt::format("NVIDIA's driver answers {} with error {}",
                                                 function, int{result}),
                          .severity = diag::Severity::note,
                          .fix = "see whether a kernel has failed, or the device has been reset"});
        }
    }
}

RealMemory::Result RealMemory::allocate(Shape shape, std::byte*& memory) const {
    constexpr unsigned portable_and_mapped = 3;
    const RealGpu::Current current(gpu_);
    return shape.first
               ? RealGpu::call("cuMemAlloc_v2", &memory, shape.second)
               : RealGpu::call("cuMemHostAlloc", &memory, shape.second, portable_and_mapped);
}

RealMemory::Result RealMemory::take(Shape shape, std::shared_ptr<std::byte>& block) {
    std::unique_lock lock(mutex_);
    std::byte* memory = nullptr;
    const auto spare = spare_.lower_bound(shape);
    if (spare != spare_.end() && spare->first <= Shape{shape.first, 2 * shape.second}) {
        std::tie(shape, memory) = *spare;
        spare_.erase(spare);
    } else {
        Result result = allocate(shape, memory);
        if (result == RealGpu::out_of_memory && !spare_.empty()) {
            free_spare();
            result = allocate(shape, memory);
        }
        if (result != RealGpu::success) return result;
    }
    lock.unlock();
    block = {memory, [self = shared_from_this(), shape](std::byte* old) {
                 const std::lock_guard held(self->mutex_);
                 self->spare_.emplace(shape, old);
             }};
    return RealGpu::success;
}

std::shared_ptr<std::byte> RealMemory::mapped(size_t size) {
    std::shared_ptr<std::byte> block;
    if (const Result result = take({false, size}, block); result != RealGpu::success)
        RealGpu::fail("cuMemHostAlloc", result);
    std::memset(block.get(), 0, size);
    return block;
}

std::shared_ptr<std::byte> RealMemory::on_device(size_t size) {
    std::shared_ptr<std::byte> block;
    const Result result = take({true, size}, block);
    if (result == RealGpu::not_found) {
        diag::report(
            {.rule = diag::system_failure,
             .message = "the driver has no cuMemAlloc, so GPU memory is mapped host memory",
             .severity = diag::Severity::note,
             .fix = "check that libcuda.so.1 is NVIDIA's"});
        return nullptr;
    }
    if (result != RealGpu::success) RealGpu::fail("cuMemAlloc", result);
    // The driver's memset may be a kernel, for which resident ones could leave no room.
    std::vector<std::byte> zeroes(std::min<size_t>(size, MiB));
    std::vector<device::GpuCopier::Part> parts;
    for (size_t done = 0; done < size; done += zeroes.size()) {
        parts.push_back(
            {address_of(block.get()) + done, zeroes.data(), std::min(zeroes.size(), size - done)});
    }
    if (!copier()->copy(true, parts))
        throw diag::Failure(diag::system_failure, "NVIDIA's driver cannot clear the GPU's memory");
    return block;
}

std::shared_ptr<device::GpuCopier> RealMemory::copier() {
    const std::lock_guard lock(mutex_);
    if (!copier_) copier_ = gpu_.copier();
    return copier_;
}

}  // namespace softdpu::doca
