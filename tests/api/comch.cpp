// The settings and counters of Comch.

#include "support/comch.hpp"
#include "support/accessors.hpp"

namespace softdpu::test {
namespace {

TEST(ComchCalls, CapabilitiesAreTheConfiguredLimits) {
    const Card card;
    for (const auto ask :
         {doca_comch_consumer_cap_is_supported, doca_comch_producer_cap_is_supported}) {
        EXPECT_EQ(ask(card.info()), DOCA_SUCCESS);
    }
    EXPECT_EQ(query(doca_comch_cap_get_max_clients, card.info()), 512);
    EXPECT_EQ(query(doca_comch_consumer_cap_get_max_buf_size, card.info()), MiB);
    EXPECT_EQ(query(doca_comch_producer_cap_get_max_buf_size, card.info()), MiB);
    EXPECT_EQ(query(doca_comch_consumer_cap_get_max_buf_list_len, card.info()), 1);
    EXPECT_EQ(query(doca_comch_producer_cap_get_max_buf_list_len, card.info()), 1);
    EXPECT_EQ(query(doca_comch_consumer_cap_get_max_imm_data_len, card.info()), 60);
    // Programs ask for 1024 tasks without looking.
    for (const auto ask :
         {doca_comch_cap_get_max_send_tasks, doca_comch_consumer_cap_get_max_num_tasks,
          doca_comch_producer_cap_get_max_num_tasks}) {
        EXPECT_GE(query(ask, card.info()), 1024);
    }
    EXPECT_EQ(query(doca_comch_consumer_cap_get_max_consumers, card.info()),
              query(doca_comch_producer_cap_get_max_producers, card.info()));
}

TEST(ComchCalls, AServerTakesSettingsUpToItsCapabilities) {
    const Card card;
    const Comch comch(
        card, std::string(query(doca_comch_cap_get_max_name_len, card.info()) - 1, 'n').c_str());
    comch.stop();
    EXPECT_EQ(query(doca_comch_server_get_device, comch.server), card.dev);
    EXPECT_EQ(query(doca_comch_server_get_device_rep, comch.server), comch.representor);
    const uint32_t most = query(doca_comch_cap_get_max_msg_size, card.info());
    EXPECT_STORES(comch.server, doca_comch_server_set_max_msg_size,
                  doca_comch_server_get_max_msg_size, most);
    EXPECT_STORES(comch.server, doca_comch_server_set_recv_queue_size,
                  doca_comch_server_get_recv_queue_size,
                  query(doca_comch_cap_get_max_recv_queue_size, card.info()));
    EXPECT_REFUSED(doca_comch_server_set_max_msg_size(comch.server, most + 1),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

void send_and_await_disconnection(const Channel& /*parent*/) {
    const Card card;
    EXPECT_EQ(doca_comch_cap_client_is_supported(card.info()), DOCA_SUCCESS);
    Comch comch(card);
    OK(card.wait(comch.send("hello")));
    card.progress_until([&] { return comch.state() == DOCA_CTX_STATE_IDLE; });
    EXPECT_EQ(query(doca_comch_client_get_device, comch.client), card.dev);
    EXPECT_STORES(comch.client, doca_comch_client_set_max_msg_size,
                  doca_comch_client_get_max_msg_size, 100U);
    EXPECT_STORES(comch.client, doca_comch_client_set_recv_queue_size,
                  doca_comch_client_get_recv_queue_size, 8U);
}

TEST(ComchCalls, AServerCountsAConnectionsTrafficAndCanEndIt) {
    const Card card;
    Comch comch(card);
    Child client(send_and_await_disconnection);
    EXPECT_EQ(comch.next_message(), "hello");
    OK(doca_comch_connection_set_user_data(comch.connection, {.u64 = 7}));
    EXPECT_EQ(doca_comch_connection_get_user_data(comch.connection).u64, 7);
    EXPECT_EQ(
        query(doca_comch_connection_get_counter, comch.connection, DOCA_COMCH_COUNTER_RECV_BYTES),
        0);
    OK(doca_comch_connection_update_info(comch.connection));
    EXPECT_EQ(
        query(doca_comch_connection_get_counter, comch.connection, DOCA_COMCH_COUNTER_RECV_BYTES),
        5);
    OK(doca_comch_server_disconnect(comch.server, comch.connection));
    EXPECT_EQ(client.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
