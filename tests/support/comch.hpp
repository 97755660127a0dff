#pragma once

#include <doca_comch.h>
#include <doca_comch_consumer.h>
#include <doca_comch_producer.h>

#include <set>

#include "support/api.hpp"

namespace softdpu::test {

/// A running Comch server if this is the DPU side, and otherwise a connected client.
class Comch : public Context {
public:
    explicit Comch(const Card& card, const char* name = "service");
    ~Comch() { stop(); }  // NOLINT(bugprone-exception-escape): it ends the test.

    Op& send(std::string_view message);
    std::string next_message();
    /// Waits for a client, or for a consumer at the far end.
    void await_connection() const;
    uint32_t await_consumer() const;

    Own<doca_dev_rep> representor;
    Own<doca_comch_server> server;
    Own<doca_comch_client> client;
    doca_comch_connection* connection = nullptr;  ///< The one last heard from.
    std::deque<std::string> messages;
    std::set<uint32_t> consumers;
    int disconnections = 0;
};

class Producer : public Context {
public:
    Producer(const Card& card, doca_comch_producer* created);
    ~Producer() { stop(); }  // NOLINT(bugprone-exception-escape): it ends the test.

    Op& send(uint32_t consumer, const doca_buf* from, std::string_view note = {});

    Own<doca_comch_producer> producer;
};

class Consumer : public Context {
public:
    Consumer(const Card& card, doca_comch_consumer* created);
    ~Consumer() { stop(); }  // NOLINT(bugprone-exception-escape): it ends the test.

    Op& receive(doca_buf* into);

    Own<doca_comch_consumer> consumer;
    std::deque<std::string> notes;
};

}  // namespace softdpu::test
