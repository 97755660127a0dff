// Queues that a program makes with the firmware's own commands.
#include <infiniband/mlx5dv.h>

#include <cstring>
#include <list>

#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

/// A command or a reply. No field crosses one of its big-endian words.
struct FirmwareWords {
    FirmwareWords& set(uint32_t bit, uint32_t width, uint32_t value) {
        words.at(bit / 32) |= htobe32(value << (32 - bit % 32 - width));
        return *this;
    }
    uint32_t get(uint32_t bit, uint32_t width) const {
        return be32toh(words.at(bit / 32)) << bit % 32 >> (32 - width);
    }

    std::array<uint32_t, 80> words{};
};

class Devx : public testing::Test {
protected:
    static constexpr uint32_t context_at = 0xc0;
    static constexpr uint32_t blocks = 8;
    static constexpr uint32_t send_ring_at = 1024;
    static constexpr uint32_t records_at = 2048;

    Devx() {
        std::memset(rings.data(), 0xff, send_ring_at);
        mlx5dv_obj domain{.pd = {port.pd.get(), &pd}};
        must(mlx5dv_init_obj(&domain, MLX5DV_OBJ_PD));
    }
    ~Devx() override {
        made.clear();
        mlx5dv_devx_free_uar(uar);
    }

    static FirmwareWords command(uint32_t opcode) { return FirmwareWords().set(0, 16, opcode); }

    FirmwareWords cq_command(uint32_t log_entries = 4) const {
        return command(0x400)
            .set(0x86, 1, 1)
            .set(0x8e, 1, 1)
            .set(0xa0, 32, umem->umem_id)
            .set(0xe3, 5, log_entries)
            .set(0x260, 32, records_at)
            .set(0x2c0, 32, umem->umem_id)
            .set(0x2e0, 1, 1);
    }

    /// The new object's number, or 0 with errno set.
    uint32_t create(const FirmwareWords& in) {
        FirmwareWords out;
        mlx5dv_devx_obj* object =
            mlx5dv_devx_obj_create(port.context.get(), &in, sizeof in, &out, sizeof out);
        if (object != nullptr) made.emplace_front(object, mlx5dv_devx_obj_destroy);
        return out.get(0x48, 24);
    }

    void create_pair(const FirmwareWords& for_cq) {
        const uint32_t cq = create(for_cq);
        number = create(command(0x500)
                            .set(context_at + 0x28, 24, pd.pdn)
                            .set(context_at + 0x51, 4, 3)
                            .set(context_at + 0x68, 24, uar->page_id)
                            .set(context_at + 0x3e8, 24, cq)
                            .set(context_at + 0x520, 32, records_at + 64)
                            .set(context_at + 0x565, 3, 3)
                            .set(context_at + 0x683, 1, 1)
                            .set(context_at + 0x720, 32, umem->umem_id)
                            .set(0x820, 32, send_ring_at)
                            .set(0x840, 32, umem->umem_id)
                            .set(0x860, 1, 1));
    }

    int modify(FirmwareWords in) const {
        FirmwareWords out;
        return mlx5dv_devx_obj_modify(made.front().get(), &in.set(0x48, 24, number), sizeof in,
                                      &out, sizeof out);
    }

    FirmwareWords query_pair() const {
        const FirmwareWords in = command(0x50b).set(0x48, 24, number);
        FirmwareWords out;
        must(mlx5dv_devx_obj_query(made.front().get(), &in, sizeof in, &out, sizeof out));
        return out;
    }

    void connect() {
        must(modify(command(0x502).set(context_at + 0x1e8, 8, 1).set(context_at + 0x491, 1, 1)));
        FirmwareWords to_rtr = command(0x503)
                                   .set(context_at + 0x40, 3, 3)
                                   .set(context_at + 0xa8, 24, far.qp->qp_num)
                                   .set(context_at + 0x108, 8, 3)
                                   .set(context_at + 0x4a8, 24, Link().first_sent);
        std::memcpy(&to_rtr.words[(context_at + 0x140) / 32], port.gid.raw, sizeof port.gid.raw);
        must(modify(to_rtr));
        must(modify(command(0x504).set(context_at + 0x3c8, 24, Link().first_sent)));
        far.connect(Address{port.gid, address_of(far.memory.data()), far.region->rkey, number});
    }

