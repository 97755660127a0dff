// The logic of --gpu cuda, against a stand-in for NVIDIA's driver. Kernels still run on the CPU, so
// they touch only the rings.
#include <dlfcn.h>

#include <cstring>
#include <doca_gpunetio_dev_eth_rxq.cuh>
#include <doca_gpunetio_dev_eth_txq.cuh>
#include <filesystem>

#include "gpu/stand_in_driver.hpp"
#include "net/support/ethernet.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

constexpr unsigned frames = 32;

__global__ void send_all(doca_gpu_eth_txq* queue, doca_gpu_buf_arr* array) {
    doca_gpu_buf* frame = nullptr;
    doca_gpu_dev_buf_get_buf(array, threadIdx.x, &frame);
    doca_gpu_dev_eth_txq_send_enqueue_strong(queue, frame, 64, 0);
    __syncthreads();
    if (threadIdx.x != 0) return;
    doca_gpu_dev_eth_txq_commit_strong(queue);
    doca_gpu_dev_eth_txq_push(queue);
}

__global__ void receive_all(doca_gpu_eth_rxq* queue) {
    uint32_t count = 0;
    uint64_t first = 0;
    doca_gpu_dev_eth_rxq_receive_thread(queue, frames, 0, &count, &first);
}

/// Once it is loaded, the product finds it under the name of NVIDIA's.
StandInDriver& driver() {
    static void* const library = dlopen(
        (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "stand_in/libcuda.so.1")
            .c_str(),
        RTLD_NOW);
    return *static_cast<StandInDriver*>(dlsym(library, "stand_in"));
}

void run_with_stand_in(Child::Body body) {
    EXPECT_EQ(Child(body, {"SOFTDPU_GPU=cuda"}).finish(), 0);
}

Own<doca_gpu> open_gpu() {
    driver();
    return {query(doca_gpu_create, "17:00.0"), doca_gpu_destroy};
}

char* allocate(doca_gpu* gpu, size_t size) {
    void* memory = nullptr;
    OK(doca_gpu_mem_alloc(gpu, size, 0, DOCA_GPU_MEM_TYPE_GPU, &memory, nullptr));
    return static_cast<char*>(memory);
}

std::string on_device(const char* memory, size_t size) {
    return {driver().behind(memory), size};
}

TEST(RealGpu, AWrongAddressIsRefusedWithTheRightOnes) {
    run_with_stand_in([](const Channel&) {
        driver();
        doca_gpu* gpu = nullptr;
        EXPECT_EQ(doca_gpu_create("99:00.0", &gpu), DOCA_ERROR_NOT_FOUND);
        EXPECT_THAT(await_finding("device-not-found"), HasSubstr("[0000:17:00.0, 0000:65:00.0]"));
        OK(doca_gpu_destroy(query(doca_gpu_create, "ca:00.0")));
        EXPECT_THAT(await_finding("device-not-found"), HasSubstr("the first is used"));
        OK(doca_gpu_destroy(query(doca_gpu_create, "65:00.0")));
        EXPECT_SILENT("device-not-found");
    });
}

TEST(RealGpu, NothingIsFreedUntilTheGpuIsDestroyedOrMemoryRunsOut) {
    run_with_stand_in([](const Channel&) {
        Card card;
        Own<doca_gpu> gpu = open_gpu();
        for (int round = 0; round < 5; ++round) {
            char* memory = allocate(gpu, 3 * MiB);
            EXPECT_TRUE(on_device(memory, 3 * MiB) == std::string(3 * MiB, 0));
            driver().behind(memory)[0] = 'x';
            const Memory registered(card, memory, 3 * MiB);
            const Own dma(query(doca_dma_create, card.dev), doca_dma_destroy);
            OK(doca_ctx_set_datapath_on_gpu(doca_dma_as_ctx(dma), gpu));
            OK(doca_ctx_start(doca_dma_as_ctx(dma)));
            OK(doca_ctx_stop(doca_dma_as_ctx(dma)));
            OK(doca_gpu_mem_free(gpu, memory));
        }
        EXPECT_EQ(driver().waits_for_kernels, 0);
        driver().room = 2 * MiB;
        allocate(gpu, 4 * MiB);
        void* more = nullptr;
        EXPECT_EQ(doca_gpu_mem_alloc(gpu, 4 * MiB, 0, DOCA_GPU_MEM_TYPE_GPU, &more, nullptr),
                  DOCA_ERROR_NO_MEMORY);
        take_findings();
        gpu.reset();
        eventually([] { return driver().blocks == 0 && driver().contexts == 0; });
        EXPECT_EQ(driver().mistakes, 0);
    });
}

