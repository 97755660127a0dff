// DOCA Verbs on the CPU. Its far end is libmlx5's, which did not learn the formats from us.
#include <doca_uar.h>
#include <fcntl.h>

#include "verbs/doca_end.hpp"

namespace softdpu::test {
namespace {

class DocaVerbs : public testing::Test {
protected:
    DocaVerbs() { own.connect(far, address_of(local.memory.data()), local.region->rkey); }

    /// A signalled request between `local` and the far end's memory.
    ibv_send_wr request(ibv_wr_opcode opcode, std::vector<ibv_sge> pieces, size_t offset = 0) {
        local.far = far.address();
        return local.request(opcode, std::move(pieces), offset);
    }
    int post(ibv_send_wr request) const {
        ibv_send_wr* bad = nullptr;
        const int error = doca_verbs_bridge_post_send(own.qp.get(), &request, &bad);
        EXPECT_EQ(bad, error != 0 ? &request : nullptr);
        return error;
    }
    int receive(std::vector<ibv_sge> pieces, uint64_t id) const {
        ibv_recv_wr request{
            .wr_id = id, .sg_list = pieces.data(), .num_sge = static_cast<int>(pieces.size())};
        ibv_recv_wr* bad = nullptr;
        return doca_verbs_bridge_post_recv(own.qp.get(), &request, &bad);
    }
    static ibv_wc next(const Kept<doca_verbs_cq>& cq) {
        ibv_wc completion{};
        eventually([&] { return doca_verbs_bridge_poll_cq(cq.get(), 1, &completion) == 1; });
        return completion;
    }
    ibv_wc run(const ibv_send_wr& request) const {
        must(post(request));
        return next(own.send_cq);
    }
    ibv_send_wr wait_for(uint32_t index) const {
        ibv_send_wr request{.send_flags = IBV_SEND_SIGNALED};
        must(doca_verbs_bridge_set_wait_cq_pi_wr(own.receive_cq.get(), index, &request));
        return request;
    }

