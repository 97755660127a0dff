#pragma once

#include <rte_ethdev.h>

#include "device/queue/queue_pair.hpp"
#include "dpdk/counters.hpp"
#include "dpdk/rewritten_frame.hpp"

namespace softdpu::dpdk {

class SendQueue {
public:
    struct Setup {
        uint16_t depth;
        rte_eth_txconf config;  ///< With the port's offloads too.
    };

    SendQueue(net::Port& port, QueueCounters& counters, const Setup& setup);
    SendQueue(const SendQueue&) = delete;
    ~SendQueue();

    // DPDK's inline functions call these, with null for a queue that is not running.
    static uint16_t burst(void* queue, rte_mbuf** packets, uint16_t count);
    static int count_unsent(void* queue);
    static int descriptor_status(void* queue, uint16_t offset);

    bool running() const { return running_; }
    void set_running(bool running);

    /// Frees up to `most` of the last burst's mbufs, and says how many.
    size_t release_sent(size_t most = SIZE_MAX);

    const Setup setup;
    Relaxed<bool> link_up{true};

private:
    static void on_pool_event(rte_mempool_event event, rte_mempool* pool, void* queue);
    size_t release_locked(size_t most = SIZE_MAX);
    void add(const rte_mbuf& packet);
    bool gather(const rte_mbuf& packet, net::OutgoingFrame& frame);
    void send_rewritten(const rte_mbuf& packet, net::OutgoingFrame frame);
    void count_error(net::Drop reason);
    void post();
    device::Status execute(const device::WorkView& work);
    void finish_request();

    net::Port& port_;
    QueueCounters& counters_;
    const uint64_t rewriting_flags_;
    Relaxed<bool> running_;
    /// DPDK's driver registers whatever memory an mbuf points to, so this covers every address.
    device::MemoryKey key_;
    std::shared_ptr<device::QueuePair> work_queue_;
    RewrittenFrame rewritten_;

    /// One thread sends, but any may free a pool whose mbufs are still here.
    SpinLock lock_;

    // Of the one request that may be outstanding.
    std::vector<net::OutgoingFrame> frames_;
    std::vector<device::Segment> segments_;
    net::Bytes headers_;
    std::vector<rte_mbuf*> sent_;
};

}  // namespace softdpu::dpdk
