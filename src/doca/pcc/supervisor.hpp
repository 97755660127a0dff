// A started context. A thread of its own waits for the card to be free, answers `softdpu pcc`, and
// gives the card up if the device code faults.
#pragma once

#include "doca/pcc/control_socket.hpp"
#include "doca/pcc/device_program.hpp"

namespace softdpu::doca::pcc {

class Supervisor {
public:
    Supervisor(const DeviceProgram::Settings& settings, std::string coredump_path,
               diag::Subject subject, device::Domains device, Tracer& tracer);
    ~Supervisor();

    DeviceProgram& program() { return program_; }
    doca_pcc_process_state_t state() const;
    void wait(int seconds);

private:
    void supervise();
    void try_to_become_active();
    void give_up_card();
    void write_coredump();
    void serve_caller();
    std::string answer(const std::string& question);

    const std::string coredump_path_;
    link::Seat seat_;
    DeviceProgram program_;
    ControlPath control_path_;
    Fd listener_;
    Fd state_changed_ = make_eventfd();
    Fd stop_wanted_ = make_eventfd();
    std::atomic<bool> active_{false};
    std::atomic<bool> timed_out_{false};
    std::atomic<bool> failed_{false};
    std::future<void> thread_ended_;
};

}  // namespace softdpu::doca::pcc