    DocaPort port;
    End local{port};  ///< Only its memory is used.
    End far{port};
    DocaEnd own{port};
};

TEST_F(DocaVerbs, WritesReadsAndAtomicsReachALibibverbsPeer) {
    local.fill("one two");
    EXPECT_EQ(
        run(request(IBV_WR_RDMA_WRITE, {local.piece(4, 3), local.piece(3, 1), local.piece(0, 3)}))
            .opcode,
        IBV_WC_RDMA_WRITE);
    EXPECT_EQ(far.memory.substr(0, 8), "two one.");
    EXPECT_EQ(run(request(IBV_WR_RDMA_READ, {local.piece(16, 3)}, 4)).opcode, IBV_WC_RDMA_READ);
    EXPECT_EQ(local.memory.substr(16, 4), "one.");

    ibv_send_wr swap = request(IBV_WR_ATOMIC_CMP_AND_SWP, {local.piece(24, 8)}, 8);
    swap.wr.atomic.compare_add = 0x2e2e'2e2e'2e2e'2e2e;
    swap.wr.atomic.swap = 'a';
    EXPECT_EQ(run(swap).opcode, IBV_WC_COMP_SWAP);
    ibv_send_wr add = request(IBV_WR_ATOMIC_FETCH_AND_ADD, {local.piece(24, 8)}, 8);
    add.wr.atomic.compare_add = 2;
    EXPECT_EQ(run(add).opcode, IBV_WC_FETCH_ADD);
    EXPECT_EQ(local.memory[24], 'a');
    EXPECT_EQ(far.memory[8], 'c');
}

TEST_F(DocaVerbs, InlineMessagesOfEveryLengthWrapRoundTheRing) {
    for (uint32_t round = 0; round < 300; ++round) {
        const std::string text(round % 91, static_cast<char>('a' + round % 26));
        far.receive({far.piece(0, 100)});
        ibv_send_wr send =
            request(IBV_WR_SEND_WITH_IMM, {{address_of(text.data()), round % 91, 0}});
        send.send_flags |= IBV_SEND_INLINE;
        send.wr_id = send.imm_data = round;
        ASSERT_EQ(run(send).wr_id, round);
        const ibv_wc received = far.next();
        ASSERT_EQ(received.imm_data, round);
        ASSERT_EQ(far.memory.substr(0, received.byte_len), text);
    }
}

TEST_F(DocaVerbs, AReceiveScattersItsMessage) {
    must(receive({local.piece(8, 2), local.piece(0, 8)}, 77));
    far.fill("hello");
    ibv_send_wr send = far.request(IBV_WR_SEND_WITH_IMM, {far.piece(0, 5)});
    send.imm_data = 9;
    EXPECT_EQ(far.run(send), IBV_WC_SUCCESS);
    const ibv_wc got = next(own.receive_cq);
    EXPECT_EQ(std::tuple(got.wr_id, got.opcode, got.byte_len, got.imm_data),
              std::tuple(77, IBV_WC_RECV, 5, 9));
    EXPECT_EQ(local.memory.substr(0, 11), "llo.....he.");
}

TEST_F(DocaVerbs, AQueueIsFullUntilALaterCompletionHasBeenPolled) {
    ibv_send_wr write = request(IBV_WR_RDMA_WRITE, {local.piece(0, 1)});
    write.send_flags = 0;
    for (uint32_t i = 1; i < own.options.depth; ++i) must(post(write));
    write.send_flags = IBV_SEND_SIGNALED;
    must(post(write));
    EXPECT_EQ(post(write), ENOMEM);
    next(own.send_cq);
    EXPECT_EQ(post(write), 0);
    for (uint32_t i = 0; i < own.options.depth; ++i) must(receive({}, i));
    EXPECT_EQ(receive({}, 0), ENOMEM);
}

TEST_F(DocaVerbs, AWaitRequestHoldsItsQueueUntilTheEntryIsWritten) {
    must(receive({local.piece(0, 2)}, 0));
    must(receive({local.piece(2, 2)}, 1));
    must(post(wait_for(1)));
    ibv_send_wr write = request(IBV_WR_RDMA_WRITE, {local.piece(0, 4)}, 100);
    write.send_flags = 0;
    must(post(write));
    EXPECT_EQ(far.send("ab"), IBV_WC_SUCCESS);
    next(own.receive_cq);
    ibv_wc none{};
    EXPECT_EQ(doca_verbs_bridge_poll_cq(own.send_cq.get(), 1, &none), 0);

    // Nobody polls the waiting queue pair now.
    far.receive({});
    must(post(request(IBV_WR_SEND, {})));
    far.fill("cd");
    far.post(far.request(IBV_WR_SEND, {far.piece(0, 2)}));
    far.next();
    far.next();
    EXPECT_EQ(far.memory.substr(100, 5), "abcd.");
    EXPECT_EQ(next(own.send_cq).opcode, IBV_WC_DRIVER1);
}

TEST_F(DocaVerbs, AWaitForAQueueThatIsNotThereFails) {
    ibv_send_wr wait = wait_for(0);
    wait.wr.rdma.rkey = port.pd->handle;
    EXPECT_EQ(run(wait).status, IBV_WC_LOC_QP_OP_ERR);
    EXPECT_THAT(await_finding("verbs-request-invalid"),
                HasSubstr("which its context does not have"));
}

TEST_F(DocaVerbs, AnErrorFlushesAndAResetStartsAfresh) {
    must(post(wait_for(0)));
    must(receive({}, 5));
    OK(own.move_to(DOCA_VERBS_QP_STATE_ERR));
    EXPECT_EQ(next(own.send_cq).status, IBV_WC_WR_FLUSH_ERR);
    OK(own.move_to(DOCA_VERBS_QP_STATE_RST));
    EXPECT_REFUSED(post(wait_for(0)), EINVAL, "object-state");
    must(far.move_to(IBV_QPS_RESET));
    own.connect(far, 0, 0);
    must(receive({local.piece(0, 8)}, 6));
    EXPECT_EQ(far.send("again"), IBV_WC_SUCCESS);
    EXPECT_EQ(next(own.receive_cq).wr_id, 6);
}

TEST_F(DocaVerbs, APeersMistakeIsAnEventOfTheDocaContext) {
    doca_verbs_context* context = port.doca_context.get();
    const int handle = query(doca_verbs_get_async_event_handle, context);
    fcntl(handle, F_SETFL, O_NONBLOCK);
    doca_verbs_async_event event{};
    EXPECT_EQ(doca_verbs_get_async_event(context, &event), DOCA_ERROR_AGAIN);
    EXPECT_EQ(far.run(far.request(IBV_WR_RDMA_WRITE, {far.piece(0, 8)}, MiB)),
              IBV_WC_REM_ACCESS_ERR);
    eventually([&] { return doca_verbs_get_async_event(context, &event) == DOCA_SUCCESS; });
    EXPECT_EQ(event.element.qp, own.qp.get());
    EXPECT_EQ(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
    EXPECT_FINDINGS("verbs-key");
}

TEST_F(DocaVerbs, MalformedRequestsAreRefusedBeforeTheyReachTheRing) {
    EXPECT_REFUSED(post(request(IBV_WR_SEND, std::vector(4, local.piece(0, 1)))), EINVAL,
                   "argument-invalid");
    EXPECT_REFUSED(post(request(IBV_WR_TSO, {})), EINVAL, "argument-invalid");
    for (const ibv_sge piece : {local.piece(0, 91), ibv_sge{8, 1, 0}}) {
        ibv_send_wr send = request(IBV_WR_SEND, {piece});
        send.send_flags |= IBV_SEND_INLINE;
        EXPECT_REFUSED(post(send), EINVAL, "argument-invalid");
    }
    EXPECT_REFUSED(receive(std::vector(4, local.piece(0, 1)), 0), EINVAL, "argument-invalid");
    EXPECT_EQ(run(request(IBV_WR_RDMA_WRITE, {local.piece(0, 1)})).status, IBV_WC_SUCCESS);
}

TEST_F(DocaVerbs, AMaskIsJudgedInDocasWords) {
    const DocaEnd fresh(port);
    EXPECT_EQ(fresh.move_to(DOCA_VERBS_QP_STATE_INIT, mask_for_init & ~DOCA_VERBS_QP_ATTR_PORT_NUM),
              DOCA_ERROR_INVALID_VALUE);
    EXPECT_THAT(await_finding("argument-invalid"),
                HasSubstr("also needs DOCA_VERBS_QP_ATTR_PORT_NUM"));
    EXPECT_EQ(fresh.move_to(DOCA_VERBS_QP_STATE_INIT, mask_for_init | DOCA_VERBS_QP_ATTR_SQ_PSN),
              DOCA_ERROR_INVALID_VALUE);
    EXPECT_THAT(await_finding("argument-invalid"),
                HasSubstr("does not take DOCA_VERBS_QP_ATTR_SQ_PSN"));
    EXPECT_REFUSED(fresh.move_to(DOCA_VERBS_QP_STATE_RTS), DOCA_ERROR_BAD_STATE, "object-state");

    OK(doca_verbs_qp_query(own.qp.get(), fresh.settings.get(), fresh.shape().get()));
    EXPECT_EQ(doca_verbs_qp_attr_get_current_state(fresh.settings.get()), DOCA_VERBS_QP_STATE_RTS);
    EXPECT_EQ(doca_verbs_qp_attr_get_dest_qp_num(fresh.settings.get()), far.qp->qp_num);
}

TEST_F(DocaVerbs, WhatIsInUseStays) {
    EXPECT_REFUSED(doca_verbs_cq_destroy(own.send_cq.get()), DOCA_ERROR_IN_USE, "object-state");
    EXPECT_REFUSED(doca_verbs_context_destroy(port.doca_context.get()), DOCA_ERROR_IN_USE,
                   "object-state");
    const auto pd = keep(doca_verbs_pd_destroy, doca_verbs_pd_create, port.doca_context.get());
    const auto region =
        hold(ibv_reg_mr(doca_verbs_bridge_verbs_pd_get_ibv_pd(pd.get()), local.memory.data(), 8, 0),
             ibv_dereg_mr);
    EXPECT_REFUSED(doca_verbs_pd_destroy(pd.get()), DOCA_ERROR_IN_USE, "object-state");
}

TEST_F(DocaVerbs, ExternalMemoryMustHoldItsQueueAndOutlastIt) {
    const auto dev = keep(doca_dev_close, doca_verbs_pd_as_doca_dev, port.doca_pd.get());
    const Mapping rings = Mapping::anonymous(3 * DocaEndOptions::spacing);
    const auto umem = keep(doca_umem_destroy, doca_umem_create, dev.get(), rings.data(),
                           3 * DocaEndOptions::spacing, local_access);
    const auto uar =
        keep(doca_uar_destroy, doca_uar_create, dev.get(), DOCA_UAR_ALLOCATION_TYPE_NONCACHE);
    const DocaEnd external(port, {.umem = umem.get()});
    EXPECT_REFUSED(doca_umem_destroy(umem.get()), DOCA_ERROR_IN_USE, "object-state");
    ibv_wc completion{};
    EXPECT_REFUSED(doca_verbs_bridge_poll_cq(external.send_cq.get(), 1, &completion), -EINVAL,
                   "object-state");

    const auto shape = external.shape();
    OK(doca_verbs_qp_init_attr_set_external_uar(shape.get(), uar.get()));
    const auto second =
        keep(doca_verbs_qp_destroy, doca_verbs_qp_create, port.doca_context.get(), shape.get());
    EXPECT_EQ(doca_verbs_qp_get_uar_addr(second.get()), query(doca_uar_reg_addr_get, uar.get()));
    OK(doca_verbs_qp_init_attr_set_sq_wr(shape.get(), 256));
    doca_verbs_qp* refused = nullptr;
    EXPECT_EQ(doca_verbs_qp_create(port.doca_context.get(), shape.get(), &refused),
              DOCA_ERROR_INVALID_VALUE);
    EXPECT_THAT(await_finding("argument-invalid"), HasSubstr("but the doca_umem has 49152"));
}

}  // namespace
}  // namespace softdpu::test
