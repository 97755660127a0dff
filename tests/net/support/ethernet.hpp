// Short spellings of DOCA Eth and Flow, and of packets.
#pragma once

#include <doca_eth_rxq_cpu_data_path.h>
#include <doca_eth_txq_cpu_data_path.h>
#include <doca_flow_ct.h>

#include <optional>

#include "support/api.hpp"

namespace softdpu::test {

/// A packet to the first port, with right lengths and checksums.
struct Packet {
    std::string bytes() const;
    Packet reversed() const {
        return {destination, source, destination_port, source_port, tcp, payload};
    }

    uint32_t source = 0x0a000001;
    uint32_t destination = 0x0a000002;
    uint16_t source_port = 1000;
    uint16_t destination_port = 2000;
    bool tcp = false;
    std::string payload = std::string(22, '.');
};

std::vector<std::pair<uint64_t, std::string>> read_capture(const std::string& path);
std::string write_capture(const std::string& path, const std::vector<std::string>& frames);

class Sender : public Context {
public:
    explicit Sender(const Card& card,
                    const std::function<void(doca_eth_txq*)>& configure = nullptr);
    ~Sender() { stop(); }

    /// Returns once it has left.
    doca_error_t send(const std::string& frame);

    Own<doca_eth_txq> queue;
};

/// A managed queue that keeps a copy of each frame.
class Receiver : public Context {
public:
    struct Arrival {
        std::string bytes;
        uint32_t metadata, tag, hash;
        uint8_t l3_ok, l4_ok;
    };

    /// `configure` may register another handler.
    explicit Receiver(const Card& card,
                      const std::function<void(doca_eth_rxq*)>& configure = nullptr);
    ~Receiver() { stop(); }

    Arrival next();
    doca_flow_fwd forward();

    Memory memory;
    Own<doca_eth_rxq> queue;
    uint16_t id = 0;
    std::deque<Arrival> arrivals;
};

struct PipePlan {
    doca_flow_pipe_type type = DOCA_FLOW_PIPE_BASIC;
    bool root = true;
    doca_flow_match match{};
    std::optional<doca_flow_match> mask{};
    doca_flow_actions actions{};
    doca_flow_monitor monitor{.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    doca_flow_fwd forward{};
    doca_flow_fwd miss{.type = DOCA_FLOW_FWD_DROP};
    uint32_t capacity = 0;
    std::function<void(doca_flow_pipe_cfg*)> configure{};
};

void in_egress(doca_flow_pipe_cfg* config);

/// Flow, with the card's port started as port 0, and plenty of counters, meters and action memory.
class Pipeline {
public:
    explicit Pipeline(const Card& card, const char* mode = "vnf,isolated",
                      const std::function<void(doca_flow_cfg*)>& configure = nullptr);
    Pipeline(const Pipeline&) = delete;
    ~Pipeline() { doca_flow_destroy(); }

    static doca_flow_port* start_port(
        const Card& card, uint16_t id,
        const std::function<void(doca_flow_port_cfg*)>& configure = nullptr);
    doca_flow_pipe* pipe(const PipePlan& plan, doca_flow_port* on = nullptr) const;
    /// The same for a pipe that may be refused.
    doca_error_t create(const PipePlan& plan, doca_flow_port* on = nullptr,
                        doca_flow_pipe** made = nullptr) const;
    /// A new pipe that passes everything to `forward`. That is how a miss reaches a queue.
    doca_flow_fwd relay(const doca_flow_fwd& forward) const;
    doca_flow_pipe_entry* add(doca_flow_pipe* pipe, const doca_flow_match& match = {},
                              const doca_flow_actions* actions = nullptr,
                              const doca_flow_fwd* forward = nullptr) const;
    /// Starts the port again, with room for 64 connections on queue 1.
    void start_tracking(const Card& card,
                        const std::function<void(doca_flow_ct_cfg*)>& configure = nullptr);
    void process() const { OK(doca_flow_entries_process(port, 0, 0, 0)); }

    doca_flow_port* port;

    /// What the entry callback has been told.
    static inline std::vector<doca_flow_entry_op> operations, failures;
};

/// Configures and binds a shared resource.
void share(doca_flow_port* port, doca_flow_shared_resource_type type, uint32_t id,
           doca_flow_shared_resource_cfg config);

inline constexpr uint32_t both_ways =
    DOCA_FLOW_CT_ENTRY_FLAGS_DIR_ORIGIN | DOCA_FLOW_CT_ENTRY_FLAGS_DIR_REPLY;
doca_flow_ct_match connection_of(const Packet& packet);

/// An IPv4 and UDP match.
doca_flow_match five_tuple(const Packet& packet);
inline const Packet any_packet{UINT32_MAX, UINT32_MAX, UINT16_MAX, UINT16_MAX};

uint64_t packets_of(doca_flow_pipe_entry* entry);

}  // namespace softdpu::test
