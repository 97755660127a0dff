#include "softdpu-guest/machine.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include "base/text.hpp"
#include "base/wait.hpp"

namespace softdpu::guest {
namespace {

constexpr size_t console_bytes_kept = 32768;

// A busy host delays the emulated timer, which the kernel would take for a broken board.
constexpr const char* kernel_options =
    "console=ttyS0 quiet panic=-1 oops=panic no_timer_check cryptomgr.notests mitigations=off";

/// One of QEMU's character devices.
struct Port {
    explicit Port(const char* name) : name(name) {
        std::array<int, 2> ends{};
        checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "make a socket");
        ours = Fd(ends[0]);
        qemus = Fd(ends[1]);
        fcntl(ours.get(), F_SETFD, FD_CLOEXEC);
    }

    /// Waits for bytes. At their end it closes, and returns none.
    std::string take() {
        std::string bytes(65536, '\0');
        const ssize_t count = read(ours.get(), bytes.data(), bytes.size());
        if (count <= 0) ours.reset();
        bytes.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
        return bytes;
    }

    const char* name;
    Fd ours;
    Fd qemus;
};

class Session {
public:
    Session(const Machine& machine, const Fd& image)
        : machine_(machine), reading_input_(!machine.interactive) {
        const Fd nothing(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
        const int stream = machine.interactive ? -1 : nothing.get();
        const std::string others = environment("LD_PRELOAD");
        qemu_ =
            spawn(command_line(image), {.variables = {"LD_PRELOAD=libsoftdpu_vfio.so:" + others},
                                        .input = stream,
                                        .output = stream});
        for (Port* port : ports()) port->qemus.reset();
    }

    int finish() {
        const bool in_time = relay();
        // Only QEMU can put the terminal back as it was.
        if (!in_time) kill(qemu_, machine_.interactive ? SIGTERM : SIGKILL);
        const int qemu_status = wait_for_exit(qemu_);
        const std::vector<std::string> news = split(news_, "\n");
        if (in_time && news.size() == 2) return std::stoi(news[1]);

        for (const std::string& line : split(console_text_, "\r\n"))
            fmt::print(stderr, "console: {}\n", printable(line));
        const char* stage = news.empty() ? "started its command" : "finished";
        if (!in_time) {
            fmt::print(stderr,
                       "softdpu: the guest has not {} in {} seconds (--timeout); ended it\n", stage,
                       machine_.timeout_seconds);
            return Machine::timeout_status;
        }
        fmt::print(stderr, "softdpu: {} before it had {}\n",
                   qemu_status == 0
                       ? "the guest went down"
                       : fmt::format("QEMU ended the guest, with status {},", qemu_status),
                   stage);
        return Machine::failure_status;
    }

private:
    std::array<Port*, 5> ports() { return {&console_, &input_, &output_, &errors_, &status_}; }

    Command command_line(const Fd& image) {
        // However we end, QEMU does too.
        Command line{require_program("setpriv", "util-linux"), "--pdeathsig", "TERM",
                     machine_.qemu};
        const auto add = [&](const Command& words) {
            line.insert(line.end(), words.begin(), words.end());
        };
        add({"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-machine",
             "q35,sata=off,smbus=off,i8042=off", "-m", std::to_string(machine_.memory_mib), "-smp",
             std::to_string(machine_.processors), "-kernel", machine_.kernel, "-append",
             kernel_options, "-initrd", fmt::format("/proc/self/fd/{}", image.get())});
        add(machine_.kvm ? Command{"-accel", "kvm", "-cpu", "host"}
                         : Command{"-accel", "tcg", "-cpu", "Nehalem"});
        add({"-device", "virtio-serial-pci,max_ports=5"});
        for (const Port* port : ports()) {
            add({"-chardev", fmt::format("socket,id={},fd={}", port->name, port->qemus.get())});
            add(port == &console_
                    ? Command{"-serial", "chardev:console"}
                    : Command{"-device", fmt::format("virtserialport,chardev={0},name=softdpu-{0}",
                                                     port->name)});
        }
        if (machine_.interactive)
            add({"-chardev", "stdio,id=terminal,signal=off", "-serial", "chardev:terminal"});
        // KVM cannot store to a mapping that traps, and a call costs less than a signal.
        for (const std::string& address : machine_.functions)
            add({"-device", fmt::format("vfio-pci,host={},x-no-mmap=on,rombar=0", address)});
        add(machine_.qemu_arguments);
        return line;
    }

    /// Until QEMU has closed its ports. False if the time runs out first.
    bool relay() {
        const Time deadline =
            Clock::now() + std::chrono::duration_cast<Duration>(
                               std::chrono::duration<double>(machine_.timeout_seconds));
        while (console_.ours || output_.ours || errors_.ours || status_.ours) {
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
            if (left <= 0ms && (!machine_.interactive || news_.empty())) return false;
            std::array<pollfd, 5> waits{{{console_.ours.get(), POLLIN},
                                         {output_.ours.get(), POLLIN},
                                         {errors_.ours.get(), POLLIN},
                                         {status_.ours.get(), POLLIN},
                                         unsent_.empty()
                                             ? pollfd{reading_input_ ? STDIN_FILENO : -1, POLLIN}
                                             : pollfd{input_.ours.get(), POLLOUT}}};
            poll(waits.data(), waits.size(), 100);
            if (waits[0].revents != 0) keep_console(console_.take());
            if (waits[1].revents != 0) pass_on(output_.take(), stdout);
            if (waits[2].revents != 0) pass_on(errors_.take(), stderr);
            if (waits[3].revents != 0) news_ += status_.take();
            if (waits[4].revents != 0) feed_input();
        }
        return true;
    }

    void keep_console(const std::string& text) {
        console_text_ += text;
        if (console_text_.size() > console_bytes_kept)
            console_text_.erase(0, console_text_.size() - console_bytes_kept);
    }

    static void pass_on(const std::string& bytes, FILE* stream) {
        if (std::fwrite(bytes.data(), 1, bytes.size(), stream) != bytes.size() ||
            std::fflush(stream) != 0)
            throw_errno("write the command's output");
    }

    // At the end the socket is shut and not closed, or QEMU would drop what it has yet to read.
    void feed_input() {
        if (unsent_.empty()) {
            unsent_.resize(65536);
            const ssize_t count = read(STDIN_FILENO, unsent_.data(), unsent_.size());
            unsent_.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
            reading_input_ = count > 0;
            if (!reading_input_) shutdown(input_.ours.get(), SHUT_WR);
            return;
        }
        const ssize_t sent =
            send(input_.ours.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN) return;
        reading_input_ = sent >= 0;
        unsent_.erase(0, sent >= 0 ? static_cast<size_t>(sent) : unsent_.size());
    }

    const Machine& machine_;
    Port console_{"console"};
    Port input_{"input"};
    Port output_{"output"};
    Port errors_{"errors"};
    Port status_{"status"};
    pid_t qemu_ = 0;
    bool reading_input_;
    std::string unsent_;
    std::string console_text_;
    std::string news_;  ///< A line when the command starts, and one with its status.
};

}  // namespace

int Machine::run(const Fd& image) const {
    return Session(*this, image).finish();
}

}  // namespace softdpu::guest
