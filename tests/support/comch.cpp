#include "support/comch.hpp"

#include "base/os.hpp"

namespace softdpu::test {
namespace {

Comch& comch_of(doca_comch_connection* connection) {
    doca_comch_server* server = doca_comch_server_get_server_ctx(connection);
    doca_ctx* ctx = server != nullptr
                        ? doca_comch_server_as_ctx(server)
                        : doca_comch_client_as_ctx(doca_comch_client_get_client_ctx(connection));
    Comch& comch = *static_cast<Comch*>(query(doca_ctx_get_user_data, ctx).ptr);
    comch.connection = connection;
    return comch;
}

void on_message(doca_comch_event_msg_recv*, uint8_t* bytes, uint32_t length,
                doca_comch_connection* connection) {
    comch_of(connection).messages.push_back(as_text(bytes, length));
}

void on_new_consumer(doca_comch_event_consumer*, doca_comch_connection* connection, uint32_t id) {
    comch_of(connection).consumers.insert(id);
}

void on_expired_consumer(doca_comch_event_consumer*, doca_comch_connection* connection,
                         uint32_t id) {
    comch_of(connection).consumers.erase(id);
}

}  // namespace

Comch::Comch(const Card& card, const char* name) : Context(card) {
    if (environment("SOFTDPU_SIDE") != "dpu") {
        client = {query(doca_comch_client_create, card.dev, name), doca_comch_client_destroy};
        OK(doca_comch_client_task_send_set_conf(client, finish_op, finish_op, 1024));
        OK(doca_comch_client_event_msg_recv_register(client, on_message));
        OK(doca_comch_client_event_consumer_register(client, on_new_consumer, on_expired_consumer));
        start(doca_comch_client_as_ctx(client));
        if (state() == DOCA_CTX_STATE_RUNNING)
            connection = query(doca_comch_client_get_connection, client);
        return;
    }
    doca_devinfo_rep** list = nullptr;
    query(doca_devinfo_rep_create_list, card.dev, DOCA_DEVINFO_REP_FILTER_NET, &list);
    representor = {query(doca_dev_rep_open, list[0]), doca_dev_rep_close};
    OK(doca_devinfo_rep_destroy_list(list));

    server = {query(doca_comch_server_create, card.dev, representor, name),
              doca_comch_server_destroy};
    OK(doca_comch_server_task_send_set_conf(server, finish_op, finish_op, 1024));
    OK(doca_comch_server_event_msg_recv_register(server, on_message));
    OK(doca_comch_server_event_consumer_register(server, on_new_consumer, on_expired_consumer));
    OK(doca_comch_server_event_connection_status_changed_register(
        server, [](auto*, doca_comch_connection* made, uint8_t) { comch_of(made); },
        [](auto*, doca_comch_connection* ended, uint8_t) { ++comch_of(ended).disconnections; }));
    start(doca_comch_server_as_ctx(server));
}

Op& Comch::send(std::string_view message) {
    return submit(doca_comch_task_send_as_task(
        server != nullptr ? query(doca_comch_server_task_send_alloc_init, server, connection,
                                  message.data(), message.size())
                          : query(doca_comch_client_task_send_alloc_init, client, connection,
                                  message.data(), message.size())));
}

std::string Comch::next_message() {
    card.progress_until([&] { return !messages.empty(); });
    std::string message = std::move(messages.front());
    messages.pop_front();
    return message;
}

void Comch::await_connection() const {
    card.progress_until([&] { return connection != nullptr; });
}

uint32_t Comch::await_consumer() const {
    card.progress_until([&] { return !consumers.empty(); });
    return *consumers.begin();
}

Producer::Producer(const Card& card, doca_comch_producer* created)
    : Context(card), producer(created, doca_comch_producer_destroy) {
    OK(doca_comch_producer_task_send_set_conf(producer, finish_op, finish_op, 1024));
    start(doca_comch_producer_as_ctx(producer));
}

Op& Producer::send(uint32_t consumer, const doca_buf* from, std::string_view note) {
    auto* bytes = reinterpret_cast<uint8_t*>(const_cast<char*>(note.data()));
    return submit(doca_comch_producer_task_send_as_task(query(
        doca_comch_producer_task_send_alloc_init, producer, from, bytes, note.size(), consumer)));
}

Consumer::Consumer(const Card& card, doca_comch_consumer* created)
    : Context(card), consumer(created, doca_comch_consumer_destroy) {
    OK(doca_comch_consumer_set_imm_data_len(consumer, 32));
    OK(doca_comch_consumer_task_post_recv_set_conf(consumer, finish_op, finish_op, 1024));
    start(doca_comch_consumer_as_ctx(consumer));
}

Op& Consumer::receive(doca_buf* into) {
    auto* task = query(doca_comch_consumer_task_post_recv_alloc_init, consumer, into);
    Op& posted = submit(doca_comch_consumer_task_post_recv_as_task(task));
    posted.on_success = [this, task](Op&) {
        notes.push_back(as_text(doca_comch_consumer_task_post_recv_get_imm_data(task),
                                doca_comch_consumer_task_post_recv_get_imm_data_len(task)));
    };
    return posted;
}

}  // namespace softdpu::test
