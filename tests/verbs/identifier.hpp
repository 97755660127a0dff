// An rdma_cm_id on a channel of its own.
#pragma once

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "verbs/fixture.hpp"

namespace softdpu::test {

struct CmEvent {
    rdma_cm_event_type type;
    int status;
    rdma_cm_id* id;
    std::string text;  ///< The private data, without its padding.
};

inline sockaddr_in ipv4_address(const char* text, uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(text)}};
}

class CmEnd {
public:
    CmEnd() { must(rdma_create_id(channel.get(), &own, nullptr, RDMA_PS_TCP)); }
    CmEnd(const CmEnd&) = delete;
    ~CmEnd() {
        end.reset();
        port.reset();
        for (rdma_cm_id* each : {accepted, own}) {
            if (each != nullptr) rdma_destroy_id(each);
        }
    }

    int bind(uint16_t port, const char* address = "0.0.0.0") const {
        sockaddr_in where = ipv4_address(address, port);
        return rdma_bind_addr(own, reinterpret_cast<sockaddr*>(&where)) == 0 ? 0 : errno;
    }

    void listen(uint16_t port) const {
        must(bind(port));
        must(rdma_listen(own, 1));
    }

    CmEvent resolve(const char* address, uint16_t port) const {
        sockaddr_in where = ipv4_address(address, port);
        must(rdma_resolve_addr(own, nullptr, reinterpret_cast<sockaddr*>(&where), 1000));
        return next();
    }

    void dial(const char* address, uint16_t port, const std::string& text = "") {
        resolve(address, port);
        must(rdma_resolve_route(own, 1000));
        next();
        rdma_conn_param offer = furnish(own, text);
        must(rdma_connect(own, &offer));
    }

    void accept(rdma_cm_id* id, const std::string& text = "") {
        rdma_conn_param offer = furnish(accepted = id, text);
        must(rdma_accept(id, &offer));
    }

    /// `meanwhile` lets a DOCA context in this thread make progress.
    CmEvent next(const std::function<void()>& meanwhile = [] {}) const {
        eventually([&] {
            meanwhile();
            return is_readable(channel->fd);
        });
        rdma_cm_event* event = nullptr;
        must(rdma_get_cm_event(channel.get(), &event));
        const auto* text = static_cast<const char*>(event->param.conn.private_data);
        CmEvent copy{event->event, event->status, event->id, text != nullptr ? text : ""};
        rdma_ack_cm_event(event);
        return copy;
    }

    std::unique_ptr<rdma_event_channel, void (*)(rdma_event_channel*)> channel{
        rdma_create_event_channel(), rdma_destroy_event_channel};
    rdma_cm_id* own = nullptr;
    rdma_cm_id* accepted = nullptr;
    std::optional<Port> port;
    std::optional<End> end;

private:
    // librdmacm moves the queue pair of an id, and leaves the first step to whoever made it.
    rdma_conn_param furnish(rdma_cm_id* id, const std::string& text) {
        end.emplace(port.emplace(id->verbs));
        ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT};
        int mask = 0;
        must(rdma_init_qp_attr(id, &attributes, &mask));
        must(ibv_modify_qp(end->qp.get(), &attributes, mask));
        id->qp = end->qp.get();
        return {.private_data = text.c_str(),
                .private_data_len = static_cast<uint8_t>(text.size()),
                .responder_resources = 1,
                .initiator_depth = 1,
                .retry_count = 7,
                .rnr_retry_count = 7};
    }
};

}  // namespace softdpu::test
