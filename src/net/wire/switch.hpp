// The lab's switch. A file lists the ports that are plugged in. Each has an inlet in its process's
// arena, with one single-producer lane for every process that sends to it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "fabric/local/peer.hpp"
#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// The most frames that are taken from one sender at a time.
inline constexpr size_t burst = 64;

struct PortInbox;
struct FrameRing;
struct SwitchTable;

/// A port's place in the switch.
class SwitchPort {
public:
    SwitchPort(Fd lock, size_t slot, std::unique_ptr<fabric::ArenaBlock> memory)
        : lock_(std::move(lock)), slot_(slot), memory_(std::move(memory)) {}

    bool has_input() const;
    void want_wake_ups(bool wanted) const;

    /// Passes on a burst from each sender.
    void drain(const std::function<void(std::span<const Bytes>)>& deliver) const;

    /// Frees the lanes of processes that have ended.
    void sweep() const;

private:
    friend class LabSwitch;
    PortInbox& inlet() const { return *reinterpret_cast<PortInbox*>(memory_->data()); }

    Fd lock_;
    size_t slot_;
    std::unique_ptr<fabric::ArenaBlock> memory_;
};

class LabSwitch {
public:
    enum class Hears : uint8_t { nothing, own_address, floods_too };
    enum class Outcome { sent, unheard, congested };

    LabSwitch();

    /// These two wait for other processes, and may run beside the calls below.
    std::unique_ptr<SwitchPort> plug_in(const Mac& address);
    void set_hearing(const SwitchPort& plug, Hears hears) const;

    void unplug(std::unique_ptr<SwitchPort> plug);

    /// A frame goes to the ports that have its destination address, or if none has, to all ports
    /// of other processes. So a program that forwards between its two ports makes no loop.
    Outcome send(Bytes frame);

    /// Receivers see what was sent only after this.
    void flush();

private:
    struct Route {
        std::shared_ptr<fabric::Peer> peer;
        PortInbox* inlet = nullptr;
        uint64_t address = 0;
        bool floods = false;
        FrameRing* lane = nullptr;
        uint64_t tail = 0;
        uint64_t known_head = 0;
        bool stalled = false;
        bool unflushed = false;
    };

    SwitchTable& table() const { return *reinterpret_cast<SwitchTable*>(memory_.data()); }
    void find_routes();
    static bool append(Route& route, Bytes frame);
    static bool make_room(Route& route, uint64_t needed);
    static void publish(Route& route);

    std::string path_;
    Mapping memory_;
    uint64_t generation_ = UINT64_MAX;
    std::vector<Route> routes_;

    /// Inlets are reused only as inlets, because a sender may not have noticed that one is gone.
    std::vector<std::unique_ptr<fabric::ArenaBlock>> spare_;
    SpinLock spare_lock_;
};

}  // namespace softdpu::net
