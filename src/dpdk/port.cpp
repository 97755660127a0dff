#include "dpdk/port.hpp"

#include <rte_version.h>

#include <algorithm>

#include "net/wire/datapath.hpp"

namespace softdpu::dpdk {

Port::Port(uint16_t number, std::shared_ptr<net::Port> own_wire, std::string own_name,
           rte_device* own_device, const Port* parent)
    : id(number),
      wire(std::move(own_wire)),
      name(std::move(own_name)),
      device(parent != nullptr ? parent->device : own_device),
      uplink(parent != nullptr ? parent->id : id),
      flags(parent != nullptr ? RTE_ETH_DEV_REPRESENTOR : 0U),
      stock_path_(rte_eth_fp_ops[id]) {
    filter_.addresses = {wire->identity.address};
    {
        const net::TableChange change;
        net::Datapath::get().dpdk_ports[id] = wire;
    }
    auto& path = rte_eth_fp_ops[id];
    path.rxq = {receive_.running.data(), receive_.callbacks.data()};
    path.rx_pkt_burst = ReceiveQueue::burst;
    path.rx_queue_count = ReceiveQueue::count_waiting;
    path.rx_descriptor_status = ReceiveQueue::descriptor_status;
    path.txq = {send_.running.data(), send_.callbacks.data()};
    path.tx_pkt_burst = SendQueue::burst;
    path.tx_pkt_prepare = nullptr;
    path.tx_descriptor_status = SendQueue::descriptor_status;
#if RTE_VERSION >= RTE_VERSION_NUM(24, 3, 0, 0)
    path.tx_queue_count = SendQueue::count_unsent;
#endif
}

Port::~Port() {
    stop();
    rte_eth_fp_ops[id] = stock_path_;
    const net::TableChange change;
    net::Datapath::get().dpdk_ports.erase(id);
}

void Port::configure(uint16_t receiving, uint16_t sending, const rte_eth_conf& given) {
    receive_queues.resize(receiving);
    send_queues.resize(sending);
    while (receive_counters.size() < receiving) receive_counters.emplace_back();
    while (send_counters.size() < sending) send_counters.emplace_back();
    hairpins.clear();
    change_filter([&](ReceiveFilter& filter) {
        filter.by_vlan = (given.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0;
        filter.mtu.reset();
        if (given.rxmode.mtu != 0) filter.mtu = static_cast<uint16_t>(given.rxmode.mtu);
    });
    config = given;
    config.rxmode.mtu = filter_.mtu.value_or(RTE_ETHER_MTU);
    if (given.rx_adv_conf.rss_conf.rss_key != nullptr)
        config.rx_adv_conf.rss_conf.rss_key = spreading.key.data();
    configured = true;
}

void Port::start() {
    std::vector<net::Port::Queue> queues(receive_queues.size());
    for (size_t i = 0; i < queues.size(); ++i) {
        const auto index = static_cast<uint16_t>(i);
        ReceiveQueue* queue = receive_queues[i].get();
        if (queue != nullptr)
            set_running(*queue, index, queue->setup.config.rx_deferred_start == 0);
        queues[i].receiver = queue;
        net::Datapath::get().queue_watch.started(index);
    }
    for (size_t i = 0; i < send_queues.size(); ++i) {
        if (SendQueue* queue = send_queues[i].get())
            set_running(*queue, static_cast<uint16_t>(i),
                        queue->setup.config.tx_deferred_start == 0);
    }
    for (const auto& [queue, peer] : hairpins) queues[queue].hairpin = peer;
    started = true;
    set_link(filter_.link_up);
    apply_spreading();
    {
        const net::TableChange change;
        wire->queues = std::move(queues);
        wire->dpdk_send_queues = send_queues.size();
    }
    wire->listen();
}

void Port::stop() {
    started = false;
    for (size_t i = 0; i < send_queues.size(); ++i) {
        if (send_queues[i]) set_running(*send_queues[i], static_cast<uint16_t>(i), false);
    }
    for (size_t i = 0; i < receive_queues.size(); ++i) {
        if (receive_queues[i]) set_running(*receive_queues[i], static_cast<uint16_t>(i), false);
    }
    const net::TableChange change;
    wire->queues.clear();
    wire->dpdk_send_queues = 0;
    if (!wire->steering.started) wire->steering.default_rss = nullptr;
}

void Port::set_running(ReceiveQueue& queue, uint16_t index, bool running) {
    receive_.running[index] = running ? &queue : nullptr;
    queue.set_running(running);
}

void Port::set_running(SendQueue& queue, uint16_t index, bool running) {
    send_.running[index] = running ? &queue : nullptr;
    queue.set_running(running);
}

void Port::set_link(bool up) {
    change_filter([&](ReceiveFilter& filter) { filter.link_up = up; });
    for (const auto& queue : send_queues) {
        if (queue) queue->link_up = up;
    }
}

std::vector<uint16_t> Port::spreading_table() const {
    if (!spreading.table.empty()) return spreading.table;
    std::vector<uint16_t> ordinary;
    for (size_t i = 0; i < receive_queues.size(); ++i) {
        if (!hairpins.contains(static_cast<uint16_t>(i)) && (receive_queues[i] || !started))
            ordinary.push_back(static_cast<uint16_t>(i));
    }
    std::vector<uint16_t> table(Spreading::table_size);
    for (size_t i = 0; i < table.size() && !ordinary.empty(); ++i)
        table[i] = ordinary[i % ordinary.size()];
    return table;
}

void Port::apply_spreading() {
    if (!started || std::ranges::all_of(receive_queues, std::logical_not{})) return;
    auto rss = std::make_shared<const net::Rss>(spreading.over(spreading_table()));
    const net::TableChange change;
    if (!wire->steering.started) wire->steering.default_rss = std::move(rss);
}

}  // namespace softdpu::dpdk
