#include "net/support/ethernet.hpp"

#include "dpa_verbs/fixture.hpp"

namespace softdpu::test {
namespace {

/// The second port has DOCA Eth's queues.
class DpaEthernet : public DpaVerbs {
protected:
    Own<doca_verbs_eth_rq_init_attr> receive_attributes(doca_dpa_completion* completion) const {
        Own made(query(doca_verbs_eth_rq_init_attr_create), doca_verbs_eth_rq_init_attr_destroy);
        OK(doca_verbs_eth_rq_init_attr_set_pd(made, pd));
        OK(doca_verbs_eth_rq_init_attr_set_wr_num(made, 4));
        OK(doca_verbs_eth_rq_init_attr_set_max_sges(made, 3));
        OK(doca_verbs_eth_rq_init_attr_set_queue_id(made, id));
        OK(doca_verbs_eth_rq_init_attr_set_dpa(made, dpa.dpa));
        OK(doca_verbs_eth_rq_init_attr_set_dpa_completion(made, completion));
        OK(doca_verbs_eth_rq_init_attr_set_external_datapath_en(made, 1));
        return made;
    }

    uint64_t receive_all(doca_dpa_completion* completion) {
        rq = Own(query(doca_verbs_eth_rq_create, context, receive_attributes(completion)),
                 doca_verbs_eth_rq_destroy);
        doca_flow_fwd forward{.type = DOCA_FLOW_FWD_RSS};
        forward.rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED;
        forward.rss = {.queues_array = &id, .nr_queues = 1};
        flow.emplace(card);
        flow->add(flow->pipe({.forward = forward}));
        return query(doca_verbs_eth_rq_get_dpa_handle, rq, dpa.dpa);
    }

    uint16_t id = 5;
    Card other{1};
    Own<doca_verbs_eth_rq> rq;
    std::optional<Pipeline> flow;
};

uint64_t time_of_day() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

TEST_F(DpaEthernet, FramesAreGatheredAndGetTheirChecksums) {
    Receiver receiver(other);
    Pipeline far_flow(other);
    far_flow.add(far_flow.pipe({.forward = receiver.forward()}));
    const Own attributes(query(doca_verbs_eth_sq_init_attr_create),
                         doca_verbs_eth_sq_init_attr_destroy);
    OK(doca_verbs_eth_sq_init_attr_set_pd(attributes, pd));
    OK(doca_verbs_eth_sq_init_attr_set_wr_num(attributes, 2));
    OK(doca_verbs_eth_sq_init_attr_set_max_sges(attributes, 3));
    OK(doca_verbs_eth_sq_init_attr_set_dpa(attributes, dpa.dpa));
    OK(doca_verbs_eth_sq_init_attr_set_dpa_completion(attributes, sent));
    OK(doca_verbs_eth_sq_init_attr_set_external_datapath_en(attributes, 1));
    OK(doca_verbs_eth_sq_init_attr_set_l3_chksum(attributes, 1));
    OK(doca_verbs_eth_sq_init_attr_set_l4_chksum(attributes, 1));
    const Own sq(query(doca_verbs_eth_sq_create, context, attributes), doca_verbs_eth_sq_destroy);
    const uint64_t queue = query(doca_verbs_eth_sq_get_dpa_handle, sq, dpa.dpa);

    std::string frame = Packet{}.bytes();
    frame[5] = 2;
    frame.copy(memory.data(), frame.size());
    memory[24] = memory[40] = 0;
    const uint32_t send = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND;
    // Together they take three blocks of the ring's four, so each comes to lie across its end.
    for (int i = 0; i < 8; ++i) {
        post(ETH_SENDS, queue, {send, 1, 1, {piece(0, 64)}});
        const uint64_t counter =
            start(ETH_SENDS, queue, {send, 0, 3, {piece(0, 10), piece(10, 30), piece(40, 24)}});
        EXPECT_EQ(receiver.next().bytes, frame);
        EXPECT_EQ(receiver.next().bytes, frame);
        EXPECT_EQ(next(sent).counter, counter);
        EXPECT_FALSE(take(sent));
    }
}

TEST_F(DpaEthernet, FlowLeadsFramesToAQueueThatScattersAndStampsThem) {
    const uint64_t queue = receive_all(received);
    Sender sender(other);
    for (uint16_t i = 0; i < 10; ++i) {
        const uint64_t counter =
            start(ETH_RECEIVES, queue, {.count = 2, .pieces = {piece(0, 14), piece(100, 200)}});
        const std::string frame = Packet{.payload = pattern(30 + i)}.bytes();
        const uint64_t before = time_of_day();
        OK(sender.send(frame));
        const element arrival = next(received);
        EXPECT_EQ(arrival.type, DOCA_DPA_DEV_COMP_RECV_SEND);
        EXPECT_EQ(arrival.counter, counter);
        EXPECT_GE(arrival.time, before);
        EXPECT_LE(arrival.time, time_of_day());
        EXPECT_EQ(memory.substr(0, 14) + memory.substr(100, arrival.length - 14), frame);
    }
}

TEST_F(DpaEthernet, AFrameWakesTheThread) {
    const uint64_t queue = receive_all(counted());
    Sender sender(other);
    for (uint64_t i = 0; i < 10; ++i) {
        start(ETH_RECEIVES, queue, {.count = 1, .pieces = {piece(0, 200)}});
        OK(sender.send(Packet{}.bytes()));
        OK(doca_sync_event_wait_gt(event, i, UINT64_MAX));
    }
    EXPECT_EQ(query(doca_sync_event_get, event), 10U);
}

TEST_F(DpaEthernet, AnIdServesOneQueue) {
    receive_all(received);
    doca_verbs_eth_rq* second = nullptr;
    EXPECT_EQ(doca_verbs_eth_rq_create(context, receive_attributes(received), &second),
              DOCA_ERROR_IN_USE);
    EXPECT_FINDINGS("argument-invalid");
}

}  // namespace
}  // namespace softdpu::test
