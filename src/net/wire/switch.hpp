// The lab's switch. A file lists the ports that are plugged in, and where each one's inbox lies.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "net/wire/route.hpp"

namespace softdpu::net {

/// The most frames that are handled at a time.
inline constexpr size_t burst_size = 64;

inline constexpr size_t switch_slots = 512;

/// Of the processes that have one port, only those with the first of these that any has get its
/// frames. One that has `none` takes no part in that, and always gets them.
enum class Role : uint8_t { none, active, ready_to_swap, standby, unconnected };

struct SwitchTable;

/// A port's place in the switch, and the receiver's end of its rings.
class SwitchPort {
public:
    SwitchPort(Fd lock, size_t slot, std::unique_ptr<fabric::ArenaBlock> memory)
        : lock_(std::move(lock)),
          slot_(slot),
          memory_(std::move(memory)),
          inbox_(*reinterpret_cast<PortInbox*>(memory_->data())) {}

    size_t slot() const { return slot_; }
    bool has_input() const;
    void want_wake_ups(bool wanted) const;

    /// Offers a burst from each sender in turn. `take` says how many of the frames it took, and
    /// leaving any ends the round. One thread at a time may call this.
    void drain(const std::function<size_t(std::span<const Bytes>)>& take);

    /// Frees the rings of processes that have ended.
    void sweep() const;

private:
    friend class LabSwitch;

    Fd lock_;
    size_t slot_;
    std::unique_ptr<fabric::ArenaBlock> memory_;
    PortInbox& inbox_;    ///< It stays readable after the port is unplugged.
    int first_ring_ = 0;  ///< Of the next round, so that no sender is always last.
};

/// The ports that listen, as one thread last saw them.
struct Listeners {
    struct Listener {
        std::shared_ptr<Route> route;
        uint64_t address = 0;
        bool floods = false;  ///< It gets the frames whose address no port has.
    };

    uint64_t generation = UINT64_MAX;
    std::vector<Listener> all;
    std::vector<std::shared_ptr<Route>> relievable;  ///< Another process takes over if one ends.
};

class LabSwitch {
public:
    enum class Hears : uint8_t { nothing, own_address, floods_too };

    LabSwitch();

    /// It waits for other processes.
    std::unique_ptr<SwitchPort> plug_in(const Mac& address);
    void set_hearing(const SwitchPort& port, Hears hears) const;
    void unplug(SwitchPort& port);

    /// Senders notice once they are told. Both are safe in a signal handler.
    void set_role(size_t slot, Role role) const;
    void tell_senders() const;

    void update(Listeners& listeners);
    const std::string& path() const { return path_; }

private:
    SwitchTable& table() const { return *reinterpret_cast<SwitchTable*>(memory_.data()); }

    std::string path_;
    Mapping memory_;

    SpinLock lock_;
    std::map<const PortInbox*, std::weak_ptr<Route>> routes_;

    /// Inboxes are reused only as inboxes, because a sender may not have noticed that one is gone.
    std::vector<std::unique_ptr<fabric::ArenaBlock>> spare_;
};

}  // namespace softdpu::net
