#include "device/memory/dmabuf.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/gpunetio/gpu.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_gpu_create(const char* pci_address, doca_gpu** gpu) {
    return entry(__func__, [&] { create<Gpu>(gpu, pci_address); });
}

doca_error_t doca_gpu_destroy(doca_gpu* gpu) {
    return entry(__func__, [&] { destroy<GpuContext>(gpu); });
}

doca_error_t doca_gpu_mem_alloc(doca_gpu* gpu, size_t size, size_t alignment,
                                doca_gpu_mem_type type, void** for_gpu, void** for_cpu) {
    return entry(__func__, [&] {
        Gpu& own = live_gpu(gpu);
        void*& result = out(for_gpu);
        if (in_range(type, 0, DOCA_GPU_MEM_TYPE_CPU_GPU, "the type") != DOCA_GPU_MEM_TYPE_GPU)
            out(for_cpu);
        result = own.allocate_for_program(size, alignment, type);
        if (for_cpu != nullptr) *for_cpu = type != DOCA_GPU_MEM_TYPE_GPU ? result : nullptr;
    });
}

doca_error_t doca_gpu_mem_free(doca_gpu* gpu, void* memory) {
    return entry(__func__, [&] { live_gpu(gpu).release(memory); });
}

doca_error_t doca_gpu_dmabuf_fd(doca_gpu* gpu, void* memory, size_t size, int* fd) {
    return entry(__func__, [&] {
        live_gpu(gpu);
        non_null(memory, "the memory");
        check_range(size, 1, SIZE_MAX, "the size");
        int& result = out(fd);
        // Programs try it on any memory, and fall back on a plain range.
        const auto block = device::find_gpu_block(address_of(memory));
        if (!block || block->kind != device::GpuBlock::Kind::device) return supported_if(false);
        if (!block->range.contains(address_of(memory), size))
            refuse_argument(fmt::format("the {} bytes at {} run past their block", size, memory));
        result = device::export_dmabuf({address_of(memory), size});
        return DOCA_SUCCESS;
    });
}

doca_error_t doca_gpu_semaphore_create(doca_gpu* gpu, doca_gpu_semaphore** semaphore) {
    return entry(__func__, [&] { create<GpuSemaphore>(semaphore, live_gpu(gpu)); });
}

doca_error_t doca_gpu_semaphore_destroy(doca_gpu_semaphore* semaphore) {
    return entry(__func__, [&] { destroy<GpuSemaphore>(semaphore); });
}

doca_error_t doca_gpu_semaphore_set_memory_type(doca_gpu_semaphore* semaphore,
                                                doca_gpu_mem_type type) {
    return entry(__func__, [&] {
        live<GpuSemaphore>(semaphore).configure().type =
            in_range(type, 0, DOCA_GPU_MEM_TYPE_CPU_GPU, "the type");
    });
}

doca_error_t doca_gpu_semaphore_set_items_num(doca_gpu_semaphore* semaphore, uint32_t count) {
    return entry(__func__, [&] {
        live<GpuSemaphore>(semaphore).configure().items =
            in_range(count, 1, UINT32_MAX, "the number of items");
    });
}

doca_error_t doca_gpu_semaphore_set_custom_info(doca_gpu_semaphore* semaphore, uint32_t bytes,
                                                doca_gpu_mem_type type) {
    return entry(__func__, [&] {
        live<GpuSemaphore>(semaphore).configure().info = {
            in_range(bytes, 1, MiB, "the size"),
            in_range(type, 0, DOCA_GPU_MEM_TYPE_CPU_GPU, "the type")};
    });
}

doca_error_t doca_gpu_semaphore_start(doca_gpu_semaphore* semaphore) {
    return entry(__func__, [&] { live<GpuSemaphore>(semaphore).start(); });
}

doca_error_t doca_gpu_semaphore_stop(doca_gpu_semaphore* semaphore) {
    return entry(__func__, [&] { live<GpuSemaphore>(semaphore).stop(); });
}

doca_error_t doca_gpu_semaphore_get_gpu_handle(doca_gpu_semaphore* semaphore,
                                               doca_gpu_semaphore_gpu** handle) {
    return entry(__func__, [&] { out(handle) = &live<GpuSemaphore>(semaphore).shared(); });
}

doca_error_t doca_gpu_semaphore_get_status(doca_gpu_semaphore* semaphore, uint32_t index,
                                           doca_gpu_semaphore_status* status) {
    return entry(__func__, [&] {
        out(status) = static_cast<doca_gpu_semaphore_status>(
            live<GpuSemaphore>(semaphore).status(index).load());
    });
}

doca_error_t doca_gpu_semaphore_set_status(doca_gpu_semaphore* semaphore, uint32_t index,
                                           doca_gpu_semaphore_status status) {
    return entry(__func__, [&] { live<GpuSemaphore>(semaphore).status(index).store(status); });
}

doca_error_t doca_gpu_semaphore_get_custom_info_addr(doca_gpu_semaphore* semaphore, uint32_t index,
                                                     void** info) {
    return entry(__func__, [&] { out(info) = live<GpuSemaphore>(semaphore).info(index); });
}
