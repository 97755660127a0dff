// The data path of a DPDK port.
#pragma once

#include <rte_ethdev.h>

#include "base/ring.hpp"
#include "net/wire/datapath.hpp"

namespace softdpu::dpdk {

class ReceiveQueue final : public net::Receiver {
public:
    ReceiveQueue(uint16_t port, rte_mempool* pool, size_t depth)
        : port_(port), pool_(pool), depth_(depth) {}
    ReceiveQueue(const ReceiveQueue&) = delete;

    static uint16_t burst(void* queue, rte_mbuf** packets, uint16_t count);

private:
    /// Mbufs are taken only in `burst`, on a thread that DPDK knows.
    struct Waiting {
        std::vector<uint8_t> bytes;
        uint32_t hash, mark, metadata;
        uint64_t flags;
    };

    net::Drop receive(net::Frame& frame) override;
    rte_mbuf* wrap(const Waiting& frame) const;

    uint16_t port_;
    rte_mempool* pool_;
    size_t depth_;
    Ring<Waiting> waiting_;
    PollPacer pacer_;
};

class SendQueue {
public:
    explicit SendQueue(net::Port& port) : port_(port) {}
    SendQueue(const SendQueue&) = delete;
    ~SendQueue() { release_sent(); }

    static uint16_t burst(void* queue, rte_mbuf** packets, uint16_t count);

private:
    void send(net::Datapath& network, const rte_mbuf& packet);
    void release_sent();

    net::Port& port_;
    std::vector<rte_mbuf*> sent_;
};

}  // namespace softdpu::dpdk
