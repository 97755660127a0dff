#include <cstring>

#include "dpa_verbs/fixture.hpp"

namespace softdpu::test {
namespace {

class DpaQueuePairs : public DpaVerbs {
protected:
    Own<doca_verbs_qp_init_attr> attributes(doca_dpa_completion* for_receives) const {
        Own made(query(doca_verbs_qp_init_attr_create), doca_verbs_qp_init_attr_destroy);
        OK(doca_verbs_qp_init_attr_set_pd(made, pd));
        OK(doca_verbs_qp_init_attr_set_sq_wr(made, 4));
        OK(doca_verbs_qp_init_attr_set_rq_wr(made, 4));
        OK(doca_verbs_qp_init_attr_set_send_max_sges(made, 3));
        OK(doca_verbs_qp_init_attr_set_receive_max_sges(made, 2));
        OK(doca_verbs_qp_init_attr_set_user_index(made, 77));
        OK(doca_verbs_qp_init_attr_set_external_datapath_en(made, 1));
        OK(doca_verbs_qp_init_attr_set_send_dpa_completion(made, sent));
        OK(doca_verbs_qp_init_attr_set_receive_dpa_completion(made, for_receives));
        return made;
    }

    /// It is connected to itself.
    void connect(doca_dpa_completion* for_receives) {
        qp = Own(query(doca_verbs_qp_create, context, attributes(for_receives)),
                 doca_verbs_qp_destroy);
        queue = query(doca_verbs_qp_get_dpa_handle, qp, dpa.dpa);
        ibv_gid gid{};
        ASSERT_EQ(ibv_query_gid(doca_verbs_bridge_get_ibv_ctx(context), 1, 0, &gid), 0);
        const Own path(query(doca_verbs_ah_attr_create, context), doca_verbs_ah_attr_destroy);
        OK(doca_verbs_ah_attr_set_gid(path, std::bit_cast<doca_verbs_gid>(gid)));
        const Own change(query(doca_verbs_qp_attr_create), doca_verbs_qp_attr_destroy);
        OK(doca_verbs_qp_attr_set_ah_attr(change, path));
        OK(doca_verbs_qp_attr_set_dest_qp_num(change, doca_verbs_qp_get_qpn(qp)));
        OK(doca_verbs_qp_attr_set_allow_remote_write(change, 1));
        OK(doca_verbs_qp_attr_set_allow_remote_read(change, 1));
        OK(doca_verbs_qp_attr_set_atomic_mode(change, DOCA_VERBS_QP_ATOMIC_MODE_IB_SPEC));
        const auto step = [&](doca_verbs_qp_state state, int mask) {
            OK(doca_verbs_qp_attr_set_next_state(change, state));
            OK(doca_verbs_qp_modify(qp, change, DOCA_VERBS_QP_ATTR_NEXT_STATE | mask));
        };
        step(DOCA_VERBS_QP_STATE_INIT,
             DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE | DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ |
                 DOCA_VERBS_QP_ATTR_ATOMIC_MODE | DOCA_VERBS_QP_ATTR_PKEY_INDEX |
                 DOCA_VERBS_QP_ATTR_PORT_NUM);
        step(DOCA_VERBS_QP_STATE_RTR, DOCA_VERBS_QP_ATTR_RQ_PSN | DOCA_VERBS_QP_ATTR_DEST_QP_NUM |
                                          DOCA_VERBS_QP_ATTR_PATH_MTU | DOCA_VERBS_QP_ATTR_AH_ATTR |
                                          DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER);
        step(DOCA_VERBS_QP_STATE_RTS, DOCA_VERBS_QP_ATTR_SQ_PSN | DOCA_VERBS_QP_ATTR_ACK_TIMEOUT |
                                          DOCA_VERBS_QP_ATTR_RETRY_CNT |
                                          DOCA_VERBS_QP_ATTR_RNR_RETRY);
    }

    /// From or into the first 8 bytes.
    order access(uint32_t opcode, size_t remote, uint64_t operand = 0, uint64_t swap = 0) const {
        return {opcode, 0, 1, {piece(0, 8)}, at(remote), region->rkey, operand, swap};
    }

    uint64_t word(size_t offset) const {
        uint64_t value = 0;
        std::memcpy(&value, &memory[offset], sizeof value);
        return value;
    }