TEST(RealGpu, TheRuntimesMemoryNeedsNoDocaGpu) {
    run_with_stand_in([](const Channel&) {
        driver();
        Card card;
        const size_t size = 3 * MiB + 8;
        char* first = driver().allocate(size, 0);
        char* second = driver().allocate(size, 1);
        {
            Memory from(card, pattern(size)), to(card, std::string(size, 0));
            Memory one(card, first, size, rdma_access), other(card, second, size);
            Memory far(card, Imported{one.export_rdma()});
            Rdma near_end(card), far_end(card);
            near_end.connect(far_end);
            OK(card.wait(near_end.write(from.source(), far.destination())));
            OK(card.wait(near_end.read(far.source(), other.destination())));
            far_end.receive(to.destination());
            OK(card.wait(near_end.send(other.source())));
            card.progress_until([&] { return to.contents() == from.contents(); });

            std::memset(driver().behind(first), 0, 8);
            OK(card.wait(near_end.compare_swap(far.source(0, 8), to.destination(0, 8), 0, 'a')));
            OK(card.wait(near_end.fetch_add(far.source(0, 8), to.destination(0, 8), 1)));
            EXPECT_EQ(to.contents()[0], 'a');
            EXPECT_EQ(on_device(first, 1), "b");
        }
        EXPECT_EQ(driver().waits_for_kernels + driver().mistakes + driver().contexts, 0);
    });
}

TEST(RealGpu, ACopyThatTheDriverFailsFailsItsTask) {
    run_with_stand_in([](const Channel&) {
        driver();
        Card card;
        Memory from(card, "text"), to(card, driver().allocate(4, 0), 4);
        driver().broken = true;
        EXPECT_EQ(Dma(card).copy(from.source(), to.destination()), DOCA_ERROR_IO_FAILED);
        EXPECT_THAT(await_finding("mmap-gone"), HasSubstr("GPU"));
    });
}

TEST(RealGpu, FramesCrossInBatches) {
    run_with_stand_in([](const Channel&) {
        Card card{0}, far_card{1};
        const Own<doca_gpu> gpu = open_gpu();
        const auto frame = [](unsigned number) {
            return Packet{number}.bytes().replace(5, 1, "\x02");
        };
        const Memory out(card, allocate(gpu, frames * 64), size_t{frames} * 64);
        const Memory in(far_card, allocate(gpu, frames * 256), size_t{frames} * 256);
        for (unsigned i = 0; i < frames; ++i) frame(i).copy(driver().behind(out.data + i * 64), 64);
        const Own array(query(doca_buf_arr_create, frames), doca_buf_arr_destroy);
        OK(doca_buf_arr_set_params(array, out.mmap, 64, 0));
        OK(doca_buf_arr_set_target_gpu(array, gpu));
        OK(doca_buf_arr_start(array));

        const Own sends(query(doca_eth_txq_create, card.dev, frames), doca_eth_txq_destroy);
        const Own receives(query(doca_eth_rxq_create, far_card.dev, frames, 256),
                           doca_eth_rxq_destroy);
        OK(doca_eth_rxq_set_type(receives, DOCA_ETH_RXQ_TYPE_CYCLIC));
        OK(doca_eth_rxq_set_pkt_buf(receives, in.mmap, 0, in.size));
        const std::array contexts{doca_eth_txq_as_doca_ctx(sends),
                                  doca_eth_rxq_as_doca_ctx(receives)};
        for (doca_ctx* context : contexts) {
            OK(doca_ctx_set_datapath_on_gpu(context, gpu));
            OK(doca_ctx_start(context));
        }
        Pipeline flow(far_card);
        uint16_t id = query(doca_eth_rxq_get_flow_queue_id, receives);
        doca_flow_fwd forward{.type = DOCA_FLOW_FWD_RSS};
        forward.rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED;
        forward.rss.queues_array = &id;
        forward.rss.nr_queues = 1;
        flow.add(flow.pipe({.forward = forward}));

        driver().stream_waits = 0;
        send_all<<<1, frames>>>(query(doca_eth_txq_get_gpu_handle, sends),
                                query(doca_buf_arr_get_gpu_handle, array));
        receive_all<<<1, 1>>>(query(doca_eth_rxq_get_gpu_handle, receives));
        EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
        for (unsigned i = 0; i < frames; ++i) EXPECT_EQ(on_device(in.data + i * 256, 64), frame(i));
        EXPECT_EQ(driver().waits_after_reads, 1);
        EXPECT_LE(driver().stream_waits, 1 + int{frames});  // A burst that arrives may be short.
        EXPECT_EQ(driver().waits_for_kernels + driver().mistakes, 0);
        for (doca_ctx* context : contexts) OK(doca_ctx_stop(context));
    });
}

}  // namespace
}  // namespace softdpu::test
