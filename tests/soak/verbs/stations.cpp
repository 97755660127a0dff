// The client asks with sealed bytes. The server reads them, and writes back others with an
// immediate.
#include "soak/session.hpp"
#include "soak/workers.hpp"
#include "verbs/identifier.hpp"

namespace softdpu::test::soak {
namespace {

constexpr uint16_t verbs_port = 7471;
constexpr size_t data_offset = 64;

void require_peer(bool holds) {
    if (!holds) throw std::runtime_error("the peer has gone");
}

/// Throws if a request fails, or the connection manager has news.
ibv_wc next_completion(const CmEnd& station) {
    ibv_wc completion{};
    eventually([&] {
        require_peer(!is_readable(station.channel->fd));
        return ibv_poll_cq(station.end->cq.get(), 1, &completion) != 0;
    });
    require_peer(completion.status == IBV_WC_SUCCESS);
    return completion;
}

}  // namespace

void verbs_server(const Channel& parent) {
    for_ever([&](const Card& /*card*/) {
        CmEnd server;
        server.listen(verbs_port);
        const CmEvent request = server.next();
        server.accept(request.id);
        rdma_destroy_id(std::exchange(server.own, nullptr));  // One client at a time.
        require_peer(server.next().type == RDMA_CM_EVENT_ESTABLISHED);
        for (End& end = *server.end;; end_round(parent)) {
            end.receive({end.piece(0, data_offset)});
            const size_t length = next_completion(server).imm_data;
            end.far = Address::decode(end.memory);
            end.post(end.request(IBV_WR_RDMA_READ, {end.piece(data_offset, length)}, data_offset));
            next_completion(server);
            verify(end.memory.substr(data_offset, length));
            end.fill(sealed(length), data_offset);
            end.post(end.request(IBV_WR_RDMA_WRITE_WITH_IMM, {end.piece(data_offset, length)},
                                 data_offset));
            next_completion(server);
        }
    });
}

void verbs_client(const Channel& parent) {
    for_ever([&](const Card& /*card*/) {
        CmEnd client;
        client.dial("127.0.0.1", verbs_port);
        require_peer(client.next().type == RDMA_CM_EVENT_ESTABLISHED);
        End& end = *client.end;
        end.fill(end.address().encode());
        for (int round = 0; round < rounds_in_a_session; ++round, end_round(parent)) {
            const std::string before = sealed(16 + draw(1U << draw(16)));
            end.fill(before, data_offset);
            end.receive({});
            ibv_send_wr offer = end.request(IBV_WR_SEND_WITH_IMM, {end.piece(0, sizeof(Address))});
            offer.imm_data = static_cast<uint32_t>(before.size());
            end.post(offer);
            for (int completions = 0; completions < 2; ++completions) next_completion(client);
            const std::string after = end.memory.substr(data_offset, before.size());
            if (after == before) give_up("a write was lost");
            verify(after);
        }
    });
}

}  // namespace softdpu::test::soak
