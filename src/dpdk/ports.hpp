// DPDK's ports. Each is a stock ring port, which gives it an id, with our queues behind it.
#pragma once

#include "doca/common/dev/dev.hpp"
#include "dpdk/queues.hpp"

namespace softdpu::dpdk {

struct Port {
    void start(uint16_t id);
    void stop(uint16_t id);

    std::shared_ptr<net::Port> wire;
    uint16_t uplink = 0;
    uint32_t flags = 0;
    uint16_t mtu = RTE_ETHER_MTU;
    bool started = false;
    std::vector<std::unique_ptr<ReceiveQueue>> receive_queues;
    std::vector<std::unique_ptr<SendQueue>> send_queues;
    std::map<uint16_t, uint16_t> hairpins;  ///< From a queue to the port that it feeds.

    // What DPDK's inline functions read.
    std::vector<void*> receive_data;
    std::vector<void*> send_data;
};

/// Null for a port of another driver.
Port* find_port(uint16_t id);
void remove_port(uint16_t id);
void remove_all_ports();

/// Adds the ports that rte_eal_init's arguments name, or with none, the card's two.
void add_listed_ports(const std::vector<std::string>& devices);

/// Adds the function's port, the representors that `arguments` name, and those named in `more`.
void probe(const lab::Function& function, std::string_view arguments, doca_dev* dev,
           const std::vector<std::string>& more = {});

doca_dev* device_of(uint16_t id);
uint16_t first_port_of(const lab::Function& function);
doca::Represented represented_by(uint16_t id);

/// `kind` is "vf" or "sf".
uint16_t number_of(const doca::Represented& represented, std::string_view kind);

}  // namespace softdpu::dpdk
