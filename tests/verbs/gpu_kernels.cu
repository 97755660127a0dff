// Kernels that drive a queue pair whose rings lie in the GPU's memory. The far end is libmlx5's.
#include <cuda.h>
#include <unistd.h>

#include <doca_gpunetio_dev_verbs_counter.cuh>
#include <doca_gpunetio_dev_verbs_onesided.cuh>
#include <doca_gpunetio_dev_verbs_twosided.cuh>

#include "gpu/portable.hpp"
#include "verbs/doca_end.hpp"

namespace softdpu::test {
namespace {

constexpr auto shared_by_all = DOCA_GPUNETIO_VERBS_RESOURCE_SHARING_MODE_GPU;
constexpr auto any_handler = DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO;
constexpr auto per_thread = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_THREAD;
constexpr auto per_warp = DOCA_GPUNETIO_VERBS_EXEC_SCOPE_WARP;
constexpr size_t words = 1024;
constexpr size_t signal_word = words - 1;

struct Ends {
    __device__ doca_gpu_dev_verbs_addr own(size_t word) const {
        return {address_of(memory + word), own_key};
    }
    __device__ doca_gpu_dev_verbs_addr far(size_t word) const {
        return {far_memory + 8 * word, far_key};
    }

    doca_gpu_dev_verbs_qp* qp;
    uint64_t* memory;
    uint32_t own_key;
    uint64_t far_memory;
    uint32_t far_key;
};

class GpuEnd {
public:
    GpuEnd(const DocaPort& port, doca_gpu* gpu,
           doca_gpu_dev_verbs_nic_handler handler = any_handler)
        : dev_(keep(doca_dev_close, doca_verbs_pd_as_doca_dev, port.doca_pd.get())),
          umem_(keep(doca_umem_destroy, doca_umem_gpu_create, gpu, dev_.get(), rings_.data,
                     ring_bytes, local_access)),
          gpu_(gpu),
          region(hold(ibv_reg_mr(port.pd.get(), memory.data, 8 * words, all_access), ibv_dereg_mr)),
          far(port, {.bytes = 8 * words}),
          own(port, {.umem = umem_.get(), .cqe_inline = 1}) {
        for (const size_t queue : {0, 1})
            CUDA_OK(cudaMemset(rings_.data + queue * DocaEndOptions::spacing, 0xff,
                               64 * own.options.completions));
        CUDA_OK(cudaDeviceSynchronize());
        std::ranges::fill(far.memory, 0);
        own.connect(far, address_of(memory.data), region->rkey);
        OK(doca_gpu_verbs_export_qp(gpu, dev_.get(), own.qp.get(), handler, nullptr,
                                    own.send_cq.get(), own.receive_cq.get(), &exported));
    }
    GpuEnd(const GpuEnd&) = delete;
    ~GpuEnd() { EXPECT_EQ(doca_gpu_verbs_unexport_qp(gpu_, exported), DOCA_SUCCESS); }

    operator Ends() const {
        return {query(doca_gpu_verbs_get_qp_dev, exported), memory, htobe32(region->lkey),
                address_of(far.memory.data()), htobe32(far.region->rkey)};
    }
    uint64_t far_word(size_t index) const {
        return reinterpret_cast<const uint64_t*>(far.memory.data())[index];
    }

private:
    static constexpr size_t ring_bytes = 3 * DocaEndOptions::spacing;
    DeviceArray<char> rings_{ring_bytes};
    Kept<doca_dev> dev_;
    Kept<doca_umem> umem_;
    doca_gpu* gpu_;

public:
    DeviceArray<uint64_t> memory{words};
    Held<ibv_mr> region;
    End far;
    DocaEnd own;
    doca_gpu_verbs_qp* exported = nullptr;
};

class GpuVerbs : public testing::Test {
protected:
    static void finish() { CUDA_OK(cudaDeviceSynchronize()); }

