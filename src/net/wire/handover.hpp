// Which of the processes that have started one port gets its frames.
//
// A process holds its role as a shared lock on one byte of the switch's file, so the role ends with
// the process. It also copies the role to the switch's entries for its ports, where senders read
// it. They choose the receiver of each frame, so that none is lost or doubled in a handover.
#pragma once

#include "net/wire/port.hpp"

namespace softdpu::net {

class Handover {
public:
    explicit Handover(const Port& port);

    /// A port, this one or one of its switch, shares the role from now on, or no longer.
    void join(const Port& port);
    void leave(const Port& port);

    /// False if another process has the role, unless it may be `shared`. It waits for no other
    /// thread, so a signal handler may call it.
    bool take(Role role, bool shared);

    Role role() const { return role_; }
    /// Whether no other process comes first. It may cost system calls.
    bool serving() const;

private:
    int set_lock(Role role, short type, int command) const;
    void publish() const;

    const LabSwitch& switch_;
    const Fd file_;
    const uint64_t address_;
    std::atomic<Role> role_{Role::none};
    std::array<std::atomic<bool>, switch_slots> members_{};
};

}  // namespace softdpu::net
