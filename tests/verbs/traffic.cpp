// Correct programs: each operation, on each type of queue pair.
#include <chrono>

#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

using VerbsTraffic = Pair;

TEST_F(VerbsTraffic, SendsOfEverySizeClassGatherAndScatter) {
    for (const size_t length : {2, 100, 5000, 40'000}) {
        const std::string text = pattern(length, static_cast<unsigned>(length));
        a.fill(text);
        b.receive({b.piece(0, 1), b.piece(100, 50'000)}, length);
        ASSERT_EQ(a.run(a.request(IBV_WR_SEND,
                                  {a.piece(0, length / 2), a.piece(length / 2, length / 2)})),
                  IBV_WC_SUCCESS);
        const ibv_wc received = b.next();
        EXPECT_EQ(received.wr_id, length);
        EXPECT_EQ(received.byte_len, length);
        EXPECT_EQ(b.memory.substr(0, 2) + b.memory.substr(100, length),
                  text.substr(0, 1) + "." + text.substr(1) + ".");
    }
    EXPECT_SILENT("verbs-key", "verbs-request-invalid", "verbs-queue-overrun",
                  "verbs-doorbell-not-rung");
}

TEST_F(VerbsTraffic, AReadSeesTheWriteBeforeIt) {
    a.fill(pattern(3000));
    ibv_send_wr write = a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 3000)}, 17);
    write.send_flags = 0;
    a.post(write);
    ASSERT_EQ(a.run(a.request(IBV_WR_RDMA_READ, {a.piece(4000, 1000), a.piece(6000, 2000)}, 17)),
              IBV_WC_SUCCESS);
    EXPECT_EQ(a.memory.substr(4000, 1000) + a.memory.substr(6000, 2000), pattern(3000));
    EXPECT_FALSE(a.has_completion());
}

TEST_F(VerbsTraffic, AWriteWithImmediateTakesAReceiveButNotItsMemory) {
    b.receive({b.piece(100, 4)});
    a.fill("written");
    ibv_send_wr write = a.request(IBV_WR_RDMA_WRITE_WITH_IMM, {a.piece(0, 7)});
    write.imm_data = 0x01020304;
    ASSERT_EQ(a.run(write), IBV_WC_SUCCESS);
    const ibv_wc received = b.next();
    EXPECT_EQ(received.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
    EXPECT_EQ(received.imm_data, 0x01020304);
    EXPECT_EQ(received.byte_len, 7);
    EXPECT_EQ(b.memory.substr(0, 7) + b.memory.substr(100, 4), "written....");
}

TEST_F(VerbsTraffic, AtomicsReturnTheOldValue) {
    const auto word = [](End& end) -> uint64_t& {
        return *reinterpret_cast<uint64_t*>(end.memory.data());
    };
    word(b) = 40;
    ibv_send_wr request = a.request(IBV_WR_ATOMIC_FETCH_AND_ADD, {a.piece(0, 8)});
    request.wr.atomic.compare_add = 2;
    ASSERT_EQ(a.run(request), IBV_WC_SUCCESS);
    EXPECT_EQ(word(a), 40);
    request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    request.wr.atomic.compare_add = 42;
    request.wr.atomic.swap = 9;
    ASSERT_EQ(a.run(request), IBV_WC_SUCCESS);
    EXPECT_EQ(word(a), 42);
    EXPECT_EQ(word(b), 9);
}

TEST_F(VerbsTraffic, InlineDataIsTakenAtThePostWhereverItLiesInTheRing) {
    for (unsigned round = 0; round < 400; ++round) {  // Three blocks each, so some wrap round.
        std::string text = pattern(128, round);
        ibv_send_wr request = a.request(IBV_WR_SEND, {{address_of(text.data()), 128, 0}});
        request.send_flags |= IBV_SEND_INLINE;
        a.post(request);
        text.assign(128, 'x');
        b.receive({b.piece(0, 128)});
        ASSERT_EQ(a.next().status, IBV_WC_SUCCESS);
        ASSERT_EQ(b.next().status, IBV_WC_SUCCESS);
        ASSERT_EQ(b.memory.substr(0, 128), pattern(128, round));
    }
}

TEST_F(VerbsTraffic, AResetQueuePairKeepsItsNumberAndForgetsItsWork) {
    b.receive({b.piece(0, 8)}, 1);
    must(a.move_to(IBV_QPS_RESET));
    must(b.move_to(IBV_QPS_RESET));
    a.connect(b);
    b.receive({b.piece(0, 8)}, 2);
    EXPECT_EQ(a.send("again"), IBV_WC_SUCCESS);
    EXPECT_EQ(b.next().wr_id, 2);
}

TEST_F(VerbsTraffic, TheErrorStateFlushesReceivesInOrderAndLaterOnesToo) {
    for (uint64_t id = 0; id < 100; ++id) b.receive({b.piece(0, 8)}, id);
    must(b.move_to(IBV_QPS_ERR));
    b.receive({b.piece(0, 8)}, 100);
    for (uint64_t id = 0; id <= 100; ++id) {
        const ibv_wc flushed = b.next();
        ASSERT_EQ(flushed.status, IBV_WC_WR_FLUSH_ERR);
        ASSERT_EQ(flushed.wr_id, id);
    }
    EXPECT_EQ(b.send("late"), IBV_WC_WR_FLUSH_ERR);
}

TEST_F(VerbsTraffic, ADrainedSendQueueHoldsNewRequestsUntilRts) {
    ibv_qp_attr drain{.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1};
    must(ibv_modify_qp(a.qp.get(), &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
    EXPECT_EQ(next_event(port), IBV_EVENT_SQ_DRAINED);
    a.post(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)}));
    EXPECT_FALSE(a.has_completion());
    must(a.move_to(IBV_QPS_RTS));
    EXPECT_EQ(a.next().status, IBV_WC_SUCCESS);
}

TEST_F(VerbsTraffic, ResizingACompletionQueueKeepsItsEntries) {
    End small(port, {.completions = 3});
    small.connect(small.address());
    const auto write = [&](uint64_t id) {
        ibv_send_wr request = small.request(IBV_WR_RDMA_WRITE, {});
        request.wr_id = id;
        small.post(request);
    };
    for (uint64_t id = 0; id < 2; ++id) write(id);
    must(ibv_resize_cq(small.cq.get(), 100));
    for (uint64_t id = 2; id < 50; ++id) write(id);
    for (uint64_t id = 0; id < 50; ++id) ASSERT_EQ(small.next().wr_id, id);
}

TEST(VerbsExtended, PostsAndPollsWithTimeStamps) {
    const Port port;
    End end(port);
    ibv_cq_init_attr_ex wanted{.cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK};
    ibv_cq_ex* cq = ibv_create_cq_ex(port.context.get(), &wanted);
    end.qp.reset();
    end.cq = hold(ibv_cq_ex_to_cq(cq), ibv_destroy_cq);
    ibv_qp_init_attr_ex shape{.send_cq = end.cq.get(),
                              .recv_cq = end.cq.get(),
                              .cap = {4, 4, 1, 1, 16},
                              .qp_type = IBV_QPT_RC,
                              .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                              .pd = port.pd.get(),
                              .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE};
    end.qp = hold(ibv_create_qp_ex(port.context.get(), &shape), ibv_destroy_qp);
    end.connect(end.address());
    const auto now = [] {
        return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
    };
    const auto before = now();

    ibv_qp_ex* qp = ibv_qp_to_qp_ex(end.qp.get());
    std::string text = "extended";
    ibv_wr_start(qp);
    qp->wr_id = 5;
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_rdma_write(qp, end.far.key, end.far.memory);
    ibv_wr_set_inline_data(qp, text.data(), text.size());
    must(ibv_wr_complete(qp));
    ibv_poll_cq_attr plain{};
    eventually([&] { return ibv_start_poll(cq, &plain) == 0; });
    EXPECT_EQ(cq->wr_id, 5);
    EXPECT_THAT(ibv_wc_read_completion_wallclock_ns(cq),
                testing::AllOf(testing::Ge(before), testing::Le(now())));
    ibv_end_poll(cq);
    EXPECT_EQ(end.memory.substr(0, 8), text);
}

TEST(VerbsSharedReceives, ServeTwoQueuePairsFromADomainOfTheirOwnAndWarnWhenLow) {
    const Port port;
    const auto domain = hold(ibv_alloc_pd(port.context.get()), ibv_dealloc_pd);
    std::string inbox(20'000, '.');
    const auto region =
        hold(ibv_reg_mr(domain.get(), inbox.data(), inbox.size(), all_access), ibv_dereg_mr);
    ibv_srq_init_attr wanted{.attr = {.max_wr = 4, .max_sge = 1}};
    const auto shared = hold(ibv_create_srq(domain.get(), &wanted), ibv_destroy_srq);
    std::array receivers{End(port, {.shared_receives = shared.get()}),
                         End(port, {.shared_receives = shared.get()})};
    std::array senders{End(port), End(port)};
    for (const size_t i : {0, 1}) senders[i].connect(receivers[i]);
    const auto post = [&](uint64_t id) {
        receivers[0].receive({{address_of(inbox.data()), 20'000, region->lkey}}, id);
    };

    post(0);
    for (uint64_t id = 0; id < 40; ++id) {
        post(id + 1);
        ASSERT_EQ(senders[id % 2].send(pattern(10'000, id)), IBV_WC_SUCCESS);
        ASSERT_EQ(receivers[id % 2].next().wr_id, id);
        ASSERT_EQ(inbox.substr(0, 10'000), pattern(10'000, id));
    }
    ibv_srq_attr low{.srq_limit = 1};
    must(ibv_modify_srq(shared.get(), &low, IBV_SRQ_LIMIT));
    EXPECT_EQ(senders[0].send("last"), IBV_WC_SUCCESS);
    EXPECT_EQ(next_event(port), IBV_EVENT_SRQ_LIMIT_REACHED);
    must(receivers[1].move_to(IBV_QPS_ERR));
    EXPECT_EQ(next_event(port), IBV_EVENT_QP_LAST_WQE_REACHED);
}

TEST(VerbsDatagrams, ComeWithAHeaderThatLeadsBackToTheirPort) {
    const Port first(0);
    const Port second(1);
    End a(first, {.type = IBV_QPT_UD});
    End b(second, {.type = IBV_QPT_UD});
    a.connect(b);
    b.receive({b.piece(0, 45)});
    ASSERT_EQ(a.send("hello"), IBV_WC_SUCCESS);
    ibv_wc received = b.next();
    EXPECT_EQ(received.src_qp, a.qp->qp_num);
    EXPECT_EQ(b.memory.substr(40, received.byte_len - 40), "hello");
    ibv_ah_attr back{};
    must(ibv_init_ah_from_wc(second.context.get(), 1, &received,
                             reinterpret_cast<ibv_grh*>(b.memory.data()), &back));
    EXPECT_EQ(as_text(&back.grh.dgid, 16), as_text(&first.gid, 16));
    EXPECT_SILENT("verbs-message-dropped");
}

TEST(VerbsDatagrams, ThatTheFarEndCannotTakeAreDroppedWithANote) {
    const Port port;
    End a(port, {.type = IBV_QPT_UD});
    End b(port, {.type = IBV_QPT_UD});
    a.connect(b);
    EXPECT_EQ(a.send("early"), IBV_WC_SUCCESS);
    EXPECT_THAT(await_finding("verbs-message-dropped"), HasSubstr("has posted no receive"));
    b.receive({b.piece(0, 44)});
    EXPECT_EQ(a.send("too long"), IBV_WC_SUCCESS);
    EXPECT_THAT(await_finding("verbs-message-dropped"), HasSubstr("room for only 44 bytes"));
    ibv_send_wr stranger = a.request(IBV_WR_SEND, {a.piece(0, 4)});
    ++stranger.wr.ud.remote_qkey;
    EXPECT_EQ(a.run(stranger), IBV_WC_SUCCESS);
    EXPECT_THAT(await_finding("verbs-message-dropped"), HasSubstr("another Q_Key"));
    EXPECT_EQ(a.send("fits"), IBV_WC_SUCCESS);
    EXPECT_EQ(b.next().byte_len, 44);
    EXPECT_EQ(b.memory.substr(40, 5), "fits.");
}

TEST(VerbsUnreliable, LosesWhatFailsAtTheFarEndAndStopsOnlyItsSendsForItsOwnMistake) {
    const Port port;
    End a(port, {.type = IBV_QPT_UC});
    End b(port, {.type = IBV_QPT_UC});
    a.connect(b);
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)}, MiB)), IBV_WC_SUCCESS);
    EXPECT_FINDINGS("verbs-message-dropped");
    EXPECT_EQ(a.run(a.request(IBV_WR_SEND, {a.piece(MiB, 8)})), IBV_WC_LOC_PROT_ERR);
    EXPECT_FINDINGS("verbs-key");
    EXPECT_EQ(a.state(), IBV_QPS_SQE);
    a.receive({a.piece(100, 8)});
    EXPECT_EQ(b.send("inward"), IBV_WC_SUCCESS);
    EXPECT_EQ(a.next().status, IBV_WC_SUCCESS);
    must(a.move_to(IBV_QPS_RTS));
    b.receive({b.piece(100, 8)});
    EXPECT_EQ(a.send("outward"), IBV_WC_SUCCESS);
    EXPECT_EQ(b.next().byte_len, 7);
}

}  // namespace
}  // namespace softdpu::test
