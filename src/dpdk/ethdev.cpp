// The calls of DPDK that a ring port would refuse or answer wrongly. Other drivers' ports go on to
// DPDK's own.
#include <dlfcn.h>
#include <rte_flow.h>

#include "doca/common/object/entry.hpp"
#include "dpdk/eal_arguments.hpp"
#include "dpdk/ports.hpp"

using namespace softdpu;
using namespace softdpu::dpdk;

namespace {

template <class Function>
Function* stock(Function& /*ours*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Runs `body` if the port is ours, and else the stock function, with the same arguments.
template <class Body, class... Parameters, class... Arguments>
int port_call(int (&function)(uint16_t, Parameters...), const char* name, Body body, uint16_t id,
              Arguments... arguments) {
    Port* port = find_port(id);
    if (port == nullptr) return stock(function, name)(id, arguments...);
    int result = -EIO;
    doca::entry(name, [&] { result = body(*port); });
    return result;
}

int always_done(Port& /*port*/) {
    return 0;
}

}  // namespace

int rte_eal_init(int argc, char** argv) {
    int result = -1;
    doca::entry(__func__, [&] {
        const EalArguments arguments({argv, argv + argc});
        // DPDK keeps pointers to them.
        static std::vector<std::string> words;
        words = arguments.words;
        std::vector<char*> pointers;
        pointers.reserve(words.size());
        for (std::string& word : words) pointers.push_back(word.data());
        if (stock(rte_eal_init, "rte_eal_init")(static_cast<int>(pointers.size()),
                                                pointers.data()) < 0)
            return;
        rte_errno = ENODEV;
        add_listed_ports(arguments.devices);
        result = static_cast<int>(arguments.consumed);
        if (result != 0) argv[result] = argv[0];
    });
    return result;
}

int rte_eal_cleanup() {
    doca::entry(__func__, remove_all_ports);
    return stock(rte_eal_cleanup, __func__)();
}

int rte_eth_dev_info_get(uint16_t id, rte_eth_dev_info* info) {
    const int result = stock(rte_eth_dev_info_get, __func__)(id, info);
    const Port* port = find_port(id);
    if (result != 0 || port == nullptr) return result;
    info->driver_name = "softdpu";
    info->dev_flags = &port->flags;
    info->max_rx_queues = info->max_tx_queues = RTE_MAX_QUEUES_PER_PORT;
    info->nb_rx_queues = static_cast<uint16_t>(port->receive_queues.size());
    info->nb_tx_queues = static_cast<uint16_t>(port->send_queues.size());
    info->max_rx_pktlen = net::max_frame;
    info->hash_key_size = 40;
    info->flow_type_rss_offloads =
        RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_ESP;
    info->rx_offload_capa =
        RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_RSS_HASH;
    info->tx_offload_capa = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
                            RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
    info->switch_info = {port->wire->identity.name.c_str(), port->uplink, id, 0};
    return 0;
}

int rte_eth_dev_configure(uint16_t id, uint16_t receive_queues, uint16_t send_queues,
                          const rte_eth_conf* config) {
    return port_call(
        rte_eth_dev_configure, __func__,
        [&](Port& port) {
            if (port.started) return -EBUSY;
            if (config == nullptr ||
                std::max(receive_queues, send_queues) > RTE_MAX_QUEUES_PER_PORT)
                return -EINVAL;
            port.receive_queues.resize(receive_queues);
            port.send_queues.resize(send_queues);
            port.hairpins.clear();
            return 0;
        },
        id, receive_queues, send_queues, config);
}

int rte_eth_rx_queue_setup(uint16_t id, uint16_t queue, uint16_t depth, unsigned socket,
                           const rte_eth_rxconf* config, rte_mempool* pool) {
    return port_call(
        rte_eth_rx_queue_setup, __func__,
        [&](Port& port) {
            if (port.started) return -EBUSY;
            if (queue >= port.receive_queues.size() || pool == nullptr ||
                rte_pktmbuf_data_room_size(pool) <= RTE_PKTMBUF_HEADROOM)
                return -EINVAL;
            port.receive_queues[queue] =
                std::make_unique<ReceiveQueue>(*port.wire, id, pool, depth != 0 ? depth : 1024);
            return 0;
        },
        id, queue, depth, socket, config, pool);
}

int rte_eth_tx_queue_setup(uint16_t id, uint16_t queue, uint16_t depth, unsigned socket,
                           const rte_eth_txconf* config) {
    return port_call(
        rte_eth_tx_queue_setup, __func__,
        [&](Port& port) {
            if (port.started) return -EBUSY;
            if (queue >= port.send_queues.size()) return -EINVAL;
            port.send_queues[queue] = std::make_unique<SendQueue>(*port.wire);
            return 0;
        },
        id, queue, depth, socket, config);
}

