// The data path of a DPDK port.
#pragma once

#include <rte_ethdev.h>

#include "base/ring.hpp"
#include "device/queue/queue_pair.hpp"
#include "net/wire/transmit.hpp"

namespace softdpu::dpdk {

class ReceiveQueue final : public net::Receiver {
public:
    ReceiveQueue(const net::Port& wire, uint16_t port, rte_mempool* pool, size_t depth)
        : input_(wire.input()), port_(port), pool_(pool), depth_(depth) {}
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

    std::shared_ptr<net::PortInput> input_;
    uint16_t port_;
    rte_mempool* pool_;
    size_t depth_;
    Ring<Waiting> waiting_;  ///< Needs `outlet_lock`.
    PollPacer pacer_;
};

class SendQueue {
public:
    explicit SendQueue(net::Port& port);
    SendQueue(const SendQueue&) = delete;
    ~SendQueue();

    static uint16_t burst(void* queue, rte_mbuf** packets, uint16_t count);

private:
    void add(const rte_mbuf& packet);
    void post();
    device::Status execute(const device::WorkView& work);
    void finish_request();
    void release_sent();

    net::Port& port_;
    /// DPDK's driver registers whatever memory an mbuf points to, so this covers every address.
    device::MemoryKey key_;
    std::shared_ptr<device::QueuePair> work_queue_;

    // Of the one request that may be outstanding.
    std::vector<net::OutgoingFrame> frames_;
    std::vector<device::Segment> segments_;
    std::vector<rte_mbuf*> sent_;
};

}  // namespace softdpu::dpdk
