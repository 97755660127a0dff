#include "peers.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "support/api.hpp"
#include "support/child.hpp"

namespace softdpu::bench {
namespace {

/// The columns of ucx_perftest's last line.
enum Column { overall_latency = 3, overall_rate = 7 };

std::string unused_port() {
    const Fd probe(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket"));
    sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    checked(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), "find a free port");
    getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return std::to_string(ntohs(address.sin_port));
}

double ucx_figure(const char* test, size_t size, uint64_t iterations, Column column,
                  bool loopback = false) {
    setenv("UCX_TLS", "sm,self", 1);
    Command command{"ucx_perftest",
                    "-t",
                    test,
                    "-s",
                    std::to_string(size),
                    "-n",
                    std::to_string(iterations),
                    "-w",
                    std::to_string(iterations / 10),
                    "-f",
                    "-v"};
    std::optional<test::Program> server;
    if (loopback) {
        command.emplace_back("-l");
    } else {
        const std::string port = unused_port();
        server.emplace(Command{"stdbuf", "-oL", "ucx_perftest", "-p", port});
        server->await_line("Waiting for connection");
        command.insert(command.end(), {"-p", port, "127.0.0.1"});
    }
    const Captured result = capture(command);
    if (result.status != 0) throw std::runtime_error(result.output);
    return std::stod(split(split(result.output, "\n").back(), ",").at(column));
}

}  // namespace

double ucx_latency_microseconds(uint64_t iterations, size_t size) {
    return ucx_figure("tag_lat", size, iterations, overall_latency);
}

double ucx_million_messages(size_t size) {
    return ucx_figure("tag_bw", size, std::min<uint64_t>(4'000'000, 2 * GiB / size), overall_rate) /
           1e6;
}

double ucx_million_messages_in_loopback(size_t size) {
    return ucx_figure("tag_bw", size, 4'000'000, overall_rate, true) / 1e6;
}

double ucx_gigabytes(size_t size) {
    return ucx_figure("tag_bw", size, 3000, overall_rate) * static_cast<double>(size) / 1e9;
}

double memcpy_gigabytes(size_t size) {
    const std::string from = test::pattern(size);
    std::string to(size, 0);
    return static_cast<double>(size) / 1e3 / microseconds_each([&] {
               std::memcpy(to.data(), from.data(), size);
               asm volatile("" : : "r"(to.data()) : "memory");
           });
}

std::vector<Row> and_with_checks(const std::vector<Row>& rows, double slowdown) {
    std::vector<Row> all;
    for (size_t i = 0; i < rows.size(); ++i) {
        const Row& row = all.emplace_back(rows[i]);
        if (i + 1 < rows.size() && rows[i + 1].ours.name == row.ours.name) continue;
        Row checked{row.unit, row.ours, row.ours};
        checked.ours.name += ", default checks";
        checked.ours.variables.emplace_back("SOFTDPU_CHECK=warn");
        checked.peer.name = "checks off";
        if (slowdown != 0)
            checked.target = row.unit.ends_with("/s") ? Target{.at_least = 1 / slowdown}
                                                      : Target{.at_most = slowdown};
        all.push_back(std::move(checked));
    }
    return all;
}

void enter_private_network() {
    const std::string users = fmt::format("0 {} 1", geteuid());
    const std::string groups = fmt::format("0 {} 1", getegid());
    checked(unshare(CLONE_NEWUSER | CLONE_NEWNET), "make a network namespace");
    std::ofstream("/proc/self/uid_map") << users;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/gid_map") << groups;
    setenv("PATH", (environment("PATH") + ":/usr/sbin:/sbin").c_str(), 1);
    capture({"ip", "link", "set", "lo", "up"});
}

void pin_to_one_processor() {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    checked(sched_setaffinity(0, sizeof one, &one), "choose a processor");
}

}  // namespace softdpu::bench
