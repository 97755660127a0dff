// Debian's perftest on the verbs device, a kernel's put, and what idle queue pairs cost.
#include <fmt/format.h>
#include <sys/uio.h>

#include <thread>

#include "../peers.hpp"
#include "support/api.hpp"
#include "support/child.hpp"
#include "support/footprint.hpp"

namespace softdpu::bench {
namespace {

Command with_verbs(const Command& program) {
    Command command{SOFTDPU_SDK "/bin/softdpu", "run", "--verbs", "--"};
    command.insert(command.end(), program.begin(), program.end());
    return command;
}

/// The figure in `column` of the row of results, whose first two are the size and the count.
double verbs_perftest(const char* program, uint64_t size, uint64_t count, int column) {
    enter_private_network();
    Command command = with_verbs(
        {program, "-F", "-x", "3", "-s", std::to_string(size), "-n", std::to_string(count)});
    const test::Program server(command);
    test::eventually([] { return !capture({"ss", "-Hltn"}).output.empty(); });
    command.emplace_back("127.0.0.1");
    return figure_in(
        capture(command).output,
        fmt::format("\n {} +{}(?:\\s+[0-9.]+){{{}}}\\s+([0-9.]+)", size, count, column - 2));
}

constexpr int average_latency = 5;
constexpr int average_mebibytes = 3;

double write_latency() {
    return verbs_perftest("ib_write_lat", 8, 200'000, average_latency);
}

volatile uint64_t bare_word = 0;

std::string bare_word_address() {
    return std::to_string(address_of(const_cast<uint64_t*>(&bare_word)));
}

void write_bare_word(pid_t process, uint64_t address, uint64_t value) {
    const iovec here{&value, sizeof value};
    const iovec there{pointer_to(address), sizeof value};
    checked(process_vm_writev(process, &here, 1, &there, 1, 0), "write to the other process");
}

/// As ib_write_lat: each end spins on its own memory, and this is half a round trip.
double bare_write_latency() {
    const test::Child far([](const test::Channel& near) {
        near.send(bare_word_address());
        const uint64_t address = std::stoull(near.receive());
        const pid_t parent = getppid();
        for (uint64_t round = 1;; ++round) {
            while (bare_word != round) continue;
            write_bare_word(parent, address, round);
        }
    });
    const uint64_t address = std::stoull(far.receive());
    far.send(bare_word_address());
    uint64_t round = 0;
    return microseconds_each([&] {
               write_bare_word(far.pid(), address, ++round);
               while (bare_word != round) continue;
           }) /
           2;
}

double idle_percent(int pairs) {
    test::Program idle(with_verbs({PROGRAMS "/bench_idle_pairs", std::to_string(pairs)}));
    idle.await_line("idle");
    clockid_t clock{};
    clock_getcpuclockid(idle.pid(), &clock);
    const auto seconds_after = [&](Duration pause) {
        std::this_thread::sleep_for(pause);
        timespec used{};
        checked(clock_gettime(clock, &used), "read the process's time");
        return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
    };
    const double before = seconds_after(500ms);
    return (seconds_after(2s) - before) / 2 * 100;
}

/// The process's growth, less what libmlx5 is known to take on a card too.
double kibibytes_for_each_pair() {
    const auto held = [](int pairs) {
        test::Program idle(with_verbs({PROGRAMS "/bench_idle_pairs", std::to_string(pairs)}));
        const double theirs = pairs * std::stod(idle.await_line("idle")) / KiB;
        return static_cast<double>(test::kibibytes_of(idle.pid())) - theirs;
    };
    return (held(1001) - held(1)) / 1000;
}

const Rows verbs_rows([] {
    return std::vector<Row>{
        {"µs",
         {"Verbs, ib_send_lat, 8 B",
          [] { return verbs_perftest("ib_send_lat", 8, 300'000, average_latency); }},
         {"tag_lat", [] { return ucx_latency_microseconds(); }},
         {.at_most = 1.5}},
        {"µs",
         {"Verbs, ib_write_lat, 8 B", write_latency},
         {"process_vm_writev", bare_write_latency},
         {.at_most = 1.5}},
        {"µs",
         {"GPUNetIO Verbs, a kernel's put, 8 B",
          [] { return figure_in(capture({PROGRAMS "/bench_gpu_put"}).output, "([0-9.]+) us"); }},
         {"ib_write_lat", write_latency},
         {.at_most = 3}},
        {"GB/s",
         {"Verbs, ib_write_bw, 1 MiB",
          [] { return verbs_perftest("ib_write_bw", MiB, 8000, average_mebibytes) * MiB / 1e9; }},
         {"DOCA RDMA write", doca_write_gigabytes},
         {.at_least = 0.9}},
        {"% of a core",
         {"Verbs, 1,000 idle queue pairs", [] { return idle_percent(1000); }},
         {"one", [] { return idle_percent(1); }}},
        {"KiB",
         {"Verbs, our memory for each queue pair", kibibytes_for_each_pair},
         {"its budget", [] { return 16.0; }},
         {.at_most = 1}},
    };
});

}  // namespace
}  // namespace softdpu::bench
