// A process's Ethernet ports.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "device/memory/segment.hpp"
#include "diag/status.hpp"
#include "lab/topology.hpp"
#include "net/pipeline/counter.hpp"
#include "net/wire/port_input.hpp"

namespace softdpu::net {

class Pipe;
struct Rss;

enum class Drop : uint8_t {
    none,
    runt,
    oversized,
    no_pipe,
    by_rule,
    red,
    to_kernel,
    no_such_queue,
    queue_full,
    buffer_too_small,
    memory_gone,
    no_such_port,
    action_failed,
    malformed,
    no_key,
    loop,
    too_many_copies,
    unheard,
    congested,
    injected,
    count
};

/// A name for scripts, and words for people.
struct DropText {
    const char* name;
    const char* meaning;
};
DropText describe(Drop reason);

/// A receive queue.
class Receiver : public Outlet {
public:
    /// Called with the queue's lock held.
    virtual Drop receive(Frame& frame) = 0;

    const class Port* home = nullptr;  ///< The port of a running queue of DOCA Eth.

protected:
    ~Receiver() = default;
};

/// Where a frame goes when no pipe says.
enum class DefaultMiss : uint8_t { queues, kernel, drop };

/// How a port's frames are steered. Flow fills it in.
struct Steering {
    bool started = false;
    uint16_t id = 0;
    DefaultMiss by_default = DefaultMiss::queues;
    bool in_switch = false;
    bool expert = false;
    bool reaches_unstarted_ports = false;  ///< Of DPDK.
    class Port* manager = nullptr;         ///< Whose pipes its frames go through, if not its own.
    std::shared_ptr<Pipe> ingress;
    std::shared_ptr<Pipe> egress;
    std::shared_ptr<const class ConnectionTable> connections;  ///< Of one of its pipes.
    std::shared_ptr<class Handover> handover;                  ///< In a switch, the manager's.
    std::shared_ptr<const Rss> default_rss;
    std::shared_ptr<Counter> default_misses;  ///< Null unless they are counted.
};

class Port {
public:
    struct Identity {
        std::string name;
        Mac address{};
        const lab::Function* function = nullptr;  ///< A representor's is that of its uplink.
        bool representor = false;
    };

    /// Each port exists once in a process. These two and the destructor change the tables.
    static std::shared_ptr<Port> open(const lab::Function& function);
    /// `name` is such as "pf0hpf", "pf0vf3" or "pf0sf3".
    static std::shared_ptr<Port> open_representor(const lab::Function& uplink,
                                                  const std::string& name);
    explicit Port(Identity identity);
    ~Port();

    /// Until one of these is called the port only sends.
    void listen();
    /// For a port that has no pipes yet. It then knows that it loses the frames sent to it.
    void listen_to_own_address();

    device::Domains domain() const { return 1U << identity.function->index; }
    const std::shared_ptr<PortInput>& input() const { return input_; }

    /// Null if it is cabled to the lab's switch.
    const LinuxLink* link() const { return input_->link(); }

    /// Null if it has no interface for the kernel.
    const LinuxLink* kernel() const { return input_->kernel(); }

    Counter& drops(Drop reason) { return drops_[static_cast<size_t>(reason)]; }
    void count_drop(Drop reason) { drops(reason).add(1, 0); }

    const Identity identity;

    alignas(64) Counter received;
    alignas(64) Counter sent;

    // The rest is among the tables.
    alignas(64) Steering steering;

    /// DPDK's numbered queues. A hairpin queue leads out of another port.
    struct Queue {
        Receiver* receiver = nullptr;
        std::optional<uint16_t> hairpin;
    };
    std::vector<Queue> queues;
    size_t dpdk_send_queues = 0;

    /// Queues of DOCA Eth, by the ids that the program chose.
    std::map<uint16_t, Receiver*> chosen_receivers;
    std::map<uint16_t, const void*> chosen_senders;

private:
    static std::shared_ptr<Port> open(const Identity& identity);
    void describe_to(diag::StatusReport& report);

    alignas(64) std::array<Counter, static_cast<size_t>(Drop::count)> drops_;
    std::shared_ptr<PortInput> input_;
    std::mutex hearing_;
    bool listens_ = false;
    static inline std::atomic<uint32_t> ports_opened{0};
    diag::StatusEntry status_{{"port", ++ports_opened},
                              [this](diag::StatusReport& report) { describe_to(report); }};
};

}  // namespace softdpu::net
