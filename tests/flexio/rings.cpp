// Ethernet rings, and the mistakes that programs make with them.
#include <random>

#include "diag/status.hpp"
#include "flexio/ports.hpp"

namespace softdpu::test {
namespace {

class FlexioSend : public FlexioPorts {
protected:
    struct Request {
        mlx5_wqe_ctrl_seg control;
        std::array<uint8_t, 16> ethernet;
        std::array<mlx5_wqe_data_seg, 2> data;
    };

    Request request(uint16_t index, uint8_t flags = MLX5_WQE_CTRL_CQ_UPDATE) const {
        Request made{};
        mlx5dv_set_ctrl_seg(&made.control, index, MLX5_OPCODE_SEND, 0, sq_number, flags, 3, 0, 0);
        mlx5dv_set_data_seg(made.data.data(), frame.size(), key, buffer);
        return made;
    }

    void post(const Request& made) {
        store(send_ring + sizeof made * (produced++ % DEPTH), made);
        EXPECT_EQ(call(ring_doorbell, produced, sq_number), 0U);
    }

    /// Returns the finding's message.
    std::string refused(const Request& made, uint8_t syndrome, const std::string& rule) {
        post(made);
        const mlx5_err_cqe entry = completion(sent, produced - 1);
        EXPECT_EQ(entry.op_own >> 4, MLX5_CQE_REQ_ERR);
        EXPECT_EQ(entry.syndrome, syndrome);
        return message_of(rule);
    }
    std::string malformed(const Request& made) {
        return refused(made, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR, "verbs-request-invalid");
    }

