// The runtime's allocations. They are listed with GPUNetIO's, so each side knows the other's.
#include "cudart/memory.hpp"

#include <dlfcn.h>
#include <softdpu/executor.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/fork.hpp"
#include "cudart/call.hpp"
#include "device/observe/gpu_guard.hpp"

using namespace softdpu;
using namespace softdpu::cudart;
using device::GpuBlock;

namespace {

using Kind = GpuBlock::Kind;

struct Allocations {
    std::mutex mutex;
    std::map<const void*, std::shared_ptr<GpuBlock>> all;
    size_t device_bytes = 0;
};

PerProcess<Allocations> allocations;
constinit char default_pool = 0;

// From the heap where that is possible, so that a sanitizer sees a kernel overrun it.
std::shared_ptr<GpuBlock> make_block(Kind kind, size_t size) {
    if (kind == Kind::device && device::gpu_guard().active()) {
        const auto pages = std::make_shared<Mapping>(Mapping::anonymous(size));
        const Range range{address_of(pages->data()), size};
        return std::make_shared<GpuBlock>(range, kind, pages, device::close_gpu_pages(range));
    }
    void* memory = nullptr;
    require(posix_memalign(&memory, 256, size) == 0, cudaErrorMemoryAllocation);
    return std::make_shared<GpuBlock>(Range{address_of(memory), size}, kind,
                                      std::shared_ptr<void>(memory, std::free));
}

void allocate(void** memory, size_t size, Kind kind) {
    output(memory) = nullptr;
    if (size == 0) return;
    require(size <= total_memory(), cudaErrorMemoryAllocation);
    const auto block = make_block(kind, size);
    Allocations& own = allocations.get();
    const std::lock_guard lock(own.mutex);
    if (!device::list_gpu_block(block)) {
        // The program has freed memory that it had registered, and the heap has reused it.
        std::erase_if(own.all, [&](const auto& entry) {
            const bool stale = entry.second->range.overlaps(block->range);
            if (stale) device::free_gpu_block(*entry.second, {});
            return stale;
        });
        device::list_gpu_block(block);
    }
    own.all[*memory = pointer_to(block->range.begin)] = block;
    own.device_bytes += kind == Kind::device ? size : 0;
}

std::shared_ptr<GpuBlock> take_block(const void* memory, std::initializer_list<Kind> kinds,
                                     cudaError_t otherwise = cudaErrorInvalidValue) {
    Allocations& own = allocations.get();
    const std::lock_guard lock(own.mutex);
    const auto found = own.all.find(memory);
    require(found != own.all.end() && std::ranges::count(kinds, found->second->kind) != 0,
            otherwise);
    own.device_bytes -= found->second->kind == Kind::device ? found->second->range.length : 0;
    return own.all.extract(found).mapped();
}

void free_when_idle(const void* memory, std::initializer_list<Kind> kinds, diag::Call call) {
    if (memory == nullptr) return;
    const auto block = take_block(memory, kinds);
    Streams::get().wait(Streams::get().outstanding());
    device::free_gpu_block(*block, call);
}

void require_managed(const void* memory, size_t size) {
    const auto block = block_of(memory, size);
    require(!block || block->kind == Kind::managed);  // __managed__ variables are not listed.
}

}  // namespace

size_t cudart::total_memory() {
    static const auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
    return bytes;
}

std::shared_ptr<GpuBlock> cudart::block_of(const void* memory, size_t size) {
    require(memory != nullptr || size == 0);
    auto block = device::listed_gpu_block(address_of(memory));
    require(!block || block->range.contains(address_of(memory), size));
    return block;
}

void cudart::free_all_memory() {
    Allocations& own = allocations.get();
    const std::lock_guard lock(own.mutex);
    for (const auto& entry : std::exchange(own.all, {}))
        device::free_gpu_block(*entry.second, {"cudaDeviceReset"});
    own.device_bytes = 0;
}

cudaError_t softdpu::cuda::find_symbol(void** address, const volatile void* symbol, size_t bytes,
                                       size_t offset, size_t count) {
    return runtime_call([&] {
        const Range range{reinterpret_cast<uintptr_t>(symbol), bytes};
        if (!device::listed_gpu_block(range.begin)) {
            Dl_info binary{};
            require(dladdr(pointer_to(range.begin), &binary) != 0, cudaErrorInvalidSymbol);
            device::list_gpu_block(std::make_shared<GpuBlock>(range, Kind::device, nullptr));
        }
        require(Range{0, bytes}.contains(offset, count));
        output(address) = pointer_to(range.begin + offset);
    });
}

cudaError_t cudaMalloc(void** memory, size_t size) {
    return runtime_call([&] { allocate(memory, size, Kind::device); });
}

