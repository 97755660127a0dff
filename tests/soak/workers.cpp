#include "soak/workers.hpp"

#include <malloc.h>

#include <cstring>
#include <numeric>

#include "base/wait.hpp"
#include "net/support/ethernet.hpp"
#include "soak/session.hpp"
#include "support/comch.hpp"
#include "support/dpa.hpp"
#include "support/memory_model.hpp"
#include "support/rdma.hpp"
#include "support/test.hpp"

extern "C" {
extern doca_dpa_app* soak_kernels;
doca_dpa_func_t add_bytes;
}

namespace softdpu::test::soak {
namespace {

constexpr uint16_t rdma_port = 4791;

/// Waits for `condition`, and throws if the peer goes first. One wait may bring both,
/// and a context that has begun to stop takes no more tasks.
template <class Context>
void await(const Context& context, const std::function<bool()>& condition) {
    context.card.progress_until([&] {
        return condition() || context.disconnections != 0 ||
               context.state() != DOCA_CTX_STATE_RUNNING;
    });
    if (!condition() || context.state() != DOCA_CTX_STATE_RUNNING)
        throw std::runtime_error("the peer has gone");
}

size_t any_length() {
    return 16 + draw(1U << draw(19));
}

/// A client offers sealed memory. The server checks it and seals it anew, and the client checks.
void verify_answer(const Memory& offered, const std::string& before) {
    if (offered.contents() == before) give_up("a write was lost");
    verify(offered.contents());
}

}  // namespace

void rdma_server(const Channel& parent) {
    for_ever([&](const Card& card) {
        Memory inbox(card, std::string(512, 0));
        std::optional<Memory> theirs;
        std::optional<Memory> copy;
        // The next client may call before the last one's end has been noticed.
        Rdma rdma(card, [](doca_rdma* made) { OK(doca_rdma_set_max_num_connections(made, 16)); });
        OK(doca_rdma_start_listen_to_port(rdma.rdma, rdma_port));
        for (;; end_round(parent)) {
            const Op& offer = rdma.receive(inbox.destination());
            await(rdma, [&] { return offer.done; });
            OK(offer.status);
            rdma.connection = const_cast<doca_rdma_connection*>(rdma.last_sender);
            theirs.emplace(card, Imported{inbox.contents().substr(0, offer.length)});
            copy.emplace(card, std::string(theirs->size, 0));
            OK(card.wait(rdma.read(theirs->source(), copy->destination())));
            verify(copy->contents());
            sealed(copy->size).copy(copy->data, copy->size);
            OK(card.wait(rdma.write_immediate(copy->source(), theirs->destination(), 1)));
        }
    });
}

void rdma_client(const Channel& parent) {
    for_ever([&](const Card& card) {
        std::optional<Memory> offered;
        std::optional<Memory> descriptor;
        Rdma rdma(card);
        OK(rdma.dial("127.0.0.1", rdma_port));
        await(rdma, [&] { return rdma.established + rdma.failures != 0; });
        for (int round = 0; rdma.established != 0 && round < rounds_in_a_session; ++round) {
            const std::string before = sealed(any_length());
            offered.emplace(card, before, rdma_access);
            descriptor.emplace(card, offered->export_rdma());
            const Op& answer = rdma.receive(nullptr);
            const Op& sent = rdma.send(descriptor->source());
            await(rdma, [&] { return sent.done && answer.done; });
            OK(answer.status);
            verify_answer(*offered, before);
            end_round(parent);
        }
    });
}

void comch_server(const Channel& parent) {
    for_ever([&](const Card& card) {
        const Dpa dpa(card, soak_kernels);
        Dma dma(card);
        Comch comch(card);
        for (;; end_round(parent)) {
            await(comch, [&] { return !comch.messages.empty(); });
            Memory theirs(card, Imported{comch.next_message()});
            Memory copy(card, std::string(theirs.size, 0));
            const uint64_t sum =
                dpa.rpc(add_bytes, theirs.dpa_handle(), theirs.address(), theirs.size);
            OK(dma.copy(theirs.source(), copy.destination()));
            verify(copy.contents());
            const auto* bytes = reinterpret_cast<const uint8_t*>(copy.data);
            if (sum != std::accumulate(bytes, bytes + copy.size, uint64_t{0}))
                give_up("a window showed other bytes");
            sealed(copy.size).copy(copy.data, copy.size);
            OK(dma.copy(copy.source(), theirs.destination()));
            OK(card.wait(comch.send(sealed(16 + draw(4000)))));
        }
    });
}

void comch_client(const Channel& parent) {
    for_ever([&](const Card& card) {
        Comch comch(card);
        await(comch, [&] { return comch.state() == DOCA_CTX_STATE_RUNNING; });
        for (int round = 0; round < rounds_in_a_session; ++round) {
            const std::string before = sealed(any_length());
            std::string room(before.size() + 63, 0);  // The server opens a window on it.
            auto* aligned = pointer_to<char>(align_up(address_of(room.data()), 64));
            const Memory offered(card, aligned, before.copy(aligned, before.size()), pci_access);
            OK(card.wait(comch.send(offered.export_pci())));
            await(comch, [&] { return !comch.messages.empty(); });
            verify(comch.next_message());
            verify_answer(offered, before);
            end_round(parent);
        }
    });
}

/// Otherwise glibc raises its threshold and keeps the model's freed blocks, which looks like
/// growth.
void return_large_blocks() {
    mallopt(M_MMAP_THRESHOLD, 64 * KiB);
}

void memory_peer(const Channel& parent) {
    return_large_blocks();
    for_ever([&](const Card& card) {
        Comch comch(card, "memory");
        for (;; end_round(parent)) {
            Dma dma(card);
            reach_into_memory(comch, dma);
        }
    });
}

void memory_owner(const Channel& parent) {
    return_large_blocks();
    for_ever([&](const Card& card) {
        Comch comch(card, "memory");
        await(comch, [&] { return comch.state() == DOCA_CTX_STATE_RUNNING; });
        for (int round = 0; round < rounds_in_a_session; ++round, end_round(parent))
            use_memory_at_random(comch, draw(UINT32_MAX), 20);
    });
}

void ethernet_station(const Channel& parent) {
    const std::string header = std::string(6, '\xff') + Packet().bytes().substr(6, 8);
    for_ever([&](const Card& card) {
        Receiver receiver(card);
        const Pipeline pipeline(card);
        pipeline.add(pipeline.pipe({.forward = receiver.forward()}));
        Sender sender(card);
        Backoff backoff;
        for (int frame = 0; frame < 100 * rounds_in_a_session; ++frame) {
            OK(sender.send(header + sealed(46 + draw(1400))));
            if (receiver.arrivals.empty()) backoff.pause();
            for (; !receiver.arrivals.empty(); end_round(parent))
                verify(receiver.next().bytes.substr(header.size()));
        }
    });
}

}  // namespace softdpu::test::soak