    DocaPort port;
    Kept<doca_gpu> gpu = keep(doca_gpu_destroy, doca_gpu_create, "ca:00.0");
    GpuEnd end{port, gpu.get()};
};

__device__ size_t own_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

template <doca_gpu_dev_verbs_exec_scope scope>
__global__ void put_and_signal(Ends ends) {
    const size_t index = own_index();
    ends.memory[index] = index + 1;
    doca_gpu_dev_verbs_ticket_t ticket = 0;
    doca_gpu_dev_verbs_put_signal<DOCA_GPUNETIO_VERBS_SIGNAL_OP_ADD, shared_by_all, any_handler,
                                  scope>(ends.qp, ends.far(index), ends.own(index), 8,
                                         ends.far(signal_word), ends.own(512 + index), 3, &ticket);
    doca_gpu_dev_verbs_wait(ends.qp, ticket);
}

TEST_F(GpuVerbs, ManyMoreThreadsThanPlacesEachPutAndSignal) {
    put_and_signal<per_thread><<<3, 100>>>(end);
    finish();
    for (size_t index = 0; index < 300; ++index) ASSERT_EQ(end.far_word(index), index + 1);
    EXPECT_EQ(end.far_word(signal_word), 3 * 300);
    EXPECT_SILENT("gpu-verbs-stalled");
}

TEST_F(GpuVerbs, AWarpsWritesShareOneSignal) {
    put_and_signal<per_warp><<<2, 96>>>(end);
    finish();
    for (size_t index = 0; index < 192; ++index) ASSERT_EQ(end.far_word(index), index + 1);
    EXPECT_EQ(end.far_word(signal_word), 3 * 6);
}

__global__ void put_value_and_get_it(Ends ends) {
    struct Three {
        uint64_t word[3];
    };
    doca_gpu_dev_verbs_p(ends.qp, ends.far(0), Three{{7, 8, 9}});
    doca_gpu_dev_verbs_ticket_t ticket = 0;
    doca_gpu_dev_verbs_get(ends.qp, ends.far(1), ends.own(0), 16, {}, &ticket);
    doca_gpu_dev_verbs_get_wait<shared_by_all, any_handler, DOCA_GPUNETIO_VERBS_MCST_ENABLED>(
        ends.qp, ends.own(5), ticket);
    ends.memory[2] = ends.memory[0] + ends.memory[1];
}

TEST_F(GpuVerbs, AValueGoesInlineAndAGetBringsItBack) {
    put_value_and_get_it<<<1, 1>>>(end);
    EXPECT_EQ(end.memory.read()[2], 17);
    EXPECT_EQ(end.far_word(0), 7);
}

__global__ void count_a_put(Ends ends, Ends companion) {
    doca_gpu_dev_verbs_put_counter(ends.qp, ends.far(own_index()), ends.own(0), 8, companion.qp,
                                   companion.far(0), companion.own(own_index()), 2);
    doca_gpu_dev_verbs_wait(companion.qp);
}

TEST_F(GpuVerbs, ACounterWaitsForItsPutThroughAProxy) {
    const GpuEnd held_back(port, gpu.get(), DOCA_GPUNETIO_VERBS_NIC_HANDLER_CPU_PROXY);
    count_a_put<<<1, 10>>>(held_back, end);
    EXPECT_THAT(await_finding("gpu-verbs-stalled"),
                HasSubstr("nobody has called doca_gpu_verbs_cpu_proxy_progress"));
    EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
    eventually([&] {
        OK(doca_gpu_verbs_cpu_proxy_progress(held_back.exported));
        return cudaStreamQuery(nullptr) == cudaSuccess;
    });
    EXPECT_EQ(end.far_word(0), 20);
    EXPECT_REFUSED(doca_gpu_verbs_cpu_proxy_progress(end.exported), DOCA_ERROR_NOT_SUPPORTED,
                   "object-state");
}

// It answers each message with what its completion held of it.
__global__ void echo_messages(Ends ends, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
        doca_gpu_dev_verbs_ticket_t ticket = 0;
        mlx5_cqe64* entry = nullptr;
        doca_gpu_dev_verbs_recv(ends.qp, ends.own(0), 64, &ticket);
        doca_gpu_dev_verbs_recv_wait(ends.qp, {}, &ticket, &entry);
        const uint32_t bytes = doca_gpu_dev_verbs_cqe_is_inline(entry) != 0
                                   ? doca_gpu_dev_verbs_cqe_get_bytes(entry)
                                   : 0;
        memcpy(ends.memory + 8, doca_gpu_dev_verbs_cqe_get_inl_data(entry), bytes);
        doca_gpu_dev_verbs_send(ends.qp, ends.own(8), bytes, &ticket);
        doca_gpu_dev_verbs_wait(ends.qp, &ticket);
    }
}

TEST_F(GpuVerbs, ShortMessagesAreInTheirCompletionsToo) {
    echo_messages<<<1, 1>>>(end, 80);
    for (unsigned i = 0; i < 80; ++i) {
        const std::string text(1 + i % 40, static_cast<char>('a' + i % 26));
        end.far.fill(text);
        end.far.receive({end.far.piece(100, 64)});
        ibv_send_wr send = end.far.request(IBV_WR_SEND, {end.far.piece(0, text.size())});
        end.far.post(send);
        const std::array both{end.far.next(), end.far.next()};
        const uint32_t length = both[both[0].opcode == IBV_WC_RECV ? 0 : 1].byte_len;
        ASSERT_EQ(end.far.memory.substr(100, length), text.size() <= 32 ? text : "");
    }
    finish();
}

enum class Slip { none, host_order_key, dump_without_key, not_submitted, not_signalled };

__global__ void write_by_steps(Ends ends, Slip slip) {
    const uint64_t index = doca_gpu_dev_verbs_reserve_wq_slots(ends.qp, 1);
    const auto flags = slip == Slip::not_signalled ? DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_ERROR_UPDATE
                                                   : DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_UPDATE;
    doca_gpu_dev_verbs_wqe apart;
    doca_gpu_dev_verbs_wqe_prepare_write(
        ends.qp, &apart, index, MLX5_OPCODE_RDMA_WRITE, flags, 0, ends.far_memory,
        slip == Slip::host_order_key ? doca_gpu_dev_verbs_bswap32(ends.far_key) : ends.far_key,
        ends.own(1).addr, ends.own_key, 8);
    if (slip == Slip::dump_without_key)
        doca_gpu_dev_verbs_wqe_prepare_dump(ends.qp, &apart, index, flags, ends.own(words).addr,
                                            ends.own_key, 1);
    ends.memory[1] = 5;
    doca_gpu_dev_verbs_mark_wqes_ready(ends.qp, index, index);
    if (slip != Slip::not_submitted) doca_gpu_dev_verbs_submit_bf(ends.qp, index + 1, &apart);
    ends.memory[0] =
        -doca_gpu_dev_verbs_poll_cq_at(doca_gpu_dev_verbs_qp_get_cq_sq(ends.qp), index);
}

TEST_F(GpuVerbs, BlueFlameTakesARequestFromOutsideTheRing) {
    write_by_steps<<<1, 1>>>(end, Slip::none);
    EXPECT_EQ(end.memory.read()[0], 0);
    EXPECT_EQ(end.far_word(0), 5);
}

TEST_F(GpuVerbs, AKeyInHostOrderIsAnErrorThatSaysSo) {
    write_by_steps<<<1, 1>>>(end, Slip::host_order_key);
    EXPECT_EQ(end.memory.read()[0], EIO);
    EXPECT_THAT(await_finding("verbs-key"), HasSubstr("in the other byte order"));
}

TEST_F(GpuVerbs, ADumpNeedsItsKey) {
    write_by_steps<<<1, 1>>>(end, Slip::dump_without_key);
    EXPECT_EQ(end.memory.read()[0], EIO);
    EXPECT_THAT(await_finding("verbs-key"), HasSubstr("this dump failed"));
}

// Each ends the wait of write_by_steps with a completion.
__global__ void submit_nothing(Ends ends, uint64_t index) {
    doca_gpu_dev_verbs_wqe_prepare_nop(ends.qp, doca_gpu_dev_verbs_get_wqe_ptr(ends.qp, index),
                                       index, DOCA_GPUNETIO_MLX5_WQE_CTRL_CQ_UPDATE);
    doca_gpu_dev_verbs_submit(ends.qp, index + 1);
}

TEST_F(GpuVerbs, AWaitForWhatWillNeverCompleteIsExplained) {
    const GpuEnd other(port, gpu.get());
    const std::array<Stream, 3> streams;
    write_by_steps<<<1, 1, 0, streams[0]>>>(end, Slip::not_submitted);
    EXPECT_THAT(await_finding("gpu-verbs-stalled"),
                HasSubstr("only 0 of the 1 reserved requests have been submitted"));
    write_by_steps<<<1, 1, 0, streams[1]>>>(other, Slip::not_signalled);
    EXPECT_THAT(await_finding("gpu-verbs-stalled"), HasSubstr("only 0 of them asked for one"));
    submit_nothing<<<1, 1, 0, streams[2]>>>(end, 0);
    submit_nothing<<<1, 1, 0, streams[2]>>>(other, 1);
    finish();
}

TEST_F(GpuVerbs, AKernelThatOutlivesItsQueuePairReachesNothing) {
    const Ends ends = end;
    end.own.qp.reset();
    submit_nothing<<<1, 1>>>(ends, 0);
    finish();
    EXPECT_EQ(doca_verbs_bridge_get_current_cq_ci(end.own.send_cq.get()), 0);
}

TEST_F(GpuVerbs, AnExportIsChecked) {
    const auto dev = keep(doca_dev_close, doca_verbs_pd_as_doca_dev, port.doca_pd.get());
    const auto export_qp = [&](const DocaEnd& from, doca_verbs_cq* send_cq) {
        doca_gpu_verbs_qp* exported = nullptr;
        return doca_gpu_verbs_export_qp(gpu.get(), dev.get(), from.qp.get(), any_handler, nullptr,
                                        send_cq, from.receive_cq.get(), &exported);
    };
    EXPECT_REFUSED(export_qp(end.own, end.own.send_cq.get()), DOCA_ERROR_BAD_STATE, "object-state");
    EXPECT_REFUSED(export_qp(end.own, end.own.receive_cq.get()), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    const DocaEnd on_cpu(port);
    EXPECT_REFUSED(export_qp(on_cpu, on_cpu.send_cq.get()), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
}

TEST_F(GpuVerbs, ADmaBufRegionMayBeginAtAnyAddress) {
    const DeviceArray<char> block(3 * page_size());
    const uint64_t first = align_up(address_of(block.data), page_size());
    int descriptor = -1;
    ASSERT_EQ(cuMemGetHandleForAddressRange(&descriptor, first, 2 * page_size(),
                                            CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0),
              CUDA_SUCCESS);
    const Fd dmabuf(descriptor);
    const auto region = [&](uint64_t offset, int fd) {
        return ibv_reg_dmabuf_mr(port.pd.get(), offset, page_size(), 0, fd, all_access);
    };
    EXPECT_REFUSED(region(2 * page_size(), descriptor), nullptr, "argument-invalid");
    EXPECT_REFUSED(region(0, STDERR_FILENO), nullptr, "argument-invalid");

    const auto second_page = hold(region(page_size(), descriptor), ibv_dereg_mr);
    end.far.far.memory = 0;
    end.far.far.key = second_page->rkey;
    end.far.fill("x");
    EXPECT_EQ(end.far.run(end.far.request(IBV_WR_RDMA_WRITE, {end.far.piece(0, 1)}, 3)),
              IBV_WC_SUCCESS);
    EXPECT_EQ(block.read()[first - address_of(block.data) + page_size() + 3], 'x');
}

}  // namespace
}  // namespace softdpu::test