    /// Copies byte `index` of the far end's memory 100 bytes on, and waits for its completion.
    void copy_byte(uint16_t index, uint32_t entry) {
        struct Block {
            mlx5_wqe_ctrl_seg control;
            mlx5_wqe_raddr_seg remote;
            std::array<mlx5_wqe_data_seg, 2> data;
        };
        Block& wqe = reinterpret_cast<Block*>(rings.data() + send_ring_at)[index % blocks];
        const uint64_t source = address_of(far.memory.data()) + index;
        mlx5dv_set_ctrl_seg(&wqe.control, index, MLX5_OPCODE_RDMA_WRITE, 0, number,
                            MLX5_WQE_CTRL_CQ_UPDATE, 3, 0, 0);
        wqe.remote = {htobe64(source + 100), htobe32(far.region->rkey)};
        mlx5dv_set_data_seg(wqe.data.data(), 1, far.region->lkey, source);
        __atomic_store_n(reinterpret_cast<uint32_t*>(rings.data() + records_at + 68),
                         htobe32(index + 1), __ATOMIC_SEQ_CST);
        __atomic_store_n(static_cast<uint64_t*>(uar->reg_addr), uint64_t{number}, __ATOMIC_SEQ_CST);
        auto& completion = reinterpret_cast<mlx5_cqe64*>(rings.data())[entry];
        eventually([&] {
            return __atomic_load_n(&completion.op_own, __ATOMIC_ACQUIRE) >> 4 == MLX5_CQE_REQ;
        });
        EXPECT_EQ(be16toh(completion.wqe_counter), index);
        completion.op_own = 0xff;
    }

    Port port;
    End far{port};
    mlx5dv_pd pd{};
    Mapping rings = Mapping::anonymous(4096);
    Held<mlx5dv_devx_umem> umem =
        hold(mlx5dv_devx_umem_reg(port.context.get(), rings.data(), 4096, IBV_ACCESS_LOCAL_WRITE),
             mlx5dv_devx_umem_dereg);
    mlx5dv_devx_uar* uar = mlx5dv_devx_alloc_uar(port.context.get(), MLX5DV_UAR_ALLOC_TYPE_BF);
    std::list<Held<mlx5dv_devx_obj>> made;  ///< The newest first.
    uint32_t number = 0;
};

TEST_F(Devx, AQueuePairWritesAndIsWrittenTo) {
    create_pair(cq_command());
    EXPECT_EQ(query_pair().get(context_at + 0x40, 3), IBV_MTU_4096);
    connect();
    EXPECT_EQ(query_pair().get(context_at, 4), IBV_QPS_RTS);
    EXPECT_EQ(query_pair().get(context_at + 0xa8, 24), far.qp->qp_num);
    far.fill("round the ring");
    for (uint16_t index = 0; index < 14; ++index) copy_byte(index, index);
    EXPECT_EQ(far.memory.substr(100, 15), "round the ring.");

    EXPECT_EQ(far.run(far.request(IBV_WR_RDMA_WRITE, {far.piece(0, 5)}, 200)), IBV_WC_SUCCESS);
    EXPECT_EQ(far.memory.substr(200, 6), "round.");
    EXPECT_EQ(far.run(far.request(IBV_WR_RDMA_READ, {far.piece(0, 5)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_FINDINGS("verbs-key");
}

TEST_F(Devx, ACollapsedQueueHasOneEntry) {
    create_pair(cq_command().set(0x8b, 1, 1));
    connect();
    for (uint16_t index = 0; index < 3; ++index) copy_byte(index, 0);
    EXPECT_EQ(reinterpret_cast<mlx5_cqe64*>(rings.data())[1].op_own, 0xff);
}

TEST_F(Devx, TheCardDescribesItself) {
    const auto ask = [&](const FirmwareWords& in) {
        FirmwareWords out;
        must(mlx5dv_devx_general_cmd(port.context.get(), &in, sizeof in, &out, sizeof out));
        return out;
    };
    EXPECT_EQ(ask(command(0x100).set(0x30, 16, 1)).get(0x2bf, 1), 1);
    EXPECT_EQ(ask(command(0x100).set(0x30, 16, 9)).get(0x170, 16), 4);
    const FirmwareWords address = ask(command(0x760).set(0x40, 16, 3));
    EXPECT_EQ(std::memcmp(&address.words[4], port.gid.raw, sizeof port.gid.raw), 0);
    EXPECT_EQ(address.get(0x158, 8), 2);
}

TEST_F(Devx, WrongCommandsAreRefusedAndChangeNothing) {
    EXPECT_REFUSED(create(cq_command(7)), 0, "argument-invalid");
    EXPECT_REFUSED(create(cq_command().set(0x280, 32, UINT32_MAX)), 0, "argument-invalid");
    EXPECT_REFUSED(create(cq_command().set(0x2c0, 32, 1U << 30)), 0, "handle-invalid");
    EXPECT_REFUSED(create(command(0x200)), 0, "unsupported");
    const FirmwareWords in = cq_command();
    FirmwareWords out;
    EXPECT_REFUSED(mlx5dv_devx_obj_create(port.context.get(), &in, 32, &out, sizeof out), nullptr,
                   "argument-invalid");

    create_pair(cq_command());
    EXPECT_REFUSED(modify(command(0x504)), EINVAL, "object-state");
    EXPECT_REFUSED(mlx5dv_devx_umem_dereg(umem.get()), EBUSY, "object-state");
    EXPECT_REFUSED(mlx5dv_devx_obj_destroy(made.back().get()), EBUSY, "object-state");
    EXPECT_EQ(query_pair().get(context_at, 4), IBV_QPS_RESET);
}

}  // namespace
}  // namespace softdpu::test