int rte_eth_rx_hairpin_queue_setup(uint16_t id, uint16_t queue, uint16_t depth,
                                   const rte_eth_hairpin_conf* config) {
    return port_call(
        rte_eth_rx_hairpin_queue_setup, __func__,
        [&](Port& port) {
            if (queue >= port.receive_queues.size() || config == nullptr) return -EINVAL;
            port.hairpins[queue] = config->peers[0].port;
            return 0;
        },
        id, queue, depth, config);
}

int rte_eth_tx_hairpin_queue_setup(uint16_t id, uint16_t queue, uint16_t depth,
                                   const rte_eth_hairpin_conf* config) {
    return port_call(
        rte_eth_tx_hairpin_queue_setup, __func__,
        [&](Port& port) {
            return queue < port.send_queues.size() && config != nullptr ? 0 : -EINVAL;
        },
        id, queue, depth, config);
}

int rte_eth_hairpin_get_peer_ports(uint16_t id, uint16_t* peers, size_t room, uint32_t direction) {
    return port_call(
        rte_eth_hairpin_get_peer_ports, __func__,
        [&](Port& port) {
            size_t count = 0;
            for (const auto& hairpin : port.hairpins) {
                if (count < room &&
                    std::find(peers, peers + count, hairpin.second) == peers + count)
                    peers[count++] = hairpin.second;
            }
            return static_cast<int>(count);
        },
        id, peers, room, direction);
}

// Hairpin queues work as soon as their port starts, and it is Flow's mode that isolates.
int rte_eth_hairpin_bind(uint16_t id, uint16_t peer) {
    return port_call(rte_eth_hairpin_bind, __func__, always_done, id, peer);
}

int rte_eth_hairpin_unbind(uint16_t id, uint16_t peer) {
    return port_call(rte_eth_hairpin_unbind, __func__, always_done, id, peer);
}

int rte_flow_isolate(uint16_t id, int isolated, rte_flow_error* error) {
    return port_call(rte_flow_isolate, __func__, always_done, id, isolated, error);
}

int rte_flow_pick_transfer_proxy(uint16_t id, uint16_t* proxy, rte_flow_error* error) {
    return port_call(
        rte_flow_pick_transfer_proxy, __func__,
        [&](Port& port) {
            doca::out(proxy) = port.uplink;
            return 0;
        },
        id, proxy, error);
}

int rte_eth_dev_start(uint16_t id) {
    return port_call(
        rte_eth_dev_start, __func__,
        [&](Port& port) {
            if (!port.started) port.start(id);
            return 0;
        },
        id);
}

int rte_eth_dev_stop(uint16_t id) {
    return port_call(
        rte_eth_dev_stop, __func__,
        [&](Port& port) {
            port.stop(id);
            return 0;
        },
        id);
}

int rte_eth_dev_close(uint16_t id) {
    if (find_port(id) != nullptr) doca::entry(__func__, [&] { remove_port(id); });
    return stock(rte_eth_dev_close, __func__)(id);
}

int rte_eth_macaddr_get(uint16_t id, rte_ether_addr* address) {
    return port_call(
        rte_eth_macaddr_get, __func__,
        [&](Port& port) {
            std::ranges::copy(port.wire->identity.address, doca::out(address).addr_bytes);
            return 0;
        },
        id, address);
}

int rte_eth_link_get_nowait(uint16_t id, rte_eth_link* link) {
    return port_call(
        rte_eth_link_get_nowait, __func__,
        [&](Port& port) {
            doca::out(link) = {RTE_ETH_SPEED_NUM_200G, RTE_ETH_LINK_FULL_DUPLEX, RTE_ETH_LINK_FIXED,
                               port.started};
            return 0;
        },
        id, link);
}

int rte_eth_link_get(uint16_t id, rte_eth_link* link) {
    return port_call(
        rte_eth_link_get, __func__,
        [&](Port& /*port*/) { return rte_eth_link_get_nowait(id, link); }, id, link);
}

int rte_eth_stats_get(uint16_t id, rte_eth_stats* stats) {
    return port_call(
        rte_eth_stats_get, __func__,
        [&](Port& port) {
            net::Port& wire = *port.wire;
            doca::out(stats) = {.ipackets = wire.received.packets(),
                                .opackets = wire.sent.packets(),
                                .imissed = wire.drops(net::Drop::queue_full).packets()};
            return 0;
        },
        id, stats);
}
