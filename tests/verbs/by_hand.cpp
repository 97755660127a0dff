// Programs that write the rings themselves, and call nothing of the library to post or to poll.
#include <infiniband/mlx5dv.h>

#include <cstring>

#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

class VerbsByHand : public Pair {
protected:
    VerbsByHand() {
        mlx5dv_obj both{.qp = {a.qp.get(), &rings}, .cq = {a.cq.get(), &completions}};
        must(mlx5dv_init_obj(&both, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ));
    }

    /// One block: a write of "by hand", as 2 inline bytes and then a data segment.
    struct Write {
        mlx5_wqe_ctrl_seg control;
        mlx5_wqe_raddr_seg remote;
        uint32_t inline_length;
        std::array<char, 12> inline_bytes;
        mlx5_wqe_data_seg data;
    };

    Write& write() {
        a.fill(" hand");
        Write& wqe = static_cast<Write*>(rings.sq.buf)[posted % rings.sq.wqe_cnt];
        wqe = {.remote = {htobe64(a.far.memory), htobe32(a.far.key)},
               .inline_length = htobe32(MLX5_INLINE_SEG | 2),
               .inline_bytes = {'b', 'y'}};
        mlx5dv_set_ctrl_seg(&wqe.control, posted++, MLX5_OPCODE_RDMA_WRITE, 0, a.qp->qp_num,
                            MLX5_WQE_CTRL_CQ_UPDATE, 4, 0, 0);
        mlx5dv_set_data_seg(&wqe.data, 5, a.region->lkey, address_of(a.memory.data()));
        return wqe;
    }

    void record() const {
        __atomic_store_n(&rings.dbrec[MLX5_SND_DBR], htobe32(posted), __ATOMIC_SEQ_CST);
    }
    void ring(const Write& last) const {
        record();
        uint64_t first_word = 0;
        std::memcpy(&first_word, &last, sizeof first_word);
        __atomic_store_n(static_cast<uint64_t*>(rings.bf.reg), first_word, __ATOMIC_SEQ_CST);
    }

    /// The syndrome of the next completion, or 0.
    int complete() {
        const auto* entry = static_cast<const mlx5_err_cqe*>(completions.buf) + consumed;
        uint8_t last = 0;
        eventually([&] {
            return (last = __atomic_load_n(&entry->op_own, __ATOMIC_ACQUIRE)) >> 4 !=
                   MLX5_CQE_INVALID;
        });
        __atomic_store_n(completions.dbrec, htobe32(++consumed), __ATOMIC_RELEASE);
        return last >> 4 == MLX5_CQE_REQ ? 0 : entry->syndrome;
    }

    mlx5dv_qp rings{};
    mlx5dv_cq completions{};
    uint16_t posted = 0;
    uint32_t consumed = 0;
};

TEST_F(VerbsByHand, ARequestMayMixInlineAndRegisteredData) {
    ring(write());
    EXPECT_EQ(complete(), 0);
    EXPECT_EQ(b.memory.substr(0, 8), "by hand.");
}

TEST_F(VerbsByHand, WhatHasBeenRungStartsBeforeItsKeyOrQueuePairGoes) {
    if (environment("SOFTDPU_ROUTES") == "deferred") GTEST_SKIP() << "no request ends at once";
    ring(write());
    a.region.reset();
    EXPECT_EQ(b.memory.substr(0, 8), "by hand.");

    a.region = hold(ibv_reg_mr(a.port.pd.get(), a.memory.data(), a.memory.size(), 0), ibv_dereg_mr);
    Write& second = write();
    second.inline_bytes = {'m', 'y'};
    ring(second);
    a.qp.reset();
    EXPECT_EQ(b.memory.substr(0, 8), "my hand.");
}

TEST_F(VerbsByHand, ARecordWithoutADoorbellIsReportedAndOneWithIsNot) {
    ring(write());
    EXPECT_EQ(complete(), 0);
    EXPECT_SILENT("verbs-doorbell-not-rung");
    // A store counts for requests that are found about then, so there may have to be several.
    eventually([&] {
        if (posted < 100) {
            write();
            record();
            EXPECT_EQ(complete(), 0);
        }
        return take_findings().contains("verbs-doorbell-not-rung");
    });
}

TEST_F(VerbsByHand, AWrongIndexIsRefusedAndWhatFollowsIsFlushed) {
    write().control.opmod_idx_opcode ^= htobe32(0x100);
    ring(write());
    EXPECT_EQ(complete(), MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
    EXPECT_EQ(complete(), MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
    EXPECT_THAT(await_finding("verbs-request-invalid"),
                HasSubstr("has the index 1, but lies at 0"));
    EXPECT_EQ(b.memory.substr(0, 2), "..");
}

TEST_F(VerbsByHand, AWrongQueueNumberIsRefused) {
    Write& wqe = write();
    wqe.control.qpn_ds = htobe32(b.qp->qp_num << 8 | 4);
    ring(wqe);
    EXPECT_EQ(complete(), MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
    EXPECT_THAT(await_finding("verbs-request-invalid"), HasSubstr("names queue pair"));
}

TEST_F(VerbsByHand, InlineDataMustLieWithinItsRequest) {
    Write& wqe = write();
    wqe.inline_length = htobe32(MLX5_INLINE_SEG | 500);
    ring(wqe);
    EXPECT_EQ(complete(), MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
    EXPECT_THAT(await_finding("verbs-request-invalid"), HasSubstr("more inline data"));
}

TEST_F(VerbsByHand, ARecordBeyondTheRingIsAnOverrun) {
    const Write& wqe = write();
    posted += rings.sq.wqe_cnt;
    ring(wqe);
    EXPECT_EQ(next_event(port), IBV_EVENT_QP_FATAL);
    EXPECT_FINDINGS("verbs-queue-overrun");
}

TEST_F(VerbsByHand, AReceiveNeedsOnlyItsRecordEvenForASenderThatDoesNotRetry) {
    must(a.move_to(IBV_QPS_RESET));
    must(b.move_to(IBV_QPS_RESET));
    a.connect(b, {.receive_retries = 0});
    auto* list = static_cast<mlx5_wqe_data_seg*>(rings.rq.buf);
    mlx5dv_set_data_seg(list, 8, a.region->lkey, address_of(a.memory.data()));
    mlx5dv_set_data_seg(list + 1, 0, 0x100, 0);
    __atomic_store_n(&rings.dbrec[MLX5_RCV_DBR], htobe32(1), __ATOMIC_RELEASE);
    EXPECT_EQ(b.send("taken"), IBV_WC_SUCCESS);
    complete();
    EXPECT_EQ(a.memory.substr(0, 6), "taken.");
}

}  // namespace
}  // namespace softdpu::test
