#include "flexio/fixture.hpp"

namespace softdpu::test {
namespace {

/// One that is connected to itself.
class FlexioQueuePair : public Flexio {
protected:
    struct Request {
        mlx5_wqe_ctrl_seg control;
        std::array<mlx5_wqe_data_seg, 3> rest;
    };

    FlexioQueuePair() {
        DONE(flexio_qp_create(process, nullptr, &attributes, &qp));
        attributes.remote_qp_num = number = flexio_qp_get_qp_num(qp);
        EXPECT_EQ(ibv_query_gid(context, 1, 0, &attributes.rgid_or_rip), 0);
    }

    flexio_status step(flexio_qp_state state) {
        attributes.next_state = state;
        return flexio_qp_modify(qp, &attributes, nullptr);
    }
    void connect() {
        for (const auto state : {FLEXIO_QP_STATE_INIT, FLEXIO_QP_STATE_RTR, FLEXIO_QP_STATE_RTS})
            DONE(step(state));
    }

    /// It sends or writes the first word.
    void post(uint8_t opcode, uint32_t local_key) {
        const bool writes = opcode == MLX5_OPCODE_RDMA_WRITE;
        Request made{};
        mlx5dv_set_ctrl_seg(&made.control, produced, opcode, 0, number, MLX5_WQE_CTRL_CQ_UPDATE,
                            writes ? 3 : 2, 0, 0);
        made.rest[0] =
            std::bit_cast<mlx5_wqe_data_seg>(mlx5_wqe_raddr_seg{htobe64(words + 8), htobe32(key)});
        mlx5dv_set_data_seg(&made.rest[writes ? 1 : 0], 8, local_key, words);
        store(rings + DEPTH * sizeof(mlx5_wqe_data_seg) + produced++ * sizeof made, made);
        EXPECT_EQ(call(ring_doorbell, produced, number), 0U);
    }

    const Completions sent = completions();
    const Completions received = completions();
    const uint64_t rings = zeroes(DEPTH * (sizeof(mlx5_wqe_data_seg) + sizeof(Request)));
    const uint64_t record = zeroes(8);
    const uint64_t words = block(pattern(16));
    const uint32_t key = key_for(words, 16, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    flexio_qp_attr attributes{.user_index = 6,
                              .log_sq_depth = LOG_DEPTH,
                              .log_rq_depth = LOG_DEPTH,
                              .sq_cqn = sent.number,
                              .rq_cqn = received.number,
                              .qp_wq_buff_qmem = {.daddr = rings},
                              .qp_wq_dbr_qmem = {.daddr = record},
                              .qp_access_mask = IBV_ACCESS_REMOTE_WRITE,
                              .path_mtu = FLEXIO_QP_QPC_MTU_BYTES_1K};
    flexio_qp* qp = nullptr;
    uint32_t number = 0;
    uint32_t produced = 0;
};

TEST_F(FlexioQueuePair, AKernelWritesIntoTheHeap) {
    connect();
    post(MLX5_OPCODE_RDMA_WRITE, key);
    const auto entry = std::bit_cast<mlx5_cqe64>(completion(sent, 0));
    EXPECT_EQ(entry.op_own >> 4, MLX5_CQE_REQ);
    EXPECT_EQ(be32toh(entry.sop_drop_qpn), MLX5_OPCODE_RDMA_WRITE << 24 | number);
    EXPECT_EQ(call(load_word, words + 8), call(load_word, words));
}

TEST_F(FlexioQueuePair, ASendWaitsForAReceiveThatOnlyTheRecordAnnounces) {
    connect();
    post(MLX5_OPCODE_SEND, key);
    mlx5_wqe_data_seg receive{};
    mlx5dv_set_data_seg(&receive, 8, key, words + 8);
    store(rings, receive);
    call(post_receive_entry, record);
    const auto entry = std::bit_cast<mlx5_cqe64>(completion(received, 0));
    EXPECT_EQ(entry.op_own >> 4, MLX5_CQE_RESP_SEND);
    EXPECT_EQ(be32toh(entry.byte_cnt), 8U);
    EXPECT_EQ(be32toh(entry.srqn_uidx), 6U);
    EXPECT_EQ(call(load_word, words + 8), call(load_word, words));
    EXPECT_EQ(completion(sent, 0).op_own >> 4, MLX5_CQE_REQ);
}

TEST_F(FlexioQueuePair, AWrongKeyFailsItUntilItIsReset) {
    connect();
    post(MLX5_OPCODE_RDMA_WRITE, htobe32(key));
    EXPECT_EQ(completion(sent, 0).syndrome, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
    EXPECT_THAT(message_of("verbs-key"), HasSubstr("byte order"));
    DONE(step(FLEXIO_QP_STATE_RST));
    connect();
    produced = 0;
    post(MLX5_OPCODE_RDMA_WRITE, key);
    EXPECT_EQ(completion(sent, 1).op_own >> 4, MLX5_CQE_REQ);
}

TEST_F(FlexioQueuePair, StatesComeInOrderAndADestroyedOneHasNoDoorbell) {
    EXPECT_EQ(step(FLEXIO_QP_STATE_RTS), FLEXIO_STATUS_FAILED);
    EXPECT_THAT(message_of("object-state"), HasSubstr("RTS"));
    DONE(flexio_qp_destroy(qp));
    EXPECT_NE(call(ring_doorbell, 1, number), 0U);
    EXPECT_THAT(message_of("handle-invalid"), HasSubstr("destroyed"));
}

}  // namespace
}  // namespace softdpu::test
