#include "doca/pcc/supervisor.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sstream>

#include "base/awaited_thread.hpp"
#include "doca/common/object/violation.hpp"
#include "fabric/local/peers.hpp"
#include "fabric/local/socket.hpp"
#include "lab/settings.hpp"

namespace softdpu::doca::pcc {
namespace {

constexpr int milliseconds_between_reviews = 20;

}  // namespace

Supervisor::Supervisor(const DeviceProgram::Settings& settings, std::string coredump_path,
                       diag::Subject subject, device::Domains device, Tracer& tracer)
    : coredump_path_(std::move(coredump_path)),
      program_(settings, subject, device, seat_, tracer),
      control_path_(fabric::join_lab(), lab::settings().node) {
    if (program_.failed()) {
        write_coredump();
        refuse_state(subject, "the device code faulted as it began", DOCA_ERROR_DRIVER);
    }
    try {
        try_to_become_active();
        drain_eventfd(state_changed_.get());
        thread_ended_ = start_awaited_thread("softdpu-pcc", [this] { supervise(); });
    } catch (...) {
        give_up_card();
        throw;
    }
}

Supervisor::~Supervisor() {
    signal_eventfd(stop_wanted_.get());
    seat_.begin_leaving();
    program_.shut_down();
    thread_ended_.wait();
    program_.review(active_, true);
    give_up_card();
}

doca_pcc_process_state_t Supervisor::state() const {
    if (failed_ || program_.failed()) return DOCA_PCC_PS_ERROR;
    if (timed_out_) return DOCA_PCC_PS_DEACTIVATED;
    return active_ ? DOCA_PCC_PS_ACTIVE : DOCA_PCC_PS_STANDBY;
}

// A signal ends a poll even if its handler asks for calls to be restarted.
void Supervisor::wait(int seconds) {
    if (failed_) return;
    pollfd change{.fd = state_changed_.get(), .events = POLLIN, .revents = 0};
    const timespec limit{.tv_sec = seconds, .tv_nsec = 0};
    if (ppoll(&change, 1, seconds < 0 ? nullptr : &limit, nullptr) == 0 && seconds > 0)
        timed_out_ = true;
    drain_eventfd(state_changed_.get());
}

void Supervisor::try_to_become_active() {
    if (!seat_.try_take(program_.role(), program_)) return;
    unlink(control_path_.text().c_str());
    listener_ = fabric::listen_at(control_path_.text());
    active_ = true;
    signal_eventfd(state_changed_.get());
}

void Supervisor::give_up_card() {
    if (listener_) unlink(control_path_.text().c_str());
    listener_.reset();
    seat_.leave();
    active_ = false;
}

void Supervisor::supervise() {
    try {
        while (!program_.failed()) {
            std::array<pollfd, 2> inputs{
                {{stop_wanted_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
            poll(inputs.data(), inputs.size(), milliseconds_between_reviews);
            if (inputs[0].revents != 0) return;
            if (inputs[1].revents != 0) serve_caller();
            if (!active_) try_to_become_active();
            program_.review(active_, false);
        }
        write_coredump();
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what(), 0});
    }
    give_up_card();
    failed_ = true;
    signal_eventfd(state_changed_.get());
}

void Supervisor::write_coredump() {
    if (coredump_path_.empty()) return;
    try {
        DeviceOutput file;
        file.open(coredump_path_);
        file.write("The device code faulted. SoftDPU's finding says where.\n" +
                   program_.describe_events());
    } catch (const std::system_error& error) {
        diag::report({diag::system_failure, error.what(), 0});
    }
}

void Supervisor::serve_caller() {
    const Fd caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const timeval limit{.tv_sec = 5, .tv_usec = 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(caller.get(), SOL_SOCKET, option, &limit, sizeof limit);
    std::string question(256, '\0');
    const ssize_t length = recv(caller.get(), question.data(), question.size(), 0);
    if (length <= 0) return;
    const std::string text = answer(question.substr(0, static_cast<size_t>(length)));
    for (size_t done = 0; done < text.size(); done += 32 * KiB) {
        const std::string_view part = std::string_view(text).substr(done, 32 * KiB);
        if (send(caller.get(), part.data(), part.size(), MSG_NOSIGNAL) < 0) return;
    }
}

std::string Supervisor::answer(const std::string& question) {
    if (question == "tables") return program_.tables_as_json();
    std::string verb;
    std::array<uint32_t, 4> numbers{};
    auto& [port, slot, id, value] = numbers;
    if (!(std::istringstream(question) >> verb >> port >> slot >> id >> value) || verb != "set")
        return "the program does not understand the question";
    try {
        return fmt::format("{}{}", accepted, program_.set_parameter(port, slot, id, value));
    } catch (const std::runtime_error& refusal) {
        return refusal.what();
    }
}

}  // namespace softdpu::doca::pcc