cudaError_t cudaMallocAsync(void** memory, size_t size, cudaStream_t stream) {
    return runtime_call([&] {
        Streams::get().settings(stream);
        allocate(memory, size, Kind::device);
    });
}

cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
    return runtime_call([&] {
        require(width <= INT32_MAX && height <= UINT32_MAX, cudaErrorMemoryAllocation);
        output(pitch) = align_up(width, 512);
        allocate(memory, *pitch * height, Kind::device);
    });
}

cudaError_t cudaMallocHost(void** memory, size_t size) {
    return cudaHostAlloc(memory, size, cudaHostAllocDefault);
}

cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned flags) {
    return runtime_call([&] {
        require(flags < 2 * cudaHostAllocWriteCombined);
        allocate(memory, size, Kind::pinned);
    });
}

cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned flags) {
    return runtime_call([&] {
        require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
        allocate(memory, size, Kind::managed);
    });
}

cudaError_t cudaFree(void* memory) {
    const diag::Call call{__func__, SOFTDPU_CUDA_SITE};
    return runtime_call([&] { free_when_idle(memory, {Kind::device, Kind::managed}, call); });
}

cudaError_t cudaFreeHost(void* memory) {
    const diag::Call call{__func__, SOFTDPU_CUDA_SITE};
    return runtime_call([&] { free_when_idle(memory, {Kind::pinned}, call); });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
    const diag::Call call{__func__, SOFTDPU_CUDA_SITE};
    return runtime_call([&] {
        Streams::get().settings(stream);
        if (memory == nullptr) return;
        Streams::get().enqueue(stream, [call, block = take_block(memory, {Kind::device})](
                                           cudaError_t) { device::free_gpu_block(*block, call); });
    });
}

cudaError_t cudaHostRegister(void* memory, size_t size, unsigned flags) {
    return runtime_call([&] {
        const Range range{address_of(memory), size};
        require(memory != nullptr && range.end() > range.begin &&
                flags < 2 * cudaHostRegisterReadOnly);
        const auto known = device::listed_gpu_block(range.begin);
        require(!known || known->kind == Kind::registered);
        const auto block = std::make_shared<GpuBlock>(range, Kind::registered, nullptr);
        const std::lock_guard lock(allocations.get().mutex);
        require(device::list_gpu_block(block), cudaErrorHostMemoryAlreadyRegistered);
        allocations.get().all[memory] = block;
    });
}

cudaError_t cudaHostUnregister(void* memory) {
    return runtime_call([&] {
        device::free_gpu_block(
            *take_block(memory, {Kind::registered}, cudaErrorHostMemoryNotRegistered), {});
    });
}

cudaError_t cudaHostGetDevicePointer(void** for_device, void* memory, unsigned flags) {
    return runtime_call([&] {
        const auto block = block_of(memory, 1);
        require(flags == 0 && block && block->kind != Kind::device);
        output(for_device) = memory;
    });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return runtime_call([&] {
        const std::lock_guard lock(allocations.get().mutex);
        const size_t total = total_memory();
        if (free_bytes != nullptr)
            *free_bytes = total - std::min(total, allocations.get().device_bytes);
        if (total_bytes != nullptr) *total_bytes = total;
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
    return runtime_call([&] {
        void* address = const_cast<void*>(memory);
        const auto block = block_of(memory, 0);
        if (!block) {
            output(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr,
                                  address};
        } else if (block->kind == Kind::device) {
            output(attributes) = {cudaMemoryTypeDevice, 0, address, nullptr};
        } else {
            output(attributes) = {
                block->kind == Kind::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0,
                address, address};
        }
    });
}

cudaError_t cudaMemAdvise(const void* memory, size_t size, cudaMemoryAdvise advice,
                          int /*device*/) {
    return runtime_call([&] {
        require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
        require_managed(memory, size);
    });
}

cudaError_t cudaMemPrefetchAsync(const void* memory, size_t size, int device, cudaStream_t stream) {
    return runtime_call([&] {
        if (device != cudaCpuDeviceId) require_device(device);
        Streams::get().settings(stream);
        require_managed(memory, size);
    });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* memory, size_t size,
                                     unsigned flags) {
    return runtime_call([&] {
        require(std::has_single_bit(flags) && flags <= cudaMemAttachSingle);
        Streams::get().settings(stream);
        require_managed(memory, size);
    });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
    return runtime_call([&] {
        require_device(device);
        output(pool) = reinterpret_cast<cudaMemPool_t>(&default_pool);
    });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
    return runtime_call([&] {
        require(address_of(pool) == address_of(&default_pool) &&
                attribute == cudaMemPoolAttrReleaseThreshold && value != nullptr);
    });
}
