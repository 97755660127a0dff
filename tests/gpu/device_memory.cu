// The card and a GPU's own memory. It is ordinary CUDA, and runs on a real GPU too.
#include <unistd.h>

#include <doca_gpunetio_dev_sync_event.cuh>

#include "gpu/portable.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

__global__ void answer_event(doca_gpu_dev_sync_event_t* event, uint64_t* seen) {
    doca_gpu_dev_sync_event_wait_gt(event, 4, UINT64_MAX);
    __syncthreads();
    doca_gpu_dev_sync_event_update_add(event, 10);
    __syncthreads();
    if (threadIdx.x != 0) return;
    doca_gpu_dev_sync_event_get(event, seen);
    doca_gpu_dev_sync_event_update_set(event, 5000);
}

__global__ void wait_for_ever(doca_gpu_dev_sync_event_t* event, doca_error_t* result) {
    *result = doca_gpu_dev_sync_event_wait_gt(event, UINT64_MAX, UINT64_MAX);
}

class DeviceMemory : public testing::Test {
protected:
    static doca_gpu* first_gpu() {
        std::array<char, 32> address{};
        CUDA_OK(cudaDeviceGetPCIBusId(address.data(), address.size(), 0));
        return query(doca_gpu_create, address.data());
    }

    char* allocate(size_t size) {
        void* memory = nullptr;
        OK(doca_gpu_mem_alloc(gpu, size, 4096, DOCA_GPU_MEM_TYPE_GPU, &memory, nullptr));
        return static_cast<char*>(memory);
    }

    Own<doca_sync_event> event_for_kernels() {
        Own<doca_sync_event> event = make_event(card);
        OK(doca_sync_event_add_publisher_location_gpu(event, gpu));
        OK(doca_sync_event_add_subscriber_location_gpu(event, gpu));
        OK(doca_sync_event_start(event));
        return event;
    }

    Card card;
    Own<doca_gpu> gpu{first_gpu(), doca_gpu_destroy};
};

TEST_F(DeviceMemory, DmaReachesBothAllocatorsBesideAResidentKernel) {
    const size_t size = 5 * MiB + 3;
    const DeviceArray<char> runtimes(size);
    char* ours = allocate(size);
    const Stream stream;
    const Resident resident(stream);
    {
        Memory from(card, pattern(size)), to(card, std::string(size, 0));
        Memory first(card, runtimes.data, size), second(card, ours, size);
        Dma dma(card);
        for (size_t at = 0; at < size; at += MiB) {
            const size_t length = std::min(MiB, size - at);
            OK(dma.copy(from.source(at, length), first.destination(at, length)));
            OK(dma.copy(first.source(at, length), second.destination(at, length)));
            OK(dma.copy(second.source(at, length), to.destination(at, length)));
        }
        EXPECT_TRUE(to.contents() == from.contents());
    }
    OK(doca_gpu_mem_free(gpu, ours));
    EXPECT_TRUE(resident.running());
    resident.release();
    EXPECT_TRUE(as_text(runtimes.read().data(), size) == pattern(size));
}

TEST_F(DeviceMemory, AnotherProcessWritesSendsAndAddsToIt) {
    const DeviceArray<char> bytes(24);
    Memory memory(card, bytes.data, 24, rdma_access);
    Child peer([](const Channel& owner) {
        Card card;
        Rdma rdma(card);
        rdma.connect(owner);
        Memory far(card, Imported{owner.receive()}), own(card, "written.messages........");
        OK(card.wait(rdma.write(own.source(0, 8), far.destination(0, 8))));
        OK(card.wait(
            rdma.fetch_add(far.source(16, 8), own.destination(16, 8), 0x4141414141414141)));
        OK(card.wait(rdma.read(far.source(16, 8), own.destination(0, 8))));
        EXPECT_EQ(own.contents().substr(0, 8), "AAAAAAAA");
        OK(card.wait(rdma.send(own.source(8, 8))));
        owner.meet();
    });
    Rdma rdma(card);
    rdma.connect(peer);
    const Op& message = rdma.receive(memory.destination(8, 8));
    peer.send(memory.export_rdma());
    OK(card.wait(message));
    peer.meet();
    EXPECT_EQ(peer.finish(), 0);
    EXPECT_EQ(as_text(bytes.read().data(), 24), "written.messagesAAAAAAAA");
}

TEST_F(DeviceMemory, ADescriptorNamesItsOwnRange) {
    char* memory = allocate(8192);
    const int fd = query(doca_gpu_dmabuf_fd, gpu, memory, 8192);
    doca_mmap* mmap = query(doca_mmap_create);
    EXPECT_REFUSED(doca_mmap_set_dmabuf_memrange(mmap, fd, memory + 4096, 4096, 4097),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    EXPECT_REFUSED(doca_mmap_set_dmabuf_memrange(mmap, -1, memory, 0, 1), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_REFUSED(doca_mmap_set_dmabuf_memrange(mmap, fd, memory, 4096, 4096),
                   DOCA_ERROR_NOT_SUPPORTED, "unsupported");
    OK(doca_mmap_set_dmabuf_memrange(mmap, fd, memory + 4096, 4096, 4096));
    EXPECT_EQ(close(fd), 0);
    OK(doca_mmap_add_dev(mmap, card.dev));
    OK(doca_mmap_start(mmap));

    Memory text(card, "text"), on_gpu(card, mmap);
    OK(Dma(card).copy(text.source(), on_gpu.destination(0, 4)));
    std::string back(4, 0);
    CUDA_OK(cudaMemcpy(back.data(), memory + 4096, 4, cudaMemcpyDefault));
    EXPECT_EQ(back, "text");
}

TEST_F(DeviceMemory, KernelsWaitForSyncEventsAndChangeThem) {
    const auto event = event_for_kernels();
    const DeviceArray<uint64_t> seen(1);
    answer_event<<<1, 100>>>(query(doca_sync_event_get_gpu_handle, event, gpu), seen);
    OK(doca_sync_event_update_set(event, 5));
    OK(doca_sync_event_wait_gt(event, 4999, UINT64_MAX));
    EXPECT_THAT(seen.read(), ElementsAre(1005));
}

TEST_F(DeviceMemory, AKernelsWaitEndsWhenTheEventStops) {
    const auto event = event_for_kernels();
    const DeviceArray<doca_error_t> result(1);
    wait_for_ever<<<1, 1>>>(query(doca_sync_event_get_gpu_handle, event, gpu), result);
    OK(doca_sync_event_stop(event));
    EXPECT_THAT(result.read(), ElementsAre(DOCA_ERROR_IO_FAILED));
}

}  // namespace
}  // namespace softdpu::test