    const std::string frame = to_second_port(Packet{}.bytes());
    const uint64_t buffer = block(frame);
    const uint32_t key = key_for(buffer, frame.size());
    uint32_t produced = 0;
};

TEST_F(FlexioSend, AFrameLeavesDuringTheDoorbellAndCompletesIfAsked) {
    post(request(0, 0));
    post(request(1));
    DONE(flexio_buf_dev_memset(process, 0, frame.size(), buffer));
    EXPECT_EQ(receiver.next().bytes, frame);
    EXPECT_EQ(receiver.next().bytes, frame);
    const auto entry = std::bit_cast<mlx5_cqe64>(completion(sent, 0));
    EXPECT_EQ(entry.op_own, 0);
    EXPECT_EQ(be16toh(entry.wqe_counter), 1);
    EXPECT_EQ(be32toh(entry.sop_drop_qpn), MLX5_OPCODE_SEND << 24 | sq_number);
    EXPECT_EQ(be32toh(entry.srqn_uidx), 9U);
    EXPECT_SILENT("verbs-request-invalid", "verbs-key", "verbs-queue-overrun");
}

TEST_F(FlexioSend, AControlSegmentServesOnEveryLap) {
    for (uint16_t i = 0; i < 3 * DEPTH; ++i) {
        post(request(i % DEPTH, 0));
        EXPECT_EQ(receiver.next().bytes, frame);
    }
}

TEST_F(FlexioSend, InlineBytesWrapRoundTheRingAndChecksumsAreFilled) {
    for (uint16_t i = 0; i < DEPTH - 1; ++i) {
        Request nothing = request(i, 0);
        mlx5dv_set_ctrl_seg(&nothing.control, i, MLX5_OPCODE_NOP, 0, sq_number, 0, 1, 0, 0);
        post(nothing);
    }
    Request first = request(DEPTH - 1);
    mlx5dv_set_ctrl_seg(&first.control, DEPTH - 1, MLX5_OPCODE_SEND, 0, sq_number, 0, 6, 0, 0);
    first.ethernet[4] = MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM;
    first.ethernet[13] = 50;
    mlx5_wqe_data_seg rest{};
    mlx5dv_set_data_seg(&rest, frame.size() - 50, key, buffer + 50);
    std::string headers = frame.substr(0, 50);
    headers[24] = headers[40] = 0;
    const std::string both = as_text(&first, 30) + headers + as_text(&rest, sizeof rest);
    DONE(flexio_host2dev_memcpy(process, const_cast<char*>(both.data()), 64,
                                send_ring + (DEPTH - 1) * sizeof first));
    DONE(flexio_host2dev_memcpy(process, const_cast<char*>(&both[64]), 32, send_ring));
    call(ring_doorbell, DEPTH + 1, sq_number);
    EXPECT_EQ(receiver.next().bytes, frame);
}

TEST_F(FlexioSend, ALargeSendIsCutIntoSegments) {
    Request large = request(0);
    mlx5dv_set_ctrl_seg(&large.control, 0, MLX5_OPCODE_TSO, 0, sq_number, 0, 4, 0, 0);
    large.data[1] = large.data[0];
    large.ethernet[7] = 40;
    large.ethernet[13] = 14;
    const std::string header = frame.substr(0, 12) + "\x88\xb5";
    header.copy(reinterpret_cast<char*>(&large) + 30, header.size());
    post(large);
    EXPECT_EQ(receiver.next().bytes, header + frame.substr(0, 40));
    EXPECT_EQ(receiver.next().bytes, header + frame.substr(40));
}

TEST_F(FlexioSend, AWrongIndexFailsAndLaterRequestsAreFlushed) {
    EXPECT_THAT(malformed(request(1)), HasSubstr("at block 0 has the index 1"));
    post(request(1, 0));
    EXPECT_EQ(completion(sent, 1).syndrome, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

TEST_F(FlexioSend, AWrongQueueNumberFails) {
    Request wrong = request(0);
    wrong.control.qpn_ds = htobe32(sent.number << 8 | 3);
    EXPECT_THAT(malformed(wrong), HasSubstr("names queue"));
}

TEST_F(FlexioSend, AControlSegmentInHostOrderFails) {
    Request wrong = request(0);
    wrong.control.qpn_ds = be32toh(wrong.control.qpn_ds);
    EXPECT_THAT(malformed(wrong), HasSubstr("byte order"));
}

TEST_F(FlexioSend, AKeyInHostOrderFails) {
    Request wrong = request(0);
    wrong.data[0].lkey = key;
    EXPECT_THAT(refused(wrong, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, "verbs-key"),
                HasSubstr("other byte order"));
}

TEST_F(FlexioSend, ALengthInHostOrderFails) {
    Request wrong = request(0);
    wrong.data[0].byte_count = frame.size();
    EXPECT_THAT(refused(wrong, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR, "verbs-request-invalid"),
                HasSubstr("would be 64 in the other byte order"));
}

TEST_F(FlexioSend, AKeyOfAnotherDomainFails) {
    ibv_pd* other = ibv_alloc_pd(context);
    flexio_mkey_attr attributes{other, buffer, frame.size(), 0};
    flexio_mkey* foreign = nullptr;
    DONE(flexio_device_mkey_create(process, &attributes, &foreign));
    Request wrong = request(0);
    wrong.data[0].lkey = htobe32(flexio_mkey_get_id(foreign));
    EXPECT_THAT(refused(wrong, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR, "verbs-key"),
                HasSubstr("another protection domain"));
    DONE(flexio_device_mkey_destroy(foreign));
    ibv_dealloc_pd(other);
}

TEST_F(FlexioSend, ADoorbellBeyondTheRingOrForAnotherQueueIsExplained) {
    EXPECT_EQ(call(ring_doorbell, 1, sent.number), 1U);
    EXPECT_THAT(message_of("handle-invalid"), HasSubstr("none of the process's send queues"));
    call(ring_doorbell, DEPTH + 1, sq_number);
    EXPECT_FINDINGS("verbs-queue-overrun");
}

TEST_F(FlexioSend, CompletionsThatNobodyTakesOverrun) {
    for (uint16_t i = 0; i < DEPTH; ++i) post(request(i));
    EXPECT_SILENT("verbs-queue-overrun");
    post(request(DEPTH));
    EXPECT_FINDINGS("verbs-queue-overrun");
    EXPECT_REFUSED(flexio_cq_destroy(sent.cq), FLEXIO_STATUS_FAILED, "object-state");
}

TEST_F(FlexioSend, WaitsASecondForTheDoorbellOfARecord) {
    store(send_ring, request(0));
    store(send_record + 4, htobe32(1));
    call(load_word, send_record);
    EXPECT_THAT(await_finding("verbs-doorbell-not-rung"), HasSubstr("record has counted 1"));
}

TEST_F(FlexioSend, ChangedBytesNeverCrash) {
    std::minstd_rand random(testing::UnitTest::GetInstance()->random_seed());
    for (int round = 0; round < 400; ++round) {
        DONE(flexio_sq_destroy(sq));
        const flexio_wq_attr attributes{.log_wq_depth = LOG_DEPTH,
                                        .wq_ring_qmem = {.daddr = send_ring}};
        DONE(flexio_sq_create(process, nullptr, sent.number, &attributes, &sq));
        sq_number = flexio_sq_get_wq_num(sq);
        auto bytes = std::bit_cast<std::array<uint8_t, sizeof(Request)>>(request(0));
        bytes[3] = round % 2 == 0 ? MLX5_OPCODE_SEND : MLX5_OPCODE_TSO;
        bytes[7] = random() % 33;
        for (int i = 0; i < 3; ++i) bytes[16 + random() % 48] = random() >> random() % 31;
        store(send_ring, bytes);
        EXPECT_EQ(call(ring_doorbell, DEPTH, sq_number), 0U);
    }
    EXPECT_THAT(take_findings(),
                testing::IsSubsetOf({"verbs-request-invalid", "verbs-key", "verbs-queue-overrun"}));
}

class FlexioReceive : public FlexioPorts {
protected:
    Receives steered(char preset = 1) {
        Receives made = receives(preset);
        rule(table(domain()), {{8, frame.substr(0, 6)}}, leading_to(made));
        return made;
    }

    const std::string frame = Packet{}.bytes();
};

TEST_F(FlexioReceive, AHandlerSendsFramesOnForSeveralLaps) {
    Receives queue = steered();
    queue.state.sends = send_ring;
    run(queue);
    for (size_t i = 0; i < size_t{3} * DEPTH; ++i) {
        const std::string numbered = Packet{.payload = pattern(20 + i)}.bytes();
        deliver(numbered, queue);
        EXPECT_EQ(receiver.next().bytes, to_second_port(numbered));
    }
    // As NVIDIA's sample does, while the handler may still be running.
    DONE(flexio_buf_dev_free(process, queue.argument));
    EXPECT_SILENT("dpa-not-rearmed", "verbs-doorbell-not-rung", "eth-frames-dropped");
}

TEST_F(FlexioReceive, FramesBeforeRunAreKept) {
    Receives queue = steered();
    for (int i = 0; i < 3; ++i) OK(sender.send(frame));
    EXPECT_EQ(completion(queue.completions, 2).op_own >> 4, MLX5_CQE_RESP_SEND);
    run(queue);
    eventually([&] { return taken(queue) == 3; });
}

TEST_F(FlexioReceive, WaitsASecondForAHandlerThatSleepsWithoutArming) {
    Receives queue = steered();
    run(queue, OMITS_ARMING);
    deliver(frame, queue);
    eventually([] { return diag::status_as_json().find("asleep") != std::string::npos; });
    OK(sender.send(frame));
    EXPECT_THAT(await_finding("dpa-not-rearmed"), HasSubstr("take_frames sleeps"));
}

TEST_F(FlexioReceive, WaitsASecondForAHandlersDoorbell) {
    Receives queue = steered();
    queue.state.sends = send_ring;
    run(queue, OMITS_DOORBELL);
    deliver(frame, queue);
    EXPECT_THAT(await_finding("verbs-doorbell-not-rung"), HasSubstr("never been rung"));
}

TEST_F(FlexioReceive, WaitsASecondForMoreEntries) {
    Receives queue = steered();
    run(queue, OMITS_POSTING);
    for (int i = 0; i <= DEPTH; ++i) OK(sender.send(frame));
    EXPECT_THAT(await_finding("eth-frames-dropped"), HasSubstr("used all 8 entries"));
}

TEST_F(FlexioReceive, AConsumerIndexThatStandsStillOverruns) {
    Receives queue = steered();
    run(queue, OMITS_CONSUMER_INDEX);
    for (int i = 0; i < DEPTH; ++i) deliver(frame, queue);
    OK(sender.send(frame));
    EXPECT_THAT(await_finding("verbs-queue-overrun"), HasSubstr("by its record"));
}

TEST_F(FlexioReceive, ARecordThatCountsTooManyOverruns) {
    const Receives queue = steered();
    store(queue.state.receive_record, htobe32(DEPTH + 1));
    OK(sender.send(frame));
    EXPECT_THAT(await_finding("verbs-queue-overrun"), HasSubstr("counts 9 entries"));
}

TEST_F(FlexioReceive, AKeyInHostOrderFails) {
    const Receives queue = steered();
    post_receive(queue, 0, __builtin_bswap32(queue.state.key));
    OK(sender.send(frame));
    const mlx5_err_cqe entry = completion(queue.completions, 0);
    EXPECT_EQ(entry.op_own >> 4, MLX5_CQE_RESP_ERR);
    EXPECT_EQ(entry.syndrome, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
    EXPECT_THAT(message_of("verbs-key"), HasSubstr("other byte order"));
}

TEST_F(FlexioReceive, ALongFrameIsDroppedAndLeavesItsEntry) {
    Receives queue = steered();
    run(queue);
    OK(sender.send(Packet{.payload = pattern(BUFFER_BYTES)}.bytes()));
    deliver(frame, queue);
    EXPECT_FINDINGS("eth-frames-dropped");
}

TEST_F(FlexioReceive, ARingWithoutItsOwnerBitsIsExplained) {
    steered(0);
    OK(sender.send(frame));
    EXPECT_THAT(await_finding("argument-invalid"), HasSubstr("owner bit"));
}

TEST_F(FlexioReceive, ARingMustLieInOneBlock) {
    const flexio_wq_attr attributes{.log_wq_depth = LOG_DEPTH + 1,
                                    .wq_ring_qmem = {.daddr = send_ring}};
    flexio_sq* other = nullptr;
    EXPECT_EQ(flexio_sq_create(process, nullptr, sent.number, &attributes, &other),
              FLEXIO_STATUS_FAILED);
    EXPECT_THAT(message_of("argument-invalid"), HasSubstr("the ring: 1024 bytes"));
    EXPECT_REFUSED(flexio_sq_create(process, nullptr, sq_number, &attributes, &other),
                   FLEXIO_STATUS_FAILED, "argument-invalid");
}

}  // namespace
}  // namespace softdpu::test
