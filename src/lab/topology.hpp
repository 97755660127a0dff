// The machines of a lab: their PCI functions, addresses and limits.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace softdpu::lab {

enum class Side : uint8_t { host, dpu };

constexpr std::string_view to_string(Side side) {
    return side == Side::host ? "host" : "dpu";
}
constexpr Side other(Side side) {
    return side == Side::host ? Side::dpu : Side::host;
}

inline constexpr unsigned max_nodes = 256;
/// The devices of one side. A set of them is a 32-bit mask.
inline constexpr unsigned max_functions = 32;
inline constexpr unsigned highest_function_number = 126;

struct PciAddress {
    uint16_t domain = 0;
    uint8_t bus = 0;
    uint8_t device = 0;
    uint8_t function = 0;

    /// Reads "0000:b1:00.0" or "B1:00.0".
    static std::optional<PciAddress> parse(std::string_view text);
    std::string text() const;
    bool operator==(const PciAddress&) const = default;
};

/// A network function that a program can open.
struct Function {
    std::string name;
    PciAddress pci;
    std::string interface;
    uint8_t port = 0;
    bool sub_function = false;
    bool virtual_function = false;
    uint8_t number = 0;  ///< Among its port's functions of the same kind.
    uint8_t index = 0;   ///< Its place in the side's list.
    Side side = Side::host;
    uint8_t node = 0;
    std::string
        link{};  ///< The Linux interface that it is cabled to, in place of the lab's switch.
    std::string kernel{};  ///< The Linux interface by which the kernel uses it.

    std::array<uint8_t, 6> mac() const;
    std::array<uint8_t, 4> ipv4() const;
    /// The link-local address, which is also GID 0.
    std::array<uint8_t, 16> ipv6() const;
    uint16_t vhca_id() const { return address_byte(); }
    bool physical() const { return !sub_function && !virtual_function; }
    /// "pf", "vf" or "sf".
    std::string_view type() const { return sub_function ? "sf" : virtual_function ? "vf" : "pf"; }
    /// Its representor's name in a device argument, and on the switch: "pf0hpf" or "pf1sf2".
    std::string representor_name() const;
    /// The same as the DPU's Linux would show it.
    std::string representor_interface() const;
    std::string vuid() const;

private:
    uint8_t address_byte() const;
};

/// The numbers of one port's virtual functions and sub-functions.
struct PortFunctions {
    std::vector<uint8_t> virtual_functions;
    std::vector<uint8_t> sub_functions;
};

/// The node, side and function that an IPv4 or IPv6 address belongs to, as a name for comparing.
/// Empty for 127.0.0.1 and ::1, which stand for any function; nullopt if no function has it.
std::optional<std::string> owner_of_address(const std::array<uint8_t, 16>& address);
std::string address_owner_name(const Function& function);

struct Limits {
    uint64_t dma_task_bytes = 2 * MiB;
    uint64_t buf_list_length = 64;
    uint64_t rdma_message_bytes = GiB;
    uint64_t rdma_queue_size = 32768;
    uint64_t rdma_connections = 4096;
    uint64_t comch_clients = 512;
    uint64_t comch_buffer_bytes = MiB;
    uint64_t dpa_cores = 16;
    uint64_t dpa_units_per_core = 16;
    uint64_t dpa_heap_bytes = GiB;
    uint64_t dpa_run_seconds = 120;
    uint64_t lab_processes = 256;
};

struct NetAddress {
    std::array<uint8_t, 4> ipv4{};
    uint16_t port = 0;

    /// Reads "10.0.0.1" or "10.0.0.1:17930".
    static std::optional<NetAddress> parse(const std::string& text);
    std::string text() const;
    bool operator==(const NetAddress&) const = default;
};

/// How the nodes of a lab that spans machines reach each other.
struct Network {
    static constexpr uint16_t default_port = 17930;
    /// Each process takes the first free one of this many ports, from its node's on.
    static constexpr unsigned ports_per_node = 64;

    /// Nodes with the same address and port are on one machine. Empty if the lab has no network.
    std::map<unsigned, NetAddress> nodes;
    std::string secret;
    std::chrono::seconds timeout{5};
};

/// The modelled link; see docs/pcc.md.
struct Link {
    uint64_t gigabits = 200;
    uint64_t round_trip_ns = 5000;
    uint64_t buffer_bytes = 2'000'000;
    uint64_t mark_from_bytes = 150'000;
    uint64_t mark_all_bytes = 1'500'000;
    uint64_t mark_percent = 20;
    uint64_t slot = 0;
    uint64_t patience_ms = 200;
};

struct LinkKey {
    const char* name;
    uint64_t Link::*field;
    uint64_t least;
    uint64_t most;
};

inline constexpr std::array link_keys{
    LinkKey{"gigabits", &Link::gigabits, 1, 1600},
    LinkKey{"round_trip_ns", &Link::round_trip_ns, 1, 100'000'000},
    LinkKey{"buffer_bytes", &Link::buffer_bytes, 0, GiB},
    LinkKey{"mark_from_bytes", &Link::mark_from_bytes, 0, GiB},
    LinkKey{"mark_all_bytes", &Link::mark_all_bytes, 0, GiB},
    LinkKey{"mark_percent", &Link::mark_percent, 0, 100},
    LinkKey{"slot", &Link::slot, 0, 15},
    LinkKey{"patience_ms", &Link::patience_ms, 0, 3'600'000},
};

/// Which card's engines and limits the device has; see card.hpp.
enum class Model : uint8_t { any, bluefield2, bluefield3, connectx7 };

/// One node. All nodes of a lab are alike but for their network addresses.
struct Topology {
    explicit Topology(unsigned node = 0);

    std::vector<Function>& functions(Side side) { return side == Side::host ? host : dpu; }
    const std::vector<Function>& functions(Side side) const {
        return side == Side::host ? host : dpu;
    }
    /// Moves a side's card so that one of its ports has `address`.
    void move_card(Side side, PciAddress address);
    /// Replaces all of a side's functions but its ports.
    void set_functions(Side side, const std::array<PortFunctions, 2>& ports);
    /// Derives the other functions' addresses from those of their ports.
    void follow_ports(Side side);
    /// What the DPU has representors of: the host's functions, and its own sub-functions.
    std::vector<const Function*> represented() const;

    std::vector<Function> host;
    std::vector<Function> dpu;
    PciAddress gpu{.bus = 0xca};
    Limits limits;
    Model model = Model::any;
    bool multiport = false;            ///< Both ports are in one switch.
    unsigned virtio_fs_functions = 0;  ///< The static ones.
    Network network;
    std::optional<Link> link;  ///< If the configuration asks for one.
};

}  // namespace softdpu::lab