    Own<doca_verbs_qp> qp;
    uint64_t queue = 0;
};

TEST_F(DpaQueuePairs, MessagesAreGatheredAndScatteredOnEveryLap) {
    connect(received);
    for (uint32_t i = 0; i < 20; ++i) {
        const uint64_t receive =
            start(QP_RECEIVES, queue, {.count = 2, .pieces = {piece(1000, 4), piece(2000, 99)}});
        const uint64_t send = start(QP_SENDS, queue,
                                    {.opcode = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND_WITH_IMM,
                                     .count = 3,
                                     .pieces = {piece(i, 3), piece(100, 5), piece(200 + i, 7)},
                                     .operand = 0x01020300 + i});
        const element arrival = next(received);
        EXPECT_EQ(arrival.type, DOCA_DPA_DEV_COMP_RECV_SEND_IMM);
        EXPECT_EQ(arrival.counter, receive);
        EXPECT_EQ(arrival.length, 15U);
        EXPECT_EQ(arrival.immediate, 0x01020300 + i);
        EXPECT_EQ(arrival.user_data, 77U);
        EXPECT_EQ(memory.substr(1000, 4) + memory.substr(2000, 11),
                  memory.substr(i, 3) + memory.substr(100, 5) + memory.substr(200 + i, 7));
        const element departure = next(sent);
        EXPECT_EQ(departure.type, DOCA_DPA_DEV_COMP_SEND);
        EXPECT_EQ(departure.counter, send);
    }
}

TEST_F(DpaQueuePairs, WritesReadsAndAtomicsReachRegisteredMemory) {
    connect(received);
    const auto complete = [&](const order& given) {
        start(QP_SENDS, queue, given);
        EXPECT_EQ(next(sent).type, DOCA_DPA_DEV_COMP_SEND);
    };
    complete(access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE, 64));
    EXPECT_EQ(word(64), word(0));
    complete(access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_READ, 128));
    EXPECT_EQ(word(0), word(128));
    memory.replace(256, 8, 8, '\0');
    complete(access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD, 256, 5));
    complete(access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_CMP_SWAP, 256, 5, 9));
    EXPECT_EQ(word(0), 5U);
    EXPECT_EQ(word(256), 9U);
}

TEST_F(DpaQueuePairs, ACompletionWakesItsThread) {
    connect(counted());
    for (uint64_t i = 0; i < 10; ++i) {
        start(QP_RECEIVES, queue, {});
        start(QP_SENDS, queue, access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE_WITH_IMM, 64));
        OK(doca_sync_event_wait_gt(event, i, UINT64_MAX));
        next(sent);
    }
    EXPECT_EQ(query(doca_sync_event_get, event), 10U);
}

TEST_F(DpaQueuePairs, APostWaitsForItsCommit) {
    connect(received);
    post(QP_SENDS, queue, access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE, 64));
    EXPECT_THAT(await_finding("verbs-doorbell-not-rung"),
                HasSubstr("doca_dpa_dev_verbs_qp_commit_send"));
    EXPECT_NE(word(64), word(0));
    commit(QP_SENDS, queue);
    next(sent);
    EXPECT_EQ(word(64), word(0));
}

TEST_F(DpaQueuePairs, AWrongKeyGivesAnErrorCompletion) {
    connect(received);
    order wrong = access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE, 64);
    wrong.unsignalled = 1;
    wrong.pieces[0].lkey += 1;
    start(QP_SENDS, queue, wrong);
    EXPECT_EQ(next(sent).type, DOCA_DPA_DEV_COMP_SEND_ERR);
    EXPECT_FINDINGS("verbs-key");
}

TEST_F(DpaQueuePairs, ARequestWithoutAnOpcodeIsFatal) {
    connect(received);
    EXPECT_ANY_THROW(post(QP_SENDS, queue, access(0, 64)));
    EXPECT_THAT(await_finding("argument-invalid"), HasSubstr("opcode"));
}

TEST_F(DpaQueuePairs, TooManyPiecesAreFatal) {
    connect(received);
    EXPECT_ANY_THROW(post(QP_RECEIVES, queue, {.count = 3}));
    EXPECT_THAT(await_finding("argument-invalid"), HasSubstr("num_sge"));
}

TEST_F(DpaQueuePairs, TheHandleOfADestroyedOneDoesNothing) {
    connect(received);
    qp.reset();
    commit(QP_SENDS, queue);
    EXPECT_FINDINGS("handle-invalid");
}

TEST_F(DpaQueuePairs, PostingMoreThanTheRingHoldsIsReported) {
    connect(received);
    for (int i = 0; i < 9; ++i)
        post(QP_SENDS, queue, access(DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE, 64));
    commit(QP_SENDS, queue);
    EXPECT_THAT(await_finding("verbs-queue-overrun"), HasSubstr("8"));
}

TEST_F(DpaQueuePairs, DpaCompletionsNeedAnExternalDataPath) {
    const auto wrong = attributes(received);
    OK(doca_verbs_qp_init_attr_set_external_datapath_en(wrong, 0));
    doca_verbs_qp* made = nullptr;
    EXPECT_EQ(doca_verbs_qp_create(context, wrong, &made), DOCA_ERROR_INVALID_VALUE);
    EXPECT_FINDINGS("argument-invalid");
}

}  // namespace
}  // namespace softdpu::test
