// Takes frames from a port's cable into its pipes, on one thread at a time.
#pragma once

#include "fabric/poller.hpp"
#include "net/wire/linux_link.hpp"
#include "net/wire/switch.hpp"

namespace softdpu::net {

class Port;

class PortInput final : public fabric::Poller {
public:
    /// All who poll the port's queues. They count as asleep from when one says so until one polls.
    struct Readers final : fabric::PollSet {
        bool asleep() const override { return sleeping.load(); }
        std::atomic<bool> sleeping{false};
    };

    /// Cables the port to the lab's switch, or to the Linux interface that its settings name.
    static std::shared_ptr<PortInput> open(Port& port);
    PortInput(Port& port, const std::shared_ptr<Readers>& readers);

    /// Once this has returned, the port is not used.
    void close();

    void listen(LabSwitch::Hears hears);
    const LinuxLink* link() const { return link_.get(); }
    /// Null if it has a link.
    const SwitchPort* switch_port() const { return switch_port_.get(); }
    const LinuxLink* kernel() const { return kernel_.get(); }

    /// For a thread that waits for frames. It saves the senders a system call.
    void poll_for_reader();

    /// The same for a thread that cannot be relied on to come again. False if it took no frame.
    bool receive();

    /// A thread that polled is going to sleep.
    void arm_for_reader();

private:
    bool has_input() const override { return switch_port_ && switch_port_->has_input(); }
    Time serve(bool by_reader) override;
    void want_wake_ups(bool wanted) override;
    void on_closure() override;
    void follow_stream();
    bool drain();
    size_t take(std::span<const Bytes> frames);
    void read_link();
    void read_kernel();

    Port& port_;
    Readers& readers_;
    std::unique_ptr<LinuxLink> link_;
    std::unique_ptr<LinuxLink> kernel_;
    std::unique_ptr<SwitchPort> switch_port_;  ///< Unless there is a link.

    // These need `lock_`.
    bool closed_ = false;
    bool unattended_ = true;  ///< No reader is trusted to come.
    Pause pause_;  ///< Frames wait in the cable while a port that they are forwarded to is behind.
};

}  // namespace softdpu::net
