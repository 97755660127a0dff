#include "doca/gpunetio/gpu.hpp"

#include <fmt/ranges.h>

#include <bit>

#include "device/observe/gpu_guard.hpp"
#include "diag/freed_gpu_memory.hpp"
#include "doca/common/dev/dev.hpp"
#include "doca/common/object/violation.hpp"
#include "fabric/local/shareable_memory.hpp"

namespace softdpu::doca {
namespace {

using device::GpuBlock;
using device::RealGpu;

// The lab's own address stands for the first GPU, so that one command line serves both back ends.
int find_real_gpu(lab::PciAddress wanted) {
    if (!RealGpu::start_driver()) {
        throw Violation(
            diag::device_not_found, DOCA_ERROR_NOT_FOUND,
            "--gpu cuda needs NVIDIA's driver and a GPU, and this machine lacks one of them", {},
            "leave out --gpu cuda, and build the program again for CUDA on the CPU");
    }
    if (const std::optional<int> device = RealGpu::device_at(wanted.text())) return *device;
    const std::string absent =
        fmt::format("there is no GPU at {}; the driver lists [{}]", wanted.text(),
                    fmt::join(RealGpu::pci_addresses(), ", "));
    const char* fix = "give one of those addresses";
    const std::optional<int> first =
        wanted == lab::settings().topology.gpu ? RealGpu::device_number(0) : std::nullopt;
    if (!first) throw Violation(diag::device_not_found, DOCA_ERROR_NOT_FOUND, absent, {}, fix);
    diag::report({.rule = diag::device_not_found,
                  .message = absent + ", and the first is used",
                  .fix = fix});
    return *first;
}

// Kernels may still hold its address. So the pages go, and the addresses stay.
std::shared_ptr<std::byte> allocate_on_cpu(size_t size, bool notes_its_end) {
    const auto pages = std::make_shared<fabric::ShareableMemory>(size);
    pages->open(size);
    return {pages->data(), [=](std::byte* old) {
                if (notes_its_end) diag::note_freed_gpu_memory({address_of(old), size});
                pages->abandon();
            }};
}

}  // namespace

Gpu::Gpu(const char* pci_address) {
    const lab::PciAddress wanted = parse_pci_argument(pci_address);
    const lab::PciAddress own = lab::settings().topology.gpu;
    if (RealGpu::chosen()) {
        real_ = std::make_shared<RealMemory>(find_real_gpu(wanted));
    } else if (wanted != own) {
        throw Violation(
            diag::device_not_found, DOCA_ERROR_NOT_FOUND,
            fmt::format(
                "there is no GPU at {}; this node's is at {}, which [gpu] in --config can change",
                wanted.text(), own.text()));
    }
}

Gpu::~Gpu() {
    for (const auto& entry : blocks_) retire(*entry.second);
}

std::shared_ptr<std::byte> Gpu::allocate(size_t size, size_t alignment) {
    const size_t padded = size + alignment;
    const auto block = real_ ? real_->mapped(padded) : allocate_on_cpu(padded, true);
    return {block, pointer_to(align_up(address_of(block.get()), alignment))};
}

void* Gpu::allocate_for_program(size_t size, size_t alignment, doca_gpu_mem_type type) {
    check_range(size, 1, 1024 * GiB, "the size");
    if (alignment > GiB || (alignment != 0 && !std::has_single_bit(alignment)))
        refuse_argument(fmt::format("the alignment {} is not a power of two", alignment));
    alignment = std::max<size_t>(alignment, 256);
    const size_t padded = size + alignment;
    const bool on_device = type == DOCA_GPU_MEM_TYPE_GPU;
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<device::GpuCopier> copier;
    if (!real_) {
        memory = allocate_on_cpu(padded, false);
        if (on_device) copier = device::close_gpu_pages({address_of(memory.get()), padded});
    } else if (on_device && (memory = real_->on_device(padded))) {
        copier = real_->copier();
    } else {
        memory = real_->mapped(padded);
    }
    const uint64_t begin = align_up(address_of(memory.get()), alignment);
    const auto block = std::make_shared<GpuBlock>(
        Range{begin, address_of(memory.get()) + padded - begin},
        type == DOCA_GPU_MEM_TYPE_CPU_GPU ? GpuBlock::Kind::pinned : GpuBlock::Kind::device, memory,
        copier);
    const std::lock_guard lock(mutex_);
    blocks_.emplace(pointer_to(begin), block);
    device::list_gpu_block(block);
    return pointer_to(begin);
}

void Gpu::retire(GpuBlock& block) const {
    if (!real_) diag::note_freed_gpu_memory(block.range);
    device::free_gpu_block(block, diag::current_call);
}

void Gpu::release(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto entry = blocks_.extract(memory);
    if (!entry)
        refuse_argument(fmt::format("{} is not a block of this GPU, or was already freed", memory));
    retire(*entry.mapped());
}

GpuSemaphore::Config& GpuSemaphore::configure() {
    if (shared_) refuse_state(handle.subject(), "the semaphore is started");
    return config_;
}

void GpuSemaphore::start() {
    if (configure().items == 0) refuse_state(handle.subject(), "the semaphore has no items yet");
    const uint64_t items = config_.items;
    const uint64_t frames_at = sizeof(doca_gpu_semaphore_gpu);
    const uint64_t statuses_at = frames_at + items * sizeof(softdpu_gpu_frames);
    const uint64_t info_at = align_up(statuses_at + items * sizeof(uint32_t), 64);
    shared_ = live_gpu(gpu_).make<doca_gpu_semaphore_gpu>(info_at + items * config_.info.first);
    auto* start = reinterpret_cast<uint8_t*>(shared_.get());
    *shared_ = {config_.items, config_.info.first, reinterpret_cast<uint32_t*>(start + statuses_at),
                start + info_at, reinterpret_cast<softdpu_gpu_frames*>(start + frames_at)};
}

doca_gpu_semaphore_gpu& GpuSemaphore::shared() const {
    if (!shared_) refuse_state(handle.subject(), "the semaphore is not started");
    return *shared_;
}

void GpuSemaphore::check_visible(doca_gpu_mem_type type, uint32_t index) const {
    check_range(index, 0, shared().items - 1, "the index");
    if (type == DOCA_GPU_MEM_TYPE_GPU)
        refuse_state(handle.subject(), "that part is absent, or in memory that only the GPU sees",
                     DOCA_ERROR_NOT_PERMITTED);
}

std::atomic_ref<uint32_t> GpuSemaphore::status(uint32_t index) const {
    check_visible(config_.type, index);
    return std::atomic_ref(shared_->statuses[index]);
}

void* GpuSemaphore::info(uint32_t index) const {
    check_visible(config_.info.second, index);
    return shared_->info + uint64_t{index} * shared_->info_bytes;
}

}  // namespace softdpu::doca
